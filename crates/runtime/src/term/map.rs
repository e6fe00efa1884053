//! A term that is a map.
//!
//! Invariant: a [`Map`] wraps a small map or a stub that no owned update has consumed, so its word is
//! live in `map-tree`'s sense for all of `'h`.

use std::fmt;

use crate::term::Term;

/// A persistent map, in key order. Lookup, update and access by position take O(log n).
///
/// An update returns a new map that shares most of the old one, which stays as it is. For many
/// updates in a row, use a [`MapBuilder`](crate::MapBuilder).
///
/// ```
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
/// let old = scope.map_from_iter([(2, 20), (1, 10)])?;
/// let new = old.insert(scope, 3, 30)?.remove(scope, 1)?;
/// assert_eq!(old.to_string(), "#{1 => 10,2 => 20}");
/// assert_eq!(new.to_string(), "#{2 => 20,3 => 30}");
/// # Ok(()) })?;
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Map<'h>(pub(crate) Term<'h>);

impl<'h> Map<'h> {
    /// # Safety
    /// The map's cells are in the heap branded `'h`, or readable from it.
    #[inline(always)]
    pub(crate) unsafe fn wrap(map: map_tree::Map) -> Map<'h> {
        // SAFETY: a map whose cells that heap can read is one of its terms.
        Map(unsafe { Term::from_word(map.to_word()) })
    }

    #[inline(always)]
    pub(crate) fn tree(self) -> map_tree::Map {
        map_tree::Map::from_word(self.0.to_word())
    }

    /// The number of entries.
    #[inline]
    pub fn len(self) -> usize {
        // SAFETY: a `Map` is live for all of `'h`.
        unsafe { self.tree().len() }
    }

    /// Whether there is no entry.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }
}

impl<'h> From<Map<'h>> for Term<'h> {
    #[inline]
    fn from(map: Map<'h>) -> Term<'h> {
        map.0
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
