//! Where atom keys were last found.
//!
//! Atoms order by spelling, so a search reads the name table at every step. Programs ask for the
//! same atoms again and again, so each thread remembers the way that it took. A hint is only a
//! guess: it counts if it ends at the very word that was asked for.

use std::cell::Cell;

use term_abi::layout::map_node::MAX_KEYS;
use term_abi::{Word, word};

use crate::node::Node;

const SLOTS: usize = 1024;
const STEP_BITS: u32 = MAX_KEYS.ilog2();

thread_local! {
    /// Each hint is an index for each level, the root's in the lowest bits.
    static HINTS: [Cell<u32>; SLOTS] = const { [const { Cell::new(0) }; SLOTS] };
}

/// Maps of different sizes keep separate hints for an atom that they share.
#[inline(always)]
fn slot(root: Node, atom: Word) -> usize {
    word::atom_number(atom).wrapping_add(root.count().wrapping_mul(73)) % SLOTS
}

/// The value of an atom, if its hint leads to it.
#[inline(always)]
pub(super) fn follow(root: Node, atom: Word) -> Option<Word> {
    let mut hint = HINTS.with(|hints| hints[slot(root, atom)].get()) as usize;
    let mut node = root;
    loop {
        let below = *node.slots().get(hint % MAX_KEYS)?;
        if node.is_leaf() {
            return (node.keys()[hint % MAX_KEYS] == atom).then_some(below);
        }
        // SAFETY: the slots of a branch are nodes.
        node = unsafe { Node::from_word(below) };
        hint >>= STEP_BITS;
    }
}

/// A way down a tree, as far as it fits.
#[derive(Default)]
pub(super) struct Hint(u32);

impl Hint {
    #[inline(always)]
    pub(super) fn note(&mut self, depth: usize, index: usize) {
        self.0 |= (index as u32).unbounded_shl(STEP_BITS * depth as u32);
    }

    #[inline]
    pub(super) fn keep(self, root: Node, atom: Word) {
        HINTS.with(|hints| hints[slot(root, atom)].set(self.0));
    }
}
