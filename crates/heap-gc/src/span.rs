//! Ranges of addresses, and finding the one that holds a pointer.

use heap_blocks::AllocError;
use term_abi::Word;

/// A range of addresses. A tagged pointer is in it exactly when its cell is.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    pub(crate) start: usize,
    pub(crate) bytes: usize,
}

impl Span {
    #[inline]
    pub(crate) fn of(words: &[Word]) -> Span {
        Span { start: words.as_ptr().addr(), bytes: size_of_val(words) }
    }

    /// The least span that holds all of these.
    pub(crate) fn around(spans: impl Iterator<Item = Span>) -> Span {
        let ends = spans.map(|span| (span.start, span.start + span.bytes));
        let (start, end) = ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0, 1));
        Span { start, bytes: (end - start).max(1) }
    }

    /// All other addresses, which wrap round. The span is not empty.
    pub(crate) fn complement(self) -> Span {
        Span { start: self.start.wrapping_add(self.bytes), bytes: self.bytes.wrapping_neg() }
    }

    #[inline(always)]
    pub(crate) fn contains(self, address: usize) -> bool {
        address.wrapping_sub(self.start) < self.bytes
    }
}

pub(crate) trait Spanned {
    fn span(&self) -> Span;
}

/// Items with disjoint spans. Adding one and finding one take O(log² n), amortised.
///
/// Invariant: the items form sorted runs, one for each bit of their number, longest first.
#[derive(Debug)]
pub(crate) struct ByAddress<T> {
    items: Vec<T>,
}

impl<T> Default for ByAddress<T> {
    fn default() -> Self {
        ByAddress { items: Vec::new() }
    }
}

impl<T: Spanned> ByAddress<T> {
    /// Makes room for one [`insert`](Self::insert).
    pub(crate) fn reserve(&mut self) -> Result<(), AllocError> {
        Ok(self.items.try_reserve(1)?)
    }

    pub(crate) fn insert(&mut self, item: T) {
        self.items.push(item);
        let len = self.items.len();
        self.items[len & (len - 1)..].sort_unstable_by_key(|item| item.span().start);
    }

    /// In no particular order.
    pub(crate) fn as_slice(&self) -> &[T] {
        &self.items
    }

    pub(crate) fn capacity(&self) -> usize {
        self.items.capacity()
    }

    fn position(&self, address: usize) -> Option<usize> {
        let mut end = self.items.len();
        while end > 0 {
            let start = end & (end - 1);
            if let Some(index) = position_in_sorted(&self.items[start..end], address) {
                return Some(start + index);
            }
            end = start;
        }
        None
    }

    pub(crate) fn find(&self, address: usize) -> Option<&T> {
        self.position(address).map(|index| &self.items[index])
    }

    /// The item's span must stay as it is.
    pub(crate) fn find_mut(&mut self, address: usize) -> Option<&mut T> {
        self.position(address).map(|index| &mut self.items[index])
    }

    /// All in one run, for many searches with [`position_in_sorted`].
    pub(crate) fn sorted(&mut self) -> &mut [T] {
        self.items.sort_unstable_by_key(|item| item.span().start);
        &mut self.items
    }

    pub(crate) fn retain(&mut self, keep: impl FnMut(&T) -> bool) {
        self.sorted();
        self.items.retain(keep);
    }

    /// Gives back room if most of it is unused, and there is memory for a smaller table.
    pub(crate) fn shrink(&mut self) {
        let mut smaller = Vec::new();
        if self.items.capacity() > 8 * self.items.len().max(16)
            && smaller.try_reserve_exact(2 * self.items.len()).is_ok()
        {
            smaller.append(&mut self.items);
            self.items = smaller;
        }
    }

    pub(crate) fn drain(&mut self) -> impl Iterator<Item = T> {
        self.items.drain(..)
    }
}

/// The index of the item whose span holds `address`, among disjoint ones sorted by address.
pub(crate) fn position_in_sorted<T: Spanned>(sorted: &[T], address: usize) -> Option<usize> {
    let index = sorted.partition_point(|item| item.span().start <= address).checked_sub(1)?;
    sorted[index].span().contains(address).then_some(index)
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    struct Counted<'a>(usize, &'a Cell<usize>);

    impl Spanned for Counted<'_> {
        fn span(&self) -> Span {
            self.1.set(self.1.get() + 1);
            Span { start: self.0, bytes: 8 }
        }
    }

    #[test]
    fn every_item_is_found_after_each_insertion_by_looking_at_few() {
        let (looks, mut all) = (Cell::new(0), ByAddress::default());
        let start = |index: usize| index * 7919 % 4096 * 16;
        for index in 0..4095 {
            all.insert(Counted(start(index), &looks));
            for earlier in [index, index / 2, 0] {
                assert_eq!(all.find(start(earlier) + 7).map(|item| item.0), Some(start(earlier)));
            }
        }
        assert!(looks.take() < 4095 * 400);
        assert!(all.find(8).is_none());
        assert!(looks.get() < 100);
    }
}
