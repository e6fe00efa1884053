//! Many changes to one map.

mod changes;

use std::ptr;

use term_abi::Word;

use crate::cell::{Node, Stub};
use crate::host::{KeyOrder, NodeAllocator};
use crate::live::Live;
use crate::map::{Form, Map};
use crate::search;
use crate::small::Few;
use crate::tokens::{Token, Tokens};
pub(crate) use changes::{Builder, Put};

/// A builder: a map under construction. It copies a node of its source once, then changes it in place.
///
/// It has no stub, so no term can see its nodes before [`finish`](Self::finish). An error leaves
/// it as it was. A builder is *live* while its cells are, and until its token expires: take it
/// [apart](Self::into_parts) before a collection.
///
/// `Integers` and `arena` are those of [the crate's example](crate).
///
/// ```
#[doc = include_str!("../doc_setup.txt")]
/// use map_tree::{Editor, Map, Tokens};
///
/// let mut tokens = Tokens::new();
/// // SAFETY: the entries are immediates, and the arena outlives the maps and is never collected.
/// unsafe {
///     let empty = Map::from_sorted(&[], &mut arena)?;
///     let mut editor = Editor::begin(empty, &mut tokens);
///     for n in 0..100 {
///         editor.insert(small(n), small(n * n), &Integers, &mut arena)?;
///     }
///     let squares = editor.finish(&mut arena).map_err(|(error, _editor)| error)?;
///     assert_eq!(squares.get(small(9), &Integers)?, Some(small(81)));
///     assert!(empty.is_empty());
/// }
/// # Ok::<(), Infallible>(())
/// ```
#[derive(Debug)]
pub struct Editor {
    /// A small map or a root node.
    top: Word,
    token: Token,
    finger: Finger,
    /// The tree that it began with, which is the result if nothing changes.
    source: Option<Stub>,
}

/// The keys after the last one that was replaced, in a leaf that the token owns.
#[derive(Clone, Copy, Debug)]
struct Finger {
    next: *mut Live,
    end: *mut Live,
    /// The words from a key to its value.
    gap: usize,
}

const NO_FINGER: Finger = Finger { next: ptr::null_mut(), end: ptr::null_mut(), gap: 0 };

enum Top<'a> {
    Few(Few<'a>),
    Root(Node),
}

impl Editor {
    /// Starts from a map, which stays as it is, with a fresh token.
    ///
    /// # Safety
    ///
    /// The map is [live](crate#live-words). `tokens` belongs to the heap that every later call
    /// allocates in, and whose cells may point to the map. [`Tokens`] has the host's duties.
    #[inline]
    pub unsafe fn begin(map: Map, tokens: &mut Tokens) -> Editor {
        // SAFETY: the map is live now, and the stub is kept only while the builder is.
        Editor::of(map, unsafe { map.form() }, tokens)
    }

    #[inline]
    pub(crate) fn of(map: Map, form: Form<'_>, tokens: &mut Tokens) -> Editor {
        let (top, source) = match form {
            Form::Few(_) => (map.to_word(), None),
            Form::Tree(stub) => {
                stub.share();
                (stub.root().live().word(), Some(stub))
            }
        };
        Editor { top, token: tokens.take(), finger: NO_FINGER, source }
    }

    /// The word that a collection must trace, which may name a node, and the token.
    #[inline]
    pub fn into_parts(self) -> (Word, usize) {
        (self.top, self.token.number())
    }

    /// Puts a builder together again. It takes a new token if the old one has expired.
    ///
    /// # Safety
    ///
    /// The parts come from [`into_parts`](Self::into_parts) with the same `tokens` and are used once.
    /// Every collection since has traced the word.
    #[inline]
    pub unsafe fn from_parts(word: Word, token: usize, tokens: &mut Tokens) -> Editor {
        // After a restart the number may be another's too. That is harmless: the restart cleared
        // this tree, and neither holder can reach the nodes that the other makes.
        let token = tokens.current(token).unwrap_or_else(|| tokens.take());
        Editor { top: word, token, finger: NO_FINGER, source: None }
    }

    /// # Safety
    ///
    /// The builder is live while the result is used.
    #[inline(always)]
    unsafe fn top<'a>(&self) -> Top<'a> {
        // SAFETY: the top of a live builder is live, and is a small map unless it is a node.
        unsafe {
            match Node::new(Live::new(self.top)) {
                Some(root) => Top::Root(root),
                None => match Map::from_word(self.top).form() {
                    Form::Few(few) => Top::Few(few),
                    Form::Tree(_) => unreachable!("a builder has no stub"),
                },
            }
        }
    }

    /// # Safety
    ///
    /// The builder and the words are live while the result is used.
    #[inline(always)]
    unsafe fn with<const N: usize>(&mut self, words: [Word; N]) -> (Builder<'_>, [Live; N]) {
        // SAFETY: each word is live for that long.
        (Builder(self), words.map(|word| unsafe { Live::new(word) }))
    }

    /// The number of entries.
    ///
    /// # Safety
    ///
    /// The builder is live.
    #[inline]
    pub unsafe fn len(&self) -> usize {
        // SAFETY: the builder is live for the length of this call.
        match unsafe { self.top() } {
            Top::Few(few) => few.len(),
            Top::Root(root) => root.count(),
        }
    }

    /// Whether there is no entry.
    ///
    /// # Safety
    ///
    /// The builder is live.
    #[inline]
    pub unsafe fn is_empty(&self) -> bool {
        // SAFETY: `len` asks only that the builder is live.
        unsafe { self.len() == 0 }
    }

    /// The value of a key.
    ///
    /// # Errors
    ///
    /// The error of `order`, if a comparison fails.
    ///
    /// # Safety
    ///
    /// The builder and the key are [live](crate#live-words).
    #[inline]
    pub unsafe fn get<O: KeyOrder>(&self, key: Word, order: &O) -> Result<Option<Word>, O::Error> {
        // SAFETY: both are live, and nothing that is read from them is kept.
        let (top, key) = unsafe { (self.top(), Live::new(key)) };
        let value = match top {
            Top::Few(few) => few.get(key, order),
            Top::Root(root) => search::get(root, key, order),
        };
        Ok(value?.map(Live::word))
    }

    /// Adds an entry, or replaces the value of an equal key and returns the old one.
    ///
    /// # Errors
    ///
    /// The error of `order` or `heap`. The builder then has the entries that it had.
    ///
    /// # Safety
    ///
    /// The builder, key and value are [live](crate#live-words), and cells of `heap` may point to them.
    #[inline(always)]
    pub unsafe fn insert<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
        &mut self,
        key: Word,
        value: Word,
        order: &O,
        heap: &mut A,
    ) -> Result<Option<Word>, O::Error> {
        // SAFETY: all three are live, and only cells of `heap` will point to them.
        let (mut builder, entry) = unsafe { self.with([key, value]) };
        Ok(builder.put(entry, Put::Always, order, heap)?.map(Live::word))
    }

    /// Replaces the value of a key and returns the old one. Does nothing if the key is absent.
    /// Keys that come in order are mostly found with no search.
    ///
    /// # Errors
    ///
    /// The error of `order` or `heap`. The builder then has the entries that it had.
    ///
    /// # Safety
    ///
    /// As for [`insert`](Self::insert).
    #[inline(always)]
    pub unsafe fn update<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
        &mut self,
        key: Word,
        value: Word,
        order: &O,
        heap: &mut A,
    ) -> Result<Option<Word>, O::Error> {
        // SAFETY: all three are live, and only cells of `heap` will point to them.
        let (mut builder, entry) = unsafe { self.with([key, value]) };
        Ok(builder.put(entry, Put::IfPresent, order, heap)?.map(Live::word))
    }

    /// Removes a key and returns its value.
    ///
    /// # Errors
    ///
    /// The error of `order` or `heap`. The builder then has the entries that it had.
    ///
    /// # Safety
    ///
    /// As for [`insert`](Self::insert).
    pub unsafe fn remove<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
        &mut self,
        key: Word,
        order: &O,
        heap: &mut A,
    ) -> Result<Option<Word>, O::Error> {
        // SAFETY: both are live, and only cells of `heap` will point to the builder's.
        let (mut builder, [key]) = unsafe { self.with([key]) };
        Ok(builder.remove(key, order, heap)?.map(Live::word))
    }

    /// The map. Its stub has no token, so its nodes never change again.
    ///
    /// # Errors
    ///
    /// The error of `heap`. The builder comes back.
    ///
    /// # Safety
    ///
    /// The builder is live.
    #[inline]
    pub unsafe fn finish<A: NodeAllocator>(
        mut self,
        heap: &mut A,
    ) -> Result<Map, (A::Error, Editor)> {
        Builder(&mut self).finish(heap).map_err(|error| (error, self))
    }
}
