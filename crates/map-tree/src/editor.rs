//! Many changes to one map.

use std::ptr;

use term_abi::{Kind, Word, word};

use crate::path::{Path, Trail, if_found};
use crate::{
    KeyOrder, Map, NodeAllocator, Tokens, flat::Flat, map::Form, node::Node, search,
    stub::with_stub,
};

/// A map under construction. It copies a node of its source once, then changes it in place.
///
/// It has no stub, so no term can see its nodes before [`finish`](Self::finish). An error leaves
/// it as it was. An editor is *live* while its cells are, and until its token expires: take it
/// [apart](Self::into_parts) before a collection.
#[derive(Debug)]
pub struct Editor {
    /// A flat map or a root node.
    top: Word,
    token: usize,
    finger: Finger,
}

/// The keys after the last one that was replaced, in a leaf that the token owns.
#[derive(Clone, Copy, Debug)]
struct Finger {
    next: *mut Word,
    end: *mut Word,
    /// The words from a key to its value.
    gap: usize,
}

const NO_FINGER: Finger = Finger { next: ptr::null_mut(), end: ptr::null_mut(), gap: 0 };

enum Top<'a> {
    Flat(Flat<'a>),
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
        // SAFETY: the caller's obligation.
        let top = match unsafe { map.form() } {
            Form::Flat(_) => map.to_word(),
            Form::Tree(stub) => {
                stub.share();
                stub.root().to_word()
            }
        };
        Editor { top, token: tokens.take(), finger: NO_FINGER }
    }

    /// The word that a collection must trace, which may name a node, and the token.
    #[inline]
    pub fn into_parts(self) -> (Word, usize) {
        (self.top, self.token)
    }

    /// Puts an editor together again. It takes a new token if the old one has expired.
    ///
    /// # Safety
    ///
    /// The parts come from [`into_parts`](Self::into_parts) with the same `tokens` and are used once.
    /// Every collection since has traced the word.
    #[inline]
    pub unsafe fn from_parts(word: Word, token: usize, tokens: &mut Tokens) -> Editor {
        // After a restart the number may be another's too. That is harmless: the restart cleared
        // this tree, and neither holder can reach the nodes that the other makes.
        let token = if tokens.is_current(token) { token } else { tokens.take() };
        Editor { top: word, token, finger: NO_FINGER }
    }

    /// # Safety
    ///
    /// The editor is live.
    #[inline(always)]
    unsafe fn top<'a>(&self) -> Top<'a> {
        let cell = word::boxed_cell(self.top);
        // SAFETY: the top is one of the two.
        unsafe {
            if word::has_kind(*cell, Kind::Map) {
                Top::Flat(Flat::new(cell))
            } else {
                Top::Root(Node::from_word(self.top))
            }
        }
    }

    /// The number of entries.
    ///
    /// # Safety
    ///
    /// The editor is live.
    #[inline]
    pub unsafe fn len(&self) -> usize {
        // SAFETY: the caller's obligation.
        match unsafe { self.top() } {
            Top::Flat(flat) => flat.0.len(),
            Top::Root(root) => root.count(),
        }
    }

    /// Whether there is no entry.
    ///
    /// # Safety
    ///
    /// The editor is live.
    #[inline]
    pub unsafe fn is_empty(&self) -> bool {
        // SAFETY: the caller's obligation.
        unsafe { self.len() == 0 }
    }

    /// The value of a key.
    ///
    /// # Safety
    ///
    /// The editor and the key are [live](crate#live-words).
    #[inline]
    pub unsafe fn get<O: KeyOrder>(&self, key: Word, order: &O) -> Result<Option<Word>, O::Error> {
        // SAFETY: the caller's obligation.
        unsafe {
            match self.top() {
                Top::Flat(flat) => flat.get(key, order),
                Top::Root(root) => search::get(root, key, order),
            }
        }
    }

    /// Adds an entry, or replaces the value of an equal key and returns the old one.
    ///
    /// # Safety
    ///
    /// The editor, key and value are [live](crate#live-words), and cells of `heap` may point to them.
    #[inline(always)]
    pub unsafe fn insert<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
        &mut self,
        key: Word,
        value: Word,
        order: &O,
        heap: &mut A,
    ) -> Result<Option<Word>, O::Error> {
        // SAFETY: the caller's obligation.
        unsafe {
            match self.replace_next(key, value) {
                None => self.put(key, value, true, order, heap),
                old => Ok(old),
            }
        }
    }

    /// Replaces the value of a key and returns the old one. Does nothing if the key is absent.
    /// Keys that come in order are mostly found with no search.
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
        // SAFETY: the caller's obligation.
        unsafe {
            match self.replace_next(key, value) {
                None => self.put(key, value, false, order, heap),
                old => Ok(old),
            }
        }
    }

    /// # Safety
    ///
    /// The editor is live.
    #[inline(always)]
    unsafe fn replace_next(&mut self, key: Word, value: Word) -> Option<Word> {
        let Finger { next, end, gap } = self.finger;
        // SAFETY: short of its end, the finger is at a key of an owned leaf of this tree.
        unsafe {
            if next == end || *next != key {
                return None;
            }
            self.finger.next = next.add(1);
            Some(next.add(gap).replace(value))
        }
    }

    /// # Safety
    ///
    /// As for [`insert`](Self::insert).
    #[inline(never)]
    unsafe fn put<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
        &mut self,
        key: Word,
        value: Word,
        add: bool,
        order: &O,
        heap: &mut A,
    ) -> Result<Option<Word>, O::Error> {
        self.finger = NO_FINGER;
        // SAFETY: the caller's obligation, and the editor holds its token.
        unsafe {
            let root = match self.top() {
                Top::Root(root) => root,
                Top::Flat(flat) => {
                    let position = flat.position(key, order)?;
                    self.top = match position {
                        Ok(index) => flat.replace(index, value, heap)?.to_word(),
                        Err(_) if !add => self.top,
                        Err(index) if !flat.is_full() => {
                            flat.insert(index, [key, value], heap)?.to_word()
                        }
                        Err(index) => flat.grow(index, [key, value], self.token, heap)?.to_word(),
                    };
                    return Ok(position.ok().map(|index| flat.0[index][1]));
                }
            };
            let mut trail = Trail::new();
            let path = trail.locate(root, key, order)?;
            let old = path.value();
            if old.is_some() {
                let (root, leaf) = path.replace(value, self.token, heap)?;
                self.top = root.to_word();
                if leaf.is_owned(self.token) {
                    let (keys, gap) = (leaf.key_ptr(), leaf.len());
                    self.finger =
                        Finger { next: keys.add(path.index() + 1), end: keys.add(gap), gap };
                }
            } else if add {
                self.top = path.put(key, value, self.token, heap)?.to_word();
            }
            Ok(old)
        }
    }

    /// Removes a key and returns its value.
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
        self.finger = NO_FINGER;
        // SAFETY: the caller's obligation, and the editor holds its token.
        unsafe {
            match self.top() {
                Top::Flat(flat) => {
                    let Some(index) = flat.find(key, order)? else { return Ok(None) };
                    self.top = flat.remove(index, heap)?.to_word();
                    Ok(Some(flat.0[index][1]))
                }
                Top::Root(root) => if_found(root, key, order, |path: Path<'_>| {
                    let old = path.leaf.slot(path.index());
                    self.top = if path.is_smallest_tree() {
                        path.flatten(heap)?.to_word()
                    } else {
                        path.remove(self.token, heap)?.to_word()
                    };
                    Ok(old)
                }),
            }
        }
    }

    /// The map. Its stub has no token, so its nodes never change again. A failure gives the editor back.
    ///
    /// # Safety
    ///
    /// The editor is live.
    #[inline]
    pub unsafe fn finish<A: NodeAllocator>(self, heap: &mut A) -> Result<Map, (A::Error, Editor)> {
        // SAFETY: the caller's obligation.
        match unsafe { self.top() } {
            Top::Flat(_) => Ok(Map::from_word(self.top)),
            Top::Root(root) => with_stub(0, heap, |_| Ok(root)).map_err(|error| (error, self)),
        }
    }
}
