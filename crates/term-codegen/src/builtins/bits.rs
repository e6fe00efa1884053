//! Building and matching bitstrings.

use runtime::{MatchCell, Term};
use smallvec::SmallVec;
use term_abi::word;
use term_ops::Error::BadArg;
use term_ops::bits::{self, Order, Segment};

use super::Result;
use crate::form::segment;
use crate::run::call::Call;

#[inline(always)]
fn segment<'h>(code: Term<'h>, size: Term<'h>) -> Result<'h, Segment> {
    let code = word::small_value(code.to_word()) as usize;
    Ok(segment::join(code, bits::size(size, segment::unit(code))?))
}

#[inline(always)]
pub(super) fn build<'h>(
    call: &mut Call<'_, 'h>,
    start: Option<Term<'h>>,
    parts: &[Term<'h>],
) -> Result<'h> {
    match start.and_then(|start| append_simply(call, start, parts.as_chunks().0)) {
        Some(appended) => Ok(appended?),
        None => build_generally(call, start, parts),
    }
}

/// Appends one binary, or a few small integers of whole bytes, as most loops do.
#[inline(always)]
fn append_simply<'h>(
    call: &mut Call<'_, 'h>,
    start: Term<'h>,
    parts: &[[Term<'h>; 3]],
) -> Option<runtime::Result<Term<'h>>> {
    let (mut bytes, mut len) = ([0; 32], 0);
    for &[code, size, value] in parts {
        let (bits, integer) = match segment(code, size).ok()? {
            Segment::Unsigned(bits @ 8..=64, Order::Big)
            | Segment::Signed(bits @ 8..=64, Order::Big) => (bits, value.as_i64()?),
            Segment::Utf8 => (8, value.as_i64().filter(|character| (0..0x80).contains(character))?),
            Segment::All(unit @ (1 | 8)) if parts.len() == 1 => {
                let bits = value.as_bits().filter(|bits| bits.bit_len() & (unit - 1) == 0)?;
                call.charge(bits.bit_len() / 128);
                return Some(call.scope().append_bits(start, bits));
            }
            _ => return None,
        };
        bytes
            .get_mut(len..len + 8)
            .filter(|_| bits.is_multiple_of(8))?
            .copy_from_slice(&(integer << (64 - bits)).to_be_bytes());
        len += bits / 8;
    }
    // A length that is known here makes the copy one store.
    Some(match len {
        1 => call.scope().append(start, &bytes[..1]),
        8 => call.scope().append(start, &bytes[..8]),
        _ => call.scope().append(start, &bytes[..len]),
    })
}

#[inline(never)]
fn build_generally<'h>(
    call: &mut Call<'_, 'h>,
    start: Option<Term<'h>>,
    parts: &[Term<'h>],
) -> Result<'h> {
    let mut segments = SmallVec::<[_; 8]>::new();
    for &[code, size, value] in parts.as_chunks().0 {
        segments.push((segment(code, size)?, value));
    }
    Ok(match start {
        Some(start) => bits::append(call.ops(), start, &segments),
        None => bits::build(call.ops(), &segments),
    }?)
}

#[inline(always)]
pub(super) fn cell<'h>(call: &Call<'_, 'h>, args: &[Term<'h>]) -> Result<'h, MatchCell<'h>> {
    Ok(call.scope().as_match_cell(args[0]).ok_or(BadArg)?)
}

pub(super) fn take<'h>(call: &mut Call<'_, 'h>, args: &[Term<'h>]) -> Result<'h> {
    Ok(bits::take(call.ops(), cell(call, args)?, segment(args[1], args[2])?)?.ok_or(BadArg)?)
}

pub(super) fn skip<'h>(call: &mut Call<'_, 'h>, args: &[Term<'h>]) -> Result<'h> {
    Ok(bits::skip(cell(call, args)?, segment(args[1], args[2])?)
        .then_some(args[0])
        .ok_or(BadArg)?)
}

pub(super) fn rest<'h>(call: &mut Call<'_, 'h>, args: &[Term<'h>]) -> Result<'h> {
    let cell = cell(call, args)?;
    Ok(call.scope().slice_bits(cell.source(), cell.position(), cell.remaining())?)
}
