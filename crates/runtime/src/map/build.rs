//! Builds a map from all its entries at once.

use term_abi::Word;
use term_abi::layout::map::MAX_ENTRIES;

use super::keys::{Keys, Nodes};
use crate::error::Result;
use crate::heap::{Heap, IntoTerm};
use crate::term::Term;
use crate::term::map::Map;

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
        let (entries, keys, nodes) = (words(entries), &Keys::of(self), &mut Nodes(self));
        let mut scratch = Vec::new();
        // SAFETY: the words are terms of this heap, and only those that ascend are taken as sorted.
        unsafe {
            Ok(Map::wrap(if map_tree::Map::is_sorted(entries, keys)? {
                map_tree::Map::from_sorted_with(entries, keys, nodes)?
            } else {
                if entries.len() > MAX_ENTRIES {
                    scratch
                        .try_reserve_exact(entries.len())
                        .map_err(|error| self.refused(error))?;
                    scratch.resize(entries.len(), [0; 2]);
                }
                map_tree::Map::from_unsorted(entries, &mut scratch, keys, nodes)?
            }))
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
