//! Integers of either representation.

use std::cmp::Ordering;
use std::fmt;

use num_bigint::{BigInt, BigUint, Sign};
use term_abi::layout::bignum;
use term_abi::{Kind, Word, word};

use crate::term::Term;

/// An integer of any size.
///
/// Printing one that fits neither `i128` nor `u128` uses `num-bigint`, which aborts if the host has
/// no memory.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Integer<'h>(pub(crate) Term<'h>);

impl<'h> Integer<'h> {
    /// The value, if it fits.
    #[inline]
    pub fn to_i64(self) -> Option<i64> {
        self.0.as_i64()
    }

    /// The value, if it fits.
    pub fn to_i128(self) -> Option<i128> {
        let magnitude = self.magnitude()?;
        if self.is_negative() {
            0i128.checked_sub_unsigned(magnitude)
        } else {
            magnitude.try_into().ok()
        }
    }

    /// The value, if it fits.
    pub fn to_u128(self) -> Option<u128> {
        self.magnitude().filter(|_| !self.is_negative())
    }

    /// Whether the value is below 0.
    #[inline]
    pub fn is_negative(self) -> bool {
        if word::is_small(self.0.0) {
            return word::small_value(self.0.0) < 0;
        }
        self.0.words(Kind::Bignum).is_some_and(|cell| cell[bignum::SIGN] != 0)
    }

    /// The number of bits in the absolute value; 0 for 0.
    pub fn magnitude_bits(self) -> usize {
        let limbs = self.big_limbs().len().max(1);
        limbs * Word::BITS as usize - self.limb(limbs - 1).leading_zeros() as usize
    }

    /// The bytes of the absolute value, least significant first. The last is not 0.
    pub fn magnitude_bytes(
        self,
    ) -> impl DoubleEndedIterator<Item = u8> + ExactSizeIterator + use<'h> {
        (0..self.magnitude_bits().div_ceil(8))
            .map(move |index| self.limb(index / word::BYTES).to_le_bytes()[index % word::BYTES])
    }

    /// Empty for a small integer.
    fn big_limbs(self) -> &'h [Word] {
        self.0.words(Kind::Bignum).map_or(&[], |cell| &cell[bignum::LIMBS..])
    }

    fn limb(self, index: usize) -> Word {
        match self.big_limbs() {
            [] => word::small_value(self.0.0).unsigned_abs(),
            limbs => limbs[index],
        }
    }

    fn magnitude(self) -> Option<u128> {
        let bytes = self.magnitude_bytes();
        (bytes.len() <= 16).then(|| bytes.rfold(0, |value, byte| value << 8 | u128::from(byte)))
    }

    pub(crate) fn to_big(self) -> BigInt {
        let magnitude = BigUint::from_bytes_le(&self.magnitude_bytes().collect::<Vec<u8>>());
        BigInt::from_biguint(if self.is_negative() { Sign::Minus } else { Sign::Plus }, magnitude)
    }

    pub(crate) fn cmp_integer(self, other: Integer<'_>) -> Ordering {
        let sizes = self.magnitude_bits().cmp(&other.magnitude_bits());
        let limbs = (0..self.big_limbs().len().max(1)).rev();
        let magnitudes = sizes.then_with(|| {
            limbs.clone().map(|index| self.limb(index)).cmp(limbs.map(|index| other.limb(index)))
        });
        signed(self.is_negative(), other.is_negative(), magnitudes)
    }

    /// Compares exactly: neither side is rounded.
    pub(crate) fn cmp_float(self, float: f64) -> Ordering {
        const PRECISION: usize = f64::MANTISSA_DIGITS as usize;
        let (bits, size) = (self.magnitude_bits(), float.abs());
        let magnitudes = if bits <= PRECISION {
            (self.magnitude().unwrap_or(0) as f64).total_cmp(&size)
        } else {
            let float_bits = ((size.to_bits() >> (PRECISION - 1)) as usize).saturating_sub(1022);
            bits.cmp(&float_bits).then_with(|| {
                let mantissa = size.to_bits() | 1 << (PRECISION - 1);
                let width = Word::BITS as usize;
                let ours = (0..bits).rev().map(|bit| self.limb(bit / width) >> (bit % width) & 1);
                let theirs = (0..PRECISION).rev().map(|bit| (mantissa >> bit & 1) as Word);
                ours.cmp(theirs.chain(std::iter::repeat_n(0, bits - PRECISION)))
            })
        };
        signed(self.is_negative(), float < 0.0, magnitudes)
    }
}

fn signed(left_negative: bool, right_negative: bool, magnitudes: Ordering) -> Ordering {
    right_negative.cmp(&left_negative).then(if left_negative {
        magnitudes.reverse()
    } else {
        magnitudes
    })
}

impl<'h> From<Integer<'h>> for Term<'h> {
    #[inline]
    fn from(integer: Integer<'h>) -> Term<'h> {
        integer.0
    }
}

impl fmt::Display for Integer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.to_i128(), self.to_u128()) {
            (Some(value), _) => value.fmt(f),
            (_, Some(value)) => value.fmt(f),
            _ => self.to_big().fmt(f),
        }
    }
}

impl fmt::Debug for Integer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
