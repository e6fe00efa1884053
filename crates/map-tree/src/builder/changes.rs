//! The changes that a builder makes.

use term_abi::layout::map::MAX_ENTRIES;

use super::{Editor, Finger, NO_FINGER, Top};
use crate::host::{KeyOrder, NodeAllocator};
use crate::live::{Entry, Live};
use crate::{cell::with_stub, map::Map, search::Trail, tokens::Token};

/// A builder that is known to be live, so that its methods are safe.
pub(crate) struct Builder<'a>(pub(crate) &'a mut Editor);

/// Which keys a [`Builder::put`] takes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Put {
    Always,
    IfPresent,
    IfAbsent,
}

impl Builder<'_> {
    #[inline(always)]
    fn top<'a>(&self) -> Top<'a> {
        // SAFETY: a `Builder` is made only of a live one, and its cells outlast each change.
        unsafe { self.0.top() }
    }

    /// Returns the value that the key had.
    #[inline(always)]
    pub(crate) fn put<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
        &mut self,
        entry @ [key, value]: Entry,
        mode: Put,
        order: &O,
        heap: &mut A,
    ) -> Result<Option<Live>, O::Error> {
        let Finger { next, end, gap } = self.0.finger;
        // SAFETY: short of its end, the finger is at a key of an owned leaf of this tree.
        unsafe {
            if next != end && *next == key && mode != Put::IfAbsent {
                self.0.finger.next = next.add(1);
                return Ok(Some(next.add(gap).replace(value)));
            }
        }
        self.search_and_put(entry, mode, order, heap)
    }

    #[inline(never)]
    fn search_and_put<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
        &mut self,
        entry @ [key, value]: Entry,
        mode: Put,
        order: &O,
        heap: &mut A,
    ) -> Result<Option<Live>, O::Error> {
        let (top, Editor { top: word, token, finger, .. }) = (self.top(), &mut *self.0);
        *finger = NO_FINGER;
        let root = match top {
            Top::Root(root) => root,
            Top::Few(few) => {
                let position = few.position(key, order)?;
                *word = match position {
                    Ok(at) if mode != Put::IfAbsent => {
                        few.replace(at, value, heap)?.unwrap_or(*word)
                    }
                    Err(at) if mode != Put::IfPresent && few.len() < MAX_ENTRIES => {
                        few.insert(at, entry, heap)?
                    }
                    Err(at) if mode != Put::IfPresent => {
                        few.grow((at, entry), *token, order, heap)?.live().word()
                    }
                    _ => *word,
                };
                return Ok(position.ok().map(|at| few.value(at)));
            }
        };
        let mut trail = Trail::new();
        let path = trail.locate(root, key, order)?;
        let old = path.value();
        if old.is_none() && mode != Put::IfPresent {
            *word = path.put(entry, *token, order, heap)?.live().word();
        } else if old.is_some() && mode != Put::IfAbsent {
            let (root, leaf) = if old == Some(value) {
                (root, path.leaf)
            } else {
                path.replace(value, *token, heap)?
            };
            *word = root.live().word();
            if let Some(leaf) = leaf.owned(*token) {
                let (keys, gap) = (leaf.first_key_ptr(), leaf.len());
                *finger = Finger {
                    next: keys.wrapping_add(path.at() + 1),
                    end: keys.wrapping_add(gap),
                    gap,
                };
            }
        }
        Ok(old)
    }

    pub(super) fn remove<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
        &mut self,
        key: Live,
        order: &O,
        heap: &mut A,
    ) -> Result<Option<Live>, O::Error> {
        self.0.finger = NO_FINGER;
        match self.top() {
            Top::Few(few) => {
                let Some(at) = few.find(key, order)? else { return Ok(None) };
                self.0.top = few.remove(at, heap)?;
                Ok(Some(few.value(at)))
            }
            Top::Root(root) => {
                let mut trail = Trail::new();
                let Some(path) = trail.find(root, key, order)? else { return Ok(None) };
                let old = path.value();
                self.0.top = if path.is_smallest_tree() {
                    path.flatten(heap)?
                } else {
                    path.remove(self.0.token, order, heap)?.live().word()
                };
                Ok(old)
            }
        }
    }

    #[inline]
    pub(crate) fn finish<A: NodeAllocator>(self, heap: &mut A) -> Result<Map, A::Error> {
        Ok(Map::from_word(match (self.top(), self.0.source) {
            (Top::Few(_), _) => self.0.top,
            (Top::Root(root), Some(source)) if source.has_root(root) => source.unchanged(heap)?,
            (Top::Root(root), _) => with_stub(Token::NONE, heap, |_| Ok(root))?,
        }))
    }
}
