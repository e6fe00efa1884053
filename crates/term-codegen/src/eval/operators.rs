//! The operators on numbers that need no cell. Each takes an [`Operator`] by its number.

use runtime::Term;
use term_abi::{Word, word};

use crate::form::op::Operator;

/// The result, if both operands are small integers and so is it.
#[inline(always)]
pub(super) fn on_smalls(a: Word, b: Word, operator: u16) -> Option<Word> {
    let (x, y) = word::is_small(a & b).then(|| (word::small_value(a), word::small_value(b)))?;
    let result = match Operator::ALL.get(usize::from(operator))? {
        Operator::Mul => x.checked_mul(y)?,
        Operator::Quotient => x.checked_div(y)?,
        Operator::Remainder => x.checked_rem(y)?,
        Operator::And => x & y,
        Operator::Or => x | y,
        Operator::Xor => x ^ y,
        Operator::ShiftLeft => {
            x.checked_shl(y.try_into().ok()?).filter(|shifted| shifted >> y == x)?
        }
        Operator::ShiftRight => x.checked_shr(y.try_into().ok()?)?,
        _ => return None,
    };
    Term::small(result as i64).map(Term::to_word)
}

#[inline(always)]
pub(super) fn on_ints(a: i64, b: i64, operator: u16) -> i64 {
    match Operator::ALL[usize::from(operator)] {
        Operator::Add => a.wrapping_add(b),
        Operator::Sub => a.wrapping_sub(b),
        Operator::Mul => a.wrapping_mul(b),
        Operator::And => a & b,
        Operator::Or => a | b,
        Operator::Xor => a ^ b,
        Operator::ShiftLeft => a.wrapping_shl(b as u32),
        _ => a.wrapping_shr(b as u32),
    }
}

/// The result, if it is finite.
#[inline(always)]
pub(super) fn on_floats(a: f64, b: f64, operator: u16) -> Option<f64> {
    let result = match Operator::ALL.get(usize::from(operator))? {
        Operator::Add => a + b,
        Operator::Sub => a - b,
        Operator::Mul => a * b,
        _ => a / b,
    };
    result.is_finite().then_some(result)
}
