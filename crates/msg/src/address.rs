//! Sending to a mailbox.

use heap_blocks::{Account, AllocError, Shared};
use heap_gc::{Host, Plan, Source};
use term_abi::Word;

use crate::arrival::{Arrival, PARCEL_FROM_WORDS, SMALL_WORDS};
use crate::inbox::Inbox;
use crate::{Backlog, Delivery, Ended, MessageBuffer, Room, SendError, Wakeup};

/// The way to a mailbox from any thread. Messages from one sender arrive in the order sent.
///
/// ```
/// use msg::{Delivery, Mailbox, SendError};
///
/// # use term_abi::word;
/// # let account = heap_blocks::Account::new(None)?;
/// # let heap = heap_gc::Heap::new(&account, Default::default());
/// let mailbox = Mailbox::new(&account, Some(1))?;
/// let (address, source) = (mailbox.address().clone(), heap_gc::Source::new(&heap, &()));
/// // SAFETY: `[]` is a term of any heap.
/// let send = |delivery| unsafe { address.send(&source, word::NIL, delivery) };
/// send(Delivery::Message)?;
/// assert!(send(Delivery::Message).is_err()); // full
/// send(Delivery::Signal)?;
/// assert_eq!(address.backlog().messages, 2);
/// drop(mailbox);
/// assert_eq!(send(Delivery::Signal), Err(SendError::Closed));
/// # Ok::<(), msg::SendError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Address(pub(crate) Shared<Inbox>);

impl Address {
    /// The account that messages in flight are charged to.
    #[inline]
    pub fn account(&self) -> &Account {
        &self.0.account
    }

    /// Queues the copy that `plan` sized. No lock is held while it is made, and no host code runs.
    ///
    /// `account` must equal [`account`](Self::account), or the figures of both go wrong. A sender has it
    /// at hand, whereas reading it here would take a cache line from the receiver.
    ///
    /// # Errors
    /// `Closed` if the mailbox has been dropped. `Alloc` if it is full and this is no signal, or
    /// memory is refused.
    ///
    /// # Safety
    /// The plan's term has not changed since it was sized, and its host is the receiver's too.
    #[doc(hidden)] // For the workspace's own crates.
    #[inline(always)]
    pub unsafe fn queue<'a, H: Host>(
        &self,
        plan: Plan<'a, H>,
        account: &Account,
        delivery: Delivery,
    ) -> Result<Wakeup, SendError> {
        let pack = std::convert::identity(
            #[inline(always)]
            // SAFETY: packing asks only that the term is as it was sized, which this function requires.
            |plan: Plan<'a, H>| unsafe { Arrival::pack(plan, PARCEL_FROM_WORDS, account) },
        );
        // Most messages are small, and most mailboxes have no limit, to which all is as a signal.
        if plan.words() > SMALL_WORDS || self.0.is_limited() {
            return self.queue_any(plan, pack, delivery);
        }
        self.push(pack(plan)?, Delivery::Signal)
    }

    #[inline(never)]
    fn queue_any<'a, H: Host>(
        &self,
        plan: Plan<'a, H>,
        pack: impl FnOnce(Plan<'a, H>) -> Result<Arrival, AllocError>,
        delivery: Delivery,
    ) -> Result<Wakeup, SendError> {
        self.0.expect_room(plan.words(), delivery)?;
        self.push(pack(plan)?, delivery)
    }

    #[inline(always)]
    fn push(&self, arrival: Arrival, delivery: Delivery) -> Result<Wakeup, SendError> {
        self.0.push(arrival, delivery).map_err(|(error, arrival)| self.undo(error, arrival).0)
    }

    /// Queues a copy of `term`, wakes the receiver, and returns the size in words.
    ///
    /// # Errors
    /// `Closed` if the mailbox has been dropped. `Alloc` if it is full and this is no signal, memory is
    /// refused, or [sizing](Source::plan) fails.
    ///
    /// # Safety
    /// `term` is a term of the source heap, whose host is the receiver's too. The receiver's waker
    /// does not change that heap.
    #[inline(always)]
    pub unsafe fn send<H: Host>(
        &self,
        source: &Source<'_, H>,
        term: Word,
        delivery: Delivery,
    ) -> Result<usize, SendError> {
        // SAFETY: the term is the source's, and nothing runs between sizing it and copying it.
        unsafe {
            let plan = source.plan(term, self.account())?;
            let words = plan.words();
            self.queue(plan, self.account(), delivery).map(|_wakeup| words)
        }
    }

    /// Queues `buffer` with no copy.
    ///
    /// # Errors
    /// As for [`send`](Self::send). The buffer comes back.
    ///
    /// # Safety
    /// It was made with the receiver's host.
    pub unsafe fn send_buffer(
        &self,
        buffer: MessageBuffer,
        delivery: Delivery,
    ) -> Result<(), (SendError, MessageBuffer)> {
        if let Err(error) = self.0.expect_room(buffer.as_words().len(), delivery) {
            return Err((error, buffer));
        }
        let arrival = Arrival::of_parcel(buffer, self.account());
        let arrival = arrival.map_err(|(error, parcel)| (error.into(), parcel))?;
        self.0.push(arrival, delivery).map(drop).map_err(|(error, own)| self.undo(error, own))
    }

    #[cold]
    fn undo(&self, error: SendError, arrival: Arrival) -> (SendError, MessageBuffer) {
        (error, arrival.free(self.account()))
    }

    /// The messages that have been sent and not removed.
    pub fn backlog(&self) -> Backlog {
        self.0.backlog()
    }

    /// A future that is ready once the mailbox's limits would admit a message of `bytes`.
    #[doc(hidden)] // For the workspace's own crates.
    pub fn room(&self, bytes: usize) -> Room {
        Room::new(self.0.clone(), bytes)
    }

    /// Ends the receiver's present or next [wait](crate::Mailbox::wait) or
    /// [poll](crate::Mailbox::poll_ready), although there may be no message. It allocates nothing.
    ///
    /// ```
    /// # let account = heap_blocks::Account::new(None)?;
    /// let mut mailbox = msg::Mailbox::new(&account, None)?;
    /// drop(mailbox.address().interrupt());
    /// assert!(!mailbox.wait(None));
    /// # Ok::<(), msg::SendError>(())
    /// ```
    pub fn interrupt(&self) -> Wakeup {
        self.0.interrupt()
    }

    /// Wakes a task that has polled the mailbox, and ends [waits](crate::Mailbox::wait_unless_called) until
    /// the call is [answered](crate::Mailbox::give_attention). Unlike an interruption it makes no poll ready.
    #[doc(hidden)] // For the workspace's own crates.
    pub fn call_for_attention(&self) -> Wakeup {
        self.0.call_for_attention()
    }

    /// Whether the mailbox has been dropped.
    #[inline]
    pub fn is_closed(&self) -> bool {
        self.0.is_closed()
    }

    /// A future that is ready once the mailbox has been dropped.
    ///
    /// ```
    /// use std::task::{Context, Waker};
    ///
    /// # let account = heap_blocks::Account::new(None)?;
    /// let mailbox = msg::Mailbox::new(&account, None)?;
    /// let mut ended = std::pin::pin!(mailbox.address().ended());
    /// let mut context = Context::from_waker(Waker::noop());
    /// assert!(ended.as_mut().poll(&mut context).is_pending());
    /// drop(mailbox);
    /// assert!(ended.poll(&mut context).is_ready());
    /// # Ok::<(), msg::SendError>(())
    /// ```
    pub fn ended(&self) -> Ended {
        Ended::new(self.0.clone())
    }
}
