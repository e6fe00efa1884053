//! A hash table from the keys of a tree to their places in it.
//!
//! A search by order waits for one node's answer before it can ask the next, and a hash gives the
//! whole way at once. So a tree that is built from all its entries gets a directory. Versions that
//! differ only in values share it, and it never changes: a version with other keys has none.
//!
//! A slot is 0, or some bits of a key's hash above the *route* to its value: for each level, which of
//! the node's traced words to take, the root's lowest. Half the slots are empty, and a key is in the
//! first free one from its hash. Every node of such a tree is indexed.

use std::{mem::MaybeUninit, slice};

use term_abi::layout::{indexed_node, map_node::MAX_KEYS};
use term_abi::{Kind, Word, word};

use super::{node::Node, space::Space};
use crate::{
    host::KeyOrder,
    live::{Live, prefetch_all},
};

const STEPS: usize = 2 * MAX_KEYS;
const STEP_BITS: u32 = STEPS.ilog2();
const SLOTS_IN_WORD: usize = size_of::<Word>() / size_of::<u32>();

/// No key lies further than this from its first slot. Keys that would are left out, and then found by
/// order, so that no choice of keys makes building or searching slow.
const MAX_PROBES: usize = 16;

/// The directory of a live tree.
#[derive(Clone, Copy)]
pub(crate) struct Directory<'a>(&'a [u32]);

/// What a directory knows of a key.
pub(crate) enum Answer {
    At { leaf: Node, depth: usize, at: usize, value: Live },
    Absent,
    Unknown,
}

/// The bits of a slot that hold its route: five levels, or six in a tree that may have so many.
#[inline(always)]
fn route_mask(slots: usize) -> u32 {
    if slots < 1 << 20 { (1 << (5 * STEP_BITS)) - 1 } else { (1 << (6 * STEP_BITS)) - 1 }
}

#[inline(always)]
fn first_slot(hash: u64, slots: usize) -> usize {
    (((hash >> 32) * (slots - MAX_PROBES) as u64) >> 32) as usize
}

impl Directory<'_> {
    /// The most entries: a tree with more may be deeper than a route.
    pub(crate) const MAX_ENTRIES: usize = 1 << 23;

    /// The size of the cell for `len` keys.
    pub(crate) fn words(len: usize) -> usize {
        1 + (2 * len + MAX_PROBES) / SLOTS_IN_WORD
    }

    #[inline(always)]
    pub(crate) fn of(root: Node) -> Option<Self> {
        let cell = word::boxed_cell(root.directory()?.word());
        // SAFETY: that slot of a live root names a directory, whose header counts its words.
        Some(Directory(unsafe {
            slice::from_raw_parts(cell.add(1).cast(), word::count(*cell) * SLOTS_IN_WORD)
        }))
    }

    /// Whether the root's directory has the right kind and size, each route leads to a key with its
    /// hash, and no key is said to be absent. The tree is known to be sound.
    pub(crate) fn describes<O: KeyOrder>(
        cell: Live,
        root: Node,
        order: &O,
    ) -> Result<bool, O::Error> {
        let len = root.count();
        let fits = len <= Self::MAX_ENTRIES
            && cell.header() == word::header(Kind::MapDirectory, Self::words(len) - 1);
        let Some(all) = fits.then(|| Directory::of(root)).flatten() else { return Ok(false) };
        let mask = route_mask(all.0.len());
        let leads_to_key = |&slot: &u32| {
            let (mut node, mut route) = (root, slot as usize);
            loop {
                let at = (route % STEPS)
                    .checked_sub(node.len())
                    .filter(|&at| at < node.len() && node.is_indexed())?;
                if node.is_leaf() {
                    return Some(
                        node.keys()[at].hash(order).is_none_or(|hash| (hash as u32 ^ slot) <= mask),
                    );
                }
                (node, route) = (node.child(at), route >> STEP_BITS);
            }
        };
        let mut verdict = Ok(all
            .0
            .iter()
            .filter(|&&slot| slot != 0)
            .all(|slot| leads_to_key(slot) == Some(true)));
        for_each_key(root, 0, 0, &mut |key, _| {
            if let Ok(true) = verdict {
                verdict = all
                    .find(root, key, order, |_, _, _| ())
                    .map(|answer| !matches!(answer, Answer::Absent));
            }
        });
        verdict
    }

    /// `pass` is told the depth of each branch on the way, the branch and the child taken.
    #[inline(always)]
    pub(crate) fn find<O: KeyOrder>(
        self,
        root: Node,
        key: Live,
        order: &O,
        mut pass: impl FnMut(usize, Node, usize),
    ) -> Result<Answer, O::Error> {
        let Some(hash) = key.hash(order) else { return Ok(Answer::Unknown) };
        let (first, mask) = (first_slot(hash, self.0.len()), route_mask(self.0.len()));
        for &slot in &self.0[first..first + MAX_PROBES] {
            if slot == 0 {
                return Ok(Answer::Absent);
            } else if hash as u32 ^ slot > mask {
                continue;
            }
            let (mut node, mut route, mut depth) = (root, slot as usize, 0);
            // SAFETY: each step of a route is a slot of an indexed node, and the root is a branch. Reading it
            // with no look at the node's size saves a load that the next would have to wait for.
            let (at, [found, value]) = unsafe {
                let indexed_len =
                    |node: Node| (1 + word::count(node.header) - indexed_node::KEYS) / 2;
                let traced = |node: Node, at| {
                    *word::boxed_cell(node.live().word()).add(indexed_node::KEYS + at)
                };
                loop {
                    pass(depth, node, route % STEPS - indexed_len(node));
                    node = Node::new_unchecked(traced(node, route % STEPS));
                    (route, depth) = (route >> STEP_BITS, depth + 1);
                    if node.is_leaf() {
                        let at = route % STEPS - indexed_len(node);
                        break (at, [at, route % STEPS].map(|at| Live::new(traced(node, at))));
                    }
                }
            };
            // Keys whose hashes agree may be many, so only immediates, which cost nothing to try, go on.
            if key.equals(found, order)? {
                return Ok(Answer::At { leaf: node, depth, at, value });
            } else if !word::is_immediate(key.word()) {
                break;
            }
        }
        Ok(Answer::Unknown)
    }
}

/// Visits the keys below `node`, which `route` leads to in `depth` steps, with their routes. It
/// recurses as deep as the tree.
fn for_each_key(node: Node, route: u32, depth: u32, visit: &mut impl FnMut(Live, u32)) {
    prefetch_all(node.keys());
    for (at, &key) in node.keys().iter().enumerate() {
        let route = route | ((node.len() + at) as u32).unbounded_shl(STEP_BITS * depth);
        if node.is_leaf() {
            visit(key, route);
        } else {
            for_each_key(node.child(at), route, depth + 1, visit);
        }
    }
}

impl Space {
    /// Writes the directory of a tree of `len` keys whose root will have these children.
    pub(crate) fn directory(
        &mut self,
        len: usize,
        children: &[Live],
        order: &impl KeyOrder,
    ) -> Live {
        let (start, words) = (self.address().as_ptr(), Directory::words(len));
        let cell = self.take(words);
        cell.fill(MaybeUninit::new(0));
        cell[0].write(word::header(Kind::MapDirectory, words - 1));
        // SAFETY: the words after the header were just zeroed, and the cell is then whole.
        let (slots, directory): (&mut [u32], _) = unsafe {
            let slots = slice::from_raw_parts_mut(start.add(1).cast(), (words - 1) * SLOTS_IN_WORD);
            (slots, Live::new(word::boxed(start)))
        };
        let mut enter = |key: Live, route| {
            let hash = key.hash(order).expect("a host hashes every key or none");
            let (first, mask) = (first_slot(hash, slots.len()), route_mask(slots.len()));
            if let Some(free) = slots[first..][..MAX_PROBES].iter_mut().find(|slot| **slot == 0) {
                *free = hash as u32 & !mask | route;
            }
        };
        for (child, step) in
            children.iter().filter_map(|&child| Node::new(child)).zip(children.len() as u32..)
        {
            for_each_key(child, step, 1, &mut enter);
        }
        directory
    }
}
