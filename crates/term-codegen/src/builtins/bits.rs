//! Building and matching bitstrings.

use runtime::{MatchCell, Term};
use smallvec::SmallVec;
use term_abi::word;
use term_ops::Error::BadArg;
use term_ops::bits::{self, Segment};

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
pub(super) fn cell<'h>(args: &[Term<'h>]) -> Result<'h, MatchCell<'h>> {
    Ok(args[0].as_match_cell().ok_or(BadArg)?)
}

pub(super) fn take<'h>(call: &mut Call<'_, 'h>, args: &[Term<'h>]) -> Result<'h> {
    Ok(bits::take(call.ops(), cell(args)?, segment(args[1], args[2])?)?.ok_or(BadArg)?)
}

pub(super) fn skip<'h>(_: &mut Call<'_, 'h>, args: &[Term<'h>]) -> Result<'h> {
    Ok(bits::skip(cell(args)?, segment(args[1], args[2])?).then_some(args[0]).ok_or(BadArg)?)
}

pub(super) fn rest<'h>(call: &mut Call<'_, 'h>, args: &[Term<'h>]) -> Result<'h> {
    let cell = cell(args)?;
    Ok(call.scope().slice_bits(cell.source(), cell.position(), cell.remaining())?)
}
