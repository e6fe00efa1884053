//! The operators on numbers. Each does small integers inline, and calls out for the rest.

use runtime::Term;

use crate::arguments::small;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::numbers::big::{self, Part, divide, integers, shift};
use crate::numbers::bitwise::combine;
use crate::numbers::floats::{as_float, truncate};

/// The result, if both operands are small integers and so is it.
#[inline(always)]
fn on_smalls<'h>(
    a: Term<'h>,
    b: Term<'h>,
    operation: impl FnOnce(isize, isize) -> Option<isize>,
) -> Option<Term<'h>> {
    Term::small(operation(small(a)?, small(b)?)? as i64)
}

#[inline(always)]
fn on_floats<'h>(
    cx: &Context<'_, 'h>,
    a: Term<'h>,
    b: Term<'h>,
    operation: impl FnOnce(f64, f64) -> f64,
) -> Result<'h> {
    let finite = |number| as_float(number).filter(|value| value.is_finite()).ok_or(Error::BadArith);
    Ok(cx.heap.float(operation(finite(a)?, finite(b)?))?)
}

macro_rules! on_any_numbers {
    ($($(#[$doc:meta])* $name:ident: $operator:tt, $checked:ident, $big:expr;)*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        /// `badarith` if an operand is no number, or a float would be infinite. `system_limit` for
        /// too large an integer, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
        #[inline(always)]
        pub fn $name<'h>(cx: &Context<'_, 'h>, a: Term<'h>, b: Term<'h>) -> Result<'h> {
            #[inline(never)]
            fn otherwise<'h>(cx: &Context<'_, 'h>, a: Term<'h>, b: Term<'h>) -> Result<'h> {
                if let (Some(x), Some(y)) = (a.as_float(), b.as_float()) {
                    return Ok(cx.heap.float(x $operator y)?);
                }
                match integers(a, b) {
                    Ok((a, b)) => $big(cx, a, b),
                    Err(_) => on_floats(cx, a, b, |x, y| x $operator y),
                }
            }
            on_smalls(a, b, isize::$checked).map_or_else(|| otherwise(cx, a, b), Ok)
        }
    )*};
}

on_any_numbers! {
    /// `a + b`.
    add: +, checked_add, |cx, a, b| big::add(cx, a, b, false);
    /// `a - b`.
    sub: -, checked_sub, |cx, a, b| big::add(cx, a, b, true);
    /// `a * b`.
    mul: *, checked_mul, big::multiply;
}

/// `a / b`, which is a float.
///
/// # Errors
/// `badarith` if an operand is no number or is beyond the floats, `b` is zero, or the result is
/// infinite. [`Exhausted`](crate::Error::Exhausted) if memory runs out.
#[inline]
pub fn fdiv<'h>(cx: &Context<'_, 'h>, a: Term<'h>, b: Term<'h>) -> Result<'h> {
    on_floats(cx, a, b, |x, y| x / y)
}

macro_rules! on_integers {
    ($($(#[$doc:meta])* $name:ident: $small:expr, $big:ident($last:expr);)*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        /// `badarith` if an operand is no integer, and in a division by 0. `system_limit` for too
        /// large a result, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
        #[inline(always)]
        pub fn $name<'h>(cx: &Context<'_, 'h>, a: Term<'h>, b: Term<'h>) -> Result<'h> {
            on_smalls(a, b, $small).map_or_else(|| $big(cx, a, b, $last), Ok)
        }
    )*};
}

on_integers! {
    /// `a div b`, rounded towards zero.
    div: isize::checked_div, divide(Part::Quotient);
    /// `a rem b`, with the sign of `a`.
    rem: isize::checked_rem, divide(Part::Remainder);
    /// `a band b`.
    band: |x, y| Some(x & y), combine(|x, y| x & y);
    /// `a bor b`.
    bor: |x, y| Some(x | y), combine(|x, y| x | y);
    /// `a bxor b`.
    bxor: |x, y| Some(x ^ y), combine(|x, y| x ^ y);
    /// `a bsl b`.
    bsl: |x, y| x.checked_shl(y.try_into().ok()?).filter(|shifted| shifted >> y == x), shift(false);
    /// `a bsr b`.
    bsr: |x, y| x.checked_shr(y.try_into().ok()?), shift(true);
}

/// `bnot integer`.
///
/// # Errors
/// `badarith` for no integer, `system_limit` for too large a result, or
/// [`Exhausted`](crate::Error::Exhausted) if memory runs out.
#[inline(always)]
pub fn bnot<'h>(cx: &Context<'_, 'h>, integer: Term<'h>) -> Result<'h> {
    bxor(cx, integer, Term::from(-1i8))
}

/// `-number`.
///
/// # Errors
/// `badarith` for no number, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
#[inline]
pub fn negate<'h>(cx: &Context<'_, 'h>, number: Term<'h>) -> Result<'h> {
    match (small(number), number.as_float(), number.as_integer()) {
        (Some(value), ..) => cx.term(-value),
        (_, Some(value), _) => cx.term(-value),
        (.., Some(value)) => big::with_sign(cx, value, !value.is_negative()),
        _ => Err(Error::BadArith),
    }
}

/// `abs/1`.
///
/// # Errors
/// `badarg` for no number, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
#[inline]
pub fn abs<'h>(cx: &Context<'_, 'h>, number: Term<'h>) -> Result<'h> {
    match (small(number), number.as_float(), number.as_integer()) {
        (Some(value), ..) => cx.term(value.abs()),
        (_, Some(value), _) if value.is_sign_negative() => cx.term(-value),
        (_, Some(_), _) => Ok(number),
        (.., Some(value)) => big::with_sign(cx, value, false),
        _ => Err(Error::BadArg),
    }
}

/// `float/1`.
///
/// # Errors
/// `badarg` for no number or an integer beyond the floats, or
/// [`Exhausted`](crate::Error::Exhausted) if memory runs out.
#[inline]
pub fn float<'h>(cx: &Context<'_, 'h>, number: Term<'h>) -> Result<'h> {
    if number.as_float().is_some() {
        return Ok(number);
    }
    cx.term(as_float(number).filter(|value| value.is_finite()).ok_or(Error::BadArg)?)
}

macro_rules! roundings {
    ($($(#[$doc:meta])* $name:ident: $round:expr;)*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        /// `badarg` for no number, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
        #[inline]
        pub fn $name<'h>(cx: &Context<'_, 'h>, number: Term<'h>) -> Result<'h> {
            match number.as_float() {
                Some(value) => truncate(cx, $round(value)),
                None => number.as_integer().map(Term::from).ok_or(Error::BadArg),
            }
        }
    )*};
}

roundings! {
    /// `trunc/1`.
    trunc: std::convert::identity;
    /// `round/1`, which takes a half away from zero.
    round: f64::round;
    /// `floor/1`.
    floor: f64::floor;
    /// `ceil/1`.
    ceil: f64::ceil;
}
