//! Persistent updates. Each leaves its source as it is, also when it fails.

use super::Nodes;
use super::build::words;
use crate::error::{Error, Result};
use crate::heap::{Heap, IntoTerm};
use crate::term::Term;
use crate::term::map::Map;
use crate::term::order::Keys;

impl<'h> Map<'h> {
    /// The map with `value` under `key`: Erlang's `Map#{Key => Value}`.
    #[inline]
    pub fn insert(
        self,
        heap: &Heap<'h>,
        key: impl IntoTerm<'h>,
        value: impl IntoTerm<'h>,
    ) -> Result<Map<'h>> {
        let (key, value) = (heap.term(key)?.to_word(), heap.term(value)?.to_word());
        // SAFETY: all the words are terms of the heap, which the new cells are in.
        unsafe { Ok(Map::wrap(self.tree().insert(key, value, &Keys, &mut Nodes(heap))?)) }
    }

    /// The map with another value under `key`, which it must have: Erlang's `Map#{Key := Value}`.
    #[inline]
    pub fn update(
        self,
        heap: &Heap<'h>,
        key: impl IntoTerm<'h>,
        value: impl IntoTerm<'h>,
    ) -> Result<Map<'h>> {
        let (key, value) = (heap.term(key)?.to_word(), heap.term(value)?.to_word());
        // SAFETY: as in `insert`.
        unsafe {
            let updated = self.tree().update(key, value, &Keys, &mut Nodes(heap))?;
            Ok(Map::wrap(updated.ok_or(Error::NoSuchKey)?))
        }
    }

    /// [`update`](Self::update) for several `[key, value]` pairs. Each node is copied at most once.
    #[inline(always)]
    pub fn update_many(self, heap: &Heap<'h>, entries: &[[Term<'h>; 2]]) -> Result<Map<'h>> {
        // SAFETY: as in `insert`; the tokens are the heap's.
        unsafe {
            let updated =
                self.tree().update_many(words(entries), heap.tokens(), &Keys, &mut Nodes(heap))?;
            Ok(Map::wrap(updated.ok_or(Error::NoSuchKey)?))
        }
    }

    /// The map without `key`, or the same map if it has no such key.
    #[inline]
    pub fn remove(self, heap: &Heap<'h>, key: impl IntoTerm<'h>) -> Result<Map<'h>> {
        let key = heap.term(key)?.to_word();
        // SAFETY: as in `insert`.
        unsafe {
            Ok(self.tree().remove(key, &Keys, &mut Nodes(heap))?.map_or(self, |map| Map::wrap(map)))
        }
    }

    /// The entries of both maps. Where both have a key, the value of `other` wins.
    pub fn merge(self, heap: &Heap<'h>, other: Map<'h>) -> Result<Map<'h>> {
        // SAFETY: as in `insert`; the tokens are the heap's.
        unsafe {
            Ok(Map::wrap(self.tree().merge(
                other.tree(),
                heap.tokens(),
                &Keys,
                &mut Nodes(heap),
            )?))
        }
    }
}
