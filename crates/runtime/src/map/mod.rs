//! Looking up, building and updating maps: the safe face of `map-tree`.

mod build;
pub(crate) mod builder;
mod lookup;
mod update;

use std::ptr::NonNull;

use term_abi::Word;

use crate::error::{Error, Result};
use crate::heap::Heap;

/// Gives `map-tree` its cells.
pub(crate) struct Nodes<'a, 'h>(pub(crate) &'a Heap<'h>);

// SAFETY: the heap's allocation gives fresh words and moves nothing.
unsafe impl map_tree::NodeAllocator for Nodes<'_, '_> {
    type Error = Error;

    #[inline(always)]
    fn allocate(&mut self, words: usize) -> Result<NonNull<Word>> {
        // SAFETY: only `map-tree` calls this, and it fills the words with whole cells.
        Ok(unsafe { self.0.gc_mut().allocate(words) }?)
    }
}
