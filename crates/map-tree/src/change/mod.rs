//! Replacing, adding and removing the entry at the end of a path.
//!
//! Each change sizes itself, allocates once, and only then writes, from the leaf up. Nodes that
//! carry the token change in place and the others are copied. The caller gets the new root.

mod insert;
mod remove;
mod run;

pub(crate) use run::{Run, words_for};

use crate::cell::{Node, NodeMut, Parts, Routes, Space};
use crate::host::{KeyOrder, NodeAllocator};
use crate::search::{Path, Step};
use crate::{
    index::Index,
    live::{Entry, Live},
    tokens::Token,
};

#[inline(always)]
fn words_to_own<const PLAIN: bool>(branches: &[Step], token: Token, routes: Routes) -> usize {
    branches.iter().map(|(node, _)| node.known::<PLAIN>().words_to_own(token, routes)).sum()
}

impl NodeMut {
    /// Puts a child and its first key at `at`. All its keys have the first bytes that the index skips.
    #[inline(always)]
    fn set_child(&mut self, at: usize, [key, child]: Entry, order: &impl KeyOrder) {
        let Parts { keys, slots, index, .. } = self.parts();
        slots[at] = child;
        if std::mem::replace(&mut keys[at], key) != key
            && let Some(index) = index
        {
            index.set(at, key, order);
        }
    }
}

/// Links `top`, which has `gain` entries more than the one it replaces, into the last of the
/// branches, and that into the one before, up to the root. `adapt` gets each index and its length first.
/// With `PLAIN`, no node has an index.
#[inline(always)]
fn relink<const PLAIN: bool>(
    branches: &[Step],
    (mut top, gain): (Node, isize),
    space: &mut Space,
    order: &impl KeyOrder,
    adapt: impl Fn(&mut Index, usize),
) -> Node {
    let mut child = top.entry();
    for &(old, at) in branches.iter().rev() {
        let mut branch = space.own(old.known::<PLAIN>(), Routes::Changed);
        let Parts { count, index, keys, .. } = branch.parts();
        *count = count.wrapping_add_signed(gain);
        if let Some(index) = index {
            adapt(index, keys.len());
        }
        branch.set_child(at, child, order);
        (top, child) = (*branch, branch.entry());
    }
    top
}

impl Path<'_> {
    /// Gives the key, which was found, another value. Returns the root and the leaf.
    #[inline(always)]
    pub(crate) fn replace<A: NodeAllocator>(
        self,
        value: Live,
        token: Token,
        heap: &mut A,
    ) -> Result<(Node, Node), A::Error> {
        if let Some(mut leaf) = self.leaf.owned(token) {
            // The branches above an owned leaf name it already.
            leaf.parts().slots[self.at()] = value;
            return Ok((self.root(), self.leaf));
        }
        let words = self.leaf.words_to_own(token, Routes::Kept)
            + words_to_own::<false>(self.branches, token, Routes::Kept);
        let space = &mut Space::new(words, token, heap)?;
        let mut leaf = space.own(self.leaf, Routes::Kept);
        leaf.parts().slots[self.at()] = value;
        let mut child = *leaf;
        for &(branch, at) in self.branches.iter().rev() {
            let mut branch = space.own(branch, Routes::Kept);
            branch.parts().slots[at] = child.live();
            child = *branch;
        }
        Ok((child, *leaf))
    }
}
