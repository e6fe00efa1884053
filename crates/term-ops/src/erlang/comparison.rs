//! The comparison operators. They fail only if there is no memory to walk deep terms with.

use std::cmp::Ordering;

use runtime::Term;
use term_abi::word;

use crate::arguments::small;
use crate::context::Context;
use crate::error::Result;

#[inline(always)]
pub(crate) fn exactly_equal<'h>(a: Term<'h>, b: Term<'h>) -> Result<'h, bool> {
    Ok(a.try_eq(b)?)
}

#[inline(always)]
pub(crate) fn equal<'h>(a: Term<'h>, b: Term<'h>) -> Result<'h, bool> {
    // Of the terms with no cell, only an integer equals one that has a cell.
    let may_equal = |a: Term<'_>, b: Term<'_>| {
        !word::is_immediate(a.to_word())
            || word::is_small(a.to_word()) && word::is_boxed(b.to_word())
    };
    Ok(a.to_word() == b.to_word()
        || may_equal(a, b) && may_equal(b, a) && a.arithmetic_cmp(b)?.is_eq())
}

#[inline(always)]
fn order<'h>(a: Term<'h>, b: Term<'h>) -> Result<'h, Ordering> {
    match (small(a), small(b)) {
        (Some(a), Some(b)) => Ok(a.cmp(&b)),
        _ => Ok(a.arithmetic_cmp(b)?),
    }
}

macro_rules! comparisons {
    (|$a:ident, $b:ident| $($(#[$doc:meta])* $name:ident: $result:expr;)*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        /// [`Exhausted`](crate::Error::Exhausted) if there is no memory to walk deep terms with.
        #[inline(always)]
        pub fn $name<'h>(_: &Context<'_, 'h>, $a: Term<'h>, $b: Term<'h>) -> Result<'h> {
            Ok(Term::from($result))
        }
    )*};
}

comparisons! {
    |a, b|
    /// `a =:= b`.
    exact_eq: exactly_equal(a, b)?;
    /// `a =/= b`.
    exact_ne: !exactly_equal(a, b)?;
    /// `a == b`.
    eq: equal(a, b)?;
    /// `a /= b`.
    ne: !equal(a, b)?;
    /// `a < b`.
    lt: order(a, b)?.is_lt();
    /// `a =< b`.
    le: order(a, b)?.is_le();
    /// `a > b`.
    gt: order(a, b)?.is_gt();
    /// `a >= b`.
    ge: order(a, b)?.is_ge();
    /// `min/2`: `a` if they compare equal.
    min: if order(a, b)?.is_le() { a } else { b };
    /// `max/2`: `a` if they compare equal.
    max: if order(a, b)?.is_ge() { a } else { b };
}
