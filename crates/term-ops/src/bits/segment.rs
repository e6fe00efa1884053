//! The types and sizes of segments.

use runtime::Term;

use crate::encoding::Order;
use crate::error::{Error, Result};

/// The type of a segment, with its size in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Segment {
    /// An integer of any size. Building keeps the low bits of its two's complement.
    Unsigned(usize, Order),
    /// Like `Unsigned`, but a match takes the top bit as the sign.
    Signed(usize, Order),
    /// A float of 16, 32 or 64 bits, built from any number. NaN and the infinities do not match.
    Float(usize, Order),
    /// The first bits of a bitstring.
    Bits(usize),
    /// All of a bitstring, or all that is left to match, whose length must be a multiple of this
    /// unit: 8 for `/binary`, and 1 for `/bits`.
    All(usize),
    /// A character in UTF-8.
    Utf8,
    /// A character in UTF-16.
    Utf16(Order),
    /// A character in UTF-32.
    Utf32(Order),
}

/// The bits of a segment whose size is a term.
///
/// # Errors
/// `badarg` unless `size` is an integer from 0, and `system_limit` if the bits do not fit a
/// `usize`. In a match, either means that the segment does not match.
#[inline]
pub fn size<'h>(size: Term<'h>, unit: usize) -> Result<'h, usize> {
    let size = size.as_integer().filter(|size| !size.is_negative()).ok_or(Error::BadArg)?;
    let size = size.to_i64().and_then(|size| usize::try_from(size).ok());
    size.and_then(|size| size.checked_mul(unit)).ok_or(Error::SystemLimit)
}
