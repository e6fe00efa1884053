//! Bump allocation and reservations. Nothing here moves a cell.

use std::ptr::NonNull;

use heap_blocks::AllocError;
use heap_blocks::units::{Bytes, Words};
use off_heap::Chain;
use term_abi::Word;

use crate::state::{Heap, Parts};

/// Words that were allocated and can still be given back. Dropping this commits them.
///
/// ```
/// # let account = heap_blocks::Account::new(None)?;
/// # let mut heap = heap_gc::Heap::new(&account, Default::default());
/// let reservation = heap.reserve(10)?;
/// assert_eq!(heap.used_words(), 10);
/// // SAFETY: it is this heap's, and nothing points into it.
/// unsafe { heap.rollback(reservation) };
/// assert_eq!(heap.used_words(), 0);
/// # Ok::<(), heap_gc::HeapError>(())
/// ```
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
    /// fragment, and a collection is then wanted.
    ///
    /// # Errors
    /// `LimitExceeded` for the heap's or the account's limit, and `OutOfMemory` if the host has no
    /// memory. A refusal requests a full collection.
    ///
    /// # Safety
    /// `words` is not 0. Before anything but another allocation uses the heap, the caller fills
    /// them with well-formed cells whose traced slots are terms of this heap and form no cycle.
    /// None of them may own a buffer.
    #[inline(always)]
    pub unsafe fn allocate(&mut self, words: usize) -> Result<NonNull<Word>, AllocError> {
        // SAFETY: either way the words go to our caller, who fills them.
        unsafe {
            match self.window().bump(Words(words)) {
                Some(start) => Ok(start),
                None => self.allocate_slowly(Words(words)),
            }
        }
    }

    /// # Safety
    /// As for [`allocate`](Self::allocate).
    #[cold]
    #[inline(never)]
    unsafe fn allocate_slowly(&mut self, words: Words) -> Result<NonNull<Word>, AllocError> {
        let parts = &mut *self.change();
        let (minimum, room) = (parts.pacing.minimum(), parts.room());
        // SAFETY: the words go to the caller of `allocate`, who fills them.
        let start = unsafe { parts.areas.allocate_elsewhere(words, minimum, room) };
        start.map_err(|error| parts.refused(error))
    }

    /// Checks `words` against the limits, without allocating. A caller that gathers a term's parts
    /// elsewhere first uses this to stop early.
    ///
    /// # Errors
    /// `LimitExceeded` if the words would pass the heap's or the account's limit.
    pub fn check_room(&mut self, words: usize) -> Result<(), AllocError> {
        if Words(words) <= self.parts().largest_allocation() {
            return Ok(());
        }
        let error = self.parts().refusal(Words(words));
        Err(self.change().refused(error))
    }

    /// Fills `words` new words with cells, and lists those that own buffers. A failure leaves the
    /// heap and its charges as they were.
    ///
    /// # Safety
    /// `words` is not 0. Unless it fails, `fill` writes all of them as for
    /// [`allocate`](Self::allocate), with any owning cells on the chain. It does not panic.
    #[inline]
    pub(super) unsafe fn place(
        &mut self,
        Words(words): Words,
        fill: impl FnOnce(*mut Word, &mut Chain, &Parts) -> Result<Word, AllocError>,
    ) -> Result<Word, AllocError> {
        let made_block = !self.parts().areas.has_block();
        // SAFETY: the words are filled or rolled back below.
        let start = unsafe { self.allocate(words) }?;
        let reservation = Reservation { start, words, made_block };
        let mut chain = Chain::new();
        let placed = fill(reservation.as_ptr(), &mut chain, self.parts()).and_then(|term| {
            if chain.is_empty() { Ok(term) } else { self.attach(&mut chain).map(|()| term) }
        });
        placed.map_err(|error| {
            // Host code runs only when this is dropped, after the heap is whole again.
            let _released = chain.release();
            // SAFETY: the cells were never published.
            unsafe { self.rollback(reservation) };
            self.change().refused(error)
        })
    }

    fn attach(&mut self, chain: &mut Chain) -> Result<(), AllocError> {
        let parts = &mut *self.change();
        parts.external.attach(chain, parts.room(), Bytes(0))
    }

    /// Takes `words` contiguous words that read as zeros, which are filler, so the heap stays
    /// whole however few of them are used. Writing cells there is as for
    /// [`allocate`](Self::allocate).
    ///
    /// # Errors
    /// As for [`allocate`](Self::allocate).
    #[inline]
    pub fn reserve(&mut self, words: usize) -> Result<Reservation, AllocError> {
        if words == 0 {
            return Ok(Reservation { start: NonNull::dangling(), words, made_block: false });
        }
        let made_block = !self.parts().areas.has_block();
        // SAFETY: the request is not empty, and every word is written with filler.
        unsafe {
            let start = self.allocate(words)?;
            start.write_bytes(0, words);
            Ok(Reservation { start, words, made_block })
        }
    }

    /// Gives a reservation back, and frees the area if it was made for it. If something has been
    /// allocated behind it, its words become filler instead.
    ///
    /// # Safety
    /// It was made in this heap since the last collection, and nothing points into it.
    pub unsafe fn rollback(&mut self, reservation: Reservation) {
        let Reservation { start, words, made_block } = reservation;
        if words > 0 && !self.change().areas.retract(start.as_ptr(), Words(words), made_block) {
            // SAFETY: the words are the reservation's, and nothing uses them.
            unsafe { start.write_bytes(0, words) };
        }
    }
}
