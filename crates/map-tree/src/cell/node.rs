//! Leaves and branches, with or without an index.
//!
//! A node is exactly as long as its keys need, so one that gains a key is written anew. A slice of
//! a node is never held across a change to that node.

use std::{ops::Deref, ptr::NonNull, slice};

use term_abi::layout::indexed_node::{self, INDEX};
use term_abi::layout::map_node::{COUNT, EDIT, KEYS, LEAF_BIT};
use term_abi::{Kind, Word, word};

use super::space::Space;
use crate::{index::Index, live::Live, tokens::Token};

/// More levels than fit in memory, as every node below the root has eight keys or more.
pub(crate) const MAX_DEPTH: usize = usize::BITS as usize / 3;

/// A bit of the header that tells the two kinds of node apart.
const INDEXED: Word = 1 << 5;
const _: () =
    assert!(word::header(Kind::IndexedNode, 0) & !word::header(Kind::MapNode, 0) & INDEXED != 0);

/// The size of a node with `len` keys.
#[inline(always)]
pub(crate) const fn node_words(len: usize, indexed: bool) -> usize {
    2 * len + if indexed { indexed_node::KEYS } else { KEYS }
}

/// Whether a change leaves every key where it is, so that the root's directory stays right.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Routes {
    Kept,
    Changed,
}

/// A live node, which has one key or more.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Node(NonNull<Word>);

impl Node {
    /// The node that a word names, if it does.
    #[inline(always)]
    pub(crate) fn new(node: Live) -> Option<Node> {
        let header = node.header();
        let is_node =
            word::has_kind(header, Kind::MapNode) || word::has_kind(header, Kind::IndexedNode);
        NonNull::new(word::boxed_cell(node.word())).filter(|_| is_node).map(Node)
    }

    /// # Safety
    ///
    /// The word names a node that stays live while the result is used.
    #[inline(always)]
    pub(super) unsafe fn new_unchecked(node: Word) -> Node {
        // SAFETY: a cell is not at address 0.
        Node(unsafe { NonNull::new_unchecked(word::boxed_cell(node)) })
    }

    #[inline(always)]
    pub(crate) fn live(self) -> Live {
        // SAFETY: a `Node` is live for as long as it is used.
        unsafe { Live::new(word::boxed(self.0.as_ptr())) }
    }

    #[inline(always)]
    fn fixed<const SLOT: usize>(self) -> Word {
        const { assert!(SLOT < KEYS) };
        // SAFETY: both kinds of node start with these words.
        unsafe { self.0.add(SLOT).read() }
    }

    #[inline(always)]
    pub(crate) fn is_indexed(self) -> bool {
        self.fixed::<0>() & INDEXED != 0
    }

    /// The size of the cell.
    #[inline(always)]
    fn words(self) -> usize {
        1 + word::count(self.fixed::<0>())
    }

    /// The number of keys.
    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        self.traced().len() / 2
    }

    /// The number of entries below.
    #[inline(always)]
    pub(crate) fn count(self) -> usize {
        self.fixed::<COUNT>()
    }

    #[inline(always)]
    pub(crate) fn is_leaf(self) -> bool {
        self.fixed::<EDIT>() & LEAF_BIT != 0
    }

    #[inline(always)]
    fn traced_ptr(self) -> *mut [Live] {
        let start = node_words(0, self.is_indexed());
        std::ptr::slice_from_raw_parts_mut(
            self.0.as_ptr().wrapping_add(start).cast(),
            self.words() - start,
        )
    }

    /// The keys, the slots, and perhaps a directory.
    #[inline(always)]
    pub(crate) fn traced<'a>(self) -> &'a [Live] {
        // SAFETY: the header counts these words, which are live as the node is, and it has a key.
        unsafe {
            std::hint::assert_unchecked((2..=64).contains(&self.traced_ptr().len()));
            &*self.traced_ptr()
        }
    }

    #[inline(always)]
    pub(crate) fn keys<'a>(self) -> &'a [Live] {
        &self.traced()[..self.len()]
    }

    /// The values or children.
    #[inline(always)]
    pub(crate) fn slots<'a>(self) -> &'a [Live] {
        &self.traced()[self.len()..2 * self.len()]
    }

    /// The slot that names the directory of a root that has one.
    #[inline(always)]
    pub(crate) fn directory(self) -> Option<Live> {
        let traced = self.traced();
        traced.last().copied().filter(|_| self.is_indexed() && traced.len() % 2 == 1)
    }

    #[inline(always)]
    pub(crate) fn first_key(self) -> Live {
        self.traced()[0]
    }

    /// The greatest key below.
    pub(crate) fn last_key(mut self) -> Live {
        while !self.is_leaf() {
            self = self.child(self.len() - 1);
        }
        self.keys()[self.len() - 1]
    }

    #[inline(always)]
    pub(crate) fn child(self, at: usize) -> Node {
        assert!(!self.is_leaf());
        // SAFETY: the slots of a live branch are live nodes.
        unsafe { Node::new_unchecked(self.slots()[at].word()) }
    }

    #[inline(always)]
    fn index_ptr(self) -> Option<*mut Index> {
        self.is_indexed().then(|| self.0.as_ptr().wrapping_add(INDEX).cast())
    }

    #[inline(always)]
    pub(crate) fn index<'a>(self) -> Option<&'a Index> {
        // SAFETY: an indexed node has those words, and any bits are an `Index`.
        self.index_ptr().map(|index| unsafe { &*index })
    }

    /// The node, if the holder of `token` may change it.
    #[inline(always)]
    pub(crate) fn owned(self, token: Token) -> Option<NodeMut> {
        (token.number() != 0 && self.fixed::<EDIT>() >> 1 == token.number())
            .then_some(NodeMut(self))
    }

    #[inline(always)]
    fn words_of_copy(self, routes: Routes) -> usize {
        if routes == Routes::Kept {
            self.words()
        } else {
            node_words(self.len(), self.is_indexed())
        }
    }

    /// The words that [`Space::own`] takes for this node.
    #[inline(always)]
    pub(crate) fn words_to_own(self, token: Token, routes: Routes) -> usize {
        if self.owned(token).is_some() { 0 } else { self.words_of_copy(routes) }
    }

    /// The node that was written straight after this one.
    ///
    /// # Safety
    ///
    /// There is one.
    pub(crate) unsafe fn following(self) -> Node {
        // SAFETY: the next node starts where this cell ends.
        Node(unsafe { self.0.add(self.words()) })
    }
}

/// A node that is fresh or carries the current token, so that nothing else can see it change.
#[derive(Debug)]
pub(crate) struct NodeMut(Node);

impl Deref for NodeMut {
    type Target = Node;

    #[inline(always)]
    fn deref(&self) -> &Node {
        &self.0
    }
}

impl NodeMut {
    #[inline(always)]
    fn cell(&mut self) -> &mut [Word] {
        // SAFETY: the header counts the cell's words, and only this writer may change them.
        unsafe {
            std::hint::assert_unchecked(self.words() > KEYS);
            slice::from_raw_parts_mut(self.0.0.as_ptr(), self.words())
        }
    }

    /// For writing to the values later, for as long as the node stays as it is.
    #[inline(always)]
    pub(crate) fn first_key_ptr(&self) -> *mut Live {
        self.traced_ptr().cast()
    }

    /// The keys and the slots.
    #[inline(always)]
    pub(crate) fn parts(&mut self) -> (&mut [Live], &mut [Live]) {
        let len = self.len();
        // SAFETY: the traced words lie in the cell, and a `Live` that is stored there is live.
        unsafe { &mut *self.traced_ptr() }.split_at_mut(len)
    }

    #[inline(always)]
    pub(crate) fn index_mut(&mut self) -> Option<&mut Index> {
        // SAFETY: an indexed node has those words, and only this writer may change them.
        self.index_ptr().map(|index| unsafe { &mut *index })
    }

    #[inline(always)]
    pub(crate) fn set_count(&mut self, count: usize) {
        self.cell()[COUNT] = count;
    }

    /// Cuts the cell to `len` keys and as many slots, with filler behind it.
    #[inline]
    pub(crate) fn truncate(&mut self, len: usize) {
        let (old, words) = (self.len(), node_words(len, self.is_indexed()));
        let (start, cell) = (words - 2 * len, self.cell());
        cell.copy_within(start + old..start + old + len, start + len);
        cell[0] -= (cell.len() - words) << word::COUNT_SHIFT;
        cell[words..].fill(0);
    }
}

impl Space {
    /// Writes a node whose runs are its keys, as many slots, and perhaps a directory.
    #[inline(always)]
    pub(crate) fn node<const N: usize>(
        &mut self,
        leaf: bool,
        count: usize,
        index: Option<&Index>,
        runs: [&[Live]; N],
    ) -> NodeMut {
        let node = Node(self.address());
        let mut untraced = [0; indexed_node::KEYS - 1];
        untraced[..2].copy_from_slice(&[count, self.token.number() << 1 | usize::from(leaf)]);
        match index {
            Some(_) => self.cell(Kind::IndexedNode, &untraced, runs),
            None => self.cell(Kind::MapNode, &untraced[..KEYS - 1], runs),
        };
        let mut node = NodeMut(node);
        if let Some((index, room)) = index.zip(node.index_mut()) {
            *room = *index;
        }
        node
    }

    /// The node itself if the token owns it, and otherwise a copy.
    #[inline(always)]
    pub(crate) fn own(&mut self, node: Node, routes: Routes) -> NodeMut {
        if let Some(mut owned) = node.owned(self.token) {
            if routes == Routes::Changed && node.directory().is_some() {
                owned.truncate(node.len());
            }
            return owned;
        }
        let (words, copy) = (node.words_of_copy(routes), Node(self.address()));
        let header = node.fixed::<0>() - ((node.words() - words) << word::COUNT_SHIFT);
        let edit = self.token.number() << 1 | usize::from(node.is_leaf());
        let cell = self.take(words).as_mut_ptr().cast::<Word>();
        // SAFETY: both cells have that many words, which include the edit word, and one is fresh.
        unsafe {
            cell.copy_from_nonoverlapping(node.0.as_ptr(), words);
            cell.write(header);
            cell.add(EDIT).write(edit);
        }
        NodeMut(copy)
    }
}
