//! Sending to a mailbox, and waiting for its end.

use std::pin::Pin;
use std::task::{Context, Poll};

use heap_blocks::{Account, AllocError, Shared};
use heap_gc::{Host, Plan, Source};
use term_abi::Word;

use crate::MessageBuffer;
use crate::arrival::Arrival;
use crate::inbox::Inbox;

/// Whether a send respects the mailbox's limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Delivery {
    /// A full mailbox refuses it.
    #[default]
    Message,
    /// It is queued even in a full mailbox, as an exit or monitor notice must be.
    Signal,
}

/// Why a message was not queued.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SendError {
    /// The mailbox has been dropped.
    #[error("the receiver has ended")]
    Closed,
    /// The mailbox is full, the message is too large, or there is no memory for it.
    #[error(transparent)]
    Alloc(#[from] AllocError),
}

/// The way to a mailbox from any thread. Messages from one sender arrive in the order sent.
#[derive(Clone, Debug)]
pub struct Address(pub(crate) Shared<Inbox>);

impl Address {
    /// The account that messages in flight are charged to.
    #[inline]
    pub fn account(&self) -> &Account {
        &self.0.account
    }

    /// Queues a copy of `term`, and returns its size in words. No lock is held while it is made.
    ///
    /// # Safety
    /// `term` is a term of the source heap, whose host is the receiver's too.
    #[inline(always)]
    pub unsafe fn send<H: Host>(
        &self,
        source: &Source<'_, H>,
        term: Word,
        delivery: Delivery,
    ) -> Result<usize, SendError> {
        // SAFETY: the caller's promise.
        unsafe { self.send_plan(source.plan(term, self.account())?, delivery) }
    }

    /// # Safety
    /// The plan's term has not changed since it was sized, and its host is the receiver's too.
    #[inline(always)]
    pub(crate) unsafe fn send_plan<H: Host>(
        &self,
        plan: Plan<'_, H>,
        delivery: Delivery,
    ) -> Result<usize, SendError> {
        let words = plan.words();
        self.count_in(delivery)?;
        // SAFETY: the caller's promise.
        let arrival = unsafe { Arrival::of_plan(plan, self.account()) };
        let arrival = arrival.inspect_err(|_| self.0.count_out())?;
        self.push(arrival).map(|()| words).map_err(|_| SendError::Closed)
    }

    /// Queues `buffer` with no copy. A failure gives it back.
    ///
    /// # Safety
    /// The buffer was made with the receiver's host.
    pub unsafe fn send_buffer(
        &self,
        buffer: MessageBuffer,
        delivery: Delivery,
    ) -> Result<(), (SendError, MessageBuffer)> {
        if let Err(error) = self.count_in(delivery) {
            return Err((error, buffer));
        }
        match Arrival::of_buffer(buffer, self.account()).map(|arrival| self.push(arrival)) {
            Ok(Err(Some(buffer))) => Err((SendError::Closed, buffer)),
            Ok(_) => Ok(()),
            Err((error, buffer)) => {
                self.0.count_out();
                Err((error.into(), buffer))
            }
        }
    }

    /// A mailbox that was full when it closed is reported as closed.
    #[inline]
    pub(crate) fn count_in(&self, delivery: Delivery) -> Result<(), SendError> {
        self.0
            .count_in(delivery)
            .map_err(|full| if self.is_closed() { SendError::Closed } else { full.into() })
    }

    /// If the mailbox is closed, frees the arrival and gives back its buffer.
    #[inline]
    fn push(&self, arrival: Arrival) -> Result<(), Option<MessageBuffer>> {
        self.0.push(arrival).map_err(|arrival| {
            self.0.count_out();
            arrival.free(self.account())
        })
    }

    /// Whether the mailbox has been dropped.
    pub fn is_closed(&self) -> bool {
        self.0.is_closed()
    }

    /// A future that is ready once the mailbox has been dropped.
    pub fn ended(&self) -> Ended {
        Ended { inbox: self.0.clone(), key: 0 }
    }
}

/// The future that [`Address::ended`] returns. It is cancel-safe.
#[derive(Debug)]
#[must_use = "a future does nothing until it is awaited"]
pub struct Ended {
    inbox: Shared<Inbox>,
    /// Names this future's waker in the inbox; 0 before it has one there.
    key: u64,
}

impl Future for Ended {
    type Output = ();

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        let this = self.get_mut();
        this.inbox.watch(&mut this.key, context.waker())
    }
}

impl Drop for Ended {
    fn drop(&mut self) {
        if self.key != 0 {
            self.inbox.unwatch(self.key);
        }
    }
}
