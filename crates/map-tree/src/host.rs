//! What a map needs from its host.

use std::{cmp::Ordering, ptr::NonNull};

use term_abi::Word;

use crate::bytes::{KeyBytes, KeyWriter};

/// The order of keys. [The crate's example](crate) implements it.
///
/// # Safety
///
/// [`compare`](Self::compare) is a total order that never changes, and it changes no map. In it:
///
/// - small integers order by value, and no other key lies between two of them;
/// - an immediate equals no word but itself;
/// - of two atoms with different [prefixes](Self::atom_prefix), that with the lesser comes first,
///   and likewise of two keys that both have a [`cell_prefix`](Self::cell_prefix);
/// - [`equal`](Self::equal) agrees with it.
pub unsafe trait KeyOrder {
    /// Why a comparison can fail, say for want of a work stack.
    type Error;

    /// Compares two keys.
    ///
    /// # Errors
    ///
    /// The host's own, as when it has no memory to walk deep keys with. The operation on the map
    /// returns it.
    ///
    /// # Safety
    ///
    /// Both words are [live](crate#live-words).
    unsafe fn compare(&self, a: Word, b: Word) -> Result<Ordering, Self::Error>;

    /// Whether two keys are equal, for a host that can tell that faster than their order.
    ///
    /// # Errors
    ///
    /// The host's own, as when it has no memory to walk deep keys with. The operation on the map
    /// returns it.
    ///
    /// # Safety
    ///
    /// Both words are [live](crate#live-words).
    #[inline(always)]
    unsafe fn equal(&self, a: Word, b: Word) -> Result<bool, Self::Error> {
        // SAFETY: `compare` asks for the same two live words.
        unsafe { self.compare(a, b) }.map(Ordering::is_eq)
    }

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

    /// Bytes that order as the key does, written to `out` or borrowed from the key. A host gives
    /// them for every key or, by default, for none. All hosts that give them for one map give the same.
    /// To implement the trait is to promise that they never contradict [`compare`](Self::compare).
    ///
    /// It may be called while allocated words are still unwritten.
    ///
    /// # Safety
    ///
    /// The key is [live](crate#live-words) while the result is used.
    #[doc(hidden)] // For the workspace's own crates.
    #[inline(always)]
    unsafe fn key_bytes<'a>(&self, _key: Word, _out: &'a mut KeyWriter) -> Option<KeyBytes<'a>> {
        None
    }

    /// A well-mixed hash of a key that is not an immediate, the same for equal keys. What
    /// [`key_bytes`](Self::key_bytes) says of hosts and of unwritten words holds here too.
    ///
    /// # Safety
    ///
    /// The key is [live](crate#live-words).
    #[doc(hidden)] // For the workspace's own crates.
    #[inline(always)]
    unsafe fn key_hash(&self, _key: Word) -> Option<u64> {
        None
    }

    /// Whether trees get indexes of their [`key_bytes`](Self::key_bytes), and directories of their hashes. If not, which is the
    /// default, a tree that has only `map_node` cells gets no other kind.
    #[doc(hidden)] // For the workspace's own crates.
    #[inline(always)]
    fn makes_indexes(&self) -> bool {
        false
    }
}

/// The source of a map's cells. [The crate's example](crate) implements it.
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
    ///
    /// # Errors
    ///
    /// The host's own, if it has no room. The operation on the map returns it.
    fn allocate(&mut self, words: usize) -> Result<NonNull<Word>, Self::Error>;

    /// Whether a map's cell is in this heap, where an owned update could consume it. A host that
    /// answers gets the very same map from an update that changes nothing. With `None`, the default,
    /// a tree gets a new stub.
    ///
    /// To implement the trait with an answer is to promise that no other thread reads a cell that the
    /// heap holds, and that no owned update gets one that it does not.
    #[doc(hidden)] // For the workspace's own crates.
    #[inline(always)]
    fn holds(&self, _map: Word) -> Option<bool> {
        None
    }
}
