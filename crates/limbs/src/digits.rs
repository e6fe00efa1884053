//! Numbers to and from digits. A *group* is as many digits as always fit a limb. A long number is
//! split in two at a power of the radix, and each part converted alone.

use crate::linear::{add_to, bit_len, trim};
use crate::reciprocal::Divisor;
use crate::{Limb, Result, divide, filled, multiply};

const DIGITS: &[u8; 36] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const LIMB_BITS: usize = Limb::BITS as usize;

/// A number of up to this many groups is written without splitting it, and read if up to four times as many.
const FEW: usize = 16;

#[derive(Clone, Copy)]
struct Radix {
    value: Limb,
    /// The digits in a group.
    group: usize,
    /// The radix to the power of `group`.
    weight: Limb,
    divisor: Divisor,
}

impl Radix {
    fn of(radix: u32) -> &'static Radix {
        static ALL: [Radix; 35] = {
            let (mut all, mut index) = ([Radix::new(2); _], 0);
            while index < all.len() {
                all[index] = Radix::new(index + 2);
                index += 1;
            }
            all
        };
        assert!((2..=36).contains(&radix));
        &ALL[radix as usize - 2]
    }

    const fn new(value: Limb) -> Radix {
        let group = Limb::MAX.ilog(value);
        let weight = value.pow(group);
        Radix { value, group: group as usize, weight, divisor: Divisor::new(weight) }
    }

    /// The weights of 1, 2, 4 and so on groups, up to the last that has fewer than `digits` zeros.
    fn weights(&self, digits: usize) -> Result<Vec<Vec<Limb>>> {
        let mut weights = Vec::new();
        weights.try_reserve_exact(self.level(digits) + 1)?;
        weights.push(filled(self.weight, 1)?);
        for level in 0..self.level(digits) {
            let root = trim(&weights[level]);
            let mut square = filled(0, 2 * root.len())?;
            multiply(&mut square, root, root)?;
            weights.push(square);
        }
        Ok(weights)
    }

    /// The index of the weight at which to split this many digits, which are more than a group.
    fn level(&self, digits: usize) -> usize {
        ((digits - 1) / self.group).ilog2() as usize
    }
}

/// The digits of a number in a radix from 2 to 36: ASCII, in upper case, with no leading zero but
/// for 0 itself.
///
/// # Errors
/// If the host has no memory for the result or for scratch space.
pub fn to_digits(number: &[Limb], radix: u32) -> Result<Vec<u8>> {
    let (number, radix) = (trim(number), Radix::of(radix));
    let bits = bit_len(number);
    if radix.value.is_power_of_two() {
        let width = radix.value.ilog2() as usize;
        let mut digits = filled(b'0', bits.div_ceil(width).max(1))?;
        let limb = |index: usize| number.get(index).copied().unwrap_or(0);
        for (place, digit) in digits.iter_mut().rev().enumerate() {
            let (index, shift) = (place * width / LIMB_BITS, place * width % LIMB_BITS);
            let field = limb(index) >> shift | limb(index + 1) << 1 << (LIMB_BITS - 1 - shift);
            *digit = DIGITS[field & (radix.value - 1)];
        }
        return Ok(digits);
    }
    let groups = bits.div_ceil(radix.weight.ilog2() as usize).max(1);
    let mut digits = filled(b'0', groups * radix.group)?;
    let weights = if groups > FEW { radix.weights(digits.len())? } else { Vec::new() };
    write(&mut digits, number, radix, &weights)?;
    let zeros = digits.iter().position(|&digit| digit != b'0').unwrap_or(digits.len() - 1);
    digits.drain(..zeros);
    Ok(digits)
}

/// `digits` are whole groups, all zeros so far, and enough for the number.
fn write(digits: &mut [u8], number: &[Limb], radix: &Radix, weights: &[Vec<Limb>]) -> Result<()> {
    let number = trim(number);
    if number.len() <= FEW {
        let (mut rest, mut len) = ([0; FEW], number.len());
        rest[..len].copy_from_slice(number);
        for group in digits.rchunks_exact_mut(radix.group) {
            if len == 0 {
                break;
            }
            write_group(group, radix.divisor.divide(&mut rest[..len]), radix.value);
            len = trim(&rest[..len]).len();
        }
        return Ok(());
    }
    let level = radix.level(digits.len());
    let (high, low) = digits.split_at_mut(digits.len() - (radix.group << level));
    let weight = trim(&weights[level]);
    if number.len() < weight.len() {
        return write(low, number, radix, weights);
    }
    let mut parts = filled(0, number.len() + 1)?;
    let (remainder, quotient) = parts.split_at_mut(weight.len());
    divide(quotient, remainder, number, weight)?;
    write(high, quotient, radix, weights)?;
    write(low, remainder, radix, weights)
}

fn write_group(group: &mut [u8], mut value: Limb, radix: Limb) {
    let mut write = |radix: Limb| {
        for digit in group.iter_mut().rev() {
            (*digit, value) = (DIGITS[value % radix], value / radix);
        }
    };
    // Dividing by a constant is a multiplication.
    if radix == 10 { write(10) } else { write(radix) }
}

/// The number that ASCII digits of either case spell in a radix from 2 to 36; `None` if one is no
/// such digit. It may have zeros at its top.
///
/// ```
/// let number = limbs::from_digits(b"ff", 16)?.unwrap();
/// assert_eq!(limbs::to_digits(&number, 10)?, b"255");
/// assert_eq!(limbs::from_digits(b"12", 2)?, None);
/// # Ok::<(), std::collections::TryReserveError>(())
/// ```
///
/// # Errors
/// If the host has no memory for the result or for scratch space.
pub fn from_digits(digits: &[u8], radix: u32) -> Result<Option<Vec<Limb>>> {
    let radix = Radix::of(radix);
    let mut number = filled(0, digits.len().div_ceil(radix.group))?;
    let mut valid = true;
    for (limb, group) in number.iter_mut().zip(digits.rchunks(radix.group)) {
        *limb = group.iter().fold(0, |value: Limb, &digit| {
            let digit = Limb::from(VALUES[usize::from(digit)]);
            valid &= digit < radix.value;
            value.wrapping_mul(radix.value).wrapping_add(digit)
        });
    }
    if !valid {
        return Ok(None);
    }
    let weights = if number.len() > 4 * FEW { radix.weights(digits.len())? } else { Vec::new() };
    join(&mut number, radix, &weights)?;
    Ok(Some(number))
}

/// The value of each byte as a digit; 255 if it is none.
const VALUES: [u8; 256] = {
    let (mut values, mut value) = ([u8::MAX; _], 0);
    while value < DIGITS.len() {
        values[DIGITS[value] as usize] = value as u8;
        values[DIGITS[value].to_ascii_lowercase() as usize] = value as u8;
        value += 1;
    }
    values
};

/// Replaces the values of groups by the limbs of their number.
fn join(groups: &mut [Limb], radix: &Radix, weights: &[Vec<Limb>]) -> Result<()> {
    if groups.len() <= 4 * FEW {
        // What lies above a group is joined already, and moves down as it is multiplied.
        for start in (0..groups.len()).rev() {
            let mut carry = groups[start];
            for index in start + 1..groups.len() {
                (groups[index - 1], carry) = groups[index].carrying_mul(radix.weight, carry);
            }
            groups[groups.len() - 1] = carry;
        }
        return Ok(());
    }
    let level = (groups.len() - 1).ilog2() as usize;
    let (low, high) = groups.split_at_mut(1 << level);
    join(low, radix, weights)?;
    join(high, radix, weights)?;
    let weight = trim(&weights[level]);
    let mut product = filled(0, high.len() + weight.len())?;
    multiply(&mut product, high, weight)?;
    high.fill(0);
    add_to(groups, &product);
    Ok(())
}
