//! Short atoms, ready encoded, so that writing one is a copy of fixed length.
//!
//! Invariant: the slots hold atoms of `owner`'s runtime only. Another may spell a word otherwise.

use runtime::{Atom, Runtime, Term};

use super::Result;
use crate::etf::{EncodeError, tag};

/// The tag, the length, the name and padding.
pub(super) type Encoded = [u8; 24];

const FEWEST_SLOTS: usize = 64;
const MOST_SLOTS: usize = 4096;
/// No term is the word 0.
const VACANT: (usize, Encoded) = (0, [0; _]);

/// Direct-mapped by an atom's number. It grows with its misses, so a small term pays for no table.
#[derive(Default)]
pub(super) struct AtomCache {
    owner: Option<Atom>,
    slots: Vec<(usize, Encoded)>,
    misses: usize,
}

/// `slots` is a power of two, or 0 and then no index is in range.
#[inline(always)]
fn index(word: usize, slots: usize) -> usize {
    const TAG_BITS: u32 = 6;
    word >> TAG_BITS & slots.wrapping_sub(1)
}

impl AtomCache {
    /// Forgets the atoms of any other runtime.
    pub(super) fn serve(&mut self, runtime: &Runtime) {
        let owner = Some(runtime.node().0);
        if self.owner != owner {
            *self = AtomCache { owner, ..AtomCache::default() };
        }
    }

    /// The bytes of `term`, if it is a known atom.
    #[inline(always)]
    pub(super) fn get(&self, term: Term<'_>) -> Option<&Encoded> {
        let (word, encoded) = self.slots.get(index(term.to_word(), self.slots.len()))?;
        (*word == term.to_word()).then_some(encoded)
    }

    /// Remembers `term`, if it is a short atom.
    pub(super) fn insert(&mut self, term: Term<'_>) -> Result {
        let short = |name: &&str| 2 + name.len() <= size_of::<Encoded>();
        let Some(name) = term.as_atom().filter(short) else { return Ok(()) };
        let len = self.slots.len();
        self.misses = self.misses.saturating_add(1);
        if len < MOST_SLOTS && self.misses > len.max(FEWEST_SLOTS) / 4 {
            let (mut slots, len) = (Vec::new(), (4 * len).max(FEWEST_SLOTS));
            slots.try_reserve_exact(len).map_err(EncodeError::no_memory)?;
            slots.resize(len, VACANT);
            self.slots.iter().for_each(|&slot| slots[index(slot.0, len)] = slot);
            self.slots = slots;
        }
        let index = index(term.to_word(), self.slots.len());
        if let Some((word, encoded)) = self.slots.get_mut(index) {
            *word = term.to_word();
            encoded[..2].copy_from_slice(&[tag::SMALL_ATOM_UTF8, name.len() as u8]);
            encoded[2..][..name.len()].copy_from_slice(name.as_bytes());
        }
        Ok(())
    }
}
