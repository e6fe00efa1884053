//! The functions that do not search.

use runtime::{Binary, Term};

use crate::arguments::{self, binary, bytes, each, natural, span};
use crate::bits::{self, integers};
use crate::context::Context;
use crate::encoding::Order;
use crate::error::{Error, Result};
use crate::writer::check_size;

#[inline(always)]
fn byte_at<'h>(of: Term<'h>, index: impl FnOnce(usize) -> usize) -> Result<'h> {
    let bits = binary(of)?;
    let index = index(bits.byte_len());
    let byte = match bits.as_bytes() {
        Some(bytes) => bytes.get(index).copied(),
        None => bits.slice(index.saturating_mul(8), 8).and_then(|byte| byte.bytes().next()),
    };
    byte.map(Term::from).ok_or(Error::BadArg)
}

/// `binary:at/2`.
///
/// # Errors
/// `badarg` unless `of` is a binary with a byte at `position`.
#[inline]
pub fn at<'h>(_: &Context<'_, 'h>, of: Term<'h>, position: Term<'h>) -> Result<'h> {
    let position = natural(position)?;
    byte_at(of, |_| position)
}

/// `binary:first/1`.
///
/// # Errors
/// `badarg` unless `of` is a binary that is not empty.
#[inline]
pub fn first<'h>(_: &Context<'_, 'h>, of: Term<'h>) -> Result<'h> {
    byte_at(of, |_| 0)
}

/// `binary:last/1`.
///
/// # Errors
/// `badarg` unless `of` is a binary that is not empty.
#[inline]
pub fn last<'h>(_: &Context<'_, 'h>, of: Term<'h>) -> Result<'h> {
    byte_at(of, |len| len.wrapping_sub(1))
}

/// `binary:part/3` and `binary_part/3`.
///
/// ```
/// # use term_ops::*;
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
/// # let cx = Context::new(scope);
/// let last_two = binary::part(&cx, scope.term("hello")?, 5u8.into(), scope.term(-2)?)?;
/// assert_eq!(last_two.to::<&str>()?, "lo");
/// # Ok(()) })?;
/// # Ok::<(), runtime::Error>(())
/// ```
///
/// # Errors
/// `badarg` unless `of` is a binary and the part lies in it, or
/// [`Exhausted`](crate::Error::Exhausted) if memory runs out.
#[inline]
pub fn part<'h>(cx: &Context<'_, 'h>, of: Term<'h>, start: Term<'h>, len: Term<'h>) -> Result<'h> {
    let span = span(start, len, binary(of)?.byte_len())?;
    Ok(cx.heap.slice_bits(of, span.start * 8, span.len() * 8)?)
}

/// `binary:copy/2`. The result shares nothing with its source.
///
/// # Errors
/// `badarg` unless `of` is a binary and `times` an unsigned 64-bit integer, `system_limit` for too
/// large a result, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn copy<'h>(cx: &Context<'_, 'h>, of: Term<'h>, times: Term<'h>) -> Result<'h> {
    let bits = binary(of)?;
    let times = times.to::<u64>().map_err(|_| Error::BadArg)?;
    let len = bits.byte_len().saturating_mul(times.try_into().unwrap_or(usize::MAX));
    if len == bits.byte_len() {
        cx.charge_bytes(len);
        return cx.term(bits);
    }
    check_size(cx.heap, len)?;
    cx.charge_bytes(len);
    let (once, mut copies) = (bytes(bits)?, Vec::new());
    copies.try_reserve_exact(len)?;
    copies.extend_from_slice(&once[..once.len().min(len)]);
    while copies.len() < len {
        copies.extend_from_within(..copies.len().min(len - copies.len()));
    }
    if len <= 256 {
        return Ok(cx.heap.binary(&copies)?);
    }
    cx.term(cx.heap.runtime().binary_from_vec(copies)?)
}

/// `binary:referenced_byte_size/1`.
///
/// # Errors
/// `badarg` for no bitstring, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn referenced_byte_size<'h>(cx: &Context<'_, 'h>, of: Term<'h>) -> Result<'h> {
    cx.term(of.to::<Binary>()?.referenced_bytes())
}

fn order<'h>(endianness: Term<'h>) -> Result<'h, Order> {
    match endianness.as_atom() {
        Some("big") => Ok(Order::Big),
        Some("little") => Ok(Order::Little),
        _ => Err(Error::BadArg),
    }
}

/// `binary:encode_unsigned/2`.
///
/// # Errors
/// `badarg` unless `value` is an integer from 0 and `endianness` is `big` or `little`, or
/// [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn encode_unsigned<'h>(
    cx: &Context<'_, 'h>,
    value: Term<'h>,
    endianness: Term<'h>,
) -> Result<'h> {
    encode(cx, value, order(endianness)?)
}

pub(crate) fn encode<'h>(cx: &Context<'_, 'h>, value: Term<'h>, order: Order) -> Result<'h> {
    let integer = value.as_integer().filter(|value| !value.is_negative()).ok_or(Error::BadArg)?;
    let len = integer.magnitude_bits().div_ceil(8).max(1);
    bits::build(cx, &[(bits::Segment::Unsigned(len * 8, order), value)])
}

/// `binary:decode_unsigned/2`.
///
/// # Errors
/// `badarg` unless `of` is a binary and `endianness` is `big` or `little`, `system_limit` for too
/// large an integer, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn decode_unsigned<'h>(cx: &Context<'_, 'h>, of: Term<'h>, endianness: Term<'h>) -> Result<'h> {
    decode(cx, of, order(endianness)?)
}

pub(crate) fn decode<'h>(cx: &Context<'_, 'h>, of: Term<'h>, order: Order) -> Result<'h> {
    let bits = binary(of)?;
    let (len, is_zero) = (bits.byte_len(), |byte: &u8| *byte == 0);
    let significant = match order {
        Order::Big => bits.bytes().take_while(is_zero).count()..len,
        Order::Little => 0..len - bits.bytes().rev().take_while(is_zero).count(),
    };
    cx.charge(len - significant.len());
    if significant.is_empty() {
        return Ok(0u8.into());
    }
    integers::read(cx, arguments::part(bits, significant)?, false, order)
}

/// How many bytes two slices of one length share at their start, or else at their end.
fn common(a: &[u8], b: &[u8], at_start: bool) -> usize {
    const RUN: usize = 32;
    fn equal<T: PartialEq>(a: impl Iterator<Item = T>, b: impl Iterator<Item = T>) -> usize {
        a.zip(b).take_while(|(a, b)| a == b).count()
    }
    if at_start {
        let runs = RUN * equal(a.as_chunks::<RUN>().0.iter(), b.as_chunks().0.iter());
        return runs + equal(a[runs..].iter(), b[runs..].iter());
    }
    let runs = RUN * equal(a.as_rchunks::<RUN>().1.iter().rev(), b.as_rchunks().1.iter().rev());
    runs + equal(a.iter().rev().skip(runs), b.iter().rev().skip(runs))
}

fn longest_common<'h>(cx: &Context<'_, 'h>, binaries: Term<'h>, at_start: bool) -> Result<'h> {
    let (first, others) = binaries.as_cons().ok_or(Error::BadArg)?;
    let first = bytes(binary(first)?)?;
    let mut len = first.len();
    each(cx, others, |other| {
        let other = binary(other)?;
        len = len.min(other.byte_len());
        let end = |size: usize| if at_start { 0..len } else { size - len..size };
        let other = bytes(arguments::part(other, end(other.byte_len()))?)?;
        len = common(&first[end(first.len())], &other, at_start);
        cx.charge_bytes(len);
        Ok(())
    })?;
    cx.term(len)
}

/// `binary:longest_common_prefix/1`.
///
/// # Errors
/// `badarg` for anything but a proper list of one or more binaries, or
/// [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn longest_common_prefix<'h>(cx: &Context<'_, 'h>, binaries: Term<'h>) -> Result<'h> {
    longest_common(cx, binaries, true)
}

/// `binary:longest_common_suffix/1`.
///
/// # Errors
/// `badarg` for anything but a proper list of one or more binaries, or
/// [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn longest_common_suffix<'h>(cx: &Context<'_, 'h>, binaries: Term<'h>) -> Result<'h> {
    longest_common(cx, binaries, false)
}
