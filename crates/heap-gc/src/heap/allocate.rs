//! Bump allocation and reservations. Nothing here moves a cell.

use std::mem;
use std::ptr::NonNull;

use heap_blocks::{AllocError, try_box};
use term_abi::{Word, word};

use crate::area::{Area, Fragments};
use crate::{Heap, sizing};

/// Words that were allocated and can still be given back. Dropping this commits them.
#[derive(Debug)]
pub struct Reservation {
    start: NonNull<Word>,
    words: usize,
    made_block: bool,
}

impl Reservation {
    /// The first word.
    #[inline]
    pub fn as_ptr(&self) -> *mut Word {
        self.start.as_ptr()
    }

    /// The size.
    #[inline]
    pub fn words(&self) -> usize {
        self.words
    }
}

impl Heap {
    /// Takes `words` contiguous, uninitialised words. What does not fit the block goes to a
    /// fragment, and a collection is then wanted. A refusal requests a full sweep.
    ///
    /// # Safety
    /// `words` is not 0. Before anything but another allocation uses the heap, the caller fills
    /// them with well-formed cells whose traced slots are terms of this heap and form no cycle.
    /// None of them may own a buffer.
    #[inline(always)]
    pub unsafe fn allocate(&mut self, words: usize) -> Result<NonNull<Word>, AllocError> {
        let mut top = self.frame.heap_top;
        let room = self.frame.heap_limit.addr() - top.addr();
        if words.saturating_mul(word::BYTES) > room {
            top = self.allocate_slowly(words)?.as_ptr();
        } else {
            self.frame.heap_top = top.wrapping_add(words);
        }
        // SAFETY: the word is in an area, as the request was not empty.
        Ok(unsafe { NonNull::new_unchecked(top) })
    }

    #[cold]
    #[inline(never)]
    fn allocate_slowly(&mut self, words: usize) -> Result<NonNull<Word>, AllocError> {
        self.absorb();
        let start = self.area_with_room(words).map(|area| {
            area.used += words;
            area.top().wrapping_sub(words)
        });
        self.expose();
        self.refresh_wanted();
        let start = start.and_then(|start| NonNull::new(start).ok_or(AllocError::OutOfMemory));
        start.map_err(|error| self.refused(error))
    }

    fn area_with_room(&mut self, words: usize) -> Result<&mut Area, AllocError> {
        if self.young.capacity == 0 {
            let cap = self.free_words().map_or(usize::MAX, |free| sizing::budget_cap(words, free));
            let size = if self.first_block > 0 { self.first_block } else { self.min_heap };
            self.young = self.charged_area(size.min(cap).max(words))?;
        }
        if self.young.free() >= words {
            return Ok(&mut self.young);
        }
        if self.own_fragments().last().is_none_or(|newest| newest.free() < words) {
            let fragments = self.fragments_mut()?;
            fragments.own.try_reserve(1)?;
            let so_far = fragments.own_capacity();
            let size = sizing::fragment(words, self.min_heap, so_far);
            let size = self.free_words().map_or(size, |free| size.min(free).max(words));
            let area = match self.charged_area(size) {
                Err(error) if sizing::may_fit_without(size - words, error) => {
                    self.charged_area(words)
                }
                outcome => outcome,
            }?;
            self.fragments_mut()?.own.push(area);
        }
        self.newest_fragment().ok_or(AllocError::OutOfMemory)
    }

    pub(crate) fn fragments_mut(&mut self) -> Result<&mut Fragments, AllocError> {
        match &mut self.fragments {
            Some(fragments) => Ok(fragments),
            none => Ok(none.insert(try_box(Fragments::default())?)),
        }
    }

    fn charged_area(&mut self, capacity: usize) -> Result<Area, AllocError> {
        let (before, bytes) = (self.charge.bytes(), capacity.saturating_mul(word::BYTES));
        self.check_budget(bytes)?;
        self.charge.resize(before.saturating_add(bytes))?;
        Area::new(capacity, self.stress.is_none()).inspect_err(|_| self.charge.force_resize(before))
    }

    /// Like [`allocate`](Self::allocate), but the words can be rolled back.
    ///
    /// # Safety
    /// As for `allocate`, unless the words are rolled back first.
    #[inline]
    pub(crate) unsafe fn reserve_uninit(
        &mut self,
        words: usize,
    ) -> Result<Reservation, AllocError> {
        let made_block = self.young.capacity == 0;
        // SAFETY: the caller's promise.
        Ok(Reservation { start: unsafe { self.allocate(words) }?, words, made_block })
    }

    /// Takes `words` contiguous words that read as zeros, which are filler, so the heap stays
    /// whole however few of them are used. Writing cells there is as for
    /// [`allocate`](Self::allocate).
    #[inline]
    pub fn reserve(&mut self, words: usize) -> Result<Reservation, AllocError> {
        if words == 0 {
            return Ok(Reservation { start: NonNull::dangling(), words, made_block: false });
        }
        // SAFETY: the request is not empty, and every word is written with filler.
        unsafe {
            let reservation = self.reserve_uninit(words)?;
            reservation.as_ptr().write_bytes(0, words);
            Ok(reservation)
        }
    }

    /// Gives a reservation back, and frees the area if it was made for it. If something has been
    /// allocated behind it, its words become filler instead.
    ///
    /// # Safety
    /// It was made in this heap since the last collection, and nothing points into it.
    pub unsafe fn rollback(&mut self, reservation: Reservation) {
        let Reservation { start, words, made_block } = reservation;
        if words == 0 {
            return;
        }
        self.absorb();
        // Two areas can be neighbours, so the end alone does not say which one holds the words.
        let ends =
            |area: &Area| area.used >= words && area.top().wrapping_sub(words) == start.as_ptr();
        let mut emptied = None;
        if ends(&self.young) {
            self.young.used -= words;
            if made_block
                && self.young.used == 0
                && self.fragments.as_ref().is_none_or(|all| all.len() == 0)
            {
                emptied = Some(mem::take(&mut self.young));
            }
        } else if let Some(newest) = self.newest_fragment().filter(|newest| ends(newest)) {
            newest.used -= words;
            if newest.used == 0 {
                emptied = self.fragments.as_mut().and_then(|all| all.own.pop());
            }
        } else {
            // SAFETY: the words are the reservation's, and nothing uses them.
            unsafe { start.write_bytes(0, words) };
        }
        if let Some(area) = emptied {
            self.charge.force_resize(self.charge.bytes() - area.capacity * word::BYTES);
            area.discard(self.stress.is_some());
        }
        self.expose();
        self.refresh_wanted();
    }
}
