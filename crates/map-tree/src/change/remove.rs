//! Removing an entry.

use term_abi::Word;
use term_abi::layout::map::MAX_ENTRIES;
use term_abi::layout::map_node::{MAX_KEYS, MIN_KEYS};

use super::run::{Run, words_for};
use super::{relink, words_to_own};
use crate::cell::{Flat, Node, NodeMut, Parts, Routes, Space, node_words};
use crate::host::{KeyOrder, NodeAllocator};
use crate::search::{Path, Step};
use crate::{entries::Entries, live::Live, tokens::Token};

/// The child to combine with the one at `at`.
fn neighbour(&(parent, at): &Step) -> Node {
    parent.child(if at == 0 { 1 } else { at - 1 })
}

/// The words that [`without`] takes.
#[inline(always)]
fn words_without(node: Node, token: Token) -> usize {
    if node.owned(token).is_some() { 0 } else { node_words(node.len() - 1, node.is_indexed()) }
}

/// The node without one key, and with one entry fewer below it.
#[inline(always)]
fn without(node: Node, at: usize, token: Token, space: &mut Space) -> NodeMut {
    let (len, count) = (node.len(), node.count() - 1);
    let mut shorter = if let Some(mut owned) = node.owned(token) {
        let Parts { keys, slots, .. } = owned.parts();
        keys.copy_within(at + 1.., at);
        slots.copy_within(at + 1.., at);
        owned.truncate(len - 1);
        *owned.parts().count = count;
        owned
    } else {
        let all = node.traced();
        let runs = [&all[..at], &all[at + 1..len + at], &all[len + at + 1..2 * len]];
        space.node(node.is_leaf(), count, node.index(), runs)
    };
    if let Some(index) = shorter.parts().index {
        index.remove(at);
    }
    shorter
}

impl Path<'_> {
    /// Whether the map is flat once it loses a key.
    #[inline]
    pub(crate) fn is_smallest_tree(&self) -> bool {
        self.root().count() == MAX_ENTRIES + 1
    }

    /// The flat map of the smallest tree without the key, which was found.
    #[cold]
    pub(crate) fn flatten<A: NodeAllocator>(self, heap: &mut A) -> Result<Word, A::Error> {
        let mut entries = [[Live::NIL; 2]; MAX_ENTRIES + 1];
        let mut all = Entries::of_tree(self.root(), 0..entries.len());
        entries
            .iter_mut()
            .zip(std::iter::from_fn(|| all.step()))
            .for_each(|(to, entry)| *to = entry);
        Flat::write([&entries[..self.rank()], &entries[self.rank() + 1..]], heap)
    }

    /// Removes the key, which was found, from a tree that is not the smallest.
    #[inline(always)]
    pub(crate) fn remove<O: KeyOrder, A: NodeAllocator>(
        self,
        token: Token,
        order: &O,
        heap: &mut A,
    ) -> Result<Node, A::Error> {
        if self.leaf.len() == MIN_KEYS {
            return self.rebalance(token, order, heap);
        }
        let words = words_without(self.leaf, token)
            + words_to_own::<false>(self.branches, token, Routes::Changed);
        let space = &mut Space::new(words, token, heap)?;
        let leaf = without(self.leaf, self.at(), token, space);
        Ok(relink::<false>(self.branches, (*leaf, -1), space, order, |_, _| ()))
    }

    /// The words that [`rebalance`](Self::rebalance) writes.
    fn words_to_rebalance(&self, token: Token) -> usize {
        let (mut node, mut above, mut words) = (self.leaf, self.branches, 0);
        while let [rest @ .., step] = above
            && node.len() == MIN_KEYS
        {
            let other = neighbour(step);
            let len = MIN_KEYS - 1 + other.len();
            words += words_for(len, node.is_indexed() || other.is_indexed());
            if len > MAX_KEYS {
                return words + words_to_own::<false>(above, token, Routes::Changed);
            }
            (node, above) = (step.0, rest);
        }
        let top = if node.len() == 2 { 0 } else { words_without(node, token) };
        words + top + words_to_own::<false>(above, token, Routes::Changed)
    }

    /// Removes the key from a leaf that is half full. A node that falls below that shares the keys of a
    /// neighbour, or joins it.
    #[inline(never)]
    fn rebalance<O: KeyOrder, A: NodeAllocator>(
        self,
        token: Token,
        order: &O,
        heap: &mut A,
    ) -> Result<Node, A::Error> {
        let space = &mut Space::new(self.words_to_rebalance(token), token, heap)?;
        let mut run = Run::of(self.leaf, false);
        run.remove(self.at());
        for (depth, step @ &(parent, at)) in self.branches.iter().enumerate().rev() {
            let (mut other, first) = (Run::of(neighbour(step), false), at.saturating_sub(1));
            let (both, next) = if at == 0 { (&mut run, &other) } else { (&mut other, &run) };
            both.append(next, order);
            let (left, right) = both.write(space, order);
            let mut top = if let Some(right) = right {
                let mut top = space.own(parent, Routes::Changed);
                top.set_child(first + 1, right.entry(), order);
                *top.parts().count -= 1;
                top
            } else if parent.len() == 2 {
                return Ok(left);
            } else if depth == 0 || parent.len() > MIN_KEYS {
                without(parent, first + 1, token, space)
            } else {
                run = Run::of(parent, false);
                run.set_child(first, left, order);
                run.remove(first + 1);
                continue;
            };
            top.set_child(first, left.entry(), order);
            return Ok(relink::<false>(
                &self.branches[..depth],
                (*top, -1),
                space,
                order,
                |_, _| (),
            ));
        }
        unreachable!("the root has no neighbour to join")
    }
}
