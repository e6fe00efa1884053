//! Selective receive: the cursor, markers, priority messages, and removals that can be undone.

use heap_blocks::AllocError;
use term_abi::Word;

use super::{Mailbox, Marker};
use crate::Delivery;
use crate::arrival::List;

impl Mailbox {
    /// Moves the cursor past the message at it, if [`peek`](Self::peek) has put that in the heap.
    #[inline]
    pub fn skip(&mut self) {
        self.received.skip();
    }

    /// Takes out the message at the cursor, if [`peek`](Self::peek) has put that in the heap, and
    /// rewinds.
    #[inline]
    pub fn remove(&mut self) -> Option<Word> {
        let (term, weight) = self.received.remove(self.attempting, self.address.account())?;
        self.count_out(weight);
        Some(term)
    }

    /// Moves the cursor to the oldest message.
    #[inline]
    pub fn rewind(&mut self) {
        self.received.rewind();
    }

    /// The place behind all the messages that have come. They stay outside the heap.
    ///
    /// # Errors
    /// `LimitExceeded` or `OutOfMemory` if the mailbox's table cannot grow. No message is lost.
    #[doc(hidden)] // For the workspace's own crates.
    pub fn mark(&mut self) -> Result<Marker, AllocError> {
        let runs = if !self.is_empty() && self.pending.has_oldest() { 2 } else { 0 };
        self.received.reserve(runs, self.address.account())?;
        self.pending.take().into_iter().for_each(|run| self.received.add_run(run, self.len));
        self.received.keep_numbers();
        Ok(self.received.end())
    }

    /// The place of the cursor. It is good only until the next [`trim`](Self::trim).
    #[doc(hidden)] // For the workspace's own crates.
    #[inline]
    pub fn position(&self) -> Marker {
        self.received.position()
    }

    /// Moves the cursor to a place in this mailbox, and says whether the message that was there still
    /// is. The cursor first visits any priority messages that have come since the marker was made.
    #[doc(hidden)] // For the workspace's own crates.
    #[inline]
    pub fn seek(&mut self, marker: Marker) -> bool {
        self.received.seek(marker)
    }

    /// [`skip`](Self::skip)s the message that was at `marker`, wherever the cursor has been since.
    #[doc(hidden)] // For the workspace's own crates.
    #[inline]
    pub fn skip_at(&mut self, marker: Marker) {
        if self.received.is_at(marker) { self.skip() } else { _ = self.seek(marker.next()) }
    }

    /// [`remove`](Self::remove)s the message that was at `marker`, if it is still there. It rewinds
    /// either way.
    #[doc(hidden)] // For the workspace's own crates.
    #[inline]
    pub fn remove_at(&mut self, marker: Marker) -> Option<Word> {
        let found = self.received.is_at(marker) || self.seek(marker.without_priority());
        let removed = if found { self.remove() } else { None };
        self.rewind();
        removed
    }

    /// Puts the [priority messages](crate::Envelope::set_priority) that have come before all the
    /// ordinary ones, in their own order. The cursor visits them, and then goes on where it was.
    ///
    /// # Errors
    /// `LimitExceeded` or `OutOfMemory` if the mailbox's table cannot grow. No message is lost.
    #[doc(hidden)] // For the workspace's own crates.
    pub fn admit_priority(&mut self) -> Result<(), AllocError> {
        let reserve = |count| self.received.reserve(count, self.address.account());
        let mut oldest_first = List::default();
        self.len += self.address.0.take_priority(reserve)?.pour_into(&mut oldest_first);
        while let Some(arrival) = oldest_first.pop() {
            self.received.add_priority(List::of(arrival));
        }
        Ok(())
    }

    /// Starts an attempt: from now on removed messages are kept, for [`roll_back`](Self::roll_back).
    #[doc(hidden)] // For the workspace's own crates.
    #[inline]
    pub fn begin(&mut self) {
        self.commit();
        self.attempting = true;
    }

    /// Whether an attempt has begun and not ended.
    #[doc(hidden)] // For the workspace's own crates.
    #[inline]
    pub fn is_attempting(&self) -> bool {
        self.attempting
    }

    /// Ends an attempt, and lets go of the messages that it removed.
    #[doc(hidden)] // For the workspace's own crates.
    #[inline]
    pub fn commit(&mut self) {
        self.attempting = false;
        self.received.settle(self.address.account());
    }

    /// Ends an attempt, and puts the messages that it removed and the cursor where they were. It
    /// allocates nothing. Senders may have taken the room meanwhile, so it can pass a limit.
    #[doc(hidden)] // For the workspace's own crates.
    pub fn roll_back(&mut self) {
        if !std::mem::take(&mut self.attempting) {
            return;
        }
        let (inbox, len) = (&self.address.0, &mut self.len);
        self.received.roll_back(|weight| {
            *len += 1;
            _ = inbox.count_in(weight, Delivery::Signal);
        });
    }
}
