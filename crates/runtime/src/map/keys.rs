//! What `map-tree` asks of its host: the order of keys, and cells.

use std::cmp::Ordering;
use std::ptr::NonNull;

use map_tree::{KeyBytes, KeyWriter};
use term_abi::Word;

use super::{key_bytes, key_hash};
use crate::error::{Error, Result};
use crate::heap::Heap;
use crate::term::Term;

/// The order of map keys. Changes to a map name the heap, whose runtime says if trees get indexes.
pub(crate) struct Keys<'a, 'h>(Option<&'a Heap<'h>>);

impl<'a, 'h> Keys<'a, 'h> {
    /// For reading.
    pub(crate) const ANY: &'a Self = &Keys(None);

    #[inline(always)]
    pub(crate) fn of(heap: &'a Heap<'h>) -> Self {
        Keys(Some(heap))
    }
}

// SAFETY: the order is total, atoms order by their prefixes where those differ, a value that is an
// immediate has one word, and `key_bytes` follows the order.
unsafe impl map_tree::KeyOrder for Keys<'_, '_> {
    type Error = Error;

    #[inline(always)]
    unsafe fn compare(&self, a: Word, b: Word) -> Result<Ordering> {
        // SAFETY: `map-tree` passes terms that live through the call.
        unsafe { Term::from_word(a).try_cmp(Term::from_word(b)) }
    }

    #[inline(always)]
    unsafe fn equal(&self, a: Word, b: Word) -> Result<bool> {
        // SAFETY: `map-tree` passes terms that live through the call.
        unsafe { Term::from_word(a).try_eq(Term::from_word(b)) }
    }

    #[inline(always)]
    unsafe fn atom_prefix(&self, atom: Word) -> u64 {
        // SAFETY: `map-tree` passes an atom whose runtime lives through the call.
        unsafe { Term::from_word(atom) }.atom_head().unwrap_or_default()[0]
    }

    /// All of a float fits, so comparing two takes no call.
    #[inline(always)]
    unsafe fn cell_prefix(&self, key: Word) -> Option<Word> {
        // SAFETY: `map-tree` passes a term that lives through the call.
        key_bytes::of_float(unsafe { Term::from_word(key) })
            .map(|bytes| (bytes >> (64 - Word::BITS)) as Word)
    }

    #[inline(always)]
    unsafe fn key_bytes<'b>(&self, key: Word, out: &'b mut KeyWriter) -> Option<KeyBytes<'b>> {
        // SAFETY: `map-tree` passes a term that lives for as long as it reads the bytes.
        Some(key_bytes::of(unsafe { Term::from_word(key) }, out))
    }

    #[inline(always)]
    unsafe fn key_hash(&self, key: Word) -> Option<u64> {
        // SAFETY: `map-tree` passes a term that lives through the call.
        Some(key_hash::of(unsafe { Term::from_word(key) }))
    }

    #[inline(always)]
    fn makes_indexes(&self) -> bool {
        self.0.is_some_and(|heap| heap.core().options.map_indexes)
    }
}

/// Gives `map-tree` its cells.
pub(crate) struct Nodes<'a, 'h>(pub(crate) &'a Heap<'h>);

// SAFETY: the heap's allocation gives fresh words and moves nothing. Only its own process reads what
// it owns, and `raw` updates nothing else in place.
unsafe impl map_tree::NodeAllocator for Nodes<'_, '_> {
    type Error = Error;

    #[inline(always)]
    fn allocate(&mut self, words: usize) -> Result<NonNull<Word>> {
        // SAFETY: only `map-tree` calls this, and it fills the words with whole cells.
        Ok(unsafe { self.0.gc_mut().allocate(words) }?)
    }

    #[inline]
    fn holds(&self, map: Word) -> Option<bool> {
        Some(self.0.gc.with(|gc| gc.owns(map)))
    }
}
