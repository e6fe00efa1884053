//! A block with a capacity and a top, and the fragments of a heap.
//!
//! Invariant: `used <= capacity <= block.words()`, and the first `used` words are written.

use std::{hint, mem, slice};

use heap_blocks::{AllocError, Block};
use term_abi::{Word, word};

/// The part that an area plays in a heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AreaKind {
    /// The young block.
    Young,
    /// The old area.
    Old,
    /// A fragment that the heap overflowed into.
    Fragment,
    /// A message that became a fragment.
    Adopted,
}

/// A range of addresses. A tagged pointer is in it exactly when its cell is.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    pub(crate) start: usize,
    pub(crate) bytes: usize,
}

impl Span {
    #[inline]
    pub(crate) fn of(words: &[Word]) -> Span {
        Span { start: words.as_ptr().addr(), bytes: size_of_val(words) }
    }

    #[inline(always)]
    pub(crate) fn contains(self, address: usize) -> bool {
        address.wrapping_sub(self.start) < self.bytes
    }
}

/// The index of the item whose span holds `address`, among disjoint ones sorted by address.
pub(crate) fn find<T>(sorted: &[T], address: usize, span: impl Fn(&T) -> Span) -> Option<usize> {
    let index = sorted.partition_point(|item| span(item).start <= address).checked_sub(1)?;
    span(&sorted[index]).contains(address).then_some(index)
}

#[derive(Debug, Default)]
pub(crate) struct Area {
    pub(crate) block: Block,
    pub(crate) capacity: usize,
    pub(crate) used: usize,
}

impl Area {
    pub(crate) fn new(capacity: usize, cached: bool) -> Result<Area, AllocError> {
        let block = if cached { Block::new(capacity) } else { Block::exact(capacity) }?;
        Ok(Area { block, capacity, used: 0 })
    }

    #[inline]
    pub(crate) fn start(&self) -> *mut Word {
        self.block.as_ptr()
    }

    #[inline]
    pub(crate) fn top(&self) -> *mut Word {
        self.start().wrapping_add(self.used)
    }

    #[inline]
    pub(crate) fn free(&self) -> usize {
        self.capacity - self.used
    }

    /// What `used` is when the top is `top`.
    #[inline]
    pub(crate) fn used_at(&self, top: *const Word) -> usize {
        (top.addr() - self.start().addr()) / word::BYTES
    }

    #[inline]
    pub(crate) fn span(&self) -> Span {
        Span { start: self.start().addr(), bytes: self.used * word::BYTES }
    }

    #[inline]
    pub(crate) fn words(&self) -> &[Word] {
        // SAFETY: the first `used` words are written.
        unsafe { slice::from_raw_parts(self.start(), self.used) }
    }

    /// Frees the area. In stress mode it is overwritten with a pattern that is no valid term.
    #[inline]
    pub(crate) fn discard(mut self, stress: bool) {
        if stress {
            // SAFETY: those words are this area's own.
            unsafe { self.start().write_bytes(0xde, self.used) };
            // Stores just before a free would otherwise be optimised away.
            hint::black_box(self.start());
            mem::take(&mut self.block).free();
        }
    }
}

/// The areas beside the young block that the next collection merges.
#[derive(Debug, Default)]
pub(crate) struct Fragments {
    /// Oldest first. Sizes double, so there are few.
    pub(crate) own: Vec<Area>,
    /// In any order; each is full.
    pub(crate) adopted: Vec<Area>,
    /// The words in `adopted`.
    pub(crate) adopted_words: usize,
}

impl Fragments {
    pub(crate) fn len(&self) -> usize {
        self.own.len() + self.adopted.len()
    }

    pub(crate) fn own_capacity(&self) -> usize {
        self.own.iter().map(|area| area.capacity).sum()
    }

    pub(crate) fn discard(&mut self, stress: bool) {
        self.own.drain(..).for_each(|area| area.discard(stress));
        self.adopted.drain(..).for_each(|area| area.discard(stress));
        self.adopted_words = 0;
    }
}
