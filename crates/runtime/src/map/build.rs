//! Builds a map from all its entries at once.

use term_abi::Word;
use term_abi::layout::map::MAX_ENTRIES;

use super::Nodes;
use crate::error::Result;
use crate::heap::{Heap, IntoTerm};
use crate::term::Term;
use crate::term::map::Map;
use crate::term::order::Keys;

/// Key and value pairs as `map-tree` takes them.
#[inline(always)]
pub(super) fn words<'a>(entries: &'a [[Term<'_>; 2]]) -> &'a [[Word; 2]] {
    // SAFETY: a term is a transparent word.
    unsafe { std::slice::from_raw_parts(entries.as_ptr().cast(), entries.len()) }
}

impl<'h> Heap<'h> {
    /// A map of `[key, value]` pairs in any order. The last of equal keys wins, and sorted pairs take
    /// linear time.
    pub fn map(&self, entries: &[[Term<'h>; 2]]) -> Result<Map<'h>> {
        let (entries, nodes) = (words(entries), &mut Nodes(self));
        // SAFETY: the words are terms of this heap, and a flat map needs no scratch space.
        unsafe {
            let map = if map_tree::Map::is_sorted(entries, &Keys)? {
                map_tree::Map::from_sorted(entries, nodes)
            } else if let Some(few) = [[0; 2]; MAX_ENTRIES].get_mut(..entries.len()) {
                few.copy_from_slice(entries);
                map_tree::Map::from_entries(few, &mut [], &Keys, nodes)
            } else {
                let mut twice = Vec::new();
                twice.try_reserve_exact(2 * entries.len()).map_err(|error| self.refused(error))?;
                twice.extend_from_slice(entries);
                twice.extend_from_slice(entries);
                let (entries, scratch) = twice.split_at_mut(entries.len());
                map_tree::Map::from_entries(entries, scratch, &Keys, nodes)
            };
            Ok(Map::wrap(map?))
        }
    }

    /// [`map`](Self::map) from an iterator, which may allocate.
    pub fn map_from_iter<K: IntoTerm<'h>, V: IntoTerm<'h>>(
        &self,
        entries: impl IntoIterator<Item = (K, V)>,
    ) -> Result<Map<'h>> {
        let convert = |(key, value)| Ok([self.term(key)?, self.term(value)?]);
        self.map(&self.gather(entries.into_iter(), 2, usize::MAX, convert)?)
    }
}
