//! Where the stack lives.
//!
//! Invariant: `stack_limit <= stack_top <= stack_base`, all in the block if there is one and else in
//! the inline words. `stack_base` is the last word there, and holds 0. The words from `stack_limit`
//! to `stack_base` are charged, unless the two are equal. The memory below `stack_limit` is spare. The
//! first charge is for a few more words than are inline.

use std::cell::{Cell, UnsafeCell};
use std::mem::MaybeUninit;

use heap_blocks::Block;
use heap_blocks::units::Words;
use term_abi::{Word, word};

use crate::confined::Confined;

/// As many as keep a hibernating process within 1,280 bytes.
pub(super) const INLINE_WORDS: usize = 56;

pub(super) struct StackMemory {
    pub(super) block: Confined<Block>,
    /// Charged to the runtime's account, which the process balances when it ends.
    pub(super) charged: Cell<Words>,
    pub(super) max_words: Cell<usize>,
    /// What the process has allocated since a collection last found the stack well used.
    pub(super) idle: Cell<Words>,
    inline: UnsafeCell<[MaybeUninit<Word>; INLINE_WORDS]>,
}

impl StackMemory {
    #[inline]
    pub(super) fn new(max_bytes: Option<usize>) -> StackMemory {
        StackMemory {
            block: Confined::new(Block::empty()),
            charged: Cell::new(Words(0)),
            max_words: Cell::new(max_bytes.unwrap_or(usize::MAX) / word::BYTES),
            idle: Cell::new(Words(0)),
            inline: UnsafeCell::new([MaybeUninit::uninit(); INLINE_WORDS]),
        }
    }

    #[inline]
    pub(super) fn inline_base(&self) -> *mut Word {
        self.inline.get().cast::<Word>().wrapping_add(INLINE_WORDS - 1)
    }

    /// The size of the memory that the frames are in.
    pub(super) fn words(&self) -> usize {
        self.block.with(|block| block.words()).max(INLINE_WORDS)
    }
}
