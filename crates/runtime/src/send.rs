//! Sending. Each way checks that both ends are of one runtime, and goes on in `msg`.

use heap_gc::Sharing;
use msg::Delivery;

use crate::address::Address;
use crate::error::{Error, Rejected, Result};
use crate::heap::{Heap, IntoTerm};
use crate::message::MessageBuffer;
use crate::tables::contacts;
use crate::tables::identifiers::Pid;
use crate::term::Term;

/// How a message is copied and queued.
///
/// ```
/// # let runtime = runtime::Runtime::new(Default::default())?;
/// # let mut process = runtime.spawn()?;
/// let full = runtime.spawn_with(runtime.process_options().max_messages(1))?;
/// process.enter(|scope| -> runtime::Result<()> {
///     scope.send(&full.address(), 1)?;
///     assert!(scope.send(&full.address(), 2).is_err());
///     scope.send_with(&full.address(), 3, runtime::SendOptions::default().signal()).map(drop)
/// })?;
/// assert_eq!(full.address().backlog().messages, 2);
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct SendOptions {
    pub(crate) sharing: Sharing,
    pub(crate) delivery: Delivery,
}

impl SendOptions {
    /// What happens to a cell that the message reaches twice. By default it is copied twice.
    pub fn sharing(self, sharing: Sharing) -> Self {
        SendOptions { sharing, ..self }
    }

    /// Queues the message even in a full mailbox, as an exit or monitor notice must be.
    pub fn signal(self) -> Self {
        SendOptions { delivery: Delivery::Signal, ..self }
    }
}

/// An inbox that has been found to be of the sender's runtime.
#[derive(Clone, Copy)]
struct Receiver<'a>(&'a msg::Address);

impl<'h> Heap<'h> {
    /// Sends a flat copy of `message`. No lock is held while it is made.
    ///
    /// # Errors
    /// `ProcessEnded` if the receiver has ended, and `WrongOwner` if it is of another runtime. A
    /// [memory error](crate::Error#memory-errors), also for a full mailbox or a message over the
    /// size limit.
    #[inline]
    pub fn send(&self, to: &Address, message: impl IntoTerm<'h>) -> Result<()> {
        self.send_with(to, message, SendOptions::default()).map(drop)
    }

    /// [`send`](Self::send) with options. Returns the words copied.
    ///
    /// # Errors
    /// `ProcessEnded` if the receiver has ended, and `WrongOwner` if it is of another runtime. A
    /// [memory error](crate::Error#memory-errors), also for a full mailbox or a message over the
    /// size limit.
    #[inline]
    pub fn send_with(
        &self,
        to: &Address,
        message: impl IntoTerm<'h>,
        options: SendOptions,
    ) -> Result<usize> {
        Error::check_owner(to.runtime == *self.runtime())?;
        self.post(Receiver(&to.inbox), self.term(message)?, options)
    }

    /// `warm` gets the address of the receiver's board, if this thread has not lately sent to it.
    #[inline(always)]
    pub(crate) fn send_by_pid(
        &self,
        pid: Pid,
        message: Term<'h>,
        warm: impl FnOnce(usize),
    ) -> Result<()> {
        let post = |inbox: &msg::Address| self.post(Receiver(inbox), message, Default::default());
        match contacts::with(pid, self.core().id, post) {
            Some(posted) => posted.map(drop),
            None => self.send_to_stranger(pid, message, warm),
        }
    }

    #[inline(never)]
    fn send_to_stranger(
        &self,
        pid: Pid,
        message: Term<'h>,
        warm: impl FnOnce(usize),
    ) -> Result<()> {
        let Some(inbox) = self.core().directory.get_warm(pid, warm) else {
            return self.term(pid).and(Err(Error::ProcessEnded));
        };
        self.post(Receiver(&inbox), message, Default::default())?;
        contacts::meet(pid, self.core().id, inbox);
        Ok(())
    }

    #[inline(never)]
    fn post(
        &self,
        Receiver(inbox): Receiver<'_>,
        message: Term<'h>,
        options: SendOptions,
    ) -> Result<usize> {
        // SAFETY: one runtime is one host. Queueing follows sizing at once, and neither runs code that
        // could change the heap. The receiver's waker runs only after this block.
        let (words, queued) = unsafe {
            let account = &self.core().account;
            match self.source(options.sharing).plan(message.to_word(), account) {
                Ok(plan) => (plan.words(), inbox.queue(plan, account, options.delivery)),
                Err(error) => return Err(self.refused(error)),
            }
        };
        match queued {
            Ok(_wakeup) => Ok(words),
            Err(error) => Err(self.refused(error)),
        }
    }
}

impl Address {
    /// Queues a message with no copy. The receiver adopts one of 512 words or more as part of its
    /// heap, if nobody else holds it.
    ///
    /// # Errors
    /// `ProcessEnded` if the receiver has ended, and `WrongOwner` for a message of another runtime.
    /// A [memory error](crate::Error#memory-errors), also for a full mailbox. The message comes
    /// back.
    pub fn send_buffer(&self, message: MessageBuffer) -> Result<(), Rejected<MessageBuffer>> {
        self.send_buffer_with(message, SendOptions::default())
    }

    /// [`send_buffer`](Self::send_buffer), perhaps as a signal. The message keeps its own sharing.
    ///
    /// # Errors
    /// `ProcessEnded` if the receiver has ended, and `WrongOwner` for a message of another runtime.
    /// A [memory error](crate::Error#memory-errors), also for a full mailbox. The message comes
    /// back.
    pub fn send_buffer_with(
        &self,
        message: MessageBuffer,
        options: SendOptions,
    ) -> Result<(), Rejected<MessageBuffer>> {
        if message.runtime != self.runtime {
            return Err(Rejected::new((Error::WrongOwner, message)));
        }
        let MessageBuffer { buffer, runtime } = message;
        // SAFETY: the check above found one runtime, which is the host of both.
        let sent = unsafe { self.inbox.send_buffer(buffer, options.delivery) };
        sent.map_err(|(error, buffer)| Rejected::new((error, MessageBuffer { buffer, runtime })))
    }
}
