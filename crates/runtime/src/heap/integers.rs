//! Integers, from Rust's types, bytes, limbs and digits.

use std::cell::Cell;
use std::slice;

use heap_blocks::Limit;
use term_abi::layout::bignum::{self, MAX_BITS};
use term_abi::{Kind, Word, word};

use crate::error::{Error, Result};
use crate::heap::Heap;
use crate::term::Term;
use crate::term::integer::check_radix;

const LIMB_BITS: usize = Word::BITS as usize;

/// A result of up to this many limbs is often a small integer, so it is computed outside the heap.
const FEW: usize = 4;

/// The integer, if it needs no cell. `magnitude` has no zero at its top.
#[inline(always)]
fn small<'h>(negative: bool, magnitude: &[Word]) -> Option<Term<'h>> {
    match *magnitude {
        [] => Some(Term::from(0u8)),
        [limb] => i64::try_from(limb).ok().and_then(|n| Term::small(if negative { -n } else { n })),
        _ => None,
    }
}

#[inline(always)]
fn check_size(magnitude: &[Word]) -> Result<()> {
    if magnitude.len() > MAX_BITS / LIMB_BITS {
        return Err(Limit::IntegerBits.exceeded(limbs::bit_len(magnitude), MAX_BITS).into());
    }
    Ok(())
}

/// Raises a flag for one call, and then puts back what it was, also after a panic.
struct Lending<'a>(&'a Cell<bool>, bool);

impl Lending<'_> {
    #[inline(always)]
    fn around<R>(flag: &Cell<bool>, call: impl FnOnce() -> R) -> R {
        let _lending = Lending(flag, flag.replace(true));
        call()
    }
}

impl Drop for Lending<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.set(self.1);
    }
}

impl<'h> Heap<'h> {
    /// An integer. [`term`](Self::term) takes the other integer types.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors).
    #[inline(always)]
    pub fn integer(&self, value: i64) -> Result<Term<'h>> {
        match Term::small(value) {
            Some(small) => Ok(small),
            None => self.wide_integer(value < 0, value.unsigned_abs().into()),
        }
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn wide_integer(&self, negative: bool, magnitude: u128) -> Result<Term<'h>> {
        let limbs: [Word; 128 / LIMB_BITS] =
            std::array::from_fn(|index| (magnitude >> (index * LIMB_BITS)) as Word);
        self.integer_from_limbs(negative, &limbs)
    }

    /// An integer of up to 4,194,240 bits, from its absolute value, least significant byte first.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// assert_eq!(scope.integer_from_bytes(true, &[0x34, 0x12])?.as_i64(), Some(-0x1234));
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors), also for more bits than that.
    pub fn integer_from_bytes(&self, negative: bool, magnitude: &[u8]) -> Result<Term<'h>> {
        let zeros = magnitude.iter().rev().take_while(|&&byte| byte == 0).count();
        let magnitude = &magnitude[..magnitude.len() - zeros];
        let unused = magnitude.last().map_or(0, |top| top.leading_zeros() as usize);
        Limit::IntegerBits.check(magnitude.len().saturating_mul(8) - unused, MAX_BITS)?;
        let (whole, rest) = magnitude.as_chunks();
        self.integer_with(negative, magnitude.len().div_ceil(word::BYTES), |limbs| {
            limbs
                .iter_mut()
                .zip(whole)
                .for_each(|(limb, &bytes)| *limb = Word::from_le_bytes(bytes));
            if let Some(top) = limbs.get_mut(whole.len()) {
                *top = rest.iter().rfold(0, |limb, &byte| limb << 8 | Word::from(byte));
            }
            Ok(())
        })
    }

    /// An integer from the words of its absolute value, least significant first.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// assert_eq!(scope.integer_from_limbs(false, &[0, 1])?.to(), Ok(1u128 << usize::BITS));
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors), also for an integer of over 4,194,240 bits.
    #[inline]
    pub fn integer_from_limbs(&self, negative: bool, magnitude: &[usize]) -> Result<Term<'h>> {
        let magnitude = limbs::trim(magnitude);
        if let Some(small) = small(negative, magnitude) {
            return Ok(small);
        }
        check_size(magnitude)?;
        // SAFETY: the value is neither small nor too large, and its top limb is not 0.
        unsafe { self.boxed(Kind::Bignum, [negative.into()], magnitude.iter().copied()) }
    }

    /// An integer whose absolute value `fill` writes in place, in `len` words that start as zeros,
    /// least significant first. Those left 0 at the top do not count, and two of them may lie past
    /// the greatest size. `fill` may build other terms, but no word can be [admitted](Self::admit)
    /// while it runs.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// let power = scope.integer_with(true, 100, |limbs| Ok(limbs[50] = 1))?;
    /// assert_eq!(power.as_integer().unwrap().magnitude().len(), 51);
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// The error of `fill`. A [memory error](crate::Error#memory-errors), also for an integer of
    /// over 4,194,240 bits.
    #[inline(always)]
    pub fn integer_with(
        &self,
        negative: bool,
        len: usize,
        fill: impl FnOnce(&mut [usize]) -> Result<()>,
    ) -> Result<Term<'h>> {
        if let Some(limbs) = [0; FEW].get_mut(..len) {
            fill(limbs)?;
            return self.integer_from_limbs(negative, limbs);
        }
        if len > MAX_BITS / LIMB_BITS + 2 {
            let least = (len - 2).saturating_mul(LIMB_BITS);
            return Err(Limit::IntegerBits.exceeded(least, MAX_BITS).into());
        }
        let reservation = self.gc.with(|gc| gc.reserve(bignum::LIMBS + len))?;
        let start = reservation.as_ptr();
        // SAFETY: the reserved words are zeros that no term leads to, and they stay where they are. Only
        // admission could read them, which `Lending` bars while `fill` runs.
        let cell = unsafe { slice::from_raw_parts_mut(start, bignum::LIMBS + len) };
        // A panic in `fill` leaves one filler.
        cell[0] = word::header(Kind::Filler, bignum::SIGN + len);
        let filled = Lending::around(&self.has_lent_words, || fill(&mut cell[bignum::LIMBS..]));
        let magnitude = limbs::trim(&cell[bignum::LIMBS..]);
        let count = bignum::SIGN + magnitude.len();
        let no_cell = filled.and(check_size(magnitude)).map(|()| small(negative, magnitude));
        if let Some(outcome) = no_cell.transpose() {
            // SAFETY: no collection has run, and nothing can point into a filler.
            unsafe { self.gc_mut().rollback(reservation) };
            return outcome;
        }
        (cell[0], cell[bignum::SIGN]) = (word::header(Kind::Bignum, count), negative.into());
        // SAFETY: the cell is a bignum whose top limb is not 0, and the zeros after it are filler.
        Ok(unsafe { Term::from_word(word::boxed(start)) })
    }

    /// The integer whose absolute value has these ASCII digits, of either case, in a radix from 2
    /// to 36. It takes less than quadratic time.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// assert_eq!(scope.integer_from_digits(true, b"ff", 16)?.as_i64(), Some(-255));
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// `WrongType` for another radix, no digits, or a byte that is no digit of the radix. A
    /// [memory error](crate::Error#memory-errors), also for an integer of over 4,194,240 bits.
    pub fn integer_from_digits(
        &self,
        negative: bool,
        digits: &[u8],
        radix: u32,
    ) -> Result<Term<'h>> {
        const NOT_DIGITS: Error = Error::expected("digits of the radix");
        check_radix(radix)?;
        let zeros = digits.iter().take_while(|&&digit| digit == b'0').count();
        let significant = &digits[zeros..];
        let least_bits = significant.len().saturating_sub(1) as f64 * f64::from(radix).log2();
        Limit::IntegerBits.check(least_bits as usize, MAX_BITS)?;
        let magnitude =
            limbs::from_digits(significant, radix).map_err(|error| self.refused(error))?;
        self.integer_from_limbs(
            negative,
            &magnitude.filter(|_| !digits.is_empty()).ok_or(NOT_DIGITS)?,
        )
    }
}
