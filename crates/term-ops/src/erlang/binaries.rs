//! The sizes and parts of bitstrings, and their bytes as lists.

use runtime::Term;

use crate::arguments::{binary, bitstring, bytes, index, natural, part};
use crate::context::Context;
use crate::error::{Result, require};

#[inline]
pub(crate) fn list_of_bytes<'h>(cx: &Context<'_, 'h>, bytes: &[u8], tail: Term<'h>) -> Result<'h> {
    cx.charge(bytes.len());
    Ok(cx.heap.list_from_iter_with_tail(bytes.iter().map(|&byte| Term::from(byte)), tail)?)
}

/// `byte_size/1`, which counts a partial last byte.
///
/// # Errors
/// `badarg` for no bitstring, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
#[inline]
pub fn byte_size<'h>(cx: &Context<'_, 'h>, bits: Term<'h>) -> Result<'h> {
    cx.term(bitstring(bits)?.byte_len())
}

/// `bit_size/1`.
///
/// # Errors
/// `badarg` for no bitstring, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
#[inline]
pub fn bit_size<'h>(cx: &Context<'_, 'h>, bits: Term<'h>) -> Result<'h> {
    cx.term(bitstring(bits)?.bit_len())
}

/// `size/1`: the elements of a tuple, or the whole bytes of a bitstring.
///
/// # Errors
/// `badarg` for no tuple or bitstring, or [`Exhausted`](crate::Error::Exhausted) if memory runs
/// out.
#[inline]
pub fn size<'h>(cx: &Context<'_, 'h>, term: Term<'h>) -> Result<'h> {
    match term.as_tuple() {
        Some(elements) => cx.term(elements.len()),
        None => cx.term(bitstring(term)?.bit_len() / 8),
    }
}

/// `split_binary/2`.
///
/// # Errors
/// `badarg` unless `bits` is a bitstring and `position` is from 0 to its whole bytes, or
/// [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn split_binary<'h>(cx: &Context<'_, 'h>, bits: Term<'h>, position: Term<'h>) -> Result<'h> {
    let (len, position) = (bitstring(bits)?.bit_len(), natural(position)?);
    require(position <= len / 8)?;
    let front = cx.heap.slice_bits(bits, 0, position * 8)?;
    cx.term((front, cx.heap.slice_bits(bits, position * 8, len - position * 8)?))
}

/// `binary_to_list/1`.
///
/// # Errors
/// `badarg` for no binary, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn binary_to_list<'h>(cx: &Context<'_, 'h>, of: Term<'h>) -> Result<'h> {
    list_of_bytes(cx, &bytes(binary(of)?)?, Term::NIL)
}

/// `binary_to_list/3`.
pub(crate) fn part_to_list<'h>(
    cx: &Context<'_, 'h>,
    of: Term<'h>,
    first: Term<'h>,
    last: Term<'h>,
) -> Result<'h> {
    let bits = binary(of)?;
    let (first, last) = (index(first, bits.byte_len())?, index(last, bits.byte_len())?);
    require(first <= last)?;
    list_of_bytes(cx, &bytes(part(bits, first..last + 1)?)?, Term::NIL)
}

/// `bitstring_to_list/1`.
///
/// # Errors
/// `badarg` for no bitstring, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn bitstring_to_list<'h>(cx: &Context<'_, 'h>, of: Term<'h>) -> Result<'h> {
    let bits = bitstring(of)?;
    let (whole, mut tail) = (bits.bit_len() / 8, Term::NIL);
    if !bits.is_binary() {
        tail = cx.heap.list(&[cx.heap.slice_bits(of, whole * 8, bits.bit_len() % 8)?])?;
    }
    list_of_bytes(cx, &bytes(part(bits, 0..whole)?)?, tail)
}
