//! The contents of up to two nodes, on their way into new ones.

use term_abi::layout::map_node::MAX_KEYS;

use crate::cell::{Node, NodeMut, Space, node_words};
use crate::{host::KeyOrder, index::Index, live::Live};

/// The size of the one or two nodes that hold `len` keys.
#[inline(always)]
pub(super) fn words_for(len: usize, indexed: bool) -> usize {
    node_words(len, indexed) + if len > MAX_KEYS { node_words(0, indexed) } else { 0 }
}

pub(super) struct Run {
    keys: [Live; 2 * MAX_KEYS],
    slots: [Live; 2 * MAX_KEYS],
    pub(super) len: usize,
    leaf: bool,
    /// `None` if the new nodes get none.
    pub(super) index: Option<Index<{ 2 * MAX_KEYS }>>,
}

impl Run {
    /// The new nodes have an index if this one has, or if `indexed`.
    #[inline]
    pub(super) fn of(node: Node, indexed: bool) -> Run {
        let index =
            node.index().map(|index| index.part(0..MAX_KEYS)).or(indexed.then_some(Index::BLANK));
        let mut run = Run {
            keys: [Live::NIL; _],
            slots: [Live::NIL; _],
            len: 0,
            leaf: node.is_leaf(),
            index,
        };
        run.splice(0, node.keys(), node.slots());
        run
    }

    /// The root above two nodes.
    pub(super) fn above(left: Node, right: Node, indexed: bool) -> Run {
        let index = indexed.then_some(Index::BLANK);
        let mut run =
            Run { keys: [Live::NIL; _], slots: [Live::NIL; _], len: 0, leaf: false, index };
        run.splice(0, &[left.first_key(), right.first_key()], &[left.live(), right.live()]);
        run
    }

    /// Leaves the index to the caller.
    #[inline]
    pub(super) fn splice(&mut self, at: usize, keys: &[Live], slots: &[Live]) {
        for (words, new) in [(&mut self.keys, keys), (&mut self.slots, slots)] {
            words.copy_within(at..self.len, at + new.len());
            words[at..at + new.len()].copy_from_slice(new);
        }
        self.len += keys.len();
    }

    pub(super) fn remove(&mut self, at: usize) {
        self.keys.copy_within(at + 1..self.len, at);
        self.slots.copy_within(at + 1..self.len, at);
        self.len -= 1;
        if let Some(index) = &mut self.index {
            index.remove(at);
        }
    }

    pub(super) fn set_child(&mut self, at: usize, child: Node, order: &impl KeyOrder) {
        if let Some(index) = self.index.as_mut().filter(|_| self.keys[at] != child.first_key()) {
            index.set(at, child.first_key(), order);
        }
        (self.keys[at], self.slots[at]) = (child.first_key(), child.live());
    }

    pub(super) fn insert_child(&mut self, at: usize, child: Node, order: &impl KeyOrder) {
        self.splice(at, &[child.first_key()], &[child.live()]);
        if let Some(index) = &mut self.index {
            index.insert(at, 0);
            index.set(at, child.first_key(), order);
        }
    }

    /// Takes in the contents of the next node.
    pub(super) fn append(&mut self, next: &Run, order: &impl KeyOrder) {
        match (&mut self.index, next.index) {
            (Some(index), Some(other)) => {
                index.append(other, [self.len, next.len], [self.keys[0], next.keys[0]], order);
            }
            (None, None) => {}
            (index, _) => *index = Some(Index::BLANK),
        }
        self.splice(self.len, &next.keys[..next.len], &next.slots[..next.len]);
    }

    /// Writes one node, or two even ones if the keys are too many, in [`words_for`] words.
    pub(super) fn write(&self, space: &mut Space, order: &impl KeyOrder) -> (Node, Option<Node>) {
        let mut node = |from: usize, to: usize| {
            let index = self.index.as_ref().map(|index| index.part(from..to));
            let runs = [&self.keys[from..to], &self.slots[from..to]];
            let mut node = space.node(self.leaf, to - from, index.as_ref(), runs);
            node.recount();
            if index.is_some_and(|index| index.is_dull(to - from)) {
                node.reindex(order);
            }
            *node
        };
        if self.len <= MAX_KEYS {
            return (node(0, self.len), None);
        }
        let half = self.len.div_ceil(2);
        (node(0, half), Some(node(half, self.len)))
    }
}

impl NodeMut {
    /// Works out the count of a branch from its children.
    #[inline]
    pub(crate) fn recount(&mut self) {
        if !self.is_leaf() {
            self.set_count((0..self.len()).map(|at| self.child(at).count()).sum());
        }
    }

    /// Works out the index, if the node has one, from its keys.
    #[inline]
    pub(crate) fn reindex(&mut self, order: &impl KeyOrder) {
        let node = **self;
        if let Some(index) = self.index_mut() {
            *index = Index::of(node.keys(), node.last_key(), order);
        }
    }
}
