//! What a collection or a check can report. Making one of these allocates nothing.

use heap_blocks::AllocError;
use term_abi::Word;

/// A word or cell that breaks the heap's rules. Only `unsafe` code can cause one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause} (word {word:#x})")]
#[non_exhaustive]
pub struct Corruption {
    /// What is wrong.
    pub cause: &'static str,
    /// The word at fault.
    pub word: Word,
}

impl Corruption {
    /// Reports that `word` is wrong.
    pub const fn new(cause: &'static str, word: Word) -> Corruption {
        Corruption { cause, word }
    }

    pub(crate) fn unless(holds: bool, cause: &'static str, word: Word) -> Result<(), Corruption> {
        if holds { Ok(()) } else { Err(Corruption { cause, word }) }
    }
}

/// Why a collection or a check failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HeapError {
    /// There was no memory to do it with. The heap is as it was.
    #[error(transparent)]
    Alloc(#[from] AllocError),
    /// The heap or a root is wrong.
    #[error("corrupt heap: {0}")]
    Corrupt(#[from] Corruption),
}
