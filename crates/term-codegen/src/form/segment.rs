//! A segment of the bit syntax as two terms: a code for its type and unit, and a size.

use term_ops::bits::{Order, Segment};

const KIND_BITS: u32 = 4;
const LITTLE: usize = 8;

/// A segment's type, and the size or unit that it carries.
pub(crate) fn split(segment: Segment) -> Option<(usize, usize)> {
    let (kind, size, order) = match segment {
        Segment::Unsigned(size, order) => (0, size, order),
        Segment::Signed(size, order) => (1, size, order),
        Segment::Float(size, order) => (2, size, order),
        Segment::Bits(size) => (3, size, Order::Big),
        Segment::All(unit) => (4, unit, Order::Big),
        Segment::Utf8 => (5, 0, Order::Big),
        Segment::Utf16(order) => (6, 0, order),
        Segment::Utf32(order) => (7, 0, order),
        _ => return None,
    };
    Some((kind | if order == Order::Big { 0 } else { LITTLE }, size))
}

pub(crate) fn code(kind: usize, unit: usize) -> usize {
    unit << KIND_BITS | kind
}

#[inline(always)]
pub(crate) fn unit(code: usize) -> usize {
    code >> KIND_BITS
}

/// The segment with this code, and this size in bits.
#[inline(always)]
pub(crate) fn join(code: usize, size: usize) -> Segment {
    let order = if code & LITTLE == 0 { Order::Big } else { Order::Little };
    match code % LITTLE {
        0 => Segment::Unsigned(size, order),
        1 => Segment::Signed(size, order),
        2 => Segment::Float(size, order),
        3 => Segment::Bits(size),
        4 => Segment::All(size),
        5 => Segment::Utf8,
        6 => Segment::Utf16(order),
        _ => Segment::Utf32(order),
    }
}

/// The segment that two constants describe.
pub(crate) fn constant(
    body: &super::Body,
    code: super::Value,
    size: super::Value,
) -> Option<Segment> {
    let number = |value| usize::try_from(body.small(value)?).ok();
    let code = number(code)?;
    Some(join(code, number(size)?.checked_mul(unit(code))?))
}
