//! Getting messages into the heap.

use std::fmt;

use heap_blocks::units::Bytes;
use heap_blocks::{Account, AllocError, Ledger, Limit};
use heap_gc::{Foreign, Heap, Host, Plan, Source};
use term_abi::Word;

use super::Mailbox;
use crate::arrival::{Arrival, List, PARCEL_FROM_WORDS, node_bytes};
use crate::weight::Weight;
use crate::{Delivery, SendError, Wakeup};

/// [`Arrival::unpack`], from a caller who knows that the heap has the host of all the senders.
trait Unpack: Fn(&mut Arrival, &mut Heap) -> Result<Word, AllocError> + Copy {}

impl<F: Fn(&mut Arrival, &mut Heap) -> Result<Word, AllocError> + Copy> Unpack for F {}

impl Mailbox {
    /// Takes out the message at the cursor, and rewinds.
    ///
    /// # Errors
    /// `LimitExceeded` or `OutOfMemory` if the message does not fit `heap`, or the mailbox's table
    /// cannot grow. It stays queued.
    ///
    /// # Safety
    /// `heap` is this mailbox's heap, and has the host of all its senders.
    #[inline(always)]
    pub unsafe fn receive(&mut self, heap: &mut Heap) -> Result<Option<Word>, AllocError> {
        let unpack = as_unpack(
            #[inline(always)]
            // SAFETY: every arrival here is from a sender of this mailbox, so it has the heap's host.
            |arrival, heap| unsafe { arrival.unpack(heap) },
        );
        // With none before it and no need to put it back, a message need not enter the table.
        if !self.attempting && self.received.entries() == 0 {
            if !self.has_pending() {
                return Ok(None);
            }
            // A failure changes nothing, and comes up again below.
            if let Some(Ok(term)) = self.pending.older.first().map(|oldest| unpack(oldest, heap))
                && let Some(mut unpacked) = self.pending.older.pop()
            {
                self.count_out(unpacked.weight());
                unpacked.free_unpacked(self.address.account());
                return Ok(Some(term));
            }
        }
        self.receive_through_table(heap, unpack)
    }

    #[inline(never)]
    fn receive_through_table(
        &mut self,
        heap: &mut Heap,
        unpack: impl Unpack,
    ) -> Result<Option<Word>, AllocError> {
        Ok(self.peek_with(heap, unpack)?.and_then(|_| self.remove()))
    }

    /// The message at the cursor, which is put in `heap` if it is not there yet.
    ///
    /// # Errors
    /// As for [`receive`](Self::receive).
    ///
    /// # Safety
    /// As for [`receive`](Self::receive).
    #[inline]
    pub unsafe fn peek(&mut self, heap: &mut Heap) -> Result<Option<Word>, AllocError> {
        // SAFETY: every arrival here is from a sender of this mailbox, so it has the heap's host.
        self.peek_with(heap, |arrival, heap| unsafe { arrival.unpack(heap) })
    }

    #[inline]
    fn peek_with(
        &mut self,
        heap: &mut Heap,
        unpack: impl Unpack,
    ) -> Result<Option<Word>, AllocError> {
        if let Some(term) = self.received.term_at_cursor() {
            return Ok(Some(term));
        }
        if !self.is_ready() {
            return Ok(None);
        }
        let opened =
            self.open(heap, unpack).or_else(|error| self.open_on_credit(heap, unpack, error));
        Ok(opened?.map(|(term, arrival)| {
            arrival.free_unpacked(self.address.account());
            term
        }))
    }

    /// The list whose first arrival is at the cursor, when no term is there.
    #[inline]
    fn unopened(&mut self) -> &mut List {
        self.received.run_at_cursor().unwrap_or(&mut self.pending.older)
    }

    /// Makes the arrival at the cursor a term in the table. The caller frees what is left of it.
    #[inline]
    fn open(
        &mut self,
        heap: &mut Heap,
        unpack: impl Unpack,
    ) -> Result<Option<(Word, Arrival)>, AllocError> {
        self.received.reserve(1, self.address.account())?;
        let list = self.unopened();
        let term = list.first().map(|arrival| unpack(arrival, heap)).transpose()?;
        let Some((term, mut arrival)) = term.zip(list.pop()) else { return Ok(None) };
        self.received.add_at_cursor(term, arrival.weight(), self.address.account());
        Ok(Some((term, arrival)))
    }

    /// Tries again with the arrival's own charge as room. Otherwise messages that filled the
    /// account could never be received, although that would free it.
    #[cold]
    #[inline(never)]
    fn open_on_credit(
        &mut self,
        heap: &mut Heap,
        unpack: impl Unpack,
        error: AllocError,
    ) -> Result<Option<(Word, Arrival)>, AllocError> {
        heap.request_full_sweep();
        let Some(arrival) = self.unopened().first() else { return Err(error) };
        *arrival.refused() = true;
        let AllocError::LimitExceeded { limit: Limit::Memory, .. } = error else {
            return Err(error);
        };
        let Bytes(credit) = arrival.own_bytes();
        self.address.account().release(credit);
        let outcome = self.open(heap, unpack);
        self.address.account().force_charge(credit);
        outcome.or(Err(error))
    }

    /// Takes out the next message that is not in the heap yet, if [`peek`](Self::peek) has failed on
    /// it. The caller drops it once it has let go of the mailbox, because that can run host code.
    pub fn discard(&mut self) -> Option<Discarded> {
        self.discard_by(|list| if *list.first()?.refused() { list.pop() } else { None })
    }

    /// [`discard`](Self::discard), whether or not a peek has failed on the message.
    #[doc(hidden)] // For the workspace's own crates.
    pub fn discard_unread(&mut self) -> Option<Discarded> {
        self.has_pending();
        self.discard_by(List::pop)
    }

    fn discard_by(&mut self, take: fn(&mut List) -> Option<Arrival>) -> Option<Discarded> {
        let in_table = self.received.shorten_next_run(take, self.address.account());
        let mut arrival = in_table.unwrap_or_else(|| take(&mut self.pending.older))?;
        self.count_out(arrival.weight());
        Some(Discarded(Some(arrival), self.address.account().clone()))
    }

    /// Sends `term` to this mailbox. A small message goes straight into `heap`, unless it must wait
    /// behind others, or the budget is tight or lacks the room. Returns its size in words, and runs
    /// no host code.
    ///
    /// # Errors
    /// `Alloc` if the mailbox is full and this is no signal, the message is too large, or memory is
    /// refused.
    ///
    /// # Safety
    /// As for [`receive`](Self::receive), and `term` is a term of the source heap, which has that host.
    #[doc(hidden)] // For the workspace's own crates.
    #[inline]
    pub unsafe fn place<H: Host>(
        &mut self,
        heap: &mut Heap,
        source: &Source<'_, H>,
        term: Word,
        delivery: Delivery,
    ) -> Result<(usize, Wakeup), SendError> {
        // SAFETY: the term is the source's, which stays borrowed and so unchanged from each sizing to
        // its copy. Its host is that of this mailbox and of the heap.
        unsafe {
            let mut plan = source.plan(term, self.address.account())?;
            let words = plan.words();
            // A backlog in the heap could leave the receiver no room to deal with any of it.
            if words < PARCEL_FROM_WORDS && !heap.is_tight() && !self.has_pending() {
                let copy = |heap: &mut Heap, plan: Plan<'_, H>| heap.take_in(Foreign::plan(plan));
                match self.add_copy(heap, plan, copy, delivery)? {
                    Some(wakeup) => return Ok((words, wakeup)),
                    None => plan = source.plan(term, self.address.account())?,
                }
            }
            Ok((words, self.address.queue(plan, self.address.account(), delivery)?))
        }
    }

    /// Gives `None` if there is no memory for the message in the heap or the table.
    #[inline]
    fn add_copy<'a, H: Host>(
        &mut self,
        heap: &mut Heap,
        plan: Plan<'a, H>,
        copy: impl FnOnce(&mut Heap, Plan<'a, H>) -> Result<Word, AllocError>,
        delivery: Delivery,
    ) -> Result<Option<Wakeup>, SendError> {
        let (words, held, inbox) = (plan.words(), heap.buffer_bytes(), &self.address.0);
        inbox.expect_room(words, delivery)?;
        // Its receiver is not running, so a first message is seldom the last.
        let room = if self.received.entries() == 0 { 3 } else { 1 };
        let copied =
            self.received.reserve(room, self.address.account()).and_then(|()| copy(heap, plan));
        let Ok(term) = copied else { return Ok(None) };
        let weight = Weight::new(node_bytes(words)).plus(Bytes(heap.buffer_bytes() - held));
        inbox.count_in(weight, delivery)?;
        self.received.add_last(term, weight);
        self.len += 1;
        Ok(Some(inbox.rouse_task()))
    }

    /// Sends `term` to a mailbox that the sender holds, wakes the receiver, and returns the size in
    /// words. A small message usually goes straight into `heap`.
    ///
    /// # Errors
    /// `Alloc` if the mailbox is full and this is no signal, the message is too large, or memory is
    /// refused.
    ///
    /// # Safety
    /// As for [`receive`](Self::receive), and `term` is a term of the source heap, which has that host.
    /// The receiver's waker uses neither heap nor this mailbox.
    pub unsafe fn deliver<H: Host>(
        &mut self,
        heap: &mut Heap,
        source: &Source<'_, H>,
        term: Word,
        delivery: Delivery,
    ) -> Result<usize, SendError> {
        // SAFETY: this function requires all that `place` does.
        unsafe { self.place(heap, source, term, delivery) }.map(|(words, _wakeup)| words)
    }
}

/// Gives a closure the signature of [`Unpack`].
fn as_unpack<F: Fn(&mut Arrival, &mut Heap) -> Result<Word, AllocError>>(unpack: F) -> F {
    unpack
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
