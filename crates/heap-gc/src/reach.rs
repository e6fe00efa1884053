//! Finds the mutable objects that terms lead to. It moves nothing and writes nothing in the heap, so
//! the host can run any code between two steps, and stop at any point.

use std::slice;

use heap_blocks::AllocError;
use term_abi::layout::{cons, object};
use term_abi::{Kind, Word, word};

use crate::bitmap::Bitmap;
use crate::span::{Span, Spanned, position_in_sorted};
use crate::state::Heap;

/// An area, and the mark of its first word.
#[derive(Clone, Copy, Debug, Default)]
struct Marks(Span, usize);

impl Spanned for Marks {
    fn span(&self) -> Span {
        self.0
    }
}

/// A walk that visits each cell of a heap at most once, however many terms are added to it.
///
/// It passes over literals and pinned parcels, which hold no object since no copy does.
#[doc(hidden)] // For the workspace's own crates.
#[derive(Debug)]
pub struct Reach {
    /// Sorted by address.
    areas: Vec<Marks>,
    /// The areas of the last two pointers that were in different ones.
    recent: [Marks; 2],
    marked: Bitmap,
    /// Marked cells that are not yet read.
    pending: Vec<Word>,
    words: usize,
}

impl Heap {
    /// A walk that starts from the live registers and the failure word. It takes a bit for each word.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory for those.
    ///
    /// # Safety
    /// The heap does not change, and is not dropped, while the walk is in use.
    #[doc(hidden)] // For the workspace's own crates.
    pub unsafe fn reach(&self) -> Result<Reach, AllocError> {
        let (mut areas, mut words) = (Vec::new(), 0);
        for span in self.parts().areas.spans().filter(|span| span.bytes > 0) {
            areas.try_reserve(1)?;
            areas.push(Marks(span, words));
            words += span.bytes / word::BYTES;
        }
        areas.sort_unstable_by_key(|area| area.0.start);
        let (recent, marked) = (Default::default(), Bitmap::new(words)?);
        let mut reach = Reach { areas, recent, marked, pending: Vec::new(), words: 0 };
        // SAFETY: the roots in the `FrameState` are terms of this heap.
        self.parts().areas.window().roots().try_for_each(|root| unsafe { reach.add(root) })?;
        Ok(reach)
    }
}

impl Reach {
    /// Adds a place to go on from.
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    ///
    /// # Safety
    /// `term` is a root of the heap, or could be.
    #[inline]
    pub unsafe fn add(&mut self, term: Word) -> Result<(), AllocError> {
        if !word::is_immediate(term)
            && let Some(Marks(span, first)) = self.area_of(term)
            && self.marked.insert(first + (term - span.start) / word::BYTES)
        {
            self.pending.try_reserve(1)?;
            self.pending.push(term);
        }
        Ok(())
    }

    #[inline(always)]
    fn area_of(&mut self, term: Word) -> Option<Marks> {
        self.recent.into_iter().find(|area| area.0.contains(term)).or_else(|| self.search(term))
    }

    #[cold]
    fn search(&mut self, term: Word) -> Option<Marks> {
        let area = self.areas[position_in_sorted(&self.areas, term)?];
        self.recent = [area, self.recent[0]];
        Some(area)
    }

    /// Goes as far as the terms so far lead, and calls `found` with the number in each object's cell.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory to walk with. The walk may then have passed some over.
    #[inline]
    pub fn run(&mut self, mut found: impl FnMut(u64)) -> Result<(), AllocError> {
        while let Some(term) = self.pending.pop() {
            let cell = word::cell(term);
            // SAFETY: a pending word names a whole cell, whose traced slots could be roots. The heap
            // has not changed since it was added.
            unsafe {
                let (first, end) = if word::is_list(term) {
                    (0, cons::WORDS)
                } else {
                    if word::has_kind(*cell, Kind::Object) {
                        found(cell.add(object::NUMBER).cast::<u64>().read_unaligned());
                    }
                    (1 + word::untraced(*cell), 1 + word::count(*cell))
                };
                self.words += end;
                // The last slot waits longest, so that a list needs no more room than its elements do.
                for &slot in slice::from_raw_parts(cell.add(first), end - first).iter().rev() {
                    self.add(slot)?;
                }
            }
        }
        Ok(())
    }

    /// The size of the cells visited so far.
    pub fn words(&self) -> usize {
        self.words
    }
}
