//! Atoms, through a cache that spares most of them the runtime's lock and the check for UTF-8.
//!
//! Invariant: a slot's key is that of its atom's name. The atom may be another runtime's, which
//! converting it to a term finds out.

use runtime::{Atom, Heap, Term};

use super::{Context, Input};
use crate::etf::{Cause, tag};

const KEY_BYTES: usize = 16;
const FEWEST_SLOTS: usize = 64;
const MOST_SLOTS: usize = 4096;

/// A name's first 15 bytes, padded with zeros, and then its length up to 255. So it tells apart all
/// names of under [`KEY_BYTES`].
#[derive(Clone, Copy, PartialEq, Eq)]
struct Key([u64; 2]);

impl Key {
    #[inline(always)]
    fn new(window: [u8; KEY_BYTES], len: usize) -> Key {
        static MASKS: [u128; KEY_BYTES] = {
            let (mut masks, mut len) = ([0; KEY_BYTES], 0);
            while len < KEY_BYTES {
                masks[len] = (1 << (8 * len)) - 1;
                len += 1;
            }
            masks
        };
        let name = u128::from_le_bytes(window) & MASKS[len.min(KEY_BYTES - 1)];
        Key([name as u64, (name >> 64) as u64 | (len.min(255) as u64) << 56])
    }

    fn of(name: &[u8]) -> Key {
        // A copy of the bytes, read back as words, would stall the processor.
        let short =
            || name.iter().rfold(0, |word, &byte| word << 8 | u128::from(byte)).to_le_bytes();
        Key::new(name.first_chunk().copied().unwrap_or_else(short), name.len())
    }

    /// `slots` is a power of two, or 0 and then no index is in range.
    #[inline(always)]
    fn index(self, slots: usize) -> usize {
        let mixed = (self.0[0] ^ self.0[1].rotate_left(29)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (mixed >> (64 - MOST_SLOTS.ilog2())) as usize & slots.wrapping_sub(1)
    }
}

/// Direct-mapped, so names that collide cost a miss each and no more. It grows with its misses, so
/// a small term pays for no table.
#[derive(Default)]
pub(super) struct AtomCache {
    slots: Vec<(Key, Atom)>,
    misses: usize,
}

impl AtomCache {
    #[inline(always)]
    fn get<'h>(&self, heap: &Heap<'h>, key: Key) -> Option<Term<'h>> {
        let &(known, atom) = self.slots.get(key.index(self.slots.len()))?;
        if known == key { heap.term(atom).ok() } else { None }
    }

    /// The atom whose name is the first `len` bytes of `input`, if it is short and known.
    #[inline(always)]
    pub(super) fn short<'h>(&self, heap: &Heap<'h>, input: &[u8], len: usize) -> Option<Term<'h>> {
        let window = input.first_chunk().filter(|_| len < KEY_BYTES)?;
        self.get(heap, Key::new(*window, len))
    }

    fn insert(&mut self, key: Key, atom: Atom) -> Result<(), Cause> {
        let len = self.slots.len();
        self.misses = self.misses.saturating_add(1);
        if len < MOST_SLOTS && self.misses > len.max(FEWEST_SLOTS) / 4 {
            let (mut slots, len) = (Vec::new(), (4 * len).max(FEWEST_SLOTS));
            slots.try_reserve_exact(len).map_err(Cause::no_memory)?;
            slots.resize(len, (key, atom));
            self.slots.iter().for_each(|&slot| slots[slot.0.index(len)] = slot);
            self.slots = slots;
        }
        let index = key.index(self.slots.len());
        if let Some(slot) = self.slots.get_mut(index) {
            *slot = (key, atom);
        }
        Ok(())
    }
}

/// The bytes of an atom's name, and whether they are Latin-1.
pub(super) fn spelling<'a>(tag: u8, input: &mut Input<'a>) -> Result<(&'a [u8], bool), Cause> {
    let name = match tag {
        tag::SMALL_ATOM | tag::SMALL_ATOM_UTF8 => input.counted::<1>()?,
        tag::ATOM | tag::ATOM_UTF8 => input.counted::<2>()?,
        _ => return Err(Cause::Expected("an atom")),
    };
    Ok((name, matches!(tag, tag::SMALL_ATOM | tag::ATOM)))
}

impl<'h> Context<'_, 'h> {
    /// An atom, after its tag.
    pub(super) fn atom(&mut self, tag: u8, input: &mut Input<'_>) -> Result<Term<'h>, Cause> {
        let (name, latin1) = spelling(tag, input)?;
        if !latin1 || name.is_ascii() {
            return self.named(name);
        }
        let mut utf8 = String::new();
        utf8.try_reserve_exact(2 * name.len()).map_err(Cause::no_memory)?;
        utf8.extend(name.iter().copied().map(char::from));
        self.named(utf8.as_bytes())
    }

    /// A field that must be an atom.
    pub(super) fn atom_field(&mut self, input: &mut Input<'_>) -> Result<Atom, Cause> {
        let atom = self.atom(input.u8()?, input)?;
        self.heap.atom_handle(atom).map_err(Cause::of)
    }

    fn named(&mut self, name: &[u8]) -> Result<Term<'h>, Cause> {
        let key = Key::of(name);
        let spelled = |atom: &Term<'h>| {
            name.len() < KEY_BYTES || atom.as_atom().map(str::as_bytes) == Some(name)
        };
        if let Some(atom) = self.atoms.get(self.heap, key).filter(spelled) {
            return Ok(atom);
        }
        let name = str::from_utf8(name).map_err(|_| Cause::Expected("an atom's name in UTF-8"))?;
        let atom = if self.options.existing_only {
            self.heap.runtime().existing_atom(name).ok_or(Cause::NewAtom)?
        } else {
            self.heap.runtime().atom(name).map_err(Cause::of)?
        };
        self.atoms.insert(key, atom)?;
        self.heap.term(atom).map_err(Cause::of)
    }
}
