//! Where the stack lives.
//!
//! Invariant: `stack_limit <= stack_top <= stack_base`, all in the block if there is one and else in
//! the inline words. `stack_base` is the last word there, and holds 0. The words from `stack_limit`
//! to `stack_base` are charged, unless the two are equal. The memory below `stack_limit` is spare.

use std::cell::{Cell, UnsafeCell};
use std::mem::MaybeUninit;

use heap_blocks::{Account, Block, Charge};
use term_abi::{Word, word};

pub(super) const INLINE_WORDS: usize = 64;

pub(super) struct StackMemory {
    pub(super) owned: UnsafeCell<(Block, Charge)>,
    pub(super) max_words: Cell<usize>,
    pub(super) inline: UnsafeCell<[MaybeUninit<Word>; INLINE_WORDS]>,
}

impl StackMemory {
    #[inline]
    pub(super) fn new(account: &Account, max_bytes: Option<usize>) -> StackMemory {
        StackMemory {
            owned: UnsafeCell::new((Block::empty(), Charge::empty(account))),
            max_words: Cell::new(max_bytes.unwrap_or(usize::MAX) / word::BYTES),
            inline: UnsafeCell::new([MaybeUninit::uninit(); INLINE_WORDS]),
        }
    }
}
