//! Builds a bitstring from segments.

use runtime::Term;

use super::fields::{Fields, Short};
use super::segment::Segment;
use super::{half, integers};
use crate::arguments::{bitstring, character, small};
use crate::context::Context;
use crate::encoding::Encoding;
use crate::error::{Error, Result, require};
use crate::numbers::floats::as_float;
use crate::writer::{Writer, check_size};

/// Only a larger result is worth checking against the limits before it is made.
const CHECKED_BYTES: usize = 4096;

/// `<<Value:Segment, ...>>`.
///
/// # Errors
/// `badarg` if a value does not suit its segment or a float has no valid size, `system_limit` for
/// too large a result, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
#[inline(always)]
pub fn build<'h>(cx: &Context<'_, 'h>, segments: &[(Segment, Term<'h>)]) -> Result<'h> {
    let bytes = measure(cx, segments)?;
    if !Short::holds(segments) {
        return write_long(&mut Writer::new(cx.heap, bytes), segments);
    }
    write_short(segments)?.with_parts(|parts| Ok(cx.heap.bitstring(parts)?))
}

/// `<<Start/bits, Value:Segment, ...>>`. Appending to the result of the last append takes time only
/// for what is added.
///
/// ```
/// # use term_ops::*;
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
/// # let cx = Context::new(scope);
/// let length = (bits::Segment::Unsigned(16, bits::Order::Little), 258u16.into());
/// let longer = bits::append(&cx, scope.binary(&[9])?, &[length])?;
/// assert_eq!(longer, scope.binary(&[9, 2, 1])?);
/// # Ok(()) })?;
/// # Ok::<(), runtime::Error>(())
/// ```
///
/// # Errors
/// `badarg` if `start` is no bitstring, and otherwise as for [`build`].
#[inline(always)]
pub fn append<'h>(
    cx: &Context<'_, 'h>,
    start: Term<'h>,
    segments: &[(Segment, Term<'h>)],
) -> Result<'h> {
    bitstring(start)?;
    measure(cx, segments)?;
    if !Short::holds(segments) {
        return write_long(&mut Writer::after(cx.heap, start), segments);
    }
    write_short(segments)?.with_parts(|parts| {
        parts.iter().try_fold(start, |built, &part| Ok(cx.heap.append_bits(built, part)?))
    })
}

/// The bytes of the segments, which are charged as work.
#[inline(always)]
fn measure<'h>(cx: &Context<'_, 'h>, segments: &[(Segment, Term<'h>)]) -> Result<'h, usize> {
    let mut bits = 0usize;
    for &(segment, value) in segments {
        bits = bits.saturating_add(match segment {
            Segment::Unsigned(len, _) | Segment::Signed(len, _) => len,
            Segment::Float(len, _) => require(matches!(len, 16 | 32 | 64)).map(|()| len)?,
            Segment::Bits(len) => require(len <= bitstring(value)?.bit_len()).map(|()| len)?,
            Segment::All(_) => bitstring(value)?.bit_len(),
            Segment::Utf8 => character(value).map_or(0, |character| character.len_utf8() * 8),
            Segment::Utf16(_) => character(value).map_or(0, |character| character.len_utf16() * 16),
            Segment::Utf32(_) => 32,
        });
    }
    let bytes = bits.div_ceil(8);
    if bytes > CHECKED_BYTES {
        check_size(cx.heap, bytes)?;
    }
    cx.charge_bytes(bytes);
    Ok(bytes)
}

#[inline(always)]
fn write_short<'h>(segments: &[(Segment, Term<'h>)]) -> Result<'h, Short<'h>> {
    let mut short = Short::default();
    // The compiler does not unroll a loop this large, and so would not fold constant segments.
    macro_rules! write_each {
        ($($index:literal)*) => {$(
            if let Some(&(segment, value)) = segments.get($index) {
                write(&mut short, segment, value)?;
            }
        )*};
    }
    write_each!(0 1 2 3);
    for &(segment, value) in segments.get(4..).unwrap_or_default() {
        write(&mut short, segment, value)?;
    }
    Ok(short)
}

fn write_long<'h>(out: &mut Writer<'_, 'h>, segments: &[(Segment, Term<'h>)]) -> Result<'h> {
    for &(segment, value) in segments {
        write(out, segment, value)?;
    }
    out.finish()
}

#[inline(always)]
fn write<'h>(out: &mut impl Fields<'h>, segment: Segment, value: Term<'h>) -> Result<'h, ()> {
    let encoding = match segment {
        Segment::Unsigned(len, order) | Segment::Signed(len, order) => {
            return match small(value) {
                Some(value) if len <= 64 => out.integer(order.encode(value as u64, len), len),
                _ => {
                    let integer = value.as_integer().ok_or(Error::BadArg)?;
                    integers::write(|field, bits| out.integer(field, bits), integer, len, order)
                }
            };
        }
        Segment::Float(len, order) => {
            let value = as_float(value).filter(|value| value.is_finite()).ok_or(Error::BadArg)?;
            let field = match len {
                16 => half::from_f64(value).into(),
                32 => (value as f32).to_bits().into(),
                _ => value.to_bits(),
            };
            return out.integer(order.encode(field, len), len);
        }
        Segment::Bits(len) => {
            return out.bits(bitstring(value)?.slice(0, len).ok_or(Error::BadArg)?);
        }
        Segment::All(unit) => {
            let bits = bitstring(value)?;
            require(bits.bit_len().is_multiple_of(unit))?;
            return out.bits(bits);
        }
        Segment::Utf8 => Encoding::Utf8,
        Segment::Utf16(order) => Encoding::Utf16(order),
        Segment::Utf32(order) => Encoding::Utf32(order),
    };
    let (field, bits) = encoding.encode(character(value).ok_or(Error::BadArg)?);
    out.integer(field, bits)
}
