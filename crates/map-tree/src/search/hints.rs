//! Where atom keys were last found.
//!
//! Atoms order by spelling, so a search reads the name table at every step. Programs ask for the
//! same atoms again and again, so each thread remembers the way that it took. A hint is only a
//! guess: it counts if it ends at the very word that was asked for.

use std::cell::Cell;

use term_abi::layout::map_node::MAX_KEYS;
use term_abi::{Word, word};

use crate::{KeyOrder, node::Node};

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

/// The value of an atom.
///
/// # Safety
///
/// The atom is live.
#[inline(always)]
pub(super) unsafe fn get<O: KeyOrder>(
    root: Node,
    atom: Word,
    order: &O,
) -> Result<Option<Word>, O::Error> {
    let slot = slot(root, atom);
    let mut hint = HINTS.with(|hints| hints[slot].get()) as usize;
    let mut node = root;
    while let Some(&key) = node.keys().get(hint % MAX_KEYS) {
        // SAFETY: the index is that of a key.
        let below = unsafe { node.slot(hint % MAX_KEYS) };
        if node.is_leaf() {
            if key == atom {
                return Ok(Some(below));
            }
            break;
        }
        // SAFETY: the slots of a branch are nodes.
        node = unsafe { Node::from_word(below) };
        hint >>= STEP_BITS;
    }
    // SAFETY: the caller's obligation.
    unsafe { search(root, atom, order) }
}

/// # Safety
///
/// The atom is live.
#[cold]
#[inline(never)]
unsafe fn search<O: KeyOrder>(root: Node, atom: Word, order: &O) -> Result<Option<Word>, O::Error> {
    let (mut hint, mut shift) = (0, 0);
    let mut note = |_: Node, index: usize| {
        hint |= (index as u32).unbounded_shl(shift);
        shift += STEP_BITS;
    };
    // SAFETY: the caller's obligation.
    let (leaf, Ok(index)) = (unsafe { super::descend_any(root, atom, order, &mut note) })? else {
        return Ok(None);
    };
    note(leaf, index);
    HINTS.with(|hints| hints[slot(root, atom)].set(hint));
    Ok(Some(leaf.slots()[index]))
}
