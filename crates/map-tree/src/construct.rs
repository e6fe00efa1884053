//! Making a map from all its entries at once.

use std::{cmp::Ordering, convert::Infallible};

use term_abi::{Word, layout::map::MAX_ENTRIES};

use crate::build;
use crate::host::{KeyOrder, NodeAllocator};
use crate::{
    cell::Flat,
    live::{Entry, Live},
    map::Map,
    sort,
};

/// Stands in where sorted entries come with no order. It makes no index, so nothing asks it.
struct Sorted;

// SAFETY: a comparison never returns, so none is wrong.
unsafe impl KeyOrder for Sorted {
    type Error = Infallible;

    unsafe fn compare(&self, _: Word, _: Word) -> Result<Ordering, Infallible> {
        unreachable!("sorted entries are not compared")
    }

    unsafe fn atom_prefix(&self, _: Word) -> u64 {
        0
    }
}

impl Map {
    /// Builds a map in one allocation, in linear time. A tree gets no index.
    ///
    /// # Errors
    ///
    /// The error of `heap`, if it refuses the allocation.
    ///
    /// # Safety
    ///
    /// The keys and values are [live](crate#live-words), cells of `heap` may point to them, and the
    /// keys strictly ascend.
    #[inline]
    pub unsafe fn from_sorted<A: NodeAllocator>(
        entries: &[[Word; 2]],
        heap: &mut A,
    ) -> Result<Map, A::Error> {
        // SAFETY: `from_sorted_with` asks the same of the entries.
        unsafe { Map::from_sorted_with(entries, &Sorted, heap) }
    }

    /// Like [`from_sorted`](Self::from_sorted), with the indexes that `order` asks for.
    ///
    /// # Errors
    ///
    /// The error of `heap`, if it refuses the allocation.
    ///
    /// # Safety
    ///
    /// As for [`from_sorted`](Self::from_sorted).
    #[doc(hidden)] // For the workspace's own crates.
    #[inline]
    pub unsafe fn from_sorted_with<O: KeyOrder, A: NodeAllocator>(
        entries: &[[Word; 2]],
        order: &O,
        heap: &mut A,
    ) -> Result<Map, A::Error> {
        // SAFETY: the entries are live, and only cells of `heap` will point to them.
        build::map(unsafe { Live::entries(entries) }, order, heap).map(Map::from_word)
    }

    /// Whether the keys strictly ascend.
    ///
    /// # Errors
    ///
    /// The error of `order`, if a comparison fails.
    ///
    /// # Safety
    ///
    /// The keys are [live](crate#live-words).
    #[inline]
    pub unsafe fn is_sorted<O: KeyOrder>(
        entries: &[[Word; 2]],
        order: &O,
    ) -> Result<bool, O::Error> {
        // SAFETY: only the keys are read, and those are live.
        sort::ascends(unsafe { Live::entries(entries) }, order)
    }

    /// Builds a map from entries in any order, which it may overwrite. The last of equal keys wins.
    /// Sorted input takes linear time.
    ///
    /// # Errors
    ///
    /// The error of `order` or `heap`, if a comparison or an allocation fails.
    ///
    /// # Panics
    ///
    /// May panic if `scratch` is shorter than `entries`, unless they are [sorted](Self::is_sorted)
    /// or at most 32.
    ///
    /// # Safety
    ///
    /// The keys and values are [live](crate#live-words), and cells of `heap` may point to them.
    pub unsafe fn from_entries<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
        entries: &mut [[Word; 2]],
        scratch: &mut [[Word; 2]],
        order: &O,
        heap: &mut A,
    ) -> Result<Map, O::Error> {
        // SAFETY: `from_unsorted` asks the same of the entries.
        unsafe { Map::from_unsorted(entries, scratch, order, heap) }
    }

    /// Like [`from_entries`](Self::from_entries), but leaves the entries as they are.
    ///
    /// # Errors
    ///
    /// The error of `order` or `heap`, if a comparison or an allocation fails.
    ///
    /// # Panics
    ///
    /// As for [`from_entries`](Self::from_entries).
    ///
    /// # Safety
    ///
    /// As for [`from_entries`](Self::from_entries).
    #[doc(hidden)] // For the workspace's own crates.
    #[inline]
    pub unsafe fn from_unsorted<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
        entries: &[[Word; 2]],
        scratch: &mut [[Word; 2]],
        order: &O,
        heap: &mut A,
    ) -> Result<Map, O::Error> {
        // SAFETY: the entries are live, and only cells of `heap` will point to them.
        let entries = unsafe { Live::entries(entries) };
        let map = match sort::permutation(entries, order) {
            Some(places) => Flat::collect(places.map(|index| entries[index]), heap),
            None => from_any(entries, scratch, order, heap),
        };
        map.map(Map::from_word)
    }
}

#[inline(never)]
fn from_any<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
    entries: &[Entry],
    scratch: &mut [[Word; 2]],
    order: &O,
    heap: &mut A,
) -> Result<Word, O::Error> {
    if entries.len() <= sort::FEW {
        return Flat::write([sort::insert_each(entries, &mut [[Live::NIL; 2]; _], order)?], heap);
    } else if sort::ascends(entries, order)? {
        return build::map(entries, order, heap);
    }
    let mut own = [[0; 2]; MAX_ENTRIES];
    let items = own.get_mut(..entries.len()).unwrap_or_else(|| &mut scratch[..entries.len()]);
    build::map(sort::sorted(entries, items, order)?, order, heap)
}
