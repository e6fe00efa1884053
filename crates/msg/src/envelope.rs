//! A message that is made now and sent later.

use std::fmt;

use heap_blocks::AllocError;
use heap_gc::{Host, Plan};

use crate::arrival::{Arrival, List};
use crate::inbox::Inbox;
use crate::{Address, Delivery, MessageBuffer, SendError, Wakeup};

/// A message for one mailbox, with all the memory that sending it takes.
#[doc(hidden)] // For the workspace's own crates.
pub struct Envelope {
    to: Address,
    /// The one arrival, until it is posted.
    contents: List,
    priority: bool,
}

impl Envelope {
    /// Makes the copy that `plan` sized.
    ///
    /// # Errors
    /// `LimitExceeded` for the account's limit, and `OutOfMemory` if the host has no memory.
    ///
    /// # Safety
    /// As for [`Address::queue`].
    pub unsafe fn new<H: Host>(to: &Address, plan: Plan<'_, H>) -> Result<Envelope, AllocError> {
        // SAFETY: packing asks only that the term is as it was sized, which `queue` requires too.
        let contents = List::of(unsafe { Arrival::pack(plan, usize::MAX, to.account()) }?);
        Ok(Envelope { to: to.clone(), contents, priority: false })
    }

    /// Makes `last` the last element of the message, with no copy and no way to fail for memory.
    /// Returns false unless the message is a tuple that was copied, and still ends in `[]`.
    ///
    /// # Safety
    /// `last` was made with the receiver's host.
    pub unsafe fn set_last(&mut self, last: &MessageBuffer) -> bool {
        self.contents.first().is_some_and(|arrival| arrival.set_last(last))
    }

    /// Sets whether the message has priority. Posting it then [interrupts](Address::interrupt) the
    /// receiver, which sees it after [`Mailbox::admit_priority`](crate::Mailbox::admit_priority).
    ///
    /// # Errors
    /// `OutOfMemory` if the receiver has no queue for such messages yet, and none can be made.
    pub fn set_priority(&mut self, priority: bool) -> Result<(), AllocError> {
        if priority {
            self.to.0.prepare_for_priority()?;
        }
        self.priority = priority;
        Ok(())
    }

    /// Whether the message has priority.
    pub fn has_priority(&self) -> bool {
        self.priority
    }

    /// Queues the message. That allocates nothing and runs no host code.
    ///
    /// # Errors
    /// `Closed` if the mailbox has been dropped, and `Alloc` if it is full and this is no signal.
    /// The envelope comes back.
    pub fn post(mut self, delivery: Delivery) -> Result<Wakeup, (SendError, Envelope)> {
        let Some(arrival) = self.contents.pop() else { return Ok(Wakeup::default()) };
        let push = if self.priority { Inbox::push_priority } else { Inbox::push };
        push(&self.to.0, arrival, delivery).map_err(|(error, arrival)| {
            self.contents.push(arrival);
            (error, self)
        })
    }
}

impl Drop for Envelope {
    fn drop(&mut self) {
        self.contents.clear(self.to.account());
    }
}

impl fmt::Debug for Envelope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Envelope").finish_non_exhaustive()
    }
}
