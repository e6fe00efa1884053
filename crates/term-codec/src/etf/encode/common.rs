//! Tells the common terms that hold no others, in the order in which that is quickest.

use runtime::{Bits, Term, View};
use term_abi::word;

use super::Result;
use super::leaves::{self, atom, narrow};
use super::sink::{Sink, Style};
use crate::etf::tag;

/// A string of up to this many bytes is written in one pass over its cells.
const SHORT_STRING_BYTES: usize = 61;

/// Writes `term` and says so, if it is of a common kind and no terms follow its head.
#[inline(always)]
pub(super) fn common_leaf<S: Sink>(
    out: &mut S,
    style: &Style<'_>,
    term: Term<'_>,
) -> Result<bool, S::Error> {
    let word = term.to_word();
    if word::is_small(word) {
        match i32::try_from(word::small_value(word)) {
            Ok(value) => narrow(out, value.cast_unsigned())?,
            Err(_) => leaves::wide(
                out,
                word::small_value(word) < 0,
                &[word::small_value(word).unsigned_abs()],
            )?,
        }
    } else if word::is_boxed(word) {
        return boxed_leaf(out, style, term);
    } else if word::is_atom(word) {
        atom(out, style, term)?;
    } else if let Some((first, _)) = term.as_cons() {
        return Ok(as_byte(first).is_some()
            && out.fill_some(|room| short_string(room, term).unwrap_or(0))? > 0);
    } else if term.is_nil() {
        out.put(&[tag::NIL])?;
    } else if let Some(pid) = term.as_pid() {
        leaves::pid(out, style, style.node, halves(pid.number()))?;
    } else {
        return Ok(false);
    }
    Ok(true)
}

#[inline(always)]
fn boxed_leaf<S: Sink>(out: &mut S, style: &Style<'_>, term: Term<'_>) -> Result<bool, S::Error> {
    if let Some(value) = term.as_float() {
        leaves::float(out, style, value)?;
    } else if let Some(bytes) = term.as_bits().and_then(Bits::as_bytes) {
        leaves::binary(out, bytes)?;
    } else if let Some(integer) = term.as_integer() {
        // Only on 32 bits has an integer that fits the narrow form a cell.
        match (usize::BITS == 32).then(|| i32::try_from(integer.to_i64()?).ok()) {
            Some(Some(value)) => narrow(out, value.cast_unsigned())?,
            _ => leaves::wide(out, integer.is_negative(), &integer.magnitude())?,
        }
    } else if let View::Reference(reference) = term.view() {
        let [low, high] = halves(reference.number());
        leaves::reference(out, style, style.node, &[low, high, 0])?;
    } else {
        return Ok(false);
    }
    Ok(true)
}

#[inline(always)]
fn halves(number: u64) -> [u32; 2] {
    [number as u32, (number >> 32) as u32]
}

/// The word of a byte differs from that of 0 only where the word of 255 does.
#[inline(always)]
pub(super) fn as_byte(term: Term<'_>) -> Option<u8> {
    let (zero, full) = (Term::from(0u8).to_word(), Term::from(u8::MAX).to_word());
    (term.to_word() | (full ^ zero) == full)
        .then(|| (term.to_word() >> (full ^ zero).trailing_zeros()) as u8)
}

#[inline(always)]
fn short_string(room: &mut [u8; 3 + SHORT_STRING_BYTES], mut list: Term<'_>) -> Option<usize> {
    let mut len = 0;
    while let Some((head, tail)) = list.as_cons() {
        *room.get_mut(3 + len)? = as_byte(head)?;
        (list, len) = (tail, len + 1);
    }
    room[..3].copy_from_slice(&[tag::STRING, 0, len as u8]);
    list.is_nil().then_some(3 + len)
}
