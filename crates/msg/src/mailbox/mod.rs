//! The receiver's side of a mailbox.
//!
//! A message is first in the shared inbox, then in `pending`, and once it has been looked at or a
//! marker has been set behind it, in `received`.

mod cursor;
mod pending;
mod receive;
mod received;
mod survey;
mod table;
mod wait;

use heap_blocks::{Account, AllocError, Shared};
use heap_gc::Roots;
use pending::Pending;
pub use receive::Discarded;
use received::Received;
pub use table::Marker;
use term_abi::Word;

use crate::inbox::Inbox;
use crate::weight::Weight;
use crate::{Address, Wakeup};

/// The messages of one heap, with a cursor for selective receive. Dropping it closes its address.
///
/// The messages that have been looked at are terms of that heap, so every collection of the heap
/// must have the mailbox among its [`Roots`].
///
/// ```
/// # use term_abi::word;
/// # let account = heap_blocks::Account::new(None)?;
/// # let mut heap = heap_gc::Heap::new(&account, Default::default());
/// let mut mailbox = msg::Mailbox::new(&account, None)?;
/// // SAFETY: small integers are terms of any heap, and the mailbox is used with this one alone.
/// unsafe {
///     for number in [1, 2] {
///         let source = heap_gc::Source::new(&heap, &());
///         mailbox.address().send(&source, word::small(number), msg::Delivery::Message)?;
///     }
///     while mailbox.peek(&mut heap)? != Some(word::small(2)) {
///         mailbox.skip();
///     }
///     assert_eq!(mailbox.remove(), Some(word::small(2)));
///     assert_eq!(mailbox.receive(&mut heap)?, Some(word::small(1)));
/// }
/// # Ok::<(), msg::SendError>(())
/// ```
#[derive(Debug)]
pub struct Mailbox {
    address: Address,
    /// Reading this from the inbox would take a cache line from senders.
    limited: bool,
    /// Removed messages are kept, to be put back.
    attempting: bool,
    /// About how many messages have come since the last wait.
    burst: u16,
    /// The unremoved messages in `pending` and `received`.
    len: usize,
    pending: Pending,
    received: Received,
}

impl Mailbox {
    /// An empty mailbox that holds at most `max_messages` unremoved messages, signals aside.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory.
    #[inline]
    pub fn new(account: &Account, max_messages: Option<usize>) -> Result<Mailbox, AllocError> {
        Mailbox::with_limits(account, max_messages, None)
    }

    /// [`new`](Self::new), with a limit on the [bytes](crate::Backlog::bytes) of those messages too.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory.
    #[inline]
    pub fn with_limits(
        account: &Account,
        max_messages: Option<usize>,
        max_bytes: Option<usize>,
    ) -> Result<Mailbox, AllocError> {
        let inbox = Shared::new(Inbox::new(account, max_messages, max_bytes)?)?;
        Ok(Mailbox {
            limited: inbox.is_limited(),
            address: Address(inbox),
            attempting: false,
            burst: 0,
            len: 0,
            pending: Pending::default(),
            received: Received::default(),
        })
    }

    /// The way to this mailbox.
    #[inline]
    pub fn address(&self) -> &Address {
        &self.address
    }

    /// The unremoved messages.
    #[inline]
    pub fn len(&mut self) -> usize {
        self.fetch();
        self.len
    }

    /// Whether [`len`](Self::len) is 0.
    #[inline]
    pub fn is_empty(&mut self) -> bool {
        self.len() == 0
    }

    /// The sender, if any, whose wait for [room](Address::room) is over. Call this after each removal
    /// from a mailbox whose senders wait so.
    #[doc(hidden)] // For the workspace's own crates.
    #[inline(always)]
    pub fn offer_room(&self) -> Wakeup {
        if self.limited { self.address.0.offer_room() } else { Wakeup::default() }
    }

    /// Frees the table of received messages if it is empty.
    pub fn trim(&mut self) {
        self.received.trim(self.address.account());
    }

    #[inline]
    fn fetch(&mut self) {
        let arrivals = self.address.0.take();
        if !arrivals.is_empty() {
            let count = self.pending.append(arrivals);
            (self.len, self.burst) = (self.len + count, self.burst.wrapping_add(count as u16));
        }
    }

    #[inline(always)]
    fn has_pending(&mut self) -> bool {
        self.pending.has_oldest() || {
            self.fetch();
            self.pending.has_oldest()
        }
    }

    #[inline(always)]
    fn count_out(&mut self, weight: Weight) {
        self.len -= 1;
        self.address.0.count_out(weight, self.limited);
    }
}

// SAFETY: each message in the heap has one entry in the table, and each entry is visited once.
unsafe impl Roots for Mailbox {
    fn slots(&self) -> usize {
        self.received.entries()
    }

    fn visit(&mut self, visitor: impl FnMut(&mut Word)) {
        self.received.terms_mut().for_each(visitor);
    }
}

impl Drop for Mailbox {
    fn drop(&mut self) {
        let mut unread = self.received.free(self.address.account());
        self.pending.pour_into(&mut unread);
        self.address.0.close(unread);
    }
}
