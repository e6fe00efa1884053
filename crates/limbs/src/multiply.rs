//! Multiplication: by rows, and by Karatsuba's three half-size products for long operands.

use crate::linear::{add, add_to, compare, subtract, subtract_from, trim};
use crate::{Limb, Result, filled};

/// From this many limbs in the shorter operand, splitting is quicker.
const SPLIT: usize = 28;

/// Writes `a * b`. `product` is as long as both together.
///
/// ```
/// let mut product = [0; 3];
/// limbs::multiply(&mut product, &[1, 2], &[3])?;
/// assert_eq!(limbs::trim(&product), [3, 6]);
/// # Ok::<(), std::collections::TryReserveError>(())
/// ```
///
/// # Errors
/// If the host has no memory for the scratch space that long operands need.
#[inline]
pub fn multiply(product: &mut [Limb], a: &[Limb], b: &[Limb]) -> Result<()> {
    assert_eq!(product.len(), a.len() + b.len());
    let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
    if let [factor] = *short {
        product[long.len()] = first_row(&mut product[..long.len()], long, factor);
    } else if short.len() < SPLIT {
        by_rows(product, long, short);
    } else {
        let scratch = scratch_for(long.len().min(2 * short.len()));
        multiply_in(product, long, short, &mut filled(0, scratch)?);
    }
    Ok(())
}

/// The scratch space for operands of up to `len` limbs. A level takes twice its length and up to
/// five limbs, and the next has half the length.
pub(crate) fn scratch_for(len: usize) -> usize {
    4 * len + 5 * Limb::BITS as usize
}

pub(crate) fn multiply_in(product: &mut [Limb], a: &[Limb], b: &[Limb], scratch: &mut [Limb]) {
    let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
    if short.len() < SPLIT {
        by_rows(product, long, short);
    } else if short.len() <= long.len().div_ceil(2) {
        by_pieces(product, long, short, scratch);
    } else {
        by_halves(product, long, short, scratch);
    }
}

/// Writes `a * factor` and returns the limb above it.
#[inline]
fn first_row(out: &mut [Limb], a: &[Limb], factor: Limb) -> Limb {
    let mut carry = 0;
    for (out, limb) in out.iter_mut().zip(a) {
        (*out, carry) = limb.carrying_mul(factor, carry);
    }
    carry
}

/// Adds `a * factor` and returns the limb above it.
#[inline]
fn add_row(out: &mut [Limb], a: &[Limb], factor: Limb) -> Limb {
    let mut carry = 0;
    for (out, limb) in out.iter_mut().zip(a) {
        let (low, high) = limb.carrying_mul(factor, *out);
        let (low, overflow) = low.overflowing_add(carry);
        (*out, carry) = (low, high + Limb::from(overflow));
    }
    carry
}

/// Adds two rows in one pass, and returns the two limbs above them.
#[inline]
fn add_two_rows(out: &mut [Limb], a: &[Limb], factors: [Limb; 2]) -> [Limb; 2] {
    let [mut near, mut far] = [0; 2];
    for (out, limb) in out.iter_mut().zip(a) {
        let carry;
        (*out, carry) = limb.carrying_mul_add(factors[0], *out, near);
        (near, far) = limb.carrying_mul_add(factors[1], far, carry);
    }
    [near, far]
}

fn by_rows(product: &mut [Limb], long: &[Limb], short: &[Limb]) {
    let len = long.len();
    let Some((&first, rest)) = short.split_first() else { return product.fill(0) };
    if len >= 8 && std::ptr::eq(long, short) {
        return square(product, long);
    }
    product[len] = first_row(&mut product[..len], long, first);
    let (pairs, last) = rest.as_chunks();
    let mut window = &mut product[1..];
    for &pair in pairs {
        [window[len], window[len + 1]] = add_two_rows(&mut window[..len], long, pair);
        window = &mut window[2..];
    }
    if let [last] = *last {
        window[len] = add_row(&mut window[..len], long, last);
    }
}

/// Forms each product of two different limbs once, doubles their sum, and adds the limbs' squares.
fn square(product: &mut [Limb], a: &[Limb]) {
    product.fill(0);
    for (index, &limb) in a.iter().enumerate() {
        let top = index + a.len();
        product[top] = add_row(&mut product[2 * index + 1..top], &a[index + 1..], limb);
    }
    let (mut shifted_out, mut carry) = (0, false);
    for (pair, limb) in product.as_chunks_mut::<2>().0.iter_mut().zip(a) {
        let (low, high) = limb.carrying_mul(*limb, 0);
        for (out, part) in pair.iter_mut().zip([low, high]) {
            let doubled = *out << 1 | shifted_out;
            shifted_out = *out >> (Limb::BITS - 1);
            (*out, carry) = doubled.carrying_add(part, carry);
        }
    }
}

fn by_pieces(product: &mut [Limb], long: &[Limb], short: &[Limb], scratch: &mut [Limb]) {
    let (partial, scratch) = scratch.split_at_mut(2 * short.len());
    product.fill(0);
    for (index, piece) in long.chunks(short.len()).enumerate() {
        let partial = &mut partial[..piece.len() + short.len()];
        multiply_in(partial, piece, short, scratch);
        add_to(&mut product[index * short.len()..], partial);
    }
}

/// Writes the distance between the halves of a number, and says whether the high one is greater.
fn distance(out: &mut [Limb], low: &[Limb], high: &[Limb]) -> bool {
    let rises = compare(low, high).is_lt();
    if rises {
        let (out, above) = out.split_at_mut(high.len());
        subtract(out, high, &low[..high.len()]);
        above.fill(0);
    } else {
        subtract(out, low, high);
    }
    rises
}

fn by_halves(product: &mut [Limb], a: &[Limb], b: &[Limb], scratch: &mut [Limb]) {
    let half = a.len().div_ceil(2);
    let ((a_low, a_high), (b_low, b_high)) = (a.split_at(half), b.split_at(half));
    let (middle, scratch) = scratch.split_at_mut(2 * half + 1);
    let (cross, scratch) = scratch.split_at_mut(2 * half);

    let (a_distance, b_distance) = middle[..2 * half].split_at_mut(half);
    let opposite = distance(a_distance, a_low, a_high) != distance(b_distance, b_low, b_high);
    multiply_in(
        cross,
        a_distance,
        if std::ptr::eq(a, b) { a_distance } else { b_distance },
        scratch,
    );
    let (low, high) = product.split_at_mut(2 * half);
    multiply_in(low, a_low, b_low, scratch);
    multiply_in(high, a_high, b_high, scratch);

    middle[2 * half] = add(&mut middle[..2 * half], low, high).into();
    if opposite {
        add_to(middle, cross);
    } else {
        subtract_from(middle, cross);
    }
    add_to(&mut product[half..], trim(middle));
}
