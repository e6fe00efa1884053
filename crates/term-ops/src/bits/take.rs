//! Matches segments. The position advances only past a segment that matches, and stays where it is
//! on an error.

use runtime::{Bits, MatchCell, Term};

use super::half;
use super::integers::{self, field};
use super::segment::Segment;
use crate::context::Context;
use crate::encoding::{Decoded, Encoding, Order};
use crate::error::{Error, Result};

/// A new match cell at the start of a bitstring, or the term itself if it is a match cell. Any other
/// term matches no bit syntax.
///
/// # Errors
/// [`Exhausted`](crate::Error::Exhausted) if memory runs out.
#[inline]
pub fn start<'h>(cx: &Context<'_, 'h>, term: Term<'h>) -> Result<'h, Option<MatchCell<'h>>> {
    if term.as_bits().is_some() {
        return Ok(Some(cx.heap.match_cell(term)?));
    }
    Ok(cx.heap.as_match_cell(term))
}

/// The value of the next segment, if it matches.
///
/// # Errors
/// [`Exhausted`](crate::Error::Exhausted) if memory runs out. A segment that does not match is no
/// error.
#[inline(always)]
pub fn take<'h>(
    cx: &Context<'_, 'h>,
    cell: MatchCell<'h>,
    segment: Segment,
) -> Result<'h, Option<Term<'h>>> {
    let Some((len, found)) = peek(cell, segment) else { return Ok(None) };
    let position = cell.position();
    let value = match found {
        Found::Integer { signed, order } if len <= 64 => {
            let (value, unused) = (order.decode(field(cell.bits(), position, len), len), 64 - len);
            match signed && len > 0 {
                true => cx.term((value << unused) as i64 >> unused)?,
                false => cx.term(value)?,
            }
        }
        Found::Integer { signed, order } => {
            let bits = cell.bits().slice(position, len).ok_or(Error::BadArg)?;
            match integers::read(cx, bits, signed, order) {
                Err(Error::SystemLimit) => return Ok(None),
                integer => integer?,
            }
        }
        Found::Float(value) => cx.term(value)?,
        Found::Bits => cx.heap.slice_bits(cell.source(), position, len)?,
        Found::Character(character) => character.into(),
    };
    cell.advance(len);
    Ok(Some(value))
}

/// Whether the next segment matches. Nothing is allocated.
#[inline(always)]
pub fn skip(cell: MatchCell<'_>, segment: Segment) -> bool {
    peek(cell, segment).is_some_and(|(len, _)| cell.advance(len))
}

/// Whether these very bits come next.
///
/// ```
/// # use term_ops::*;
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
/// # let cx = Context::new(scope);
/// let cell = bits::start(&cx, scope.term("GET /")?)?.expect("a bitstring");
/// assert!(!bits::expect(cell, b"PUT ".into()) && bits::expect(cell, b"GET ".into()));
/// assert_eq!(bits::take(&cx, cell, bits::Segment::All(8))?, Some(scope.term("/")?));
/// # Ok(()) })?;
/// # Ok::<(), runtime::Error>(())
/// ```
#[inline]
pub fn expect(cell: MatchCell<'_>, bits: Bits<'_>) -> bool {
    cell.bits().slice(cell.position(), bits.bit_len()) == Some(bits) && cell.advance(bits.bit_len())
}

enum Found {
    Integer { signed: bool, order: Order },
    Float(f64),
    Bits,
    Character(char),
}

/// The length of the next segment, if it matches, and as much of its value as that took to know.
#[inline(always)]
fn peek(cell: MatchCell<'_>, segment: Segment) -> Option<(usize, Found)> {
    let left = cell.remaining();
    let (len, found) = match segment {
        Segment::Unsigned(len, order) => (len, Found::Integer { signed: false, order }),
        Segment::Signed(len, order) => (len, Found::Integer { signed: true, order }),
        Segment::Float(len, order) => (len, Found::Float(float(cell, len, order)?)),
        Segment::Bits(len) => (len, Found::Bits),
        Segment::All(unit) => (left.is_multiple_of(unit).then_some(left)?, Found::Bits),
        Segment::Utf8 => character(cell, Encoding::Utf8)?,
        Segment::Utf16(order) => character(cell, Encoding::Utf16(order))?,
        Segment::Utf32(order) => character(cell, Encoding::Utf32(order))?,
    };
    (len <= left).then_some((len, found))
}

#[inline(always)]
fn float(cell: MatchCell<'_>, len: usize, order: Order) -> Option<f64> {
    if len > cell.remaining().min(64) {
        return None;
    }
    let field = order.decode(field(cell.bits(), cell.position(), len), len);
    let value = match len {
        0 => 0.0,
        16 => half::to_f64(field as u16),
        32 => f32::from_bits(field as u32).into(),
        64 => f64::from_bits(field),
        _ => return None,
    };
    value.is_finite().then_some(value)
}

#[inline(always)]
fn character(cell: MatchCell<'_>, encoding: Encoding) -> Option<(usize, Found)> {
    let (bits, position) = (cell.bits(), cell.position());
    let decoded = match bits.as_bytes().filter(|_| position.is_multiple_of(8)) {
        Some(bytes) => encoding.decode(bytes.get(position / 8..)?),
        None => {
            let len = (cell.remaining() / 8).min(4);
            encoding.decode(&field(bits, position, len * 8).to_be_bytes()[8 - len..])
        }
    };
    let Decoded::Character(character, len) = decoded else { return None };
    Some((len * 8, Found::Character(character)))
}
