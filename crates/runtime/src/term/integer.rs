//! Integers of either representation.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Deref;

use term_abi::layout::bignum;
use term_abi::{Kind, Word, word};

use crate::error::{Error, Result};
use crate::term::Term;

/// An integer of any size.
///
/// Printing one that fits neither `i128` nor `u128` fails if the host has no memory for its digits.
///
/// ```
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
/// let big = scope.term(-(1i128 << 100))?.as_integer().unwrap();
/// assert_eq!((big.to_i64(), big.is_negative(), big.magnitude_bits()), (None, true, 101));
/// # Ok(()) })?;
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Integer<'h>(pub(crate) Term<'h>);

/// The absolute value of an [`Integer`], read where it lies: a slice of words, least significant
/// first. The last is not 0, so 0 has none.
///
/// ```
/// let integer = runtime::Term::from(-7i8).as_integer().unwrap();
/// assert_eq!(*integer.magnitude(), [7]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Magnitude<'h> {
    /// Empty for a small integer.
    big: &'h [Word],
    small: [Word; 1],
}

impl Deref for Magnitude<'_> {
    type Target = [usize];

    #[inline(always)]
    fn deref(&self) -> &[usize] {
        if self.small == [0] { self.big } else { &self.small }
    }
}

pub(crate) fn check_radix(radix: u32) -> Result<()> {
    if (2..=36).contains(&radix) { Ok(()) } else { Err(Error::expected("a radix from 2 to 36")) }
}

impl<'h> Integer<'h> {
    /// The value, if it fits.
    #[inline]
    pub fn to_i64(self) -> Option<i64> {
        self.0.as_i64()
    }

    /// The value, if it fits.
    pub fn to_i128(self) -> Option<i128> {
        let magnitude = self.magnitude_u128()?;
        if self.is_negative() {
            0i128.checked_sub_unsigned(magnitude)
        } else {
            magnitude.try_into().ok()
        }
    }

    /// The value, if it fits.
    pub fn to_u128(self) -> Option<u128> {
        self.magnitude_u128().filter(|_| !self.is_negative())
    }

    /// Whether the value is below 0.
    #[inline(always)]
    pub fn is_negative(self) -> bool {
        if word::is_small(self.0.0) {
            return word::small_value(self.0.0) < 0;
        }
        self.0.words(Kind::Bignum).is_some_and(|cell| cell[bignum::SIGN] != 0)
    }

    /// The words of the absolute value.
    #[inline(always)]
    pub fn magnitude(self) -> Magnitude<'h> {
        match self.0.words(Kind::Bignum) {
            Some(cell) => Magnitude { big: &cell[bignum::LIMBS..], small: [0] },
            None => Magnitude { big: &[], small: [word::small_value(self.0.0).unsigned_abs()] },
        }
    }

    /// The number of bits in the absolute value; 0 for 0.
    #[inline]
    pub fn magnitude_bits(self) -> usize {
        limbs::bit_len(&self.magnitude())
    }

    /// The bytes of the absolute value, least significant first. The last is not 0.
    pub fn magnitude_bytes(
        self,
    ) -> impl DoubleEndedIterator<Item = u8> + ExactSizeIterator + use<'h> {
        let limbs = self.magnitude();
        (0..self.magnitude_bits().div_ceil(8))
            .map(move |index| limbs[index / word::BYTES].to_le_bytes()[index % word::BYTES])
    }

    /// The value as text in a radix from 2 to 36: a minus sign if it is negative, then digits in
    /// upper case. It takes less than quadratic time.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// assert_eq!(scope.term(-255)?.as_integer().unwrap().digits(16)?, b"-FF");
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// `WrongType` for another radix, and `OutOfMemory` if the host has no memory for the digits.
    pub fn digits(self, radix: u32) -> Result<Vec<u8>> {
        check_radix(radix)?;
        let mut digits = limbs::to_digits(&self.magnitude(), radix)?;
        if self.is_negative() {
            digits.try_reserve_exact(1)?;
            digits.insert(0, b'-');
        }
        Ok(digits)
    }

    fn magnitude_u128(self) -> Option<u128> {
        let limbs = self.magnitude();
        let join = |value: u128, &limb: &Word| value << Word::BITS | limb as u128;
        (size_of_val(&*limbs) <= size_of::<u128>()).then(|| limbs.iter().rfold(0, join))
    }

    pub(crate) fn cmp_integer(self, other: Integer<'_>) -> Ordering {
        let magnitudes = limbs::compare(&self.magnitude(), &other.magnitude());
        signed(self.is_negative(), other.is_negative(), magnitudes)
    }

    /// Compares exactly: neither side is rounded.
    pub(crate) fn cmp_float(self, float: f64) -> Ordering {
        const PRECISION: usize = f64::MANTISSA_DIGITS as usize;
        let (bits, size) = (self.magnitude_bits(), float.abs());
        let magnitudes = if bits <= PRECISION {
            (self.magnitude_u128().unwrap_or(0) as f64).total_cmp(&size)
        } else {
            let float_bits = ((size.to_bits() >> (PRECISION - 1)) as usize).saturating_sub(1022);
            bits.cmp(&float_bits).then_with(|| {
                let mantissa = size.to_bits() | 1 << (PRECISION - 1);
                let (limbs, width) = (self.magnitude(), Word::BITS as usize);
                let ours = (0..bits).rev().map(|bit| limbs[bit / width] >> (bit % width) & 1);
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
            _ => {
                let digits = limbs::to_digits(&self.magnitude(), 10).map_err(|_| fmt::Error)?;
                let digits = str::from_utf8(&digits).map_err(|_| fmt::Error)?;
                f.pad_integral(!self.is_negative(), "", digits)
            }
        }
    }
}

impl fmt::Debug for Integer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
