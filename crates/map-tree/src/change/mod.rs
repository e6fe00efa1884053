//! Replacing, adding and removing the entry at the end of a path.
//!
//! Each change sizes itself, allocates once, and only then writes, from the leaf up. Nodes that
//! carry the token change in place and the others are copied. The caller gets the new root.

mod insert;
mod remove;
mod run;

use crate::cell::{Node, NodeMut, Routes, Space};
use crate::host::{KeyOrder, NodeAllocator};
use crate::search::{Path, Step};
use crate::{index::Index, live::Live, tokens::Token};

#[inline(always)]
fn words_to_own(branches: &[Step], token: Token, routes: Routes) -> usize {
    branches.iter().map(|(node, _)| node.words_to_own(token, routes)).sum()
}

impl NodeMut {
    /// Makes `child` the one at `at`. All its keys have the first bytes that the index skips.
    #[inline(always)]
    fn set_child(&mut self, at: usize, child: Node, order: &impl KeyOrder) {
        let (key, (keys, slots)) = (child.first_key(), self.parts());
        slots[at] = child.live();
        if keys[at] != key {
            keys[at] = key;
            if let Some(index) = self.index_mut() {
                index.set(at, key, order);
            }
        }
    }
}

/// Links `child`, which has `gain` entries more than the one it replaces, into the last of the
/// branches, and that into the one before, up to the root. `adapt` gets each index and its length first.
#[inline(always)]
fn relink(
    branches: &[Step],
    (mut child, gain): (Node, isize),
    space: &mut Space,
    order: &impl KeyOrder,
    adapt: impl Fn(&mut Index, usize),
) -> Node {
    for &(old, at) in branches.iter().rev() {
        let (count, len) = (old.count().wrapping_add_signed(gain), old.len());
        let mut branch = space.own(old, Routes::Changed);
        branch.set_count(count);
        if let Some(index) = branch.index_mut() {
            adapt(index, len);
        }
        branch.set_child(at, child, order);
        child = *branch;
    }
    child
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
            leaf.parts().1[self.at()] = value;
            return Ok((self.root(), self.leaf));
        }
        let words = self.leaf.words_to_own(token, Routes::Kept)
            + words_to_own(self.branches, token, Routes::Kept);
        let space = &mut Space::new(words, token, heap)?;
        let mut leaf = space.own(self.leaf, Routes::Kept);
        leaf.parts().1[self.at()] = value;
        let mut child = *leaf;
        for &(branch, at) in self.branches.iter().rev() {
            let mut branch = space.own(branch, Routes::Kept);
            branch.parts().1[at] = child.live();
            child = *branch;
        }
        Ok((child, *leaf))
    }
}
