//! Division by one limb, by multiplying with its reciprocal, as Möller and Granlund describe.

use crate::Limb;

/// A limb that is not 0, ready to divide by.
#[derive(Clone, Copy)]
pub(crate) struct Divisor {
    /// Shifted until its top bit is set.
    normal: Limb,
    shift: u32,
    /// The low limb of the greatest two-limb number over `normal`.
    reciprocal: Limb,
}

impl Divisor {
    #[inline]
    pub(crate) const fn new(divisor: Limb) -> Divisor {
        let shift = divisor.leading_zeros();
        let normal = divisor << shift;
        let dividend = (!normal as u128) << Limb::BITS | Limb::MAX as u128;
        Divisor { normal, shift, reciprocal: (dividend / normal as u128) as Limb }
    }

    /// The quotient and remainder of two limbs by the shifted divisor, which exceeds `high`.
    #[inline(always)]
    pub(crate) fn step(self, high: Limb, low: Limb) -> (Limb, Limb) {
        let (fraction, whole) = high.carrying_mul(self.reciprocal, low);
        let guess = whole.wrapping_add(high).wrapping_add(1);
        let rest = low.wrapping_sub(guess.wrapping_mul(self.normal));
        let lower = (guess.wrapping_sub(1), rest.wrapping_add(self.normal));
        let (guess, rest) = std::hint::select_unpredictable(rest > fraction, lower, (guess, rest));
        if rest >= self.normal {
            std::hint::cold_path();
            return (guess + 1, rest - self.normal);
        }
        (guess, rest)
    }

    /// Replaces `number` by its quotient, and returns the remainder.
    #[inline]
    pub(crate) fn divide(self, number: &mut [Limb]) -> Limb {
        let spill = |limb: Limb| limb >> 1 >> (Limb::BITS - 1 - self.shift);
        let Some(&(mut upper)) = number.last() else { return 0 };
        let mut rest = spill(upper);
        for index in (1..number.len()).rev() {
            let lower = number[index - 1];
            (number[index], rest) = self.step(rest, upper << self.shift | spill(lower));
            upper = lower;
        }
        (number[0], rest) = self.step(rest, upper << self.shift);
        rest >> self.shift
    }
}
