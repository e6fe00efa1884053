//! Iterating over a map.

use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};

use term_abi::Word;

use crate::term::map::Map;
use crate::term::{Brand, Term};

/// The keys and values of a map, in key order from either end. See [`Map::iter`].
///
/// ```
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
/// let map = scope.map_from_iter([(2, 20), (3, 30), (1, 10)])?;
/// let keys = scope.list_from_iter(map.iter().rev().map(|(key, _)| key))?;
/// assert_eq!(keys.to_string(), "[3,2,1]");
/// # Ok(()) })?;
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct Entries<'h>(Cursor<'h>);

/// [`Entries`] in the `Copy` form that work stacks need.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'h>(map_tree::Entries, Brand<'h>);

/// # Safety
/// The entry is one of a `Map<'h>`.
#[inline(always)]
unsafe fn terms<'h>((key, value): (Word, Word)) -> (Term<'h>, Term<'h>) {
    // SAFETY: the keys and values of a map are terms of its heap.
    unsafe { (Term::from_word(key), Term::from_word(value)) }
}

impl<'h> Cursor<'h> {
    #[inline]
    fn new(map: Map<'h>, positions: Range<usize>) -> Cursor<'h> {
        // SAFETY: the map stays live and unchanged for `'h`.
        Cursor(unsafe { map.tree().entries(positions) }, PhantomData)
    }

    /// Moves both past entries that are the same cells in both maps, where that is quick to see.
    #[inline(always)]
    pub(crate) fn skip_shared(&mut self, other: &mut Cursor<'_>) {
        self.0.skip_shared(&mut other.0);
    }

    #[inline(always)]
    pub(crate) fn next(&mut self) -> Option<(Term<'h>, Term<'h>)> {
        // SAFETY: the entries are the map's.
        self.0.next().map(|entry| unsafe { terms(entry) })
    }
}

impl<'h> Map<'h> {
    /// The key and value at a position in key order.
    pub fn entry_at(self, index: usize) -> Option<(Term<'h>, Term<'h>)> {
        // SAFETY: a `Map` is live for all of `'h`, and the entry is its own.
        unsafe { self.tree().entry_at(index).map(|entry| terms(entry)) }
    }

    /// The entries in key order.
    #[inline]
    pub fn iter(self) -> Entries<'h> {
        Entries(self.cursor())
    }

    /// The entries whose positions are in `range`, as far as there are any.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// let page = scope.map_from_iter((10..20).map(|key| (key, 0)))?.iter_at(8..12);
    /// assert_eq!(scope.list_from_iter(page)?.to_string(), "[{18,0},{19,0}]");
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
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

    #[inline]
    pub(crate) fn cursor(self) -> Cursor<'h> {
        Cursor::new(self, 0..self.len())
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

impl<'h> Iterator for Entries<'h> {
    type Item = (Term<'h>, Term<'h>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.0.next()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.0.size_hint()
    }

    /// Takes O(log n), however many entries it skips.
    fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
        // SAFETY: the entries are the map's.
        self.0.0.nth(skipped).map(|entry| unsafe { terms(entry) })
    }
}

impl DoubleEndedIterator for Entries<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        // SAFETY: the entries are the map's.
        self.0.0.next_back().map(|entry| unsafe { terms(entry) })
    }
}

impl ExactSizeIterator for Entries<'_> {}

impl FusedIterator for Entries<'_> {}

impl fmt::Debug for Entries<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.clone()).finish()
    }
}
