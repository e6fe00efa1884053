//! The receiver's side of a mailbox.
//!
//! A message is first in the shared inbox, then in `pending`, and once it has been looked at, in
//! the heap with its term in `received`.

use std::fmt;
use std::task::{Context, Poll};
use std::time::Duration;

use crossbeam_utils::Backoff;
use heap_blocks::{Account, AllocError, Ledger, Limit, Shared};
use heap_gc::{Heap, Host, Roots, Source};
use term_abi::Word;

use crate::arrival::Arrival;
use crate::inbox::Inbox;
use crate::queue::Queue;
use crate::received::Received;
use crate::{ADOPT_FROM_WORDS, Address, Delivery, SendError};

/// A reply often comes sooner than a thread can fall asleep and wake, so a wait first spins for
/// about that long: this many steps of [`Backoff`], or some thousand pauses.
///
/// It never yields. Two threads that yield to each other can stay on one core for seconds, whereas
/// one that sleeps is woken on an idle core.
const SPINS: u32 = 20;

/// The messages of one heap, with a cursor for selective receive. Dropping it closes its address.
///
/// The messages that have been looked at are terms of that heap, so every collection of the heap
/// must have the mailbox among its [`Roots`].
#[derive(Debug)]
pub struct Mailbox {
    address: Address,
    pending: Queue,
    received: Received,
}

impl Mailbox {
    /// An empty mailbox that holds at most `max_messages` unremoved messages, signals aside.
    #[inline]
    pub fn new(account: &Account, max_messages: Option<usize>) -> Result<Mailbox, AllocError> {
        let address = Address(Shared::new(Inbox::new(account, max_messages))?);
        Ok(Mailbox { address, pending: Queue::default(), received: Received::default() })
    }

    /// The way to this mailbox.
    #[inline]
    pub fn address(&self) -> &Address {
        &self.address
    }

    /// The unremoved messages.
    #[inline]
    pub fn len(&mut self) -> usize {
        self.address.0.fetch(&mut self.pending);
        self.received.len() + self.pending.len()
    }

    /// Whether [`len`](Self::len) is 0.
    #[inline]
    pub fn is_empty(&mut self) -> bool {
        self.len() == 0
    }

    /// The message at the cursor, which is put in `heap` if it is not there yet. One that does not
    /// fit stays queued.
    ///
    /// # Safety
    /// `heap` is this mailbox's heap, and has the host of all its senders.
    #[inline]
    pub unsafe fn peek(&mut self, heap: &mut Heap) -> Result<Option<Word>, AllocError> {
        if let Some(term) = self.received.at_cursor() {
            return Ok(Some(term));
        }
        if !self.has_arrivals() {
            return Ok(None);
        }
        // SAFETY: the caller's promise.
        let term =
            unsafe { self.unpack(heap).or_else(|error| self.unpack_on_credit(heap, error)) }?;
        self.free_oldest();
        Ok(term)
    }

    /// [`peek`](Self::peek) and then [`remove`](Self::remove).
    ///
    /// # Safety
    /// As for `peek`.
    #[inline(always)]
    pub unsafe fn receive(&mut self, heap: &mut Heap) -> Result<Option<Word>, AllocError> {
        // With none looked at before it, a message need not pass through `received`.
        if self.received.len() == 0 {
            if !self.has_arrivals() {
                return Ok(None);
            }
            let unpacked = self.pending.with_oldest(
                #[inline(always)]
                // SAFETY: the caller's promise.
                |oldest| unsafe { oldest.unpack(heap) },
            );
            // A failure changes nothing, and comes up again below.
            if let Some(Ok(term)) = unpacked {
                self.address.0.count_out();
                self.free_oldest();
                return Ok(Some(term));
            }
        }
        // SAFETY: the caller's promise.
        unsafe { self.peek_and_remove(heap) }
    }

    /// # Safety
    /// As for [`peek`](Self::peek).
    #[inline(never)]
    unsafe fn peek_and_remove(&mut self, heap: &mut Heap) -> Result<Option<Word>, AllocError> {
        // SAFETY: the caller's promise.
        Ok(unsafe { self.peek(heap) }?.and_then(|_| self.remove()))
    }

    #[inline(always)]
    fn free_oldest(&mut self) {
        if let Some(unpacked) = self.pending.pop() {
            unpacked.free(self.address.account());
        }
    }

    /// Adds the oldest pending message to `received`. After a success its arrival must be freed.
    ///
    /// # Safety
    /// As for [`peek`](Self::peek).
    #[inline(always)]
    unsafe fn unpack(&mut self, heap: &mut Heap) -> Result<Option<Word>, AllocError> {
        let (received, account) = (&mut self.received, self.address.account());
        let unpacked = self.pending.with_oldest(
            #[inline(always)]
            // SAFETY: the caller's promise.
            |oldest| received.push_with(account, || unsafe { oldest.unpack(heap) }),
        );
        unpacked.transpose()
    }

    /// Tries again with the arrival's own charge as room. Otherwise messages that filled the
    /// account could never be received, although that would free it.
    ///
    /// # Safety
    /// As for [`peek`](Self::peek).
    #[cold]
    #[inline(never)]
    unsafe fn unpack_on_credit(
        &mut self,
        heap: &mut Heap,
        error: AllocError,
    ) -> Result<Option<Word>, AllocError> {
        heap.request_full_sweep();
        let AllocError::LimitExceeded { limit: Limit::Memory, .. } = error else {
            return Err(error);
        };
        let credit = self.pending.with_oldest(|oldest| oldest.bytes()).unwrap_or(0);
        self.address.account().release(credit);
        // SAFETY: the caller's promise.
        let outcome = unsafe { self.unpack(heap) };
        self.address.account().force_charge(credit);
        outcome.or(Err(error))
    }

    /// Moves the cursor past the message at it, if [`peek`](Self::peek) has put that in the heap.
    #[inline]
    pub fn skip(&mut self) {
        self.received.skip();
    }

    /// Takes out the message at the cursor, if [`peek`](Self::peek) has put that in the heap, and
    /// rewinds.
    #[inline]
    pub fn remove(&mut self) -> Option<Word> {
        self.received.remove().inspect(|_| self.address.0.count_out())
    }

    /// Takes out the oldest message that is not in the heap yet, which is the one that
    /// [`peek`](Self::peek) last failed on. The caller drops it once it has let go of the mailbox,
    /// because that can run host code.
    pub fn discard(&mut self) -> Option<Discarded> {
        self.has_arrivals().then(|| {
            self.address.0.count_out();
            Discarded(self.pending.pop(), self.address.account().clone())
        })
    }

    /// Moves the cursor to the oldest message.
    #[inline]
    pub fn rewind(&mut self) {
        self.received.rewind();
    }

    /// Sends `term` to this mailbox, and returns its size in words. A small message goes straight
    /// into `heap`, unless it must wait behind others, or the budget is tight or lacks the room.
    ///
    /// # Safety
    /// As for [`peek`](Self::peek) and [`Address::send`].
    pub unsafe fn deliver<H: Host>(
        &mut self,
        heap: &mut Heap,
        source: &Source<'_, H>,
        term: Word,
        delivery: Delivery,
    ) -> Result<usize, SendError> {
        // SAFETY: the caller's promise.
        unsafe {
            let plan = source.plan(term, self.address.account())?;
            let words = plan.words();
            // A backlog in the heap could leave the receiver no room to deal with any of it.
            if words >= ADOPT_FROM_WORDS || heap.is_tight() || self.has_arrivals() {
                return self.address.send_plan(plan, delivery);
            }
            self.address.count_in(delivery)?;
            if self.received.push_with(self.address.account(), || heap.carry_out(plan)).is_err() {
                self.address.0.count_out();
                return self.address.send(source, term, delivery);
            }
            self.address.0.wake_receiver();
            Ok(words)
        }
    }

    /// Whether there is a message at the cursor.
    #[inline]
    pub fn is_ready(&mut self) -> bool {
        self.received.at_cursor().is_some() || self.has_arrivals()
    }

    /// Ready when there is a message at the cursor. It removes nothing.
    pub fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<()> {
        if self.is_ready() {
            return Poll::Ready(());
        }
        self.address
            .0
            .poll_arrival(context.waker())
            .map(|()| self.address.0.fetch(&mut self.pending))
    }

    /// Blocks until there is a message at the cursor, or `timeout` has passed. Says which.
    pub fn wait(&mut self, timeout: Option<Duration>) -> bool {
        let backoff = Backoff::new();
        let mut spins = if cfg!(loom) || timeout == Some(Duration::ZERO) { 0 } else { SPINS };
        while !self.is_ready() {
            if spins == 0 {
                self.address.0.wait_for_arrival(timeout);
                return self.has_arrivals();
            }
            backoff.spin();
            spins -= 1;
        }
        true
    }

    /// Frees the table of received messages if it is empty.
    pub fn trim(&mut self) {
        if self.received.len() == 0 {
            self.received.free(self.address.account());
        }
    }

    #[inline]
    fn has_arrivals(&mut self) -> bool {
        if self.pending.is_empty() {
            self.address.0.fetch(&mut self.pending);
        }
        !self.pending.is_empty()
    }
}

// SAFETY: each received message is given once.
unsafe impl Roots for Mailbox {
    fn slots(&self) -> usize {
        self.received.len()
    }

    fn visit(&mut self, visitor: impl FnMut(&mut Word)) {
        self.received.terms_mut().for_each(visitor);
    }
}

impl Drop for Mailbox {
    fn drop(&mut self) {
        self.received.free(self.address.account());
        self.address.0.close(&mut self.pending);
    }
}

/// A message that [`Mailbox::discard`] took out. Dropping this frees it.
pub struct Discarded(Option<Arrival>, Account);

impl Drop for Discarded {
    fn drop(&mut self) {
        self.0.take().map(|arrival| arrival.free(&self.1));
    }
}

impl fmt::Debug for Discarded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Discarded").finish_non_exhaustive()
    }
}
