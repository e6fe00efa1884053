//! The operations that pass over their operands once.

use std::cmp::Ordering;

use crate::Limb;

/// The carry stays in the processor's flag for a run of this many limbs.
const RUN: usize = 8;

/// The number without the zeros at its top. Zero has no limbs.
#[inline]
pub fn trim(mut number: &[Limb]) -> &[Limb] {
    while let [rest @ .., 0] = number {
        number = rest;
    }
    number
}

/// The number of bits up to the highest that is set.
#[inline]
pub fn bit_len(number: &[Limb]) -> usize {
    let number = trim(number);
    number.last().map_or(0, |top| number.len() * Limb::BITS as usize - top.leading_zeros() as usize)
}

/// Orders two numbers of any lengths.
#[inline]
pub fn compare(a: &[Limb], b: &[Limb]) -> Ordering {
    let (a, b) = (trim(a), trim(b));
    a.len().cmp(&b.len()).then_with(|| a.iter().rev().cmp(b.iter().rev()))
}

/// Writes `a + b` and returns the carry. `sum` is as long as `a`, and `b` no longer.
///
/// ```
/// let mut sum = [0; 2];
/// assert!(!limbs::add(&mut sum, &[usize::MAX, 4], &[1]));
/// assert_eq!(sum, [0, 5]);
/// ```
#[inline]
pub fn add(sum: &mut [Limb], a: &[Limb], b: &[Limb]) -> bool {
    combine(sum, a, b, Limb::carrying_add)
}

/// Writes `a - b` and returns the borrow. `difference` is as long as `a`, and `b` no longer.
///
/// ```
/// let mut difference = [0];
/// assert!(limbs::subtract(&mut difference, &[1], &[2]));
/// assert_eq!(difference, [usize::MAX]);
/// ```
#[inline]
pub fn subtract(difference: &mut [Limb], a: &[Limb], b: &[Limb]) -> bool {
    combine(difference, a, b, Limb::borrowing_sub)
}

pub(crate) fn add_to(a: &mut [Limb], b: &[Limb]) -> bool {
    update(a, b, Limb::carrying_add)
}

pub(crate) fn subtract_from(a: &mut [Limb], b: &[Limb]) -> bool {
    update(a, b, Limb::borrowing_sub)
}

#[inline(always)]
fn combine(
    out: &mut [Limb],
    a: &[Limb],
    b: &[Limb],
    step: impl Fn(Limb, Limb, bool) -> (Limb, bool),
) -> bool {
    assert_eq!(out.len(), a.len());
    let ((out, out_high), (a, a_high)) = (out.split_at_mut(b.len()), a.split_at(b.len()));
    let (out_runs, out) = out.as_chunks_mut::<RUN>();
    let ((a_runs, a), (b_runs, b)) = (a.as_chunks::<RUN>(), b.as_chunks::<RUN>());
    let mut carry = false;
    for ((out, a), b) in out_runs.iter_mut().zip(a_runs).zip(b_runs) {
        for index in 0..RUN {
            (out[index], carry) = step(a[index], b[index], carry);
        }
    }
    for ((out, &a), &b) in out.iter_mut().zip(a).zip(b) {
        (*out, carry) = step(a, b, carry);
    }
    if !a_high.is_empty() {
        out_high.copy_from_slice(a_high);
    }
    propagate(out_high, carry, step)
}

#[inline(always)]
fn update(a: &mut [Limb], b: &[Limb], step: impl Fn(Limb, Limb, bool) -> (Limb, bool)) -> bool {
    let (a, high) = a.split_at_mut(b.len());
    let ((a_runs, a), (b_runs, b)) = (a.as_chunks_mut::<RUN>(), b.as_chunks::<RUN>());
    let mut carry = false;
    for (a, b) in a_runs.iter_mut().zip(b_runs) {
        for index in 0..RUN {
            (a[index], carry) = step(a[index], b[index], carry);
        }
    }
    for (a, &b) in a.iter_mut().zip(b) {
        (*a, carry) = step(*a, b, carry);
    }
    propagate(high, carry, step)
}

#[inline(always)]
fn propagate(
    number: &mut [Limb],
    mut carry: bool,
    step: impl Fn(Limb, Limb, bool) -> (Limb, bool),
) -> bool {
    for limb in number {
        if !carry {
            break;
        }
        (*limb, carry) = step(*limb, 0, true);
    }
    carry
}

/// Writes `a << bits` to as many limbs as `a` has, and returns the limb above them. `bits` is under
/// the word size.
///
/// ```
/// let mut low = [0];
/// assert_eq!(limbs::shift_left(&mut low, &[usize::MAX], 4), 15);
/// assert_eq!(low, [usize::MAX - 15]);
/// ```
#[inline]
pub fn shift_left(out: &mut [Limb], a: &[Limb], bits: u32) -> Limb {
    assert!(out.len() == a.len() && bits < Limb::BITS);
    let spill = |limb: Limb| limb >> 1 >> (Limb::BITS - 1 - bits);
    let ([first, out @ ..], [lowest, upper @ ..]) = (out, a) else { return 0 };
    *first = lowest << bits;
    for ((out, high), &low) in out.iter_mut().zip(upper).zip(a) {
        *out = high << bits | spill(low);
    }
    spill(a[upper.len()])
}

/// Writes `a >> bits` to as many limbs as `a` has. `bits` is under the word size.
#[inline]
pub fn shift_right(out: &mut [Limb], a: &[Limb], bits: u32) {
    assert!(out.len() == a.len() && bits < Limb::BITS);
    let ([out @ .., last], [_, upper @ ..]) = (out, a) else { return };
    for ((out, high), low) in out.iter_mut().zip(upper).zip(a) {
        *out = low >> bits | high << 1 << (Limb::BITS - 1 - bits);
    }
    *last = a[upper.len()] >> bits;
}
