//! Where atom keys were last found.
//!
//! Atoms order by spelling, so a search reads the name table at every step. Programs ask for the
//! same atoms again and again, so the way that a search took is remembered. A hint is only a
//! guess: it counts if it ends at the very word that was asked for.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use term_abi::layout::map_node::MAX_KEYS;
use term_abi::{Word, word};

use crate::node::Node;

const OWN_SLOTS: usize = 1 << 10;
const SHARED_SLOTS: usize = 1 << 18;
const STEP_BITS: u32 = MAX_KEYS.ilog2();

thread_local! {
    /// Each hint is an index for each level, the root's in the lowest bits.
    static OWN: [AtomicU32; OWN_SLOTS] = const { [const { AtomicU32::new(0) }; OWN_SLOTS] };
}

/// For maps whose keys would crowd a thread's own hints out. Only the pages in use take memory.
static SHARED: [AtomicU32; SHARED_SLOTS] = [const { AtomicU32::new(0) }; SHARED_SLOTS];

/// Maps of different sizes keep separate hints for an atom that they share.
#[inline(always)]
fn with_slot<R>(root: Node, atom: Word, visit: impl FnOnce(&AtomicU32) -> R) -> R {
    let (number, count) = (word::atom_number(atom), root.count());
    if count <= OWN_SLOTS / 4 {
        OWN.with(|hints| visit(&hints[(number + count * 73) % OWN_SLOTS]))
    } else {
        // A few insertions leave most hints of a large map right, so they keep their slots.
        visit(&SHARED[number.wrapping_add((count / 64).wrapping_mul(40_503)) % SHARED_SLOTS])
    }
}

/// The value of an atom, if its hint leads to it.
#[inline(always)]
pub(super) fn follow(root: Node, atom: Word) -> Option<Word> {
    let mut hint = with_slot(root, atom, |slot| slot.load(Relaxed)) as usize;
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
        with_slot(root, atom, |slot| slot.store(self.0, Relaxed));
    }
}
