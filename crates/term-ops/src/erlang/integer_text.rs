//! Integers as text in a base from 2 to 36, and back.

use runtime::Term;

use super::binaries::list_of_bytes;
use crate::arguments::{binary, byte, bytes, small};
use crate::context::Context;
use crate::error::{Error, Result, require};
use crate::gather::Gather;
use crate::numbers::big::product_work;

#[inline]
fn radix<'h>(base: Term<'_>) -> Result<'h, u32> {
    byte(base).map(u32::from).filter(|base| (2..=36).contains(base)).ok_or(Error::BadArg)
}

/// Writes the digits at the end of `text`, and returns where they start.
#[inline(always)]
pub(super) fn write_digits(text: &mut [u8], mut value: u64, radix: u64) -> usize {
    let mut start = text.len();
    for digit in text.iter_mut().rev() {
        *digit = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[(value % radix) as usize];
        (value, start) = (value / radix, start - 1);
        if value == 0 {
            break;
        }
    }
    start
}

#[inline(always)]
fn print<'h>(
    cx: &Context<'_, 'h>,
    integer: Term<'h>,
    base: Term<'h>,
    build: impl FnOnce(&[u8]) -> Result<'h>,
) -> Result<'h> {
    let (radix, mut text) = (radix(base)?, [b'-'; usize::BITS as usize]);
    let long;
    let text = if let Some(value) = small(integer) {
        // Dividing by a constant is a multiplication.
        let start = match radix {
            10 => write_digits(&mut text, value.unsigned_abs() as u64, 10),
            _ => write_digits(&mut text, value.unsigned_abs() as u64, radix.into()),
        };
        &text[start - usize::from(value < 0)..]
    } else {
        let integer = integer.as_integer().ok_or(Error::BadArg)?;
        long = integer.digits(radix)?;
        cx.charge(long.len() + product_work(integer.magnitude().len(), integer.magnitude().len()));
        &long[..]
    };
    build(text)
}

fn parse<'h>(cx: &Context<'_, 'h>, text: &[u8], base: Term<'h>) -> Result<'h> {
    let radix = radix(base)?;
    let (negative, digits) = match text {
        [sign @ (b'-' | b'+'), digits @ ..] => (*sign == b'-', digits),
        digits => (false, digits),
    };
    require(!digits.is_empty())?;
    if digits.len() <= if radix <= 10 { 18 } else { 12 } {
        let value = digits.iter().try_fold(0, |value: i64, &digit| {
            Some(value * i64::from(radix) + i64::from(char::from(digit).to_digit(radix)?))
        });
        let value = value.ok_or(Error::BadArg)?;
        return cx.term(if negative { -value } else { value });
    }
    cx.charge(digits.len());
    let integer = cx.heap.integer_from_digits(negative, digits, radix)?;
    let len = integer.as_integer().map_or(0, |integer| integer.magnitude().len());
    cx.charge(product_work(len, len));
    Ok(integer)
}

/// Calls `read` with the bytes of a flat list.
#[inline]
pub(super) fn with_bytes_of_list<'h>(
    cx: &Context<'_, 'h>,
    list: Term<'h>,
    read: impl FnOnce(&[u8]) -> Result<'h>,
) -> Result<'h> {
    let mut text = Gather::new(0);
    text.fill(cx, list, |element| byte(element).ok_or(Error::BadArg))?;
    read(&text)
}

/// `integer_to_list/2`.
///
/// # Errors
/// `badarg` for no integer or a base that is not from 2 to 36, or
/// [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn integer_to_list<'h>(cx: &Context<'_, 'h>, integer: Term<'h>, base: Term<'h>) -> Result<'h> {
    print(cx, integer, base, |text| list_of_bytes(cx, text, Term::NIL))
}

/// `integer_to_binary/2`.
///
/// # Errors
/// `badarg` for no integer or a base that is not from 2 to 36, or
/// [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn integer_to_binary<'h>(
    cx: &Context<'_, 'h>,
    integer: Term<'h>,
    base: Term<'h>,
) -> Result<'h> {
    print(cx, integer, base, |text| Ok(cx.heap.binary(text)?))
}

/// `list_to_integer/2`.
///
/// # Errors
/// `badarg` unless `text` is a list of bytes that spell an integer in a base from 2 to 36,
/// `system_limit` for too large an integer, or [`Exhausted`](crate::Error::Exhausted) if memory
/// runs out.
pub fn list_to_integer<'h>(cx: &Context<'_, 'h>, text: Term<'h>, base: Term<'h>) -> Result<'h> {
    with_bytes_of_list(cx, text, |text| parse(cx, text, base))
}

/// `binary_to_integer/2`.
///
/// # Errors
/// `badarg` unless `text` is a binary that spells an integer in a base from 2 to 36, `system_limit`
/// for too large an integer, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn binary_to_integer<'h>(cx: &Context<'_, 'h>, text: Term<'h>, base: Term<'h>) -> Result<'h> {
    parse(cx, &bytes(binary(text)?)?, base)
}
