//! Reads arguments. One of the wrong type is `badarg`.

use std::borrow::Cow;
use std::ops::Range;

use runtime::{BitBuilder, Bits, Term};
use term_abi::word;

use crate::context::Context;
use crate::error::{Error, Result, require};

/// The value of an integer that has no cell.
#[inline(always)]
pub(crate) fn small(term: Term<'_>) -> Option<isize> {
    word::is_small(term.to_word()).then(|| word::small_value(term.to_word()))
}

/// An integer that is small on a 64-bit machine, where OTP takes no other.
#[inline(always)]
pub(crate) fn modest(term: Term<'_>) -> Option<i64> {
    term.as_i64().filter(|value| (-1 << 59..1 << 59).contains(value))
}

#[inline(always)]
pub(crate) fn byte(term: Term<'_>) -> Option<u8> {
    const VALUE_BITS: usize = word::small(0xff) ^ word::small(0);
    let is_byte = term.to_word() & !VALUE_BITS == word::small(0);
    is_byte.then_some(word::small_value(term.to_word()) as u8)
}

#[inline(always)]
pub(crate) fn natural<'h>(term: Term<'_>) -> Result<'h, usize> {
    term.as_i64().and_then(|value| value.try_into().ok()).ok_or(Error::BadArg)
}

/// The index from 0 of a position from 1 to `len`.
#[inline(always)]
pub(crate) fn index<'h>(position: Term<'_>, len: usize) -> Result<'h, usize> {
    let index = position.as_i64().map(|position| (position as u64).wrapping_sub(1));
    index.filter(|&index| index < len as u64).map(|index| index as usize).ok_or(Error::BadArg)
}

#[inline(always)]
pub(crate) fn tuple<'h>(term: Term<'h>) -> Result<'h, &'h [Term<'h>]> {
    term.as_tuple().ok_or(Error::BadArg)
}

#[inline(always)]
pub(crate) fn bitstring<'h>(term: Term<'h>) -> Result<'h, Bits<'h>> {
    term.as_bits().ok_or(Error::BadArg)
}

#[inline(always)]
pub(crate) fn binary<'h>(term: Term<'h>) -> Result<'h, Bits<'h>> {
    term.as_bits().filter(|bits| bits.is_binary()).ok_or(Error::BadArg)
}

/// The whole bytes at these positions of a bitstring.
#[inline]
pub(crate) fn part<'h>(bits: Bits<'h>, bytes: Range<usize>) -> Result<'h, Bits<'h>> {
    require(bytes.start <= bytes.end && bytes.end <= bits.bit_len() / 8)?;
    bits.slice(bytes.start * 8, bytes.len() * 8).ok_or(Error::BadArg)
}

/// The positions from `start` for `len`, which may be negative, among `size` bytes.
#[inline]
pub(crate) fn span<'h>(start: Term<'_>, len: Term<'_>, size: usize) -> Result<'h, Range<usize>> {
    let (start, len) = (natural(start)?, len.as_i64().and_then(|len| len.try_into().ok()));
    let end = len.and_then(|len| start.checked_add_signed(len)).ok_or(Error::BadArg)?;
    require(start.max(end) <= size)?;
    Ok(start.min(end)..start.max(end))
}

/// The bytes of a bitstring, padded with zero bits: in place, unless they are not aligned.
#[inline]
pub(crate) fn bytes<'h>(bits: Bits<'h>) -> Result<'h, Cow<'h, [u8]>> {
    #[cold]
    fn aligned<'h>(bits: Bits<'_>) -> Result<'h, Vec<u8>> {
        let (mut builder, mut bytes) = (BitBuilder::with_capacity(bits.byte_len())?, Vec::new());
        builder.push_bits(bits)?;
        bytes.try_reserve_exact(bits.byte_len())?;
        bytes.extend_from_slice(&builder.into_parts().0);
        Ok(bytes)
    }
    bits.as_bytes().map_or_else(|| aligned(bits).map(Cow::Owned), |bytes| Ok(Cow::Borrowed(bytes)))
}

/// Calls `visit` on each element of a proper list.
#[inline(always)]
pub(crate) fn each<'h>(
    cx: &Context<'_, 'h>,
    list: Term<'h>,
    mut visit: impl FnMut(Term<'h>) -> Result<'h, ()>,
) -> Result<'h, ()> {
    let (mut elements, mut count) = (list.elements(), 0);
    let visited = elements.try_for_each(|element| {
        count += 1;
        visit(element)
    });
    cx.charge(count);
    visited?;
    require(elements.rest().is_nil())
}

#[inline(always)]
pub(crate) fn character(term: Term<'_>) -> Option<char> {
    char::from_u32(small(term)?.try_into().ok()?)
}
