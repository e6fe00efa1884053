//! Reading leaves and branches, with or without an index.
//!
//! A node is exactly as long as its keys need, so one that gains a key is written anew. Neither a
//! [`Node`] nor a slice of one is used after its cell has been shortened.

use std::{hint::assert_unchecked, ptr::NonNull, slice};

use term_abi::layout::indexed_node::{self, INDEX};
use term_abi::layout::map_node::{COUNT, EDIT, KEYS, LEAF_BIT, MAX_KEYS};
use term_abi::{Kind, Width, Word, word};

use crate::{index::Index, live::Live};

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

/// A live node, which has 1 to 16 keys.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Node {
    pub(super) cell: NonNull<Word>,
    /// A copy of the cell's, so that what follows from it is worked out once, whatever is written meanwhile.
    pub(super) header: Word,
}

impl Node {
    #[inline(always)]
    pub(crate) fn is_kind_of(header: Word) -> bool {
        word::has_kind(header, Kind::MapNode) || word::has_kind(header, Kind::IndexedNode)
    }

    /// The node that a word names, if it is one and has a size that nodes have.
    #[inline(always)]
    pub(crate) fn new(node: Live) -> Option<Node> {
        let header = node.header();
        let fits =
            |kind| word::has_kind(header, kind) && Width::HOST.allows(kind, word::count(header));
        let cell = NonNull::new(word::boxed_cell(node.word()))?;
        (fits(Kind::MapNode) || fits(Kind::IndexedNode)).then_some(Node { cell, header })
    }

    /// # Safety
    ///
    /// The word names a node that stays live while the result is used.
    #[inline(always)]
    pub(super) unsafe fn new_unchecked(node: Word) -> Node {
        let cell = word::boxed_cell(node);
        // SAFETY: a cell is not at address 0, and starts with its header.
        unsafe { Node { cell: NonNull::new_unchecked(cell), header: *cell } }
    }

    #[inline(always)]
    pub(crate) fn live(self) -> Live {
        // SAFETY: a `Node` is live for as long as it is used.
        unsafe { Live::new(word::boxed(self.cell.as_ptr())) }
    }

    #[inline(always)]
    pub(crate) fn is_indexed(self) -> bool {
        self.header & INDEXED != 0
    }

    /// With `PLAIN`, checks that the node has no index, so that the code for one folds away after this.
    #[inline(always)]
    pub(crate) fn known<const PLAIN: bool>(self) -> Node {
        assert!(!PLAIN || !self.is_indexed());
        self
    }

    /// Only a root can have one. An indexed node without one has an even number of words.
    #[inline(always)]
    pub(super) fn has_directory(self) -> bool {
        self.header & (INDEXED | 1 << word::COUNT_SHIFT) == INDEXED
    }

    /// The number of keys.
    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        (1 + word::count(self.header) - node_words(0, self.is_indexed())) / 2
    }

    /// The whole cell, its traced words, and those as keys and as slots.
    #[inline(always)]
    fn parts<'a>(self) -> (&'a [Word], &'a [Live], [&'a [Live]; 2]) {
        let (words, start, len) =
            (1 + word::count(self.header), node_words(0, self.is_indexed()), self.len());
        // SAFETY: the header counts the words after it. From `start` they are `len` keys, as many slots and
        // perhaps one more, all live as the node is.
        unsafe {
            assert_unchecked(words > KEYS && (1..=MAX_KEYS).contains(&len));
            let traced = self.cell.add(start).cast::<Live>().as_ptr();
            let halves = [traced, traced.add(len)].map(|half| slice::from_raw_parts(half, len));
            (
                slice::from_raw_parts(self.cell.as_ptr(), words),
                slice::from_raw_parts(traced, words - start),
                halves,
            )
        }
    }

    #[inline(always)]
    pub(super) fn words<'a>(self) -> &'a [Word] {
        self.parts().0
    }

    /// The keys, the slots, and perhaps a directory.
    #[inline(always)]
    pub(crate) fn traced<'a>(self) -> &'a [Live] {
        self.parts().1
    }

    #[inline(always)]
    pub(crate) fn keys<'a>(self) -> &'a [Live] {
        self.parts().2[0]
    }

    /// The values or children.
    #[inline(always)]
    pub(crate) fn slots<'a>(self) -> &'a [Live] {
        self.parts().2[1]
    }

    /// The number of entries below.
    #[inline(always)]
    pub(crate) fn count(self) -> usize {
        self.words()[COUNT]
    }

    #[inline(always)]
    pub(crate) fn is_leaf(self) -> bool {
        self.words()[EDIT] & LEAF_BIT != 0
    }

    /// The slot that names the directory of a root that has one.
    #[inline(always)]
    pub(crate) fn directory(self) -> Option<Live> {
        self.has_directory().then(|| self.traced().last().copied())?
    }

    #[inline(always)]
    pub(crate) fn first_key(self) -> Live {
        self.keys()[0]
    }

    /// What its parent holds of it.
    #[inline(always)]
    pub(crate) fn entry(self) -> [Live; 2] {
        [self.first_key(), self.live()]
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
    pub(crate) fn index<'a>(self) -> Option<&'a Index> {
        // SAFETY: an indexed node has those words, and any bits are an `Index`.
        self.is_indexed().then(|| unsafe { self.cell.add(INDEX).cast().as_ref() })
    }

    /// The node that was written straight after this one.
    ///
    /// # Safety
    ///
    /// There is one.
    pub(crate) unsafe fn following(self) -> Node {
        // SAFETY: the next node starts where this cell ends.
        unsafe { Node::new_unchecked(word::boxed(self.cell.as_ptr().add(self.words().len()))) }
    }
}
