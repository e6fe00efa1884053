//! Building and matching bitstrings.

use runtime::{MatchCell, Term};
use smallvec::SmallVec;
use term_abi::layout::heap_binary;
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
    match build_simply(call, start, parts.as_chunks().0) {
        Some(built) => Ok(built?),
        None => build_generally(call, start, parts),
    }
}

/// Appends one binary, or joins a few whole bytes of small integers, characters and binaries, as most code does.
#[inline(always)]
fn build_simply<'h>(
    call: &mut Call<'_, 'h>,
    start: Option<Term<'h>>,
    parts: &[[Term<'h>; 3]],
) -> Option<runtime::Result<Term<'h>>> {
    let (mut bytes, mut len) = ([0; heap_binary::MAX_BYTES + 8], 0);
    for &[code, size, value] in parts {
        let room = bytes.get_mut(len..)?;
        len += match segment(code, size).ok()? {
            Segment::Unsigned(bits @ 8..=64, Order::Big)
            | Segment::Signed(bits @ 8..=64, Order::Big)
                if bits.is_multiple_of(8) =>
            {
                *room.first_chunk_mut()? = (value.as_i64()? << (64 - bits)).to_be_bytes();
                bits / 8
            }
            Segment::Utf8 => {
                let character = char::from_u32(value.as_i64()?.try_into().ok()?)?;
                character.encode_utf8(room.first_chunk_mut::<4>()?).len()
            }
            Segment::All(unit @ (1 | 8)) => {
                let bits = value.as_bits().filter(|bits| bits.bit_len() & (unit - 1) == 0)?;
                if let (Some(start), [_]) = (start, parts) {
                    call.charge(bits.bit_len() / 128);
                    return Some(call.scope().append_bits(start, bits));
                }
                let whole = bits.as_bytes()?;
                room.get_mut(..whole.len())?.copy_from_slice(whole);
                whole.len()
            }
            _ => return None,
        };
    }
    // A length that is known here makes the copy one store.
    Some(match (start, len) {
        (None, _) => call.scope().binary(&bytes[..len]),
        (Some(start), 1) => call.scope().append(start, &bytes[..1]),
        (Some(start), 8) => call.scope().append(start, &bytes[..8]),
        (Some(start), _) => call.scope().append(start, &bytes[..len]),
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
