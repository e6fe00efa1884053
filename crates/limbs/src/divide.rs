//! Division: limb by limb, and by halves of the quotient for long operands.
//!
//! The private functions take a divisor whose top bit is set, and a dividend as long as the quotient
//! and the divisor together. They leave the remainder in its low limbs, and return the bit above
//! the quotient.

use crate::linear::{add_to, compare, shift_left, shift_right, subtract_from};
use crate::multiply::{multiply_in, scratch_for};
use crate::reciprocal::Divisor;
use crate::{Limb, Result, filled};

/// From this many limbs in both the quotient and the divisor, splitting is quicker.
const SPLIT: usize = 40;

/// Scratch space of up to this many limbs is on the machine's stack.
const FEW: usize = 32;

/// Writes `a / b` and `a % b`. The top limb of `b` is not 0, and `a` is no shorter. `remainder` is
/// as long as `b`, and `quotient` one limb longer than the difference of the lengths.
///
/// ```
/// let (mut quotient, mut remainder) = ([0; 2], [0]);
/// limbs::divide(&mut quotient, &mut remainder, &[7, 6], &[3])?;
/// assert_eq!((quotient, remainder), ([2, 2], [1]));
/// # Ok::<(), std::collections::TryReserveError>(())
/// ```
///
/// # Errors
/// If the host has no memory for the scratch space that long operands need.
pub fn divide(quotient: &mut [Limb], remainder: &mut [Limb], a: &[Limb], b: &[Limb]) -> Result<()> {
    assert!(a.len() >= b.len() && b.last().is_some_and(|&top| top != 0));
    assert!(quotient.len() == a.len() - b.len() + 1 && remainder.len() == b.len());
    if let [divisor] = *b {
        quotient.copy_from_slice(a);
        remainder[0] = Divisor::new(divisor).divide(quotient);
        return Ok(());
    }
    let splits = quotient.len().min(b.len()) >= SPLIT;
    let needed = a.len() + 1 + b.len() + if splits { b.len() + scratch_for(b.len()) } else { 0 };
    let space = if needed <= FEW { &mut [0; FEW][..] } else { &mut filled(0, needed)? };
    let (dividend, space) = space.split_at_mut(a.len() + 1);
    let (divisor, scratch) = space.split_at_mut(b.len());

    let shift = b[b.len() - 1].leading_zeros();
    shift_left(divisor, b, shift);
    dividend[a.len()] = shift_left(&mut dividend[..a.len()], a, shift);
    if splits {
        for (index, block) in quotient.chunks_mut(b.len()).enumerate().rev() {
            let window = &mut dividend[index * b.len()..][..block.len() + b.len()];
            by_halves(block, window, divisor, scratch);
        }
    } else {
        by_limbs(quotient, dividend, divisor);
    }
    shift_right(remainder, &dividend[..b.len()], shift);
    Ok(())
}

/// Subtracts `a * factor`, and returns what is left to subtract from the limb above.
#[inline]
fn subtract_row(out: &mut [Limb], a: &[Limb], factor: Limb) -> Limb {
    // The complement of a difference is the sum of the complement, which needs only one carry.
    let mut carry = 0;
    for (out, limb) in out.iter_mut().zip(a) {
        let (low, high) = limb.carrying_mul(factor, !*out);
        let (low, overflow) = low.overflowing_add(carry);
        (*out, carry) = (!low, high + Limb::from(overflow));
    }
    carry
}

fn by_limbs(quotient: &mut [Limb], dividend: &mut [Limb], divisor: &[Limb]) -> bool {
    let len = divisor.len();
    let (second, first) = (divisor[len - 2], divisor[len - 1]);
    let (leading, top) = (Divisor::new(first), &mut dividend[quotient.len()..]);
    let overflows = compare(top, divisor).is_ge();
    if overflows {
        subtract_from(top, divisor);
    }
    for (index, digit) in quotient.iter_mut().enumerate().rev() {
        let window = &mut dividend[index..=index + len];
        let mut guess = Limb::MAX;
        if window[len] < first {
            let rest;
            (guess, rest) = leading.step(window[len], window[len - 1]);
            let (low, high) = guess.carrying_mul(second, 0);
            guess -= Limb::from((high, low) > (rest, window[len - 2]));
        }
        let borrow = subtract_row(&mut window[..len], divisor, guess);
        let mut negative;
        (window[len], negative) = window[len].overflowing_sub(borrow);
        while negative {
            guess -= 1;
            negative = !add_to(window, divisor);
        }
        *digit = guess;
    }
    overflows
}

/// The quotient is no longer than the divisor.
fn by_halves(
    quotient: &mut [Limb],
    dividend: &mut [Limb],
    divisor: &[Limb],
    scratch: &mut [Limb],
) -> bool {
    let (digits, len) = (quotient.len(), divisor.len());
    if digits < SPLIT {
        return by_limbs(quotient, dividend, divisor);
    }
    if digits == len {
        let (low, high) = quotient.split_at_mut(digits / 2);
        let overflows = by_halves(high, &mut dividend[low.len()..], divisor, scratch);
        by_halves(low, &mut dividend[..len + digits / 2], divisor, scratch);
        return overflows;
    }
    // The divisor's top limbs give a quotient that is at most two too large.
    let (ignored, leading) = divisor.split_at(len - digits);
    let mut overflows = by_halves(quotient, &mut dividend[ignored.len()..], leading, scratch);
    let (remainder, (product, scratch)) = (&mut dividend[..len], scratch.split_at_mut(len));
    multiply_in(product, quotient, ignored, scratch);
    let mut borrows = u8::from(subtract_from(remainder, product));
    if overflows {
        borrows += u8::from(subtract_from(&mut remainder[digits..], ignored));
    }
    while borrows > 0 {
        overflows &= !subtract_from(quotient, &[1]);
        borrows -= u8::from(add_to(remainder, divisor));
    }
    overflows
}
