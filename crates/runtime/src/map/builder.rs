//! Many updates in a row, in place.
//!
//! Invariant: a builder is the only holder of its token and of the nodes that carry it, because it
//! cannot be copied and gives out no map until it has ended.

use std::fmt;

use map_tree::Editor;
use term_abi::Word;

use super::Nodes;
use crate::term::order::Keys;
use crate::{Error, Heap, IntoTerm, Map, Rejected, Result, Root, Scope, Term};

/// A map under construction, which copies each node at most once however often it changes it. The
/// map that it started from stays as it is. See [`Map::builder`].
///
/// A change that fails leaves the builder as it was.
pub struct MapBuilder<'h> {
    heap: &'h Heap<'h>,
    editor: Editor,
}

/// A [`MapBuilder`] outside its scope, which survives collections. See [`MapBuilder::park`].
#[derive(Debug)]
pub struct ParkedMapBuilder {
    root: Root,
    token: usize,
    /// The token is void once this count has changed, even if its number comes up again.
    collections: u64,
}

impl<'h> Map<'h> {
    /// Starts a series of changes to this map.
    #[inline]
    pub fn builder(self, heap: &Heap<'h>) -> MapBuilder<'h> {
        // SAFETY: the map and the tokens are the heap's.
        let editor = unsafe { Editor::begin(self.tree(), heap.tokens()) };
        MapBuilder { heap: heap.for_scope(), editor }
    }
}

/// # Safety
/// The word is a value that a `MapBuilder<'h>` held.
#[inline(always)]
unsafe fn value<'h>(word: Option<Word>) -> Option<Term<'h>> {
    // SAFETY: the caller's promise.
    word.map(|word| unsafe { Term::from_word(word) })
}

impl<'h> MapBuilder<'h> {
    /// The number of entries.
    #[inline]
    pub fn len(&self) -> usize {
        // SAFETY: the editor's cells stay for `'h`.
        unsafe { self.editor.len() }
    }

    /// Whether there is no entry.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The value under `key`.
    #[inline]
    pub fn get(&self, key: Term<'_>) -> Result<Option<Term<'h>>> {
        // SAFETY: the editor's cells stay for `'h`.
        unsafe { Ok(value(self.editor.get(key.to_word(), &Keys)?)) }
    }

    /// Stores `new` under `key`, and returns the value that it replaces.
    #[inline]
    pub fn insert(
        &mut self,
        key: impl IntoTerm<'h>,
        new: impl IntoTerm<'h>,
    ) -> Result<Option<Term<'h>>> {
        let (key, new) = (self.heap.term(key)?.to_word(), self.heap.term(new)?.to_word());
        // SAFETY: all the words are of the editor's heap, which has not collected since it began.
        unsafe { Ok(value(self.editor.insert(key, new, &Keys, &mut Nodes(self.heap))?)) }
    }

    /// Replaces the value under `key`, which must be there, and returns the old one.
    #[inline]
    pub fn update(&mut self, key: impl IntoTerm<'h>, new: impl IntoTerm<'h>) -> Result<Term<'h>> {
        let (key, new) = (self.heap.term(key)?.to_word(), self.heap.term(new)?.to_word());
        // SAFETY: as in `insert`.
        unsafe { value(self.editor.update(key, new, &Keys, &mut Nodes(self.heap))?) }
            .ok_or(Error::NoSuchKey)
    }

    /// Removes `key`, and returns its value.
    #[inline]
    pub fn remove(&mut self, key: impl IntoTerm<'h>) -> Result<Option<Term<'h>>> {
        let key = self.heap.term(key)?.to_word();
        // SAFETY: as in `insert`.
        unsafe { Ok(value(self.editor.remove(key, &Keys, &mut Nodes(self.heap))?)) }
    }

    /// The finished map. A failure gives the builder back.
    pub fn finish(self) -> Result<Map<'h>, Rejected<MapBuilder<'h>>> {
        // SAFETY: as in `insert`; the result is a map of the heap.
        unsafe {
            match self.editor.finish(&mut Nodes(self.heap)) {
                Ok(map) => Ok(Map::wrap(map)),
                Err((error, editor)) => Err(Rejected::new((error, MapBuilder { editor, ..self }))),
            }
        }
    }

    /// Takes the builder out of the scope, to go on after a safepoint. A failure gives it back.
    pub fn park(self, scope: &Scope<'h>) -> Result<ParkedMapBuilder, Rejected<MapBuilder<'h>>> {
        let (heap, (word, token)) = (self.heap, self.editor.into_parts());
        // SAFETY: the parts are the editor's, and the root stays private.
        unsafe {
            match scope.root_word(word, true) {
                Ok(root) => {
                    Ok(ParkedMapBuilder { root, token, collections: heap.gc().collections() })
                }
                Err(error) => Err(Rejected::new((error, MapBuilder::of(heap, word, token)))),
            }
        }
    }

    /// # Safety
    /// The parts are those of an editor of this heap, and no other is made from them meanwhile.
    unsafe fn of(heap: &'h Heap<'h>, word: Word, token: usize) -> MapBuilder<'h> {
        // SAFETY: the caller's promise.
        MapBuilder { heap, editor: unsafe { Editor::from_parts(word, token, heap.tokens()) } }
    }
}

impl ParkedMapBuilder {
    /// Goes on in a scope of the process that parked it. Another process gives it back.
    pub fn resume<'h>(self, scope: &Scope<'h>) -> Result<MapBuilder<'h>, Rejected<Self>> {
        let word = match scope.word_of(&self.root) {
            Ok(word) => word,
            Err(error) => return Err(Rejected::new((error, self))),
        };
        // SAFETY: the root has kept the editor's word, and this was its only holder.
        unsafe {
            let token = if scope.gc().collections() == self.collections { self.token } else { 0 };
            Ok(MapBuilder::of(scope.for_scope(), word, token))
        }
    }
}

impl fmt::Debug for MapBuilder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "MapBuilder({} entries)", self.len())
    }
}
