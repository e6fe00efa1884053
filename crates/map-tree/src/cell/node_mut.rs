//! Writing nodes: new ones, copies, and those that the current token owns.

use std::{ops::Deref, slice};

use term_abi::layout::indexed_node::{self, INDEX};
use term_abi::layout::map_node::{COUNT, EDIT, KEYS, MAX_KEYS, MIN_KEYS};
use term_abi::{Kind, Word, word};

use super::node::{Node, node_words};
use super::space::Space;
use crate::{index::Index, live::Live, tokens::Token};

/// Whether a change leaves every key where it is, so that the root's directory stays right.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Routes {
    Kept,
    Changed,
}

impl Node {
    /// The node, if the holder of `token` may change it.
    #[inline(always)]
    pub(crate) fn owned(self, token: Token) -> Option<NodeMut> {
        (token.number() != 0 && self.words()[EDIT] >> 1 == token.number()).then_some(NodeMut(self))
    }

    #[inline(always)]
    fn header_of_copy(self, routes: Routes) -> Word {
        self.header
            - (usize::from(routes == Routes::Changed && self.has_directory()) << word::COUNT_SHIFT)
    }

    /// The words that [`Space::own`] takes for this node.
    #[inline(always)]
    pub(crate) fn words_to_own(self, token: Token, routes: Routes) -> usize {
        if self.owned(token).is_some() { 0 } else { 1 + word::count(self.header_of_copy(routes)) }
    }
}

/// A node that is fresh or carries the current token, so that nothing else can see it change.
#[derive(Debug)]
pub(crate) struct NodeMut(Node);

/// All of a node that a change writes to.
pub(crate) struct Parts<'a> {
    pub(crate) count: &'a mut usize,
    pub(crate) index: Option<&'a mut Index>,
    pub(crate) keys: &'a mut [Live],
    pub(crate) slots: &'a mut [Live],
}

impl Deref for NodeMut {
    type Target = Node;

    #[inline(always)]
    fn deref(&self) -> &Node {
        &self.0
    }
}

impl NodeMut {
    /// For writing to the values later, for as long as the node stays as it is.
    #[inline(always)]
    pub(crate) fn first_key_ptr(&self) -> *mut Live {
        self.cell.as_ptr().wrapping_add(node_words(0, self.is_indexed())).cast()
    }

    #[inline(always)]
    pub(crate) fn parts(&mut self) -> Parts<'_> {
        let (keys, len) = (self.first_key_ptr(), self.keys().len());
        // SAFETY: these are separate words of the cell, and only this writer may change them.
        unsafe {
            Parts {
                count: self.cell.add(COUNT).as_mut(),
                index: self.is_indexed().then(|| self.cell.add(INDEX).cast().as_mut()),
                keys: slice::from_raw_parts_mut(keys, len),
                slots: slice::from_raw_parts_mut(keys.add(len), len),
            }
        }
    }

    /// Cuts the cell to `len` keys and as many slots, with filler behind it.
    #[inline]
    pub(crate) fn truncate(&mut self, len: usize) {
        let (old, words) = (self.len(), node_words(len, self.is_indexed()));
        assert!((1..=old).contains(&len));
        // SAFETY: the header counts the cell's words, and only this writer may change them.
        let cell = unsafe { slice::from_raw_parts_mut(self.cell.as_ptr(), self.words().len()) };
        let start = words - 2 * len;
        cell.copy_within(start + old..start + old + len, start + len);
        self.0.header -= (cell.len() - words) << word::COUNT_SHIFT;
        cell[0] = self.header;
        cell[words..].fill(0);
    }
}

impl Space {
    /// Writes a node whose runs are its 1 to 16 keys, as many slots, and perhaps a directory.
    #[inline(always)]
    pub(crate) fn node<const N: usize>(
        &mut self,
        leaf: bool,
        count: usize,
        index: Option<&Index>,
        runs: [&[Live]; N],
    ) -> NodeMut {
        let (cell, mut untraced) = (self.address(), [0; indexed_node::KEYS - 1]);
        untraced[..2].copy_from_slice(&[count, self.token.number() << 1 | usize::from(leaf)]);
        let header = match index {
            Some(_) => self.cell(Kind::IndexedNode, &untraced, runs),
            None => self.cell(Kind::MapNode, &untraced[..KEYS - 1], runs),
        };
        let mut node = NodeMut(Node { cell, header });
        if let Some((index, room)) = index.zip(node.parts().index) {
            *room = *index;
        }
        node
    }

    /// The node itself if the token owns it, and otherwise a copy.
    #[inline(always)]
    pub(crate) fn own(&mut self, node: Node, routes: Routes) -> NodeMut {
        let header = node.header_of_copy(routes);
        if let Some(mut owned) = node.owned(self.token) {
            if header != node.header {
                owned.truncate(node.len());
            }
            return owned;
        }
        let (copy, edit) = (
            Node { cell: self.address(), header },
            self.token.number() << 1 | usize::from(node.is_leaf()),
        );
        let words = 1 + word::count(header);
        let (to, from) = (self.take(words), &node.words()[..words]);
        // Runs of fixed sizes that overlap cover a plain node with no call, and no branch on its size.
        const LEAST: usize = node_words(MIN_KEYS, false);
        if (LEAST..=LEAST + MAX_KEYS).contains(&words) {
            to[..MAX_KEYS].write_copy_of_slice(&from[..MAX_KEYS]);
            to[words - MAX_KEYS..].write_copy_of_slice(&from[words - MAX_KEYS..]);
            to[MAX_KEYS..LEAST].write_copy_of_slice(&from[MAX_KEYS..LEAST]);
        } else {
            to.write_copy_of_slice(from);
        }
        to[0].write(header);
        to[EDIT].write(edit);
        NodeMut(copy)
    }
}
