//! The steps of OTP's portable hash: Bob Jenkins' mix of three 32-bit words, fed each part of a term
//! with a constant for its type.

use runtime::{Bits, Integer, Record, Term};

use crate::arguments::{byte, bytes};
use crate::error::Result;
use crate::numbers::floats::wide_limbs;

const GOLDEN_RATIO: u32 = 0x9e37_79b9;

/// The multiple of the golden ratio that each kind of part is mixed with.
#[derive(Clone, Copy)]
pub(super) enum Salt {
    Plain = 1,
    Nil = 2,
    Atom = 3,
    Bytes = 4,
    Pid = 5,
    Port = 6,
    Reference = 7,
    Tuple = 9,
    Negative = 10,
    Positive = 11,
    Float = 12,
    Binary = 13,
    Export = 14,
    OddBits = 15,
    Map = 16,
    Entries = 19,
    Record = 23,
}

impl Salt {
    const fn value(self) -> u32 {
        GOLDEN_RATIO.wrapping_mul(self as u32)
    }
}

#[inline(always)]
fn mix([mut a, mut b, mut c]: [u32; 3]) -> [u32; 3] {
    for (first, second, third) in [(13, 8, 13), (12, 16, 5), (3, 10, 15)] {
        a = a.wrapping_sub(b).wrapping_sub(c) ^ c >> first;
        b = b.wrapping_sub(c).wrapping_sub(a) ^ a << second;
        c = c.wrapping_sub(a).wrapping_sub(b) ^ b >> third;
    }
    [a, b, c]
}

/// Weinberger's hash, of Latin-1 characters as one byte and of others as their UTF-8.
fn name_hash(name: &str) -> u32 {
    let add = |hash: u32, byte: u8| {
        let hash = (hash << 4).wrapping_add(byte.into());
        (hash ^ hash >> 24 & 0xf0) & 0x0fff_ffff
    };
    if name.is_ascii() {
        return name.bytes().fold(0, add);
    }
    name.chars().fold(0, |hash, character| match u8::try_from(character) {
        Ok(byte) => add(hash, byte),
        Err(_) => character.encode_utf8(&mut [0; 4]).bytes().fold(hash, add),
    })
}

pub(super) fn atom_hash(atom: Term<'_>) -> u32 {
    atom.as_atom().map_or(0, name_hash)
}

#[derive(Clone, Copy)]
pub(super) struct Hash(pub(super) u32);

impl Hash {
    #[inline(always)]
    pub(super) fn add(&mut self, salt: Salt, x: u32, y: u32) {
        self.0 = mix([salt.value().wrapping_add(x), salt.value().wrapping_add(y), self.0])[2];
    }

    #[inline(always)]
    pub(super) fn add_wide(&mut self, salt: Salt, value: u64) {
        self.add(salt, value as u32, (value >> 32) as u32);
    }

    #[inline]
    pub(super) fn atom(&mut self, name: &str) {
        match self.0 {
            0 => self.0 = name_hash(name),
            _ => self.add(Salt::Atom, name_hash(name), 0),
        }
    }

    /// A definition hashes as the tuple of its module, its name, whether it is exported, and its fields.
    pub(super) fn definition(&mut self, record: Record<'_>) {
        let (mut tuple, fields) = (Hash(0), record.fields());
        let head = [record.module(), record.name(), record.is_exported().into()];
        tuple.add(Salt::Tuple, (head.len() + fields.len()) as u32, 0);
        head.iter()
            .chain(fields)
            .filter_map(|atom| atom.as_atom())
            .for_each(|name| tuple.atom(name));
        self.add(Salt::Record, fields.len() as u32, tuple.0);
    }

    /// An integer that is small on a 32-bit machine.
    #[inline(always)]
    pub(super) fn narrow(&mut self, value: i32) {
        if value < 0 {
            self.add(Salt::Plain, value.unsigned_abs(), 0);
        }
        self.add(Salt::Plain, value as u32, 0);
    }

    pub(super) fn wide(&mut self, integer: Integer<'_>) {
        let salt = if integer.is_negative() { Salt::Negative } else { Salt::Positive };
        wide_limbs(&integer.magnitude()).for_each(|limb| self.add_wide(salt, limb));
    }

    pub(super) fn bits<'h>(&mut self, bits: Bits<'h>) -> Result<'h, ()> {
        self.0 = self.0.wrapping_add(Salt::Binary.value());
        if bits.bit_len() == 0 {
            return Ok(());
        }
        let bytes = bytes(bits)?;
        let (whole, odd) = bytes.split_at(bits.bit_len() / 8);
        let absorb = |state: [u32; 3], block: &[u8; 12]| {
            let words = block.as_chunks().0;
            mix(std::array::from_fn(|at| state[at].wrapping_add(u32::from_le_bytes(words[at]))))
        };
        let (blocks, rest) = whole.as_chunks();
        let mut state = blocks.iter().fold([GOLDEN_RATIO, GOLDEN_RATIO, self.0], absorb);
        // The lowest byte of the third word is kept for the length.
        let mut last = [0; 12];
        rest.iter().enumerate().for_each(|(at, &byte)| last[at + at / 8] = byte);
        state[2] = state[2].wrapping_add(whole.len() as u32);
        self.0 = absorb(state, &last)[2];
        if let [partial] = *odd {
            let len = bits.bit_len() as u32 % 8;
            self.add(Salt::OddBits, len, u32::from(partial) >> (8 - len));
        }
        Ok(())
    }

    /// Takes the bytes at the start of a list, four at a time, and returns the rest and their number.
    #[inline(always)]
    pub(super) fn leading_bytes<'h>(&mut self, mut list: Term<'h>) -> (Term<'h>, usize) {
        let (mut packed, mut count) = (0, 0usize);
        while let Some((head, tail)) = list.as_cons()
            && let Some(byte) = byte(head)
        {
            (list, packed, count) = (tail, packed << 8 | u32::from(byte), count + 1);
            if count.is_multiple_of(4) {
                self.add(Salt::Bytes, std::mem::take(&mut packed), 0);
            }
        }
        if !count.is_multiple_of(4) {
            self.add(Salt::Bytes, packed, 0);
        }
        (list, count)
    }
}
