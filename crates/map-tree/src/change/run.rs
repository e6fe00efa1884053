//! The contents of up to two nodes, on their way into new ones.

use term_abi::layout::map_node::MAX_KEYS;

use crate::cell::{Node, NodeMut, Space, node_words};
use crate::host::KeyOrder;
use crate::index::{Digest, Index};
use crate::live::{Entry, Live};

/// The size of the one or two nodes that hold `len` keys.
#[inline(always)]
pub(crate) fn words_for(len: usize, indexed: bool) -> usize {
    node_words(len, indexed) + if len > MAX_KEYS { node_words(0, indexed) } else { 0 }
}

pub(crate) struct Run {
    keys: [Live; 2 * MAX_KEYS],
    slots: [Live; 2 * MAX_KEYS],
    pub(crate) len: usize,
    leaf: bool,
    /// `None` if the new nodes get none.
    pub(crate) index: Option<Index<{ 2 * MAX_KEYS }>>,
}

impl Run {
    #[inline(always)]
    pub(crate) fn empty(leaf: bool, indexed: bool) -> Run {
        Run {
            keys: [Live::NIL; _],
            slots: [Live::NIL; _],
            len: 0,
            leaf,
            index: indexed.then_some(Index::BLANK),
        }
    }

    /// The new nodes have an index if this one has, or if `indexed`.
    #[inline(always)]
    pub(crate) fn of(node: Node, indexed: bool) -> Run {
        let mut run = Run::empty(node.is_leaf(), indexed);
        if let Some(index) = node.index() {
            run.index = Some(index.part(0..MAX_KEYS));
        }
        run.splice(0, node.keys(), node.slots());
        run
    }

    /// The branch above some nodes.
    pub(crate) fn above(children: impl IntoIterator<Item = Node>, indexed: bool) -> Run {
        let mut run = Run::empty(false, indexed);
        children.into_iter().for_each(|child| run.push(child.entry(), 0));
        run
    }

    pub(crate) fn first_key(&self) -> Option<Live> {
        self.keys[..self.len].first().copied()
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, [key, slot]: Entry, digest: Digest) {
        (self.keys[self.len], self.slots[self.len]) = (key, slot);
        if let Some(index) = &mut self.index {
            index.put(self.len, digest);
        }
        self.len += 1;
    }

    /// Leaves the index to the caller.
    #[inline]
    pub(crate) fn splice(&mut self, at: usize, keys: &[Live], slots: &[Live]) {
        for (words, new) in [(&mut self.keys, keys), (&mut self.slots, slots)] {
            if at < self.len {
                words.copy_within(at..self.len, at + new.len());
            }
            words[at..at + new.len()].copy_from_slice(new);
        }
        self.len += keys.len();
    }

    pub(crate) fn remove(&mut self, at: usize) {
        self.keys.copy_within(at + 1..self.len, at);
        self.slots.copy_within(at + 1..self.len, at);
        self.len -= 1;
        if let Some(index) = &mut self.index {
            index.remove(at);
        }
    }

    pub(crate) fn set_child(&mut self, at: usize, child: Node, order: &impl KeyOrder) {
        if let Some(index) = self.index.as_mut().filter(|_| self.keys[at] != child.first_key()) {
            index.set(at, child.first_key(), order);
        }
        (self.keys[at], self.slots[at]) = (child.first_key(), child.live());
    }

    pub(crate) fn insert_child(&mut self, at: usize, child: Node, order: &impl KeyOrder) {
        self.splice(at, &[child.first_key()], &[child.live()]);
        if let Some(index) = &mut self.index {
            index.insert(at, 0);
            index.set(at, child.first_key(), order);
        }
    }

    /// Takes in the contents of the next node.
    pub(crate) fn append(&mut self, next: &Run, order: &impl KeyOrder) {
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
    pub(crate) fn write(&self, space: &mut Space, order: &impl KeyOrder) -> (Node, Option<Node>) {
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
            *self.parts().count = (0..self.len()).map(|at| self.child(at).count()).sum();
        }
    }

    /// Works out the index, if the node has one, from its keys.
    #[inline]
    pub(crate) fn reindex(&mut self, order: &impl KeyOrder) {
        let new = self.is_indexed().then(|| Index::of(self.keys(), self.last_key(), order));
        if let Some((index, new)) = self.parts().index.zip(new) {
            *index = new;
        }
    }
}
