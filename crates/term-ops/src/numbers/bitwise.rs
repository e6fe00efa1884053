//! `band`, `bor` and `bxor`, which see a negative integer in two's complement.

use limbs::Limb;
use runtime::Term;

use super::big::integers;
use crate::context::Context;
use crate::error::Result;

/// Negates a stream of limbs, the lowest first, or passes it on as it is.
struct Negation {
    mask: Limb,
    carry: bool,
}

impl Negation {
    fn new(negates: bool) -> Negation {
        Negation { mask: Limb::from(negates).wrapping_neg(), carry: negates }
    }

    #[inline(always)]
    fn next(&mut self, limb: Limb) -> Limb {
        let (negated, carry) = (limb ^ self.mask).overflowing_add(self.carry.into());
        self.carry = carry;
        negated
    }
}

/// Applies an operation that is commutative, and makes 0 of two zeros.
#[inline(never)]
pub(crate) fn combine<'h>(
    cx: &Context<'_, 'h>,
    a: Term<'h>,
    b: Term<'h>,
    operation: impl Fn(Limb, Limb) -> Limb + Sync,
) -> Result<'h> {
    let (a, b) = integers(a, b)?;
    let (a, b) = ((a.is_negative(), &*a.magnitude()), (b.is_negative(), &*b.magnitude()));
    let ((long_negative, long), (short_negative, short)) =
        if a.1.len() < b.1.len() { (b, a) } else { (a, b) };
    let (mut x, mut y) = (Negation::new(long_negative), Negation::new(short_negative));
    let negative = operation(x.mask, y.mask) != 0;
    // Above the shorter operand, its sign alone may settle every bit.
    let settled = operation(0, y.mask) == operation(Limb::MAX, y.mask);
    let len = if settled { short.len() } else { long.len() } + usize::from(negative);
    cx.charge(len);
    Ok(cx.heap.integer_with(negative, len, |out| {
        if long_negative || short_negative {
            let mut z = Negation::new(negative);
            let limb = |limbs: &[Limb], index| limbs.get(index).copied().unwrap_or(0);
            for (index, out) in out.iter_mut().enumerate() {
                *out = z.next(operation(x.next(limb(long, index)), y.next(limb(short, index))));
            }
        } else {
            for ((out, &x), &y) in out.iter_mut().zip(long).zip(short) {
                *out = operation(x, y);
            }
            if len > short.len() {
                out[short.len()..].copy_from_slice(&long[short.len()..]);
            }
        }
        Ok(())
    })?)
}
