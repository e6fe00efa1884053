//! Many updates in a row, in place.
//!
//! Invariant: a builder is the only holder of its token and of the nodes that carry it, because it
//! cannot be copied and gives out no map until it has ended.

use std::fmt;

use map_tree::Editor;
use term_abi::Word;

use super::keys::{Keys, Nodes};
use crate::error::{Error, Rejected, Result};
use crate::heap::{Heap, IntoTerm};
use crate::term::Term;
use crate::term::map::Map;

/// A map under construction, which copies each node at most once however often it changes it. The
/// map that it started from stays as it is. See [`Map::builder`].
///
/// A change that fails leaves the builder as it was.
///
/// ```
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
/// let mut squares = scope.map(&[])?.builder(scope);
/// for number in 0..100 {
///     squares.insert(number, number * number)?;
/// }
/// assert_eq!(squares.finish()?.get(scope.term(12)?)?, Some(scope.term(144)?));
/// # Ok(()) })?;
/// # Ok::<(), runtime::Error>(())
/// ```
pub struct MapBuilder<'h> {
    pub(crate) heap: &'h Heap<'h>,
    pub(crate) state: Editor,
}

impl<'h> Map<'h> {
    /// Starts a series of changes to this map.
    #[inline]
    pub fn builder(self, heap: &Heap<'h>) -> MapBuilder<'h> {
        // SAFETY: the map and the tokens are the heap's.
        let state = unsafe { Editor::begin(self.tree(), heap.tokens()) };
        MapBuilder { heap: heap.for_scope(), state }
    }
}

/// # Safety
/// The word is a value that a `MapBuilder<'h>` held.
#[inline(always)]
unsafe fn value<'h>(word: Option<Word>) -> Option<Term<'h>> {
    // SAFETY: a builder's values are terms of its heap, which stay for `'h`.
    word.map(|word| unsafe { Term::from_word(word) })
}

impl<'h> MapBuilder<'h> {
    /// The number of entries.
    #[inline]
    pub fn len(&self) -> usize {
        // SAFETY: the builder's cells stay for `'h`.
        unsafe { self.state.len() }
    }

    /// Whether there is no entry.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The value under `key`.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory to compare deep keys with.
    #[inline]
    pub fn get(&self, key: Term<'_>) -> Result<Option<Term<'h>>> {
        // SAFETY: the builder's cells stay for `'h`.
        unsafe { Ok(value(self.state.get(key.to_word(), Keys::ANY)?)) }
    }

    /// Stores `new` under `key`, and returns the value that it replaces.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors).
    #[inline]
    pub fn insert(
        &mut self,
        key: impl IntoTerm<'h>,
        new: impl IntoTerm<'h>,
    ) -> Result<Option<Term<'h>>> {
        let (key, new) = (self.heap.term(key)?.to_word(), self.heap.term(new)?.to_word());
        // SAFETY: all the words are of the builder's heap, which has not collected since it began.
        unsafe {
            Ok(value(self.state.insert(key, new, &Keys::of(self.heap), &mut Nodes(self.heap))?))
        }
    }

    /// Replaces the value under `key`, and returns the old one.
    ///
    /// # Errors
    /// `NoSuchKey` if the key is absent, or a [memory error](crate::Error#memory-errors).
    #[inline]
    pub fn update(&mut self, key: impl IntoTerm<'h>, new: impl IntoTerm<'h>) -> Result<Term<'h>> {
        let (key, new) = (self.heap.term(key)?.to_word(), self.heap.term(new)?.to_word());
        // SAFETY: the key and the builder's cells are of its heap, which has not collected since it began.
        unsafe { value(self.state.update(key, new, &Keys::of(self.heap), &mut Nodes(self.heap))?) }
            .ok_or(Error::NoSuchKey)
    }

    /// Removes `key`, and returns its value.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors).
    #[inline]
    pub fn remove(&mut self, key: impl IntoTerm<'h>) -> Result<Option<Term<'h>>> {
        let key = self.heap.term(key)?.to_word();
        // SAFETY: the key and the builder's cells are of its heap, which has not collected since it began.
        unsafe { Ok(value(self.state.remove(key, &Keys::of(self.heap), &mut Nodes(self.heap))?)) }
    }

    /// The finished map.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors). The builder comes back.
    pub fn finish(self) -> Result<Map<'h>, Rejected<MapBuilder<'h>>> {
        // SAFETY: the heap has not collected since the builder began, and the result is its map.
        unsafe {
            match self.state.finish(&mut Nodes(self.heap)) {
                Ok(map) => Ok(Map::wrap(map)),
                Err((error, state)) => Err(Rejected::new((error, MapBuilder { state, ..self }))),
            }
        }
    }
}

impl fmt::Debug for MapBuilder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "MapBuilder({} entries)", self.len())
    }
}
