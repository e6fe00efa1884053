//! Replacing, adding and removing the entry at the end of a path.
//!
//! Each change sizes itself, allocates once, and only then writes, from the leaf up. Nodes that
//! carry the token change in place and the others are copied. The caller must hold the token (see
//! [`Tokens`](crate::Tokens)) or pass 0, and gets the new root.

use term_abi::Word;
use term_abi::layout::map::MAX_ENTRIES;
use term_abi::layout::map_node::{KEYS, MAX_KEYS, MIN_KEYS};

use crate::node::{Node, Space, node_words};
use crate::path::{Path, Step};
use crate::{Entries, Map, NodeAllocator, flat};

/// The size of the one or two nodes that hold `len` keys.
#[inline(always)]
fn words_for(len: usize) -> usize {
    node_words(len) + if len > MAX_KEYS { KEYS } else { 0 }
}

#[inline(always)]
fn words_to_own(branches: &[Step], token: usize) -> usize {
    branches.iter().map(|(node, _)| node.words_to_own(token)).sum()
}

/// Links `child` into the last of the branches, and that into the one before, up to the root.
///
/// # Safety
///
/// `space` has [`words_to_own`] words, and `child` has `gain` entries more than the one it replaces.
#[inline(always)]
unsafe fn relink(branches: &[Step], mut child: Node, gain: isize, space: &mut Space) -> Node {
    for &(branch, index) in branches.iter().rev() {
        // SAFETY: the caller's obligation; `own` makes the branch writable.
        unsafe {
            let count = branch.count().wrapping_add_signed(gain);
            let branch = space.own(branch);
            branch.set_child(index, child);
            branch.set_count(count);
            child = branch;
        }
    }
    child
}

/// The keys and slots of up to two nodes, on their way into new ones.
struct Run {
    keys: [Word; 2 * MAX_KEYS],
    slots: [Word; 2 * MAX_KEYS],
    len: usize,
    leaf: bool,
}

impl Run {
    fn of(node: Node) -> Run {
        let (keys, slots) = ([0; _], [0; _]);
        let mut run = Run { keys, slots, len: 0, leaf: node.is_leaf() };
        run.insert(0, node.keys(), node.slots());
        run
    }

    fn insert(&mut self, at: usize, keys: &[Word], slots: &[Word]) {
        for (words, new) in [(&mut self.keys, keys), (&mut self.slots, slots)] {
            words.copy_within(at..self.len, at + new.len());
            words[at..at + new.len()].copy_from_slice(new);
        }
        self.len += keys.len();
    }

    fn remove(&mut self, at: usize) {
        self.keys.copy_within(at + 1..self.len, at);
        self.slots.copy_within(at + 1..self.len, at);
        self.len -= 1;
    }

    fn set_child(&mut self, at: usize, child: Node) {
        (self.keys[at], self.slots[at]) = (child.first_key(), child.to_word());
    }

    /// Writes one node, or two even ones if the keys are too many.
    ///
    /// # Safety
    ///
    /// `space` has [`words_for`] words.
    unsafe fn write(&self, space: &mut Space) -> (Node, Option<Node>) {
        // SAFETY: the caller's obligation; each node is filled at once.
        let mut node = |from: usize, to: usize| unsafe {
            let node = space.node(to - from, self.leaf);
            node.fill(0, &self.keys[from..to], &self.slots[from..to]);
            node.recount();
            node
        };
        if self.len <= MAX_KEYS {
            return (node(0, self.len), None);
        }
        let half = self.len.div_ceil(2);
        (node(0, half), Some(node(half, self.len)))
    }
}

/// The child to combine with the one at `index`.
fn neighbour(index: usize) -> usize {
    if index == 0 { 1 } else { index - 1 }
}

impl Path<'_> {
    /// Gives the key, which was found, another value. Returns the root and the leaf.
    ///
    /// # Safety
    ///
    /// The caller holds the token, and the path is not used again.
    #[inline(always)]
    pub(crate) unsafe fn replace<A: NodeAllocator>(
        self,
        value: Word,
        token: usize,
        heap: &mut A,
    ) -> Result<(Node, Node), A::Error> {
        // SAFETY: the space is sized for the path. The branches above an owned leaf name it already.
        unsafe {
            if self.leaf.is_owned(token) {
                self.leaf.set_slot(self.index(), value);
                return Ok((self.root(), self.leaf));
            }
            let words = node_words(self.leaf.len()) + words_to_own(self.branches, token);
            let space = &mut Space::new(words, token, heap)?;
            let leaf = space.own(self.leaf);
            leaf.set_slot(self.index(), value);
            Ok((relink(self.branches, leaf, 0, space), leaf))
        }
    }

    /// Adds the key, or gives it another value.
    ///
    /// # Safety
    ///
    /// As for [`replace`](Self::replace).
    #[inline(always)]
    pub(crate) unsafe fn put<A: NodeAllocator>(
        self,
        key: Word,
        value: Word,
        token: usize,
        heap: &mut A,
    ) -> Result<Node, A::Error> {
        let (old, len) = (self.leaf, self.leaf.len());
        // SAFETY: the caller's obligation. The space is sized for the path with a longer leaf,
        // which the three writes fill.
        unsafe {
            let Err(at) = self.position else { return Ok(self.replace(value, token, heap)?.0) };
            if len == MAX_KEYS {
                return self.split(key, value, token, heap);
            }
            let words = node_words(len + 1) + words_to_own(self.branches, token);
            let space = &mut Space::new(words, token, heap)?;
            let leaf = space.node(len + 1, true);
            leaf.set_count(len + 1);
            leaf.fill(0, &old.keys()[..at], &old.slots()[..at]);
            leaf.set(at, key, value);
            leaf.fill(at + 1, &old.keys()[at..], &old.slots()[at..]);
            Ok(relink(self.branches, leaf, 1, space))
        }
    }

    /// Adds a key to a full leaf, which splits, as do the full branches above it.
    ///
    /// # Safety
    ///
    /// As for [`replace`](Self::replace).
    #[inline(never)]
    unsafe fn split<A: NodeAllocator>(
        self,
        key: Word,
        value: Word,
        token: usize,
        heap: &mut A,
    ) -> Result<Node, A::Error> {
        let roomy = self.branches.iter().rposition(|(node, _)| node.len() < MAX_KEYS);
        let (kept, grown) = self.branches.split_at(roomy.unwrap_or(0));
        let words = words_for(MAX_KEYS + 1)
            + grown.iter().map(|(node, _)| words_for(node.len() + 1)).sum::<usize>()
            + roomy.map_or(node_words(2), |_| words_to_own(kept, token));
        let space = &mut Space::new(words, token, heap)?;

        let mut run = Run::of(self.leaf);
        run.insert(self.index(), &[key], &[value]);
        let mut parents = grown.iter().rev();
        loop {
            // SAFETY: the space is sized for each grown node, and a new root or those that are kept.
            unsafe {
                let (left, right) = run.write(space);
                let Some(right) = right else { return Ok(relink(kept, left, 1, space)) };
                let Some(&(parent, index)) = parents.next() else {
                    let root = space.node(2, false);
                    root.set_child(0, left);
                    root.set_child(1, right);
                    root.recount();
                    return Ok(root);
                };
                run = Run::of(parent);
                run.set_child(index, left);
                run.insert(index + 1, &[right.first_key()], &[right.to_word()]);
            }
        }
    }

    /// Whether the map is flat once it loses a key.
    #[inline]
    pub(crate) fn is_smallest_tree(&self) -> bool {
        self.root().count() == MAX_ENTRIES + 1
    }

    /// The flat map of the smallest tree without the key, which was found.
    #[cold]
    pub(crate) fn flatten<A: NodeAllocator>(self, heap: &mut A) -> Result<Map, A::Error> {
        let mut entries = [[0; 2]; MAX_ENTRIES + 1];
        let all = Entries::of_tree(self.root(), 0..entries.len());
        entries.iter_mut().zip(all).for_each(|(entry, pair)| *entry = pair.into());
        flat::Flat(&entries).remove(self.rank(), heap)
    }

    /// The words that [`remove`](Self::remove) writes.
    fn words_to_remove(&self, token: usize) -> usize {
        let (mut node, mut above, mut words) = (self.leaf, self.branches, 0);
        while let [rest @ .., (parent, index)] = above
            && node.len() == MIN_KEYS
        {
            // SAFETY: a branch has two children or more.
            let len = MIN_KEYS - 1 + unsafe { parent.child(neighbour(*index)) }.len();
            words += words_for(len);
            if len > MAX_KEYS {
                return words + words_to_own(above, token);
            }
            (node, above) = (*parent, rest);
        }
        let reused = node.len() == 2 || node.is_owned(token);
        words + words_to_own(above, token) + if reused { 0 } else { node_words(node.len() - 1) }
    }

    /// Removes the key, which was found, from a tree that is not the smallest. A node that falls
    /// below half full shares the keys of a neighbour, or joins it.
    ///
    /// # Safety
    ///
    /// As for [`replace`](Self::replace).
    pub(crate) unsafe fn remove<A: NodeAllocator>(
        self,
        token: usize,
        heap: &mut A,
    ) -> Result<Node, A::Error> {
        let space = &mut Space::new(self.words_to_remove(token), token, heap)?;
        let (mut node, mut above) = (self.leaf, self.branches);
        let mut run = Run::of(node);
        run.remove(self.index());
        // SAFETY: `words_to_remove` takes the same steps, and only fresh or owned nodes are written.
        unsafe {
            while let [rest @ .., (parent, index)] = above
                && run.len < MIN_KEYS
            {
                let other = parent.child(neighbour(*index));
                run.insert(if *index == 0 { run.len } else { 0 }, other.keys(), other.slots());
                let first = index.saturating_sub(1);
                let (left, right) = run.write(space);
                if let Some(right) = right {
                    let parent = space.own(*parent);
                    parent.set_child(first, left);
                    parent.set_child(first + 1, right);
                    parent.set_count(parent.count() - 1);
                    return Ok(relink(rest, parent, -1, space));
                }
                run = Run::of(*parent);
                run.set_child(first, left);
                run.remove(first + 1);
                (node, above) = (*parent, rest);
            }
            if run.len == 1 {
                return Ok(Node::from_word(run.slots[0]));
            }
            let count = node.count() - 1;
            if node.is_owned(token) {
                node.shorten();
            } else {
                node = space.node(run.len, run.leaf);
            }
            node.set_count(count);
            node.fill(0, &run.keys[..run.len], &run.slots[..run.len]);
            Ok(relink(above, node, -1, space))
        }
    }
}
