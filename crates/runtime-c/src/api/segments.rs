//! Matching the segments of Erlang's bit syntax.

use term_abi::Word;
use term_ops::Context;
use term_ops::bits::{self, Order, Segment};

use super::results::optional;
use crate::arguments::{Given, Out};
use crate::context::answer;
use crate::status::{Result, failure, wrong_type};
use crate::th_process;
use crate::th_status::{self, TH_BAD_ARGUMENT};

/// A segment: an unsigned integer of `size` bits, which may be any number.
pub const TH_SEGMENT_UNSIGNED: u32 = 1;
/// A segment: an integer of `size` bits in two's complement.
pub const TH_SEGMENT_SIGNED: u32 = 2;
/// A segment: a finite float of 16, 32 or 64 bits.
pub const TH_SEGMENT_FLOAT: u32 = 3;
/// A segment: the next `size` bits, as a bitstring.
pub const TH_SEGMENT_BITS: u32 = 4;
/// A segment: all that is left, if its bits are a multiple of `size`: 8 for `/binary`, and 1 for `/bits`.
pub const TH_SEGMENT_REST: u32 = 5;
/// A segment: a character, in UTF-8, UTF-16 or UTF-32 for a `size` of 8, 16 or 32.
pub const TH_SEGMENT_UTF: u32 = 6;
/// Add it to a segment whose least significant byte comes first.
pub const TH_SEGMENT_LITTLE: u32 = 0x100;

fn segment_of(segment: u32, size: usize) -> Result<Segment> {
    let order = if segment & TH_SEGMENT_LITTLE == 0 { Order::Big } else { Order::Little };
    Ok(match (segment & !TH_SEGMENT_LITTLE, size) {
        (TH_SEGMENT_UNSIGNED, _) => Segment::Unsigned(size, order),
        (TH_SEGMENT_SIGNED, _) => Segment::Signed(size, order),
        (TH_SEGMENT_FLOAT, _) => Segment::Float(size, order),
        (TH_SEGMENT_BITS, _) => Segment::Bits(size),
        (TH_SEGMENT_REST, 1..) => Segment::All(size),
        (TH_SEGMENT_UTF, 8) => Segment::Utf8,
        (TH_SEGMENT_UTF, 16) => Segment::Utf16(order),
        (TH_SEGMENT_UTF, 32) => Segment::Utf32(order),
        _ => return Err(failure(TH_BAD_ARGUMENT, "there is no segment of that type and size")),
    })
}

exports!(
    /// Matches one `TH_SEGMENT_*` at bit `offset` of a bitstring, as Erlang does, and gives its value and the
    /// offset after it. If it does not match, these are `TH_NONE` and the same offset. Each call leaves a few
    /// words of garbage, so a long loop needs a safepoint.
    fn th_match_bits(
        process: *mut th_process,
        bitstring: Given,
        offset: usize,
        segment: u32,
        size: usize,
        value: Out<Word>,
        next: Out<usize>,
    ) -> th_status {
        answer(process, next, |scope| {
            let (value, segment) = (value.checked()?, segment_of(segment, size)?);
            let bitstring = bitstring.term(scope)?;
            bitstring.as_bits().ok_or_else(|| wrong_type("a bitstring"))?;
            // The cell is of a kind that ABI version 1 lacks, so the caller never gets it.
            let cell = scope.match_cell(bitstring)?;
            cell.set_position(offset)?;
            let matched = bits::take(&Context::new(scope), cell, segment);
            value.write(optional(matched.map_err(runtime::Error::from)?));
            Ok(cell.position())
        })
    }
);
