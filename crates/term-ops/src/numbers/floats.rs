//! Between integers and floats.

use limbs::Limb;
use runtime::{Integer, Term};

use super::big;
use crate::arguments::small;
use crate::context::Context;
use crate::error::Result;

/// The magnitude in 64-bit parts, the lowest first, whatever the word size.
pub(crate) fn wide_limbs(magnitude: &[Limb]) -> impl DoubleEndedIterator<Item = u64> {
    let join = |limbs: &[Limb]| {
        limbs.iter().rfold(0, |high: u64, &limb| high.unbounded_shl(Limb::BITS) | limb as u64)
    };
    magnitude.chunks((u64::BITS / Limb::BITS) as usize).map(join)
}

/// Rounds after each 64 bits, as OTP does on a 64-bit machine. A value too large is infinite.
#[cold]
fn big_as_float(integer: Integer<'_>) -> f64 {
    const WEIGHT: f64 = (1u128 << 64) as f64;
    let magnitude = integer.magnitude();
    let size = match limbs::bit_len(&magnitude) {
        ..=1024 => wide_limbs(&magnitude).rfold(0.0, |high, part| high * WEIGHT + part as f64),
        _ => f64::INFINITY,
    };
    if integer.is_negative() { -size } else { size }
}

/// Any number as a float, which is infinite for an integer that is too large.
#[inline(always)]
pub(crate) fn as_float(number: Term<'_>) -> Option<f64> {
    match small(number) {
        Some(value) => Some(value as f64),
        None => number.as_float().or_else(|| number.as_integer().map(big_as_float)),
    }
}

/// The integer part of a finite float.
#[inline]
pub(crate) fn truncate<'h>(cx: &Context<'_, 'h>, value: f64) -> Result<'h> {
    if value.abs() < i64::MAX as f64 {
        return Ok(cx.heap.integer(value as i64)?);
    }
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    let bits = value.abs().to_bits() as i64;
    let mantissa = bits & ((1 << FRACTION_BITS) - 1) | 1 << FRACTION_BITS;
    let exponent = (bits >> FRACTION_BITS) - i64::from(f64::MAX_EXP - 1) - i64::from(FRACTION_BITS);
    let mantissa = cx.term(if value < 0.0 { -mantissa } else { mantissa })?;
    big::shift(cx, mantissa, cx.term(exponent)?, false)
}
