//! A message that is made now and sent later.

use msg::{Delivery, Wakeup};

use crate::address::Address;
use crate::error::{Error, Rejected, Result};
use crate::heap::{Heap, IntoTerm};
use crate::message::MessageBuffer;
use crate::send::SendOptions;

/// A copy of a message for one receiver, with all the memory that sending it takes.
///
/// Posting it cannot fail for lack of memory. So it suits a notice that must arrive whatever happens,
/// and the sends of a section that [may run twice](crate::Process::enter_with_retry).
///
/// ```
/// let mut process = runtime::Runtime::new(Default::default())?.spawn()?;
/// let notice = process.enter(|scope| scope.envelope(&scope.address(), (1, 2.5)))?;
/// assert!(!process.has_message());
/// notice.post()?;
/// assert_eq!(process.enter(|scope| scope.mailbox().receive()?.unwrap().to()), Ok((1, 2.5)));
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "nothing is sent until it is posted"]
pub struct Envelope {
    contents: msg::Envelope,
    delivery: Delivery,
    runtime: usize,
}

impl<'h> Heap<'h> {
    /// Copies `message`, flat, to be sent later.
    ///
    /// # Errors
    /// `WrongOwner` if `to` is of another runtime. A [memory error](crate::Error#memory-errors),
    /// also for a message over the size limit.
    pub fn envelope(&self, to: &Address, message: impl IntoTerm<'h>) -> Result<Envelope> {
        self.envelope_with(to, message, SendOptions::default())
    }

    /// [`envelope`](Self::envelope) with options.
    ///
    /// # Errors
    /// `WrongOwner` if `to` is of another runtime. A [memory error](crate::Error#memory-errors),
    /// also for a message over the size limit.
    pub fn envelope_with(
        &self,
        to: &Address,
        message: impl IntoTerm<'h>,
        options: SendOptions,
    ) -> Result<Envelope> {
        Error::check_owner(to.runtime == *self.runtime())?;
        let message = self.term(message)?;
        // SAFETY: the check above found one runtime, and so one host. The copy follows sizing at once.
        let contents = unsafe {
            self.plan(message, options.sharing)
                .and_then(|plan| Ok(msg::Envelope::new(&to.inbox, plan)?))
        };
        let contents = contents.map_err(|error| self.refused(error))?;
        Ok(Envelope { contents, delivery: options.delivery, runtime: self.core().id })
    }
}

impl Envelope {
    /// Makes `last` the last element of the message, which must be a tuple that ends in `[]` and is
    /// no literal. It shares the term, and cannot fail for lack of memory.
    ///
    /// # Errors
    /// `WrongOwner` if `last` is of another runtime, and `WrongType` if the message is not such a
    /// tuple.
    #[doc(hidden)] // For the workspace's own crates.
    pub fn set_last(&mut self, last: &MessageBuffer) -> Result<()> {
        last.runtime.check_owner(self.runtime)?;
        // SAFETY: the check above found that the term has the receiver's runtime as its host.
        let is_set = unsafe { self.contents.set_last(&last.buffer) };
        if is_set { Ok(()) } else { Err(Error::expected("a tuple that ends in []")) }
    }

    /// Sets whether the message goes before all ordinary ones. Posting it then
    /// [interrupts](Address::interrupt) the receiver, which sees it after
    /// [`Mailbox::admit_priority`](crate::Mailbox::admit_priority).
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors), only when turning priority on.
    pub fn set_priority(&mut self, priority: bool) -> Result<()> {
        Ok(self.contents.set_priority(priority)?)
    }

    /// Whether the message goes before all ordinary ones.
    #[doc(hidden)] // For the workspace's own crates.
    pub fn has_priority(&self) -> bool {
        self.contents.has_priority()
    }

    /// Sends the message. No code of the host's runs until the result is dropped, so this can be
    /// called under a lock.
    ///
    /// # Errors
    /// `ProcessEnded` if the receiver has ended, and `LimitExceeded` if its mailbox is full and
    /// this is no signal. The envelope comes back.
    pub fn post(self) -> Result<Wakeup, Rejected<Envelope>> {
        let Envelope { contents, delivery, runtime } = self;
        contents.post(delivery).map_err(|(error, contents)| {
            Rejected::new((error, Envelope { contents, delivery, runtime }))
        })
    }
}
