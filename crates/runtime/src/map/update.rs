//! Persistent updates. Each leaves its source as it is, also when it fails, and returns it if
//! nothing changes.

use super::build::words;
use super::keys::{Keys, Nodes};
use crate::error::{Error, Result};
use crate::heap::{Heap, IntoTerm};
use crate::term::Term;
use crate::term::map::Map;

impl<'h> Map<'h> {
    /// The map with `value` under `key`: Erlang's `Map#{Key => Value}`. If the key has that very
    /// value, the same word, this and every other update returns the same map and allocates nothing.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors).
    #[inline]
    pub fn insert(
        self,
        heap: &Heap<'h>,
        key: impl IntoTerm<'h>,
        value: impl IntoTerm<'h>,
    ) -> Result<Map<'h>> {
        let (key, value) = (heap.term(key)?.to_word(), heap.term(value)?.to_word());
        // SAFETY: all the words are terms of the heap, which the new cells are in.
        unsafe { Ok(Map::wrap(self.tree().insert(key, value, &Keys::of(heap), &mut Nodes(heap))?)) }
    }

    /// The map with another value under `key`: Erlang's `Map#{Key := Value}`.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// let map = scope.map_from_iter([(1, 10)])?;
    /// assert_eq!(map.update(scope, 1, 11)?.to_string(), "#{1 => 11}");
    /// assert_eq!(map.update(scope, 2, 20), Err(runtime::Error::NoSuchKey));
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// `NoSuchKey` if the key is absent, or a [memory error](crate::Error#memory-errors).
    #[inline]
    pub fn update(
        self,
        heap: &Heap<'h>,
        key: impl IntoTerm<'h>,
        value: impl IntoTerm<'h>,
    ) -> Result<Map<'h>> {
        let (key, value) = (heap.term(key)?.to_word(), heap.term(value)?.to_word());
        // SAFETY: the map, key and value are terms of the heap, and so is the result.
        unsafe {
            let updated = self.tree().update(key, value, &Keys::of(heap), &mut Nodes(heap))?;
            Ok(Map::wrap(updated.ok_or(Error::NoSuchKey)?))
        }
    }

    /// [`update`](Self::update) for several `[key, value]` pairs. Each node is copied at most once.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// let (map, zero) = (scope.map_from_iter([(1, 10), (2, 20), (3, 30)])?, scope.term(0)?);
    /// let cleared = map.update_many(scope, &[[scope.term(3)?, zero], [scope.term(1)?, zero]])?;
    /// assert_eq!(cleared.to_string(), "#{1 => 0,2 => 20,3 => 0}");
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// `NoSuchKey` if one of the keys is absent, or a [memory error](crate::Error#memory-errors).
    #[inline(always)]
    pub fn update_many(self, heap: &Heap<'h>, entries: &[[Term<'h>; 2]]) -> Result<Map<'h>> {
        // SAFETY: the map, the entries and the tokens are all the heap's.
        unsafe {
            let updated = self.tree().update_many(
                words(entries),
                heap.tokens(),
                &Keys::of(heap),
                &mut Nodes(heap),
            )?;
            Ok(Map::wrap(updated.ok_or(Error::NoSuchKey)?))
        }
    }

    /// The map without `key`, or the same map if it has no such key.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors).
    #[inline]
    pub fn remove(self, heap: &Heap<'h>, key: impl IntoTerm<'h>) -> Result<Map<'h>> {
        let key = heap.term(key)?.to_word();
        // SAFETY: the map and the key are terms of the heap, and so is the result.
        unsafe {
            Ok(self
                .tree()
                .remove(key, &Keys::of(heap), &mut Nodes(heap))?
                .map_or(self, |map| Map::wrap(map)))
        }
    }

    /// The entries of both maps. Where both have a key, the value of `other` wins.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// let defaults = scope.map_from_iter([(1, 10), (2, 20)])?;
    /// let merged = defaults.merge(scope, scope.map_from_iter([(2, 0)])?)?;
    /// assert_eq!(merged.to_string(), "#{1 => 10,2 => 0}");
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors).
    pub fn merge(self, heap: &Heap<'h>, other: Map<'h>) -> Result<Map<'h>> {
        let (keys, nodes) = (&Keys::of(heap), &mut Nodes(heap));
        // SAFETY: both maps and the tokens are the heap's, and so is the result.
        unsafe { Ok(Map::wrap(self.tree().merge(other.tree(), heap.tokens(), keys, nodes)?)) }
    }
}
