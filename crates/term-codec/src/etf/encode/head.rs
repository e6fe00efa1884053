//! The bytes of a term up to the first term inside it. Writing and measuring share them.

use runtime::{ExternalId, Fun, Map, Record, Term, View};

use super::Result;
use super::common::{as_byte, common_leaf};
use super::leaves::{self, atom, narrow};
use super::sink::{Sink, Style, count_bytes};
use crate::etf::{EncodeError, tag};

/// The terms that follow a head.
pub(super) enum Inside<'h> {
    Nothing,
    Terms(&'h [Term<'h>]),
    /// Terms after which a closure's size is known.
    Captured(&'h [Term<'h>]),
    /// The elements of this list, and then its tail.
    List(Term<'h>),
    Entries(Map<'h>),
}

/// Kept out of the writer's loop, which has the common kinds inline while there is room.
#[inline(never)]
pub(super) fn head<'h>(
    out: &mut impl Sink<Error = EncodeError>,
    style: &Style<'_>,
    term: Term<'h>,
) -> Result<Inside<'h>> {
    if common_leaf(out, style, term)? {
        return Ok(Inside::Nothing);
    }
    match term.view() {
        View::Tuple(elements) => return tuple(out, elements).and(Ok(Inside::Terms(elements))),
        View::Cons(..) => match string_len(term) {
            Some(len) => {
                out.put_tagged(tag::STRING, len.to_be_bytes())?;
                out.put_each(len.into(), term.elements().map(|byte| as_byte(byte).unwrap_or(0)))
            }
            None => return list(out, term).and(Ok(Inside::List(term))),
        },
        View::Map(map) => return out.put_count(tag::MAP, map.len()).and(Ok(Inside::Entries(map))),
        View::Fun(value) => return fun(out, style, value),
        View::Record(value) => {
            return record(out, style, value).and(Ok(Inside::Terms(value.values())));
        }
        View::Bitstring(bits) => leaves::bitstring(out, bits),
        View::Port(port) => {
            leaves::external(out, style, style.node, ExternalId::Port(port.number()))
        }
        View::External(it) => leaves::external(out, style, (it.node(), it.creation()), it.id()),
        View::Object(_) => Err(EncodeError::HoldsObject),
        _ => Err(EncodeError::Unsupported),
    }?;
    Ok(Inside::Nothing)
}

#[inline(always)]
pub(super) fn tuple<S: Sink>(out: &mut S, elements: &[Term<'_>]) -> Result<(), S::Error> {
    match u8::try_from(elements.len()) {
        Ok(len) => out.put(&[tag::SMALL_TUPLE, len]),
        Err(_) => out.put_count(tag::LARGE_TUPLE, elements.len()),
    }
}

/// A list that is no string.
#[inline(always)]
pub(super) fn list<S: Sink>(out: &mut S, list: Term<'_>) -> Result<(), S::Error> {
    out.put_count(tag::LIST, list.elements().count())
}

/// The length of a list that is written as a string of bytes.
#[inline(always)]
pub(super) fn string_len(list: Term<'_>) -> Option<u16> {
    let mut elements = list.elements();
    let len = elements.try_fold(0u16, |len, element| as_byte(element).and(len.checked_add(1)));
    len.filter(|_| elements.rest().is_nil())
}

fn fun<'h>(
    out: &mut impl Sink<Error = EncodeError>,
    style: &Style<'_>,
    fun: Fun<'h>,
) -> Result<Inside<'h>> {
    let Some(origin) = fun.origin() else {
        out.put(&[tag::EXPORT])?;
        atom(out, style, fun.module())?;
        atom(out, style, fun.name())?;
        return narrow(out, fun.arity().into()).and(Ok(Inside::Nothing));
    };
    out.put_count(tag::NEW_FUN, 0)?;
    out.put(&[fun.arity()])?;
    out.put(&origin.uniq)?;
    out.put(&origin.index.to_be_bytes())?;
    out.put(&count_bytes(fun.captured().len())?)?;
    atom(out, style, fun.module())?;
    narrow(out, origin.old_index)?;
    narrow(out, origin.old_uniq)?;
    // The pid of the closure's creator, which OTP ignores.
    out.put(&[tag::NEW_PID])?;
    leaves::name_of_atom(out, style, "nonode@nohost")?;
    out.put(&[0; 12])?;
    Ok(Inside::Captured(fun.captured()))
}

fn record(
    out: &mut impl Sink<Error = EncodeError>,
    style: &Style<'_>,
    record: Record<'_>,
) -> Result {
    out.put_count(tag::RECORD, record.fields().len())?;
    out.put(&[record.is_exported().into()])?;
    let names = [record.module(), record.name()];
    names.iter().chain(record.fields()).try_for_each(|&name| atom(out, style, name))
}
