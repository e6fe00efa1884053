//! A hash table from the keys of a tree, all immediates, to their places in it.
//!
//! An atom is its word, but its order lies in its spelling, so a search by order must fetch the name.
//! A tree that is built all at once therefore gets a directory. Versions that differ only in values
//! share it, and it never changes: a version with other keys has none.
//!
//! A slot is 0, or a tag of the key's hash above the *route* to the key: the index taken at each
//! level, four bits each, the root's lowest. Half the slots are empty, and a key is in the first
//! free one from its hash.

use std::{mem::MaybeUninit, slice};

use term_abi::layout::map_node::MAX_KEYS;
use term_abi::{Kind, Word, word};

use super::{node::Node, space::Space};
use crate::live::Live;

const STEP_BITS: u32 = MAX_KEYS.ilog2();
const ROUTE_BITS: u32 = 6 * STEP_BITS;
const SLOTS_IN_WORD: usize = size_of::<Word>() / size_of::<u32>();

/// The directory of a live tree.
#[derive(Clone, Copy)]
pub(crate) struct Directory<'a>(&'a [u32]);

/// The first slot to try, and the tag, which is not 0.
#[inline(always)]
fn hash(key: Live, slots: usize) -> (usize, u32) {
    let mixed = (key.word() as u64 >> 4).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let first = ((mixed >> 32) * slots as u64) >> 32;
    (first as usize, mixed as u32 >> ROUTE_BITS | 1)
}

impl Directory<'_> {
    /// The most entries: a tree with more may be deeper than a route.
    pub(crate) const MAX_ENTRIES: usize = 1 << 23;
    /// No key lies further than this from its first slot. Keys that would are left out, and then
    /// found by order, so that no choice of keys makes building or searching slow.
    const MAX_PROBES: usize = 16;

    /// The size of the cell for `len` keys.
    pub(crate) fn words(len: usize) -> usize {
        1 + (2 * len + Self::MAX_PROBES) / SLOTS_IN_WORD
    }

    #[inline(always)]
    pub(crate) fn of(root: Node) -> Option<Self> {
        let cell = word::boxed_cell(root.directory()?.word());
        // SAFETY: that slot of a live root names a directory, whose header counts its words.
        let slots = unsafe {
            slice::from_raw_parts(cell.add(1).cast(), word::count(*cell) * SLOTS_IN_WORD)
        };
        Some(Directory(slots))
    }

    /// Whether a cell has the kind and size of the directory of `len` keys.
    pub(crate) fn fits(cell: Live, len: usize) -> bool {
        len <= Self::MAX_ENTRIES
            && cell.header() == word::header(Kind::MapDirectory, Self::words(len) - 1)
    }

    /// Whether each route leads to a key with its tag, and no key is said to be absent.
    pub(crate) fn describes(self, root: Node) -> bool {
        let leads_to_key = |&slot: &u32| {
            let (mut node, mut route) = (root, slot as usize);
            while !node.is_leaf() && route % MAX_KEYS < node.len() {
                (node, route) = (node.child(route % MAX_KEYS), route >> STEP_BITS);
            }
            node.keys()
                .get(route % MAX_KEYS)
                .is_some_and(|&key| hash(key, 0).1 == slot >> ROUTE_BITS)
        };
        let mut all_found = self.0.iter().filter(|&&slot| slot != 0).all(leads_to_key);
        for_each_key(root, 0, 0, &mut |key, _| {
            all_found = all_found && !matches!(self.find(root, key, |_, _, _| ()), Some(None));
        });
        all_found
    }

    /// The leaf, its depth and the index of an immediate, or `Some(None)` if the tree lacks it. `None`
    /// if the directory cannot tell. `pass` is as for a search by order.
    #[inline(always)]
    pub(crate) fn find(
        self,
        root: Node,
        key: Live,
        mut pass: impl FnMut(usize, Node, usize),
    ) -> Option<Option<(Node, usize, usize)>> {
        let (first, tag) = hash(key, self.0.len() - Self::MAX_PROBES);
        let mut at = first;
        loop {
            let slot = *self.0.get(at)?;
            if slot >> ROUTE_BITS == tag {
                let (mut node, mut route, mut depth) = (root, slot as usize, 0);
                loop {
                    pass(depth, node, route % MAX_KEYS);
                    (node, route, depth) =
                        (node.child(route % MAX_KEYS), route >> STEP_BITS, depth + 1);
                    if node.is_leaf() {
                        break;
                    }
                }
                if node.keys()[route % MAX_KEYS] == key {
                    return Some(Some((node, depth, route % MAX_KEYS)));
                }
            } else if slot == 0 {
                return Some(None);
            }
            at += 1;
            if at == first + Self::MAX_PROBES {
                return None;
            }
        }
    }
}

/// Visits the keys below `node`, which `route` leads to in `depth` steps, with their routes. It
/// recurses as deep as the tree.
fn for_each_key(node: Node, route: u32, depth: u32, visit: &mut impl FnMut(Live, u32)) {
    for (at, &key) in node.keys().iter().enumerate() {
        let route = route | (at as u32).unbounded_shl(STEP_BITS * depth);
        if node.is_leaf() {
            visit(key, route);
        } else {
            for_each_key(node.child(at), route, depth + 1, visit);
        }
    }
}

impl Space {
    /// Writes the directory of a tree of `len` keys whose root will have these children.
    pub(crate) fn directory(&mut self, len: usize, children: impl Iterator<Item = Node>) -> Live {
        let (start, words) = (self.address().as_ptr(), Directory::words(len));
        let cell = self.take(words);
        cell.fill(MaybeUninit::new(0));
        cell[0].write(word::header(Kind::MapDirectory, words - 1));
        // SAFETY: the words after the header were just zeroed, and the cell is then whole.
        let (slots, directory): (&mut [u32], _) = unsafe {
            let slots = slice::from_raw_parts_mut(start.add(1).cast(), (words - 1) * SLOTS_IN_WORD);
            (slots, Live::new(word::boxed(start)))
        };
        let mut enter = |key, route| {
            let (first, tag) = hash(key, slots.len() - Directory::MAX_PROBES);
            if let Some(free) =
                slots[first..][..Directory::MAX_PROBES].iter_mut().find(|slot| **slot == 0)
            {
                *free = tag << ROUTE_BITS | route;
            }
        };
        children.zip(0..).for_each(|(child, at)| for_each_key(child, at, 1, &mut enter));
        directory
    }
}
