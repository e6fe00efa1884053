//! What a map needs from its host.

use std::{cmp::Ordering, ptr::NonNull};

use term_abi::Word;

/// The order of keys.
///
/// # Safety
///
/// [`compare`](Self::compare) is a total order that never changes, and it changes no map. In it:
///
/// - small integers order by value, and no other key lies between two of them;
/// - an immediate equals no word but itself;
/// - of two atoms with different [prefixes](Self::atom_prefix), that with the lesser comes first,
///   and likewise of two keys that both have a [`cell_prefix`](Self::cell_prefix).
pub unsafe trait KeyOrder {
    /// Why a comparison can fail, say for want of a work stack.
    type Error;

    /// Compares two keys.
    ///
    /// # Safety
    ///
    /// Both words are [live](crate#live-words).
    unsafe fn compare(&self, a: Word, b: Word) -> Result<Ordering, Self::Error>;

    /// The first 8 bytes of the atom's spelling, padded with zeros, as a big-endian number.
    ///
    /// # Safety
    ///
    /// The atom is [live](crate#live-words).
    unsafe fn atom_prefix(&self, atom: Word) -> u64;

    /// A number that is quick to get and orders one family of boxed keys, such as the first bytes of
    /// a binary. It is asked of any key, boxed or not. `None`, the default, leaves the key to
    /// [`compare`](Self::compare).
    ///
    /// # Safety
    ///
    /// The key is [live](crate#live-words).
    #[inline(always)]
    unsafe fn cell_prefix(&self, _key: Word) -> Option<Word> {
        None
    }
}

/// The source of a map's cells.
///
/// # Safety
///
/// [`allocate`](Self::allocate) returns that many aligned, writable words that nothing else uses.
/// It moves, frees and changes no cell.
pub unsafe trait NodeAllocator {
    /// Why an allocation can fail.
    type Error;

    /// Obtains `words` words, never 0, which need not be initialised. The caller fills them with
    /// whole cells before it returns or calls the host again.
    fn allocate(&mut self, words: usize) -> Result<NonNull<Word>, Self::Error>;
}
