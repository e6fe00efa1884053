//! Maps: the safe face of `map-tree`.
//!
//! Invariant: a [`Map`] wraps a flat map or a stub that no owned update has consumed, so its word is
//! live in `map-tree`'s sense for all of `'h`.

mod build;
mod builder;
mod entries;
mod update;

use std::fmt;
use std::ops::{Bound, RangeBounds};
use std::ptr::NonNull;

pub use builder::{MapBuilder, ParkedMapBuilder};
pub(crate) use entries::Cursor;
pub use entries::Entries;
use term_abi::Word;

use crate::term::order::Keys;
use crate::{Error, Heap, Result, Term};

/// A persistent map, in key order. Lookup, update and access by position take O(log n).
///
/// An update returns a new map that shares most of the old one, which stays as it is. For many
/// updates in a row, use a [`MapBuilder`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Map<'h>(pub(crate) Term<'h>);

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

impl<'h> Map<'h> {
    /// # Safety
    /// The map's cells are in the heap branded `'h`, or readable from it.
    #[inline(always)]
    pub(crate) unsafe fn wrap(map: map_tree::Map) -> Map<'h> {
        // SAFETY: the caller's promise.
        Map(unsafe { Term::from_word(map.to_word()) })
    }

    #[inline(always)]
    pub(crate) fn tree(self) -> map_tree::Map {
        map_tree::Map::from_word(self.0.to_word())
    }

    /// The number of entries.
    #[inline]
    pub fn len(self) -> usize {
        // SAFETY: the invariant.
        unsafe { self.tree().len() }
    }

    /// Whether there is no entry.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The value under `key`, which may be of any heap. It fails only if there is no memory to
    /// compare deep keys with.
    #[inline(always)]
    pub fn get(self, key: Term<'_>) -> Result<Option<Term<'h>>> {
        // SAFETY: the invariant; a value of the map is a term of its heap.
        unsafe { Ok(self.tree().get(key.to_word(), &Keys)?.map(|value| Term::from_word(value))) }
    }

    /// The position of `key` in key order, or else the position that it would get.
    pub fn position(self, key: Term<'_>) -> Result<Result<usize, usize>> {
        // SAFETY: the invariant.
        unsafe { self.tree().position(key.to_word(), &Keys) }
    }

    /// The key and value at a position in key order.
    pub fn entry_at(self, index: usize) -> Option<(Term<'h>, Term<'h>)> {
        // SAFETY: the invariant; the map's entries are terms of its heap.
        unsafe { self.tree().entry_at(index).map(|entry| entries::terms(entry)) }
    }

    /// The entries in key order.
    #[inline]
    pub fn iter(self) -> Entries<'h> {
        Entries(self.cursor())
    }

    /// The entries whose positions are in `range`, as far as there are any.
    pub fn iter_at(self, range: impl RangeBounds<usize>) -> Entries<'h> {
        let start = match range.start_bound() {
            Bound::Included(&index) => index,
            Bound::Excluded(index) => index.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(index) => index.saturating_add(1),
            Bound::Excluded(&index) => index,
            Bound::Unbounded => usize::MAX,
        };
        Entries(Cursor::new(self, start..end))
    }

    /// The entries whose keys are in `range`.
    pub fn range<'k>(self, range: impl RangeBounds<Term<'k>>) -> Result<Entries<'h>> {
        // The position of the first entry that is not before `key`, or that is after it.
        let edge = |key: &Term<'k>, after: bool| {
            Result::<usize>::Ok(
                self.position(*key)?.map_or_else(|at| at, |at| at + usize::from(after)),
            )
        };
        let start = match range.start_bound() {
            Bound::Included(key) => edge(key, false)?,
            Bound::Excluded(key) => edge(key, true)?,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(key) => edge(key, true)?,
            Bound::Excluded(key) => edge(key, false)?,
            Bound::Unbounded => self.len(),
        };
        Ok(self.iter_at(start..end))
    }

    #[inline]
    pub(crate) fn cursor(self) -> Cursor<'h> {
        Cursor::new(self, 0..self.len())
    }
}

impl<'h> From<Map<'h>> for Term<'h> {
    #[inline]
    fn from(map: Map<'h>) -> Term<'h> {
        map.0
    }
}

impl<'h> IntoIterator for Map<'h> {
    type Item = (Term<'h>, Term<'h>);
    type IntoIter = Entries<'h>;

    #[inline]
    fn into_iter(self) -> Entries<'h> {
        self.iter()
    }
}

impl fmt::Display for Map<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

impl fmt::Debug for Map<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, f)
    }
}
