//! Sharing keys among maps whose shapes are not known ahead.

use std::fmt;

use hashbrown::HashTable;
use term_abi::layout::map::MAX_ENTRIES;
use term_abi::word;

use super::shape::Order;
use crate::error::{Result, no_room};
use crate::heap::Heap;
use crate::term::Term;
use crate::term::hasher::TermHasher;
use crate::term::map::Map;

/// Builds maps so that those with equal keys, given in the same order, share one tuple of them, as if
/// they came from a [`MapShape`](crate::MapShape). The tuples are ordinary terms, which die with their maps.
///
/// ```
/// use runtime::{Error, Runtime, RuntimeOptions, SharedKeys, Sharing};
///
/// let runtime = Runtime::new(RuntimeOptions::default())?;
/// runtime.spawn()?.enter(|scope| {
///     let (mut shared, id, name) = (SharedKeys::new(), scope.atom("id")?, scope.atom("name")?);
///     let first = shared.map(scope, &[[id, scope.term(1)?], [name, scope.atom("ann")?]])?;
///     let second = shared.map(scope, &[[id, scope.term(2)?], [name, scope.atom("bob")?]])?;
///     // The pair, two maps of four words, and one tuple of keys.
///     assert_eq!(scope.copy_words(scope.term((first, second))?, Sharing::Keep)?, 3 + 2 * 4 + 3);
///     Ok::<(), Error>(())
/// })?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Default)]
pub struct SharedKeys<'h> {
    known: HashTable<Known<'h>>,
    /// The one that served last, which most often serves next.
    last: Option<Known<'h>>,
    hasher: Option<TermHasher>,
}

#[derive(Clone, Copy)]
struct Known<'h> {
    hash: u64,
    keys: Term<'h>,
    order: Order,
}

/// Bounds the table, which no account is charged for. Maps with further keys are flat.
const MAX_SHAPES: usize = 1024;

impl<'h> Known<'h> {
    /// A comparison that fails for lack of memory only loses the sharing.
    #[inline]
    fn fits(&self, entries: &[[Term<'h>; 2]]) -> bool {
        let keys = self.keys.as_tuple().unwrap_or_default();
        keys.len() == entries.len()
            && keys
                .iter()
                .zip(self.order.fields())
                .all(|(key, field)| key.try_eq(entries[field][0]) == Ok(true))
    }
}

impl<'h> SharedKeys<'h> {
    /// Knows no keys yet, and has allocated nothing.
    pub fn new() -> SharedKeys<'h> {
        SharedKeys::default()
    }

    /// Like [`Heap::map`]. A map of over 32 entries, or with a key given twice, shares nothing, and
    /// nor does one whose keys come after 1,024 other sets of them.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors).
    pub fn map(&mut self, heap: &Heap<'h>, entries: &[[Term<'h>; 2]]) -> Result<Map<'h>> {
        if !self.last.as_ref().is_some_and(|last| last.fits(entries)) {
            self.last = self.find_or_add(heap, entries)?;
        }
        match &self.last {
            // SAFETY: `find_or_add` made these keys as the tuple of this order.
            Some(known) => unsafe { known.order.map(heap, known.keys, entries) },
            None => heap.map(entries),
        }
    }

    fn find_or_add(
        &mut self,
        heap: &Heap<'h>,
        entries: &[[Term<'h>; 2]],
    ) -> Result<Option<Known<'h>>> {
        // Maps nested in keys would be hashed again at each level.
        if !(1..=MAX_ENTRIES).contains(&entries.len())
            || !entries.iter().all(|&[key, _]| is_plain(key))
        {
            return Ok(None);
        }
        let (hasher, mut hash) = (self.hasher.get_or_insert_with(TermHasher::new), 0u64);
        for &[key, _] in entries {
            hash = hash.rotate_left(7) ^ hasher.hash(key)?;
        }
        if let Some(known) =
            self.known.find(hash, |known| known.hash == hash && known.fits(entries))
        {
            return Ok(Some(*known));
        }
        let key = |field: usize| entries[field][0];
        if self.known.len() == MAX_SHAPES {
            return Ok(None);
        }
        let Some(order) = Order::of(entries.len(), key)? else { return Ok(None) };
        self.known
            .try_reserve(1, |known| known.hash)
            .map_err(|error| heap.refused(no_room(error)))?;
        let known = Known { hash, keys: order.tuple(heap, key)?, order };
        self.known.insert_unique(hash, known, |known| known.hash);
        Ok(Some(known))
    }
}

/// Whether a key is no map, and its elements, if any, have no parts but binaries' bytes.
fn is_plain(key: Term<'_>) -> bool {
    let is_leaf = |term: Term<'_>| {
        word::is_immediate(term.to_word())
            || term.is_bitstring()
            || term.as_integer().is_some()
            || term.as_float().is_some()
    };
    let mut elements = key.elements();
    key.as_tuple().map_or_else(
        || elements.all(is_leaf) && is_leaf(elements.rest()),
        |all| all.iter().copied().all(is_leaf),
    )
}

impl fmt::Debug for SharedKeys<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SharedKeys({} shapes)", self.known.len())
    }
}
