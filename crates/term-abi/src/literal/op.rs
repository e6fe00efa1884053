//! The operations, and the rules that the writer and the reader both hold them to.

use super::Cause;
use crate::layout::{bignum, tuple};
use crate::word::MAX_ATOM_CHARS;

/// One step of the code. It pops its operands, listed here in the order of their pushing, and
/// pushes one term.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Op<'a> {
    /// An integer. Whether it is small depends on the width of the machine that loads it.
    Integer(i64),
    /// An integer of any size. A writer shortens it, so that one from a reader does not fit
    /// [`Op::Integer`] and does not end in a zero byte.
    BigInteger {
        /// Whether it is below zero.
        negative: bool,
        /// Its absolute value, least significant byte first.
        magnitude: &'a [u8],
    },
    /// A finite float.
    Float(f64),
    /// The atom with this name.
    Atom(&'a str),
    /// A bitstring. A writer clears the unused low bits of the last byte.
    Bitstring {
        /// As many bytes as the bits take.
        bytes: &'a [u8],
        /// The length in bits.
        bits: u64,
    },
    /// `[]`.
    Nil,
    /// A tuple of this many elements.
    Tuple(u32),
    /// A list of this many elements, and then its tail. With no elements it is the tail.
    List(u32),
    /// A map of this many entries: key, value, key, value, in any order of keys.
    Map(u32),
    /// `fun Module:Function/Arity`, from the atoms `Module` and `Function`.
    ExportFun {
        /// The number of arguments.
        arity: u8,
    },
    /// A native record, from its module, its name, every field's name and then every value.
    Record {
        /// The number of fields.
        fields: u32,
        /// Whether other modules may use it.
        exported: bool,
    },
}

impl<'a> Op<'a> {
    /// The number of terms that it pops.
    pub const fn operands(&self) -> u64 {
        match *self {
            Op::Integer(_) | Op::BigInteger { .. } | Op::Float(_) => 0,
            Op::Atom(_) | Op::Bitstring { .. } | Op::Nil => 0,
            Op::Tuple(elements) => elements as u64,
            Op::List(elements) => elements as u64 + 1,
            Op::Map(entries) => 2 * entries as u64,
            Op::ExportFun { .. } => 2,
            Op::Record { fields, .. } => 2 + 2 * fields as u64,
        }
    }

    /// The same value, with an integer in its shortest form.
    pub(super) fn shortest(self) -> Op<'a> {
        let Op::BigInteger { negative, magnitude } = self else { return self };
        let length = magnitude.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        let magnitude = &magnitude[..length];
        if length <= size_of::<i64>() {
            let value = magnitude.iter().rfold(0, |high, &low| high << 8 | i128::from(low));
            if let Ok(value) = i64::try_from(if negative { -value } else { value }) {
                return Op::Integer(value);
            }
        }
        Op::BigInteger { negative, magnitude }
    }

    /// Checks the operation against the limits and a stack of `held` terms, and returns how many
    /// the stack holds after it.
    pub(super) fn check(&self, held: usize) -> Result<usize, Cause> {
        match *self {
            Op::BigInteger { magnitude, .. } if magnitude.len() > bignum::MAX_BITS / 8 => {
                Err(Cause::IntegerTooLarge)
            }
            Op::Float(value) if !value.is_finite() => Err(Cause::NotFinite),
            Op::Atom(name) if name.chars().nth(MAX_ATOM_CHARS).is_some() => Err(Cause::AtomTooLong),
            Op::Bitstring { bytes, bits } if bytes.len() as u64 != bits.div_ceil(8) => {
                Err(Cause::WrongByteCount)
            }
            Op::Tuple(elements) | Op::Record { fields: elements, .. }
                if elements as usize > tuple::MAX_ARITY =>
            {
                Err(Cause::TooManyElements)
            }
            _ => match (held as u64).checked_sub(self.operands()) {
                Some(left) => Ok(left as usize + 1),
                None => Err(Cause::MissingOperands { needed: self.operands(), held }),
            },
        }
    }
}

/// The bits of its last byte that a bitstring of `bits` bits does not use.
pub(super) const fn padding(bits: u64) -> u8 {
    (1 << (bits.wrapping_neg() % 8)) - 1
}
