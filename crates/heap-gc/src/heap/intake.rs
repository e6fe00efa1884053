//! The last step of a term's way into another heap. [`Heap::take_in`] is the one way in, and decides
//! whether to copy or adopt.

use heap_blocks::units::{Bytes, Words};
use heap_blocks::{AllocError, Limit, Shared};
use term_abi::Word;

use super::source::Source;
use crate::copy::{Filled, Plan};
use crate::host::Host;
use crate::parcel::Parcel;
use crate::state::Heap;

/// A term that is not in the heap which is to [take it in](Heap::take_in).
#[doc(hidden)] // For the workspace's own crates.
#[derive(Debug)]
pub struct Foreign<'a, H = ()>(Place<'a, H>);

#[derive(Debug)]
enum Place<'a, H> {
    OtherHeap(Plan<'a, H>),
    Cells(Filled<'a>),
    Parcel(&'a mut Parcel),
}

impl<'a, H: Host> Foreign<'a, H> {
    /// A term that is still in its own heap.
    #[inline(always)]
    pub fn plan(plan: Plan<'a, H>) -> Self {
        Foreign(Place::OtherHeap(plan))
    }
}

impl<'a> Foreign<'a> {
    /// From this size the block of a [`parcel`](Self::parcel) is worth adopting.
    pub const ADOPT_FROM_WORDS: usize = 512;

    /// The words that a [`Plan`] filled, and the term that it returned.
    #[inline(always)]
    pub fn cells(area: &'a [Word], root: Word) -> Self {
        Foreign(Place::Cells(Filled { area, root }))
    }

    /// A parcel that the heap may empty.
    #[inline(always)]
    pub fn parcel(parcel: &'a mut Parcel) -> Self {
        Foreign(Place::Parcel(parcel))
    }
}

impl Heap {
    /// Makes `foreign` a term of this heap.
    ///
    /// It is copied, unless it is a parcel whose block the heap can adopt, with its buffers and its
    /// charge. That happens if it is large, the heap has a block and its budget is not tight, and
    /// also if a copy is refused, since adopting takes nothing more from the account.
    ///
    /// # Errors
    /// `LimitExceeded` for the heap's or the account's limit, and `OutOfMemory` if the host has no
    /// memory. A failure changes neither the heap nor `foreign`.
    ///
    /// # Safety
    /// Its literals are this heap's too. A plan's term has not changed since it was sized, and cells
    /// are what [`Foreign::cells`] says.
    #[doc(hidden)] // For the workspace's own crates.
    #[inline(always)]
    pub unsafe fn take_in<H: Host>(&mut self, foreign: Foreign<'_, H>) -> Result<Word, AllocError> {
        // SAFETY: each way of filling writes exactly the words that it is given room for.
        let (words, term) = unsafe {
            match foreign.0 {
                Place::OtherHeap(plan) => match Words(plan.words()) {
                    Words(0) => return Ok(plan.term()),
                    words => (words, self.place(words, |to, chain, _| Ok(plan.fill(to, chain)))?),
                },
                Place::Cells(Filled { area: [], root }) => return Ok(root),
                Place::Cells(cells) if cells.is_one_leaf() => {
                    (cells.words(), cells.copy_leaf(self.allocate(cells.words().0)?.as_ptr()))
                }
                Place::Cells(cells) => (cells.words(), self.relocate(cells)?),
                Place::Parcel(parcel) => return self.adopt_or_copy(parcel),
            }
        };
        self.window().count_received(words);
        Ok(term)
    }

    /// # Safety
    /// As for [`take_in`](Self::take_in), and there are cells.
    #[inline(never)]
    unsafe fn relocate(&mut self, cells: Filled<'_>) -> Result<Word, AllocError> {
        // SAFETY: relocation writes as many words as it reads, and chains the cells that own buffers.
        unsafe { self.place(cells.words(), |to, chain, _| Ok(cells.relocate(to, chain))) }
    }

    /// # Safety
    /// The parcel's literals are this heap's too.
    #[inline(never)]
    unsafe fn adopt_or_copy(&mut self, parcel: &mut Parcel) -> Result<Word, AllocError> {
        let is_large = parcel.as_words().len() >= Foreign::ADOPT_FROM_WORDS;
        if let Some(term) =
            (is_large && self.suits_adoption()).then(|| self.take_block(parcel)).flatten()
        {
            return Ok(term);
        }
        // SAFETY: a parcel holds what a plan filled, and an adoption that failed has left it so.
        let copy = unsafe { self.take_in(Foreign::cells(parcel.as_words(), parcel.root())) };
        copy.or_else(|error| self.take_block(parcel).ok_or(error))
    }

    /// Makes the parcel's block a fragment of this heap with no copy, and returns its term. The parcel
    /// is then empty.
    ///
    /// `None` leaves both as they were: the heap has no block yet, its budget is tight or lacks the
    /// room, the parcel is charged to another account, or there was no memory to list it in.
    ///
    /// # Safety
    /// The parcel's literals are this heap's too.
    pub unsafe fn adopt(&mut self, parcel: &mut Parcel) -> Option<Word> {
        self.suits_adoption().then(|| self.take_block(parcel))?
    }

    fn suits_adoption(&self) -> bool {
        self.parts().areas.has_block() && !self.is_tight()
    }

    /// [`adopt`](Self::adopt), for when a copy is refused. The budget may be tight, and a heap
    /// with no block gets the parcel's as its block.
    ///
    /// # Safety
    /// As for [`adopt`](Self::adopt).
    pub unsafe fn take_over(&mut self, parcel: &mut Parcel) -> Option<Word> {
        self.take_block(parcel)
    }

    fn take_block(&mut self, parcel: &mut Parcel) -> Option<Word> {
        let (parts, bytes) = (&mut *self.change(), Bytes(size_of_val(parcel.as_words())));
        if bytes == Bytes(0) || parcel.account() != parts.areas.account() {
            return None;
        }
        let room = parts.room();
        room.check(bytes).and_then(|()| parts.areas.prepare_to_adopt()).ok()?;
        parcel.give_up(
            |chain| parts.external.attach(chain, room, bytes),
            |area, charge| {
                parts.areas.adopt(area, charge);
            },
        )
    }

    /// Sizes and copies `term`, and returns the copy and its size.
    ///
    /// # Errors
    /// As for [`allocate`](Self::allocate), and `LimitExceeded` for more words than the source allows in a copy.
    ///
    /// # Safety
    /// `term` is a term of the source heap, whose host is this heap's too.
    #[inline]
    pub unsafe fn copy_from<H: Host>(
        &mut self,
        source: &Source<'_, H>,
        term: Word,
    ) -> Result<(Word, usize), AllocError> {
        let (room, refuse) =
            (self.parts().largest_allocation(), |words| self.parts().refusal(words));
        // SAFETY: the source heap is borrowed, so the term cannot change between the two steps.
        unsafe {
            match source.plan_within(term, room, refuse) {
                Err(
                    error @ (AllocError::LimitExceeded { limit: Limit::MessageWords, .. }
                    | AllocError::HoldsObject),
                ) => Err(error),
                Err(error) => Err(self.change().refused(error)),
                Ok(plan) => {
                    let words = plan.words();
                    Ok((self.take_in(Foreign::plan(plan))?, words))
                }
            }
        }
    }

    /// Makes the copy that `plan` sized in this heap.
    ///
    /// # Errors
    /// As for [`allocate`](Self::allocate).
    ///
    /// # Safety
    /// The plan's term has not changed since it was sized, and its literals are this heap's too.
    #[inline]
    pub unsafe fn carry_out<H: Host>(&mut self, plan: Plan<'_, H>) -> Result<Word, AllocError> {
        // SAFETY: this is `take_in` under another name, with its obligations.
        unsafe { self.take_in(Foreign::plan(plan)) }
    }

    /// Copies the words that a [`Plan`] filled into this heap, and returns the copy of `root`.
    ///
    /// # Errors
    /// As for [`allocate`](Self::allocate).
    ///
    /// # Safety
    /// A plan filled all of `area` and returned `root`. Its literals are this heap's too.
    #[inline(always)]
    pub unsafe fn copy_area(&mut self, area: &[Word], root: Word) -> Result<Word, AllocError> {
        // SAFETY: this is `take_in` under another name, with its obligations.
        unsafe { self.take_in(Foreign::cells(area, root)) }
    }

    /// Lets the heap point into `parcel`, and returns its term, which stays outside. The table of
    /// pins is charged to the account.
    ///
    /// # Errors
    /// `LimitExceeded` or `OutOfMemory` if that table cannot grow.
    ///
    /// # Safety
    /// The parcel's literals are this heap's too.
    pub unsafe fn pin(&mut self, parcel: &Shared<Parcel>) -> Result<Word, AllocError> {
        if self.is_in_cycle() {
            // The cycle may have found no pointer into the parcel, and there is about to be one.
            self.change().external.mark_pin(parcel.as_words().as_ptr().addr());
        }
        if !parcel.as_words().is_empty() && !self.parts().external.has_pinned(parcel) {
            let parts = &mut *self.change();
            parts
                .external
                .pin(parcel, parts.areas.account())
                .map_err(|error| parts.refused(error))?;
        }
        Ok(parcel.root())
    }
}
