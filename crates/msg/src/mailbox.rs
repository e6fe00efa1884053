//! The receiver's side of a mailbox.
//!
//! A message is first in the shared inbox, then in `pending`, and once it has been looked at, in
//! the heap with its term in `received`. Invariant: `cursor <= received.len()`, and the account is
//! charged for the capacity of `received`.

use std::collections::VecDeque;
use std::task::{Context, Poll};
use std::time::Duration;

use crossbeam_utils::Backoff;
use heap_blocks::{Account, AllocError, Shared};
use heap_gc::{Heap, Host, Roots, Source};
use term_abi::{Word, word};

use crate::arrival::Queue;
use crate::inbox::Inbox;
use crate::{ADOPT_FROM_WORDS, Address, Delivery, SendError};

/// The messages of one heap, with a cursor for selective receive. Dropping it closes its address.
///
/// The messages that have been looked at are terms of that heap, so every collection of the heap
/// must have the mailbox among its [`Roots`].
#[derive(Debug)]
pub struct Mailbox {
    address: Address,
    pending: Queue,
    received: VecDeque<Word>,
    cursor: usize,
}

impl Mailbox {
    /// An empty mailbox that holds at most `max_messages` unremoved messages, signals aside.
    #[inline]
    pub fn new(account: &Account, max_messages: Option<usize>) -> Result<Mailbox, AllocError> {
        let address = Address(Shared::new(Inbox::new(account, max_messages))?);
        Ok(Mailbox { address, pending: Queue::default(), received: VecDeque::new(), cursor: 0 })
    }

    /// The way to this mailbox.
    #[inline]
    pub fn address(&self) -> &Address {
        &self.address
    }

    /// The unremoved messages, with any that are being sent at this moment.
    #[inline]
    pub fn len(&self) -> usize {
        self.address.0.unremoved()
    }

    /// Whether [`len`](Self::len) is 0.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The message at the cursor, which is put in `heap` if it is not there yet. One that does not
    /// fit stays queued.
    ///
    /// # Safety
    /// `heap` is this mailbox's heap, and has the host of all its senders.
    #[inline]
    pub unsafe fn peek(&mut self, heap: &mut Heap) -> Result<Option<Word>, AllocError> {
        if let Some(&term) = self.received.get(self.cursor) {
            return Ok(Some(term));
        }
        if !self.has_arrivals() {
            return Ok(None);
        }
        self.make_room().inspect_err(|_| heap.request_full_sweep())?;
        // SAFETY: the caller's promise.
        let Some((term, arrival)) = unsafe { self.pending.unpack(heap) }? else { return Ok(None) };
        self.received.push_back(term);
        arrival.free(self.address.account());
        Ok(Some(term))
    }

    /// Moves the cursor past the message that [`peek`](Self::peek) last gave.
    #[inline]
    pub fn skip(&mut self) {
        self.cursor = self.received.len().min(self.cursor + 1);
    }

    /// Takes out the message that [`peek`](Self::peek) last gave, and rewinds.
    #[inline]
    pub fn remove(&mut self) -> Option<Word> {
        let term = match self.cursor {
            0 => self.received.pop_front(),
            cursor => self.received.remove(cursor),
        }?;
        self.cursor = 0;
        self.address.0.count_out();
        Some(term)
    }

    /// Moves the cursor to the oldest message.
    #[inline]
    pub fn rewind(&mut self) {
        self.cursor = 0;
    }

    /// Sends `term` to this mailbox, and returns its size in words. A small message goes straight
    /// into `heap`, unless it must wait behind others or does not fit.
    ///
    /// # Safety
    /// As for [`peek`](Self::peek) and [`Address::send`].
    pub unsafe fn deliver<H: Host>(
        &mut self,
        heap: &mut Heap,
        source: &Source<'_, H>,
        term: Word,
    ) -> Result<usize, SendError> {
        // SAFETY: the caller's promise.
        unsafe {
            let plan = source.plan(term, self.address.account())?;
            let words = plan.words();
            if words >= ADOPT_FROM_WORDS || self.has_arrivals() {
                return self.address.send_plan(plan, Delivery::Message);
            }
            self.address.count_in(Delivery::Message)?;
            let Ok(copy) = self.make_room().and_then(|()| heap.carry_out(plan)) else {
                self.address.0.count_out();
                return self.address.send(source, term, Delivery::Message);
            };
            self.received.push_back(copy);
            self.address.0.wake_receiver();
            Ok(words)
        }
    }

    /// Whether there is a message at the cursor.
    #[inline]
    pub fn is_ready(&mut self) -> bool {
        self.cursor < self.received.len() || self.has_arrivals()
    }

    /// Ready when there is a message at the cursor. It removes nothing.
    pub fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<()> {
        if self.is_ready() {
            return Poll::Ready(());
        }
        self.pending = self.address.0.take_all_or_register(context.waker());
        if self.pending.is_empty() { Poll::Pending } else { Poll::Ready(()) }
    }

    /// Blocks until there is a message at the cursor, or `timeout` has passed. Says which.
    pub fn wait(&mut self, timeout: Option<Duration>) -> bool {
        // A reply often comes sooner than a thread can fall asleep and wake.
        let backoff = Backoff::new();
        while !self.is_ready() {
            if cfg!(loom) || backoff.is_completed() || timeout == Some(Duration::ZERO) {
                self.pending = self.address.0.take_all_blocking(timeout);
                return !self.pending.is_empty();
            }
            backoff.snooze();
        }
        true
    }

    /// Frees the table of received messages if it is empty.
    pub fn trim(&mut self) {
        if self.received.is_empty() {
            self.replace_table(VecDeque::new());
        }
    }

    #[inline]
    fn has_arrivals(&mut self) -> bool {
        // Every arrival is counted before it is queued, so an equal count saves taking the lock.
        if self.pending.is_empty() && self.len() != self.received.len() {
            self.pending = self.address.0.take_all();
        }
        !self.pending.is_empty()
    }

    #[inline]
    fn make_room(&mut self) -> Result<(), AllocError> {
        if self.received.len() < self.received.capacity() { Ok(()) } else { self.grow() }
    }

    #[cold]
    fn grow(&mut self) -> Result<(), AllocError> {
        let mut table = VecDeque::new();
        table.try_reserve_exact((self.received.capacity() * 2).max(3))?;
        self.address.account().charge(table.capacity() * word::BYTES)?;
        table.extend(self.received.iter());
        self.replace_table(table);
        Ok(())
    }

    fn replace_table(&mut self, table: VecDeque<Word>) {
        if self.received.capacity() > 0 {
            self.address.account().release(self.received.capacity() * word::BYTES);
        }
        self.received = table;
    }
}

// SAFETY: each received message is given once.
unsafe impl Roots for Mailbox {
    fn slots(&self) -> usize {
        self.received.len()
    }

    fn visit(&mut self, visitor: impl FnMut(&mut Word)) {
        self.received.iter_mut().for_each(visitor);
    }
}

impl Drop for Mailbox {
    fn drop(&mut self) {
        struct Close<'a>(&'a Inbox);
        impl Drop for Close<'_> {
            fn drop(&mut self) {
                self.0.close();
            }
        }
        self.replace_table(VecDeque::new());
        // The inbox closes even if freeing a pending message panics.
        let _close = Close(&self.address.0);
        self.pending.clear(self.address.account());
    }
}
