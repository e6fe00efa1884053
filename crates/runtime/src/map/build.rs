//! Builds a map from all its entries at once.

use term_abi::Word;
use term_abi::layout::map::MAX_ENTRIES;

use super::keys::{Keys, Nodes};
use crate::error::{Error, Result};
use crate::heap::iterators::stated_len;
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
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// let (one, two) = (scope.term(1)?, scope.term(2)?);
    /// assert_eq!(scope.map(&[[two, one], [one, one], [two, two]])?.to_string(), "#{1 => 1,2 => 2}");
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors).
    pub fn map(&self, entries: &[[Term<'h>; 2]]) -> Result<Map<'h>> {
        if entries.len() > MAX_ENTRIES {
            return self.large_map(entries);
        }
        let (entries, keys, nodes) = (words(entries), &Keys::of(self), &mut Nodes(self));
        // SAFETY: the words are terms of this heap, and so few need no scratch space.
        unsafe { Ok(Map::wrap(map_tree::Map::from_unsorted(entries, &mut [], keys, nodes)?)) }
    }

    #[inline(never)]
    fn large_map(&self, entries: &[[Term<'h>; 2]]) -> Result<Map<'h>> {
        let (entries, keys, nodes, mut scratch) =
            (words(entries), &Keys::of(self), &mut Nodes(self), Vec::new());
        // SAFETY: the words are terms of this heap, and only those that ascend are taken as sorted.
        unsafe {
            if map_tree::Map::is_sorted(entries, keys)? {
                return Ok(Map::wrap(map_tree::Map::from_sorted_with(entries, keys, nodes)?));
            }
            scratch.try_reserve_exact(entries.len()).map_err(|error| self.refused(error))?;
            scratch.resize(entries.len(), [0; 2]);
            Ok(Map::wrap(map_tree::Map::from_unsorted(entries, &mut scratch, keys, nodes)?))
        }
    }

    /// [`map`](Self::map) from an iterator, which may allocate.
    ///
    /// # Errors
    /// `WrongLength` if the iterator lies about its length, or a
    /// [memory error](crate::Error#memory-errors).
    pub fn map_from_iter<K: IntoTerm<'h>, V: IntoTerm<'h>>(
        &self,
        entries: impl IntoIterator<Item = (K, V)>,
    ) -> Result<Map<'h>> {
        /// So many need no memory of the host's.
        const FEW: usize = 8;
        let (mut rest, mut few) = (entries.into_iter(), [[Term::NIL; 2]; FEW]);
        let convert = |(key, value)| Ok([self.term(key)?, self.term(value)?]);
        let stated = stated_len(&rest);
        if stated.is_some_and(|len| len >= FEW) {
            return self.map(&self.gather(rest, 2, usize::MAX, convert)?);
        }
        for len in 0..FEW {
            match (rest.next(), stated) {
                (Some(entry), _) if stated != Some(len) => few[len] = convert(entry)?,
                (None, _) if stated.is_none_or(|stated| stated == len) => {
                    return self.map(&few[..len]);
                }
                (_, stated) => return Err(Error::WrongLength { expected: stated.unwrap_or(len) }),
            }
        }
        let all = few.into_iter().map(Ok).chain(rest.map(convert));
        self.map(&self.gather(all, 2, usize::MAX, |entry| entry)?)
    }
}
