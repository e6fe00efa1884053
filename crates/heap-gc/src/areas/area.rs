//! A block with a capacity and a top.
//!
//! Invariant: `used <= capacity <= block.words()`, and the first `used` words are written.

use std::{hint, mem, slice};

use heap_blocks::units::{Bytes, Words};
use heap_blocks::{AllocError, Block};
use term_abi::Word;

use crate::span::{Span, Spanned};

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

/// How an area gets its block and gives it back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Memory {
    /// Through the thread's cache.
    Cached,
    /// Of exactly its size, from and to the allocator.
    Exact,
    /// The same, and overwritten at the end with a pattern that is no term.
    Poisoned,
}

#[derive(Debug, Default)]
pub(crate) struct Area {
    block: Block,
    capacity: Words,
    used: Words,
}

impl Area {
    pub(crate) fn new(capacity: Words, memory: Memory) -> Result<Area, AllocError> {
        let obtain = if memory == Memory::Cached { Block::new } else { Block::exact };
        Ok(Area { block: obtain(capacity.0)?, capacity, used: Words(0) })
    }

    #[inline]
    pub(crate) fn start(&self) -> *mut Word {
        self.block.as_ptr()
    }

    #[inline]
    pub(crate) fn top(&self) -> *mut Word {
        self.start().wrapping_add(self.used.0)
    }

    #[inline]
    pub(super) fn limit(&self) -> *mut Word {
        self.start().wrapping_add(self.capacity.0)
    }

    #[inline]
    pub(crate) fn capacity(&self) -> Words {
        self.capacity
    }

    #[inline]
    pub(crate) fn used(&self) -> Words {
        self.used
    }

    #[inline]
    pub(crate) fn free(&self) -> Words {
        Words(self.capacity.0 - self.used.0)
    }

    /// The size of the block, which the capacity may be below.
    pub(super) fn allocation(&self) -> Words {
        Words(self.block.words())
    }

    /// Sets the capacity, as near as the block and the used words allow.
    pub(super) fn resize_in_place(&mut self, capacity: Words) {
        self.capacity = capacity.clamp(self.used, self.allocation());
    }

    /// # Safety
    /// `top` is within the capacity, and the words below it are written before anything reads them.
    #[inline]
    pub(crate) unsafe fn set_top(&mut self, top: *const Word) {
        self.used = self.used_at(top);
    }

    /// Gives back the last `words` that are used, if they start at `start`.
    pub(super) fn retract(&mut self, start: *const Word, words: Words) -> bool {
        // Two areas can be neighbours, so the end alone does not say which one holds the words.
        let are_last = self.used >= words && self.top().wrapping_sub(words.0).cast_const() == start;
        self.used -= words * usize::from(are_last);
        are_last
    }

    #[inline]
    pub(super) fn used_at(&self, top: *const Word) -> Words {
        Bytes(top.addr() - self.start().addr()).whole_words()
    }

    #[inline]
    pub(crate) fn words(&self) -> &[Word] {
        // SAFETY: `set_top` is the only way to raise `used`, and it vouches for the words below.
        unsafe { slice::from_raw_parts(self.start(), self.used.0) }
    }

    pub(super) fn words_mut(&mut self) -> &mut [Word] {
        // SAFETY: the used words are written, and the area, which owns them, is borrowed mutably.
        unsafe { slice::from_raw_parts_mut(self.start(), self.used.0) }
    }

    #[inline]
    pub(crate) fn discard(mut self, memory: Memory) {
        if memory == Memory::Poisoned {
            self.words_mut().fill(Word::from_ne_bytes([0xde; _]));
            // Stores just before a free would otherwise be optimised away.
            hint::black_box(self.start());
        }
        if memory != Memory::Cached {
            mem::take(&mut self.block).free();
        }
    }
}

impl Spanned for Area {
    #[inline]
    fn span(&self) -> Span {
        Span { start: self.start().addr(), bytes: self.used.0 * size_of::<Word>() }
    }
}
