//! Arithmetic on integers of any size. Operands are read in their cells, and results written in theirs.

use limbs::Limb;
use runtime::{Integer, Term};
use term_abi::layout::bignum::MAX_BITS;

use crate::context::Context;
use crate::error::{Error, Result};

/// Both operands, or `badarith`.
#[inline(always)]
pub(crate) fn integers<'h>(a: Term<'h>, b: Term<'h>) -> Result<'h, (Integer<'h>, Integer<'h>)> {
    a.as_integer().zip(b.as_integer()).ok_or(Error::BadArith)
}

/// The work of multiplying or dividing. Over 32 limbs, doubling both lengths triples it.
pub(crate) fn product_work(a: usize, b: usize) -> usize {
    let halvings = (a.min(b) / 32).checked_ilog2().unwrap_or(0);
    (0..halvings).fold(a.saturating_mul(b), |work, _| work / 4 * 3)
}

/// `a + b`, or `a - b` if `flip`.
#[inline]
pub(crate) fn add<'h>(
    cx: &Context<'_, 'h>,
    a: Integer<'h>,
    b: Integer<'h>,
    flip: bool,
) -> Result<'h> {
    let (a_negative, b_negative) = (a.is_negative(), b.is_negative() != flip);
    let (a, b) = (&*a.magnitude(), &*b.magnitude());
    cx.charge(a.len().max(b.len()));
    if a_negative == b_negative {
        let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
        return Ok(cx.heap.integer_with(a_negative, long.len() + 1, |sum| {
            sum[long.len()] = limbs::add(&mut sum[..long.len()], long, short).into();
            Ok(())
        })?);
    }
    let (negative, large, little) =
        if limbs::compare(a, b).is_lt() { (b_negative, b, a) } else { (a_negative, a, b) };
    Ok(cx.heap.integer_with(negative, large.len(), |difference| {
        limbs::subtract(difference, large, little);
        Ok(())
    })?)
}

#[inline]
pub(crate) fn multiply<'h>(cx: &Context<'_, 'h>, a: Integer<'h>, b: Integer<'h>) -> Result<'h> {
    let negative = a.is_negative() != b.is_negative();
    let (a, b) = (&*a.magnitude(), &*b.magnitude());
    cx.charge(product_work(a.len(), b.len()));
    Ok(cx.heap.integer_with(negative, a.len() + b.len(), |out| Ok(limbs::multiply(out, a, b)?))?)
}

/// Which result of a division is wanted.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    Quotient,
    Remainder,
}

#[inline(never)]
pub(crate) fn divide<'h>(cx: &Context<'_, 'h>, a: Term<'h>, b: Term<'h>, part: Part) -> Result<'h> {
    let (dividend, divisor) = integers(a, b)?;
    let (x, y) = (&*dividend.magnitude(), &*divisor.magnitude());
    if y.is_empty() {
        return Err(Error::BadArith);
    }
    let Some(quotient_len) = x.len().checked_sub(y.len()).map(|len| len + 1) else {
        return Ok(if part == Part::Quotient { 0u8.into() } else { a });
    };
    cx.charge(product_work(quotient_len, y.len()));
    let (negative, wanted, other) = match part {
        Part::Quotient => (dividend.is_negative() != divisor.is_negative(), quotient_len, y.len()),
        Part::Remainder => (dividend.is_negative(), y.len(), quotient_len),
    };
    let (mut few, mut many) = ([0; 16], Vec::<Limb>::new());
    let other = match few.get_mut(..other) {
        Some(few) => few,
        None => {
            many.try_reserve_exact(other)?;
            many.resize(other, 0);
            &mut many
        }
    };
    Ok(cx.heap.integer_with(negative, wanted, |wanted| match part {
        Part::Quotient => Ok(limbs::divide(wanted, other, x, y)?),
        Part::Remainder => Ok(limbs::divide(other, wanted, x, y)?),
    })?)
}

/// The integer with this sign and the absolute value of `value`.
pub(crate) fn with_sign<'h>(
    cx: &Context<'_, 'h>,
    value: Integer<'h>,
    negative: bool,
) -> Result<'h> {
    if value.is_negative() == negative {
        return Ok(value.into());
    }
    cx.charge(value.magnitude().len());
    Ok(cx.heap.integer_from_limbs(negative, &value.magnitude())?)
}

/// `value bsl count`, or `value bsr count` if `flip`.
#[inline(never)]
pub(crate) fn shift<'h>(
    cx: &Context<'_, 'h>,
    value: Term<'h>,
    count: Term<'h>,
    flip: bool,
) -> Result<'h> {
    let (value, count) = integers(value, count)?;
    let distance = match *count.magnitude() {
        [] => return Ok(value.into()),
        [distance] => distance.min(MAX_BITS + 1),
        _ => MAX_BITS + 1,
    };
    let (negative, magnitude) = (value.is_negative(), &*value.magnitude());
    let (whole, bits) = (distance / Limb::BITS as usize, distance as u32 % Limb::BITS);
    if magnitude.is_empty() {
        return Ok(value.into());
    }
    if count.is_negative() == flip {
        let top = whole + magnitude.len();
        cx.charge(top);
        return Ok(cx.heap.integer_with(negative, top + 1, |out| {
            out[top] = limbs::shift_left(&mut out[whole..top], magnitude, bits);
            Ok(())
        })?);
    }
    let (dropped, kept) = magnitude.split_at(whole.min(magnitude.len()));
    cx.charge(if negative { magnitude.len() } else { kept.len() });
    let inexact = |limbs: &[Limb]| {
        limbs.iter().any(|&limb| limb != 0)
            || kept.first().is_some_and(|limb| limb.trailing_zeros() < bits)
    };
    Ok(cx.heap.integer_with(negative, kept.len() + usize::from(negative), |out| {
        limbs::shift_right(&mut out[..kept.len()], kept, bits);
        // The result is rounded down, which is away from zero.
        if negative && inexact(dropped) {
            for limb in out {
                *limb = limb.wrapping_add(1);
                if *limb != 0 {
                    break;
                }
            }
        }
        Ok(())
    })?)
}
