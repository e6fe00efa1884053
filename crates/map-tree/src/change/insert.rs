//! Adding an entry.

use term_abi::layout::map_node::MAX_KEYS;
use term_abi::word;

use super::run::{Run, words_for};
use super::{relink, words_to_own};
use crate::cell::{Node, Routes, Space, node_words};
use crate::host::{KeyOrder, NodeAllocator};
use crate::live::{Entry, Live};
use crate::search::{Fit, Path, Step};
use crate::{index::Index, tokens::Token};

/// Makes an index on the path of a new key fit that key too.
#[inline(always)]
fn admit<const N: usize>(index: &mut Index<N>, len: usize, fit: Option<Fit>) {
    match fit {
        Some(fit) => index.widen(len, fit.common, fit.head),
        None => *index = Index::BLANK,
    }
}

/// Small integers are searched faster as words.
#[inline(always)]
fn wants_index(key: Live, order: &impl KeyOrder) -> bool {
    !word::is_small(key.word()) && order.makes_indexes()
}

/// The commonest split, with no [`Run`]: of a full leaf whose parent has room, on a path with no index.
#[inline(never)]
fn split_plain<A: NodeAllocator>(
    (above, (parent, child)): (&[Step], Step),
    (leaf, at): (Node, usize),
    entry: Entry,
    token: Token,
    order: &impl KeyOrder,
    heap: &mut A,
) -> Result<Node, A::Error> {
    const HALF: usize = MAX_KEYS / 2 + 1;
    let (leaf, parent) = (leaf.known::<true>(), parent.known::<true>());
    let words = words_for(MAX_KEYS + 1, false) + node_words(parent.len() + 1, false);
    let space =
        &mut Space::new(words + words_to_own::<true>(above, token, Routes::Changed), token, heap)?;
    let longer = |old: &[Live], new| {
        let mut all = [new; MAX_KEYS + 1];
        all[1..].copy_from_slice(old);
        all[..at].copy_from_slice(&old[..at]);
        all[at] = new;
        all
    };
    let (keys, values) = (longer(leaf.keys(), entry[0]), longer(leaf.slots(), entry[1]));
    let left = space.node(true, HALF, None, [&keys[..HALF], &values[..HALF]]);
    let right = space.node(true, MAX_KEYS + 1 - HALF, None, [&keys[HALF..], &values[HALF..]]);
    let (old, slot) = (parent.traced(), parent.len() + child);
    let (firsts, halves) = ([keys[0], keys[HALF]], [left.live(), right.live()]);
    let runs = [&old[..child], &firsts, &old[child + 1..slot], &halves, &old[slot + 1..]];
    let parent = space.node(false, parent.count() + 1, None, runs);
    Ok(relink::<true>(above, (*parent, 1), space, order, |_, _| ()))
}

impl Path<'_> {
    /// Adds the key, or gives it another value.
    #[inline(always)]
    pub(crate) fn put<O: KeyOrder, A: NodeAllocator>(
        self,
        [key, value]: Entry,
        token: Token,
        order: &O,
        heap: &mut A,
    ) -> Result<Node, A::Error> {
        let Err(at) = self.position else { return Ok(self.replace(value, token, heap)?.0) };
        let is_full = self.leaf.len() == MAX_KEYS;
        if is_full
            && self.is_plain
            && let [above @ .., parent] = self.branches
            && parent.0.len() < MAX_KEYS
        {
            split_plain((above, *parent), (self.leaf, at), [key, value], token, order, heap)
        } else if is_full || !self.leaf.is_indexed() && wants_index(key, order) {
            self.rewrite([key, value], token, order, heap)
        } else if self.is_plain {
            self.lengthen::<true, O, A>(at, [key, value], token, order, heap)
        } else {
            self.lengthen::<false, O, A>(at, [key, value], token, order, heap)
        }
    }

    /// Adds a key to a leaf that has room.
    #[inline(always)]
    fn lengthen<const PLAIN: bool, O: KeyOrder, A: NodeAllocator>(
        self,
        at: usize,
        [key, value]: Entry,
        token: Token,
        order: &O,
        heap: &mut A,
    ) -> Result<Node, A::Error> {
        let old = self.leaf.known::<PLAIN>();
        let len = old.len();
        let words = node_words(len + 1, old.is_indexed())
            + words_to_own::<PLAIN>(self.branches, token, Routes::Changed);
        let space = &mut Space::new(words, token, heap)?;
        // The keys after the new one and the values before it lie together.
        let (before, rest) = old.traced().split_at(at);
        let (between, after) = rest.split_at(len);
        let mut leaf =
            space.node(true, len + 1, old.index(), [before, &[key], between, &[value], after]);
        if let Some(index) = leaf.parts().index {
            self.enter(index, len);
        }
        Ok(relink::<PLAIN>(self.branches, (*leaf, 1), space, order, |index, len| {
            admit(index, len, self.fit)
        }))
    }

    /// Adds the new key to the index of its leaf.
    #[inline(always)]
    fn enter<const N: usize>(&self, index: &mut Index<N>, len: usize) {
        admit(index, len, self.fit);
        if let Some(fit) = self.fit {
            index.insert(self.at(), fit.digest);
        }
    }

    /// Adds a key to a leaf that needs an index or is full. A full one splits, as do the full branches
    /// above it.
    #[inline(never)]
    fn rewrite<O: KeyOrder, A: NodeAllocator>(
        self,
        [key, value]: Entry,
        token: Token,
        order: &O,
        heap: &mut A,
    ) -> Result<Node, A::Error> {
        let indexed = self.leaf.is_indexed() || wants_index(key, order);
        let grown_words = |node: Node| words_for(node.len() + 1, indexed || node.is_indexed());
        let (mut words, mut last, mut kept) = (grown_words(self.leaf), self.leaf, self.branches);
        while let [rest @ .., (parent, _)] = kept
            && last.len() == MAX_KEYS
        {
            (words, last, kept) = (words + grown_words(*parent), *parent, rest);
        }
        let indexed_root = indexed || last.is_indexed();
        words += words_to_own::<false>(kept, token, Routes::Changed);
        words += if last.len() == MAX_KEYS { node_words(2, indexed_root) } else { 0 };
        let space = &mut Space::new(words, token, heap)?;

        let mut run = Run::of(self.leaf, indexed);
        if let Some(index) = &mut run.index {
            self.enter(index, run.len);
        }
        run.splice(self.at(), &[key], &[value]);
        let mut parents = self.branches.iter().rev();
        loop {
            let (left, right) = run.write(space, order);
            let Some(right) = right else {
                return Ok(relink::<false>(kept, (left, 1), space, order, |index, len| {
                    admit(index, len, self.fit)
                }));
            };
            let Some(&(parent, at)) = parents.next() else {
                run = Run::above([left, right], indexed_root);
                continue;
            };
            run = Run::of(parent, indexed);
            if let Some(index) = &mut run.index {
                admit(index, run.len, self.fit);
            }
            run.set_child(at, left, order);
            run.insert_child(at + 1, right, order);
        }
    }
}
