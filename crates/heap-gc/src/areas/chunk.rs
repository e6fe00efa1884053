//! One block of old cells that never move.
//!
//! Invariant: the words whose bits are set in `used` are written, and each run of them is whole
//! cells. `marked` is among them, by whole cells too, except that it is stale from the end of a cycle
//! until it has been cleared. The two counts are those of the bits.

use std::ops::Range;
use std::slice;

use heap_blocks::AllocError;
use heap_blocks::units::{Bytes, Words};
use term_abi::Word;

use super::area::{Area, Memory};
use crate::bitmap::Bitmap;
use crate::span::{Span, Spanned};

/// The side tables of a chunk, which can be obtained before the area that they will describe is free.
#[derive(Debug)]
pub(super) struct Tables {
    used: Bitmap,
    marked: Bitmap,
}

impl Tables {
    pub(super) fn new(capacity: Words) -> Result<Tables, AllocError> {
        Ok(Tables { used: Bitmap::new(capacity.0)?, marked: Bitmap::new(capacity.0)? })
    }
}

#[derive(Debug)]
pub(super) struct Chunk {
    /// First, for searches.
    span: Span,
    area: Area,
    tables: Tables,
    used: Words,
    marked: Words,
}

impl Chunk {
    /// With none of the area in use. The tables are for at least its capacity.
    pub(super) fn new(area: Area, tables: Tables) -> Chunk {
        let span = Span { start: area.start().addr(), bytes: area.capacity().bytes().0 };
        Chunk { span, area, tables, used: Words(0), marked: Words(0) }
    }

    #[inline]
    pub(super) fn capacity(&self) -> Words {
        self.area.capacity()
    }

    #[inline]
    pub(super) fn used(&self) -> Words {
        self.used
    }

    #[inline]
    pub(super) fn index_of(&self, address: usize) -> usize {
        Bytes(address - self.span.start).whole_words().0
    }

    #[inline]
    pub(super) fn at(&self, index: usize) -> *mut Word {
        self.area.start().wrapping_add(index)
    }

    /// The cells in use, or only the marked ones.
    #[inline]
    pub(super) fn bits(&self, only_marked: bool) -> &Bitmap {
        if only_marked { &self.tables.marked } else { &self.tables.used }
    }

    /// Words that are in use: a run of [`bits`](Self::bits), or part of a cell that a term points to.
    #[inline(always)]
    pub(super) fn words(&self, run: Range<usize>) -> &[Word] {
        assert!(run.end <= self.capacity().0);
        debug_assert_eq!(self.tables.used.find(run.clone(), false), run.end);
        // SAFETY: words that are in use lie in the area, and are written.
        unsafe { slice::from_raw_parts(self.at(run.start), run.len()) }
    }

    pub(super) fn for_each_run_mut(
        &mut self,
        only_marked: bool,
        mut visit: impl FnMut(&mut [Word]),
    ) {
        for run in self.bits(only_marked).runs(0..self.capacity().0, true) {
            // SAFETY: the run is written, and the chunk, which owns it, is borrowed mutably.
            visit(unsafe { slice::from_raw_parts_mut(self.at(run.start), run.len()) });
        }
    }

    /// Takes free words into use, marked too if `is_marking`.
    ///
    /// # Safety
    /// By the time that anything else looks at the chunk, they are whole cells or given back.
    #[inline]
    pub(super) unsafe fn claim(&mut self, words: Range<usize>, is_marking: bool) {
        self.used += Words(words.len());
        self.tables.used.fill(words.clone(), true);
        if is_marking {
            self.mark(words);
        }
    }

    /// Undoes the end of a [`claim`](Self::claim).
    #[inline]
    pub(super) fn give_back(&mut self, words: Range<usize>, is_marking: bool) {
        self.used -= Words(words.len());
        self.tables.used.fill(words.clone(), false);
        if is_marking {
            self.marked -= Words(words.len());
            self.tables.marked.fill(words, false);
        }
    }

    /// Marks cells that are in use and not marked yet.
    #[inline]
    pub(super) fn mark(&mut self, cells: Range<usize>) {
        self.marked += Words(cells.len());
        self.tables.marked.fill(cells, true);
    }

    /// Frees every cell that is not marked, which takes no time unless they are to be poisoned.
    pub(super) fn keep_marked(&mut self, memory: Memory) {
        if memory == Memory::Poisoned {
            for free in self.tables.marked.runs(0..self.capacity().0, false) {
                // SAFETY: the words are the chunk's own, and no cell that is left points to them.
                unsafe { self.at(free.start).write_bytes(0xde, free.len()) };
            }
        }
        std::mem::swap(&mut self.tables.used, &mut self.tables.marked);
        self.used = self.marked;
    }

    pub(super) fn clear_marks(&mut self, words: Range<usize>) {
        self.tables.marked.fill(words, false);
        self.marked = Words(0);
    }

    pub(super) fn discard(mut self, memory: Memory) {
        if memory == Memory::Poisoned {
            self.clear_marks(0..self.capacity().0);
            self.keep_marked(memory);
        }
        self.area.discard(memory);
    }
}

impl Spanned for Chunk {
    #[inline]
    fn span(&self) -> Span {
        self.span
    }
}
