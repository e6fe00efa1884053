//! The bytes of a term up to the first term inside it. Writing and measuring share them.

use std::io::Write;

use runtime::{Bits, ExternalId, Fun, Integer, Map, Record, ReferenceNumbers, Runtime, Term, View};

use super::Result;
use crate::etf::tag::FLOAT_TEXT_BYTES;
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

pub(super) trait Sink {
    fn minor_version(&self) -> u8;

    /// Takes `len` more bytes, and lets `fill` write them if it keeps them.
    fn fill(&mut self, len: usize, fill: impl FnOnce(&mut [u8])) -> Result;

    #[inline]
    fn put(&mut self, bytes: &[u8]) -> Result {
        self.fill(bytes.len(), |room| room.copy_from_slice(bytes))
    }

    fn put_each(&mut self, len: usize, bytes: impl Iterator<Item = u8>) -> Result {
        self.fill(len, |room| room.iter_mut().zip(bytes).for_each(|(to, byte)| *to = byte))
    }

    /// A tag and a count of four bytes.
    #[inline]
    fn put_count(&mut self, tag: u8, count: usize) -> Result {
        let [a, b, c, d] = count_bytes(count)?;
        self.put(&[tag, a, b, c, d])
    }
}

#[inline]
pub(super) fn count_bytes(count: usize) -> Result<[u8; 4]> {
    let too_large = EncodeError::TooLarge { allowed: u32::MAX as usize };
    u32::try_from(count).map(u32::to_be_bytes).or(Err(too_large))
}

/// The number of elements of a list, and whether it is written as a string of bytes.
#[inline(always)]
pub(super) fn list_shape(list: Term<'_>) -> (usize, bool) {
    let (mut elements, mut len, mut all) = (list.elements(), 0, 0);
    // A byte's word differs from the word of 0 only where the word of 255 does.
    let (zero, full) = (Term::from(0u8).to_word(), Term::from(u8::MAX).to_word());
    for element in &mut elements {
        len += 1;
        all |= element.to_word() ^ zero;
    }
    (len, all & !(full ^ zero) == 0 && len <= u16::MAX.into() && elements.rest().is_nil())
}

pub(super) fn head<'h>(
    out: &mut impl Sink,
    runtime: &Runtime,
    term: Term<'h>,
) -> Result<Inside<'h>> {
    match term.view() {
        View::Tuple(elements) => {
            match u8::try_from(elements.len()) {
                Ok(len) => out.put(&[tag::SMALL_TUPLE, len]),
                Err(_) => out.put_count(tag::LARGE_TUPLE, elements.len()),
            }?;
            return Ok(Inside::Terms(elements));
        }
        View::Cons(..) => match list_shape(term) {
            (len, true) => {
                out.put(&[tag::STRING, (len >> 8) as u8, len as u8])?;
                out.put_each(len, term.elements().map(|byte| byte.as_i64().unwrap_or(0) as u8))
            }
            (len, false) => return out.put_count(tag::LIST, len).and(Ok(Inside::List(term))),
        },
        View::Map(map) => return out.put_count(tag::MAP, map.len()).and(Ok(Inside::Entries(map))),
        View::Fun(value) => return fun(out, value),
        View::Record(value) => return record(out, value).and(Ok(Inside::Terms(value.values()))),
        View::Nil => out.put(&[tag::NIL]),
        View::Atom(name) => name_of_atom(out, name),
        View::Integer(value) => integer(out, value),
        View::Float(value) => float(out, value),
        View::Bitstring(bits) => bitstring(out, bits),
        View::Pid(pid) => {
            let (id, serial) = (pid.number() as u32, (pid.number() >> 32) as u32);
            own_identifier(out, runtime, ExternalId::Pid { id, serial })
        }
        View::Port(port) => own_identifier(out, runtime, ExternalId::Port(port.number())),
        View::Reference(reference) => {
            let numbers = [reference.number() as u32, (reference.number() >> 32) as u32, 0];
            let numbers = ReferenceNumbers::new(&numbers).ok_or(EncodeError::Unsupported)?;
            own_identifier(out, runtime, ExternalId::Reference(numbers))
        }
        View::External(external) => {
            let node = external.node().as_atom().ok_or(EncodeError::Unsupported)?;
            identifier(out, node, external.creation(), external.id())
        }
        _ => Err(EncodeError::Unsupported),
    }?;
    Ok(Inside::Nothing)
}

fn atom(out: &mut impl Sink, atom: Term<'_>) -> Result {
    name_of_atom(out, atom.as_atom().ok_or(EncodeError::Unsupported)?)
}

fn name_of_atom(out: &mut impl Sink, name: &str) -> Result {
    if out.minor_version() < 2 && name.chars().all(|c| u8::try_from(c).is_ok()) {
        let len = name.chars().count();
        out.put(&[tag::ATOM, 0, len as u8])?;
        return out.put_each(len, name.chars().map(|c| c as u8));
    }
    match (name.len() as u16).to_be_bytes() {
        [0, len] => out.put(&[tag::SMALL_ATOM_UTF8, len]),
        [high, low] => out.put(&[tag::ATOM_UTF8, high, low]),
    }?;
    out.put(name.as_bytes())
}

fn float(out: &mut impl Sink, value: f64) -> Result {
    if out.minor_version() > 0 {
        return out.put(&[tag::NEW_FLOAT]).and(out.put(&value.to_be_bytes()));
    }
    out.put(&[tag::FLOAT])?;
    out.put(&float_text(value).ok_or(EncodeError::Unsupported)?)
}

/// What C's `%.20e` prints, padded with zeros. Rust's exponent has no plus sign and no padding.
fn float_text(value: f64) -> Option<[u8; FLOAT_TEXT_BYTES]> {
    let (mut rusts, mut text) = ([0; FLOAT_TEXT_BYTES], [0; FLOAT_TEXT_BYTES]);
    write!(&mut rusts[..], "{value:.20e}").ok()?;
    let (digits, exponent) = str::from_utf8(&rusts).ok()?.trim_end_matches('\0').split_once('e')?;
    write!(&mut text[..], "{digits}e{:+03}", exponent.parse::<i16>().ok()?).ok()?;
    Some(text)
}

/// A field or integer of 32 bits.
fn narrow(out: &mut impl Sink, bits: u32) -> Result {
    match bits.to_be_bytes() {
        [0, 0, 0, byte] => out.put(&[tag::SMALL_INTEGER, byte]),
        [a, b, c, d] => out.put(&[tag::INTEGER, a, b, c, d]),
    }
}

fn integer(out: &mut impl Sink, integer: Integer<'_>) -> Result {
    if let Some(value) = integer.to_i64().and_then(|value| i32::try_from(value).ok()) {
        return narrow(out, value.cast_unsigned());
    }
    let magnitude = integer.magnitude_bytes();
    match u8::try_from(magnitude.len()) {
        Ok(len) => out.put(&[tag::SMALL_BIG, len]),
        Err(_) => out.put_count(tag::LARGE_BIG, magnitude.len()),
    }?;
    out.put(&[integer.is_negative().into()])?;
    out.put_each(magnitude.len(), magnitude)
}

fn bitstring(out: &mut impl Sink, bits: Bits<'_>) -> Result {
    if bits.is_binary() {
        out.put_count(tag::BINARY, bits.byte_len())?;
    } else {
        out.put_count(tag::BIT_BINARY, bits.byte_len())?;
        out.put(&[(bits.bit_len() % 8) as u8])?;
    }
    match bits.as_bytes() {
        Some(bytes) => out.put(bytes),
        None => out.put_each(bits.byte_len(), bits.bytes()),
    }
}

fn own_identifier(out: &mut impl Sink, runtime: &Runtime, id: ExternalId) -> Result {
    let (node, creation) = runtime.node();
    identifier(out, runtime.atom_name(node).or(Err(EncodeError::Unsupported))?, creation, id)
}

fn identifier(out: &mut impl Sink, node: &str, creation: u32, id: ExternalId) -> Result {
    let mut write = |start: &[u8], first: &[u32], rest: &[u32]| {
        out.put(start)?;
        name_of_atom(out, node)?;
        first.iter().chain(rest).try_for_each(|number| out.put(&number.to_be_bytes()))
    };
    match id {
        ExternalId::Pid { id, serial } => write(&[tag::NEW_PID], &[id, serial], &[creation]),
        ExternalId::Port(id) => {
            write(&[tag::V4_PORT], &[(id >> 32) as u32, id as u32], &[creation])
        }
        ExternalId::Reference(numbers) => {
            let numbers = numbers.as_slice();
            write(&[tag::NEWER_REFERENCE, 0, numbers.len() as u8], &[creation], numbers)
        }
        _ => Err(EncodeError::Unsupported),
    }
}

fn fun<'h>(out: &mut impl Sink, fun: Fun<'h>) -> Result<Inside<'h>> {
    let Some(origin) = fun.origin() else {
        out.put(&[tag::EXPORT])?;
        atom(out, fun.module())?;
        atom(out, fun.name())?;
        return narrow(out, fun.arity().into()).and(Ok(Inside::Nothing));
    };
    out.put_count(tag::NEW_FUN, 0)?;
    out.put(&[fun.arity()])?;
    out.put(&origin.uniq)?;
    out.put(&origin.index.to_be_bytes())?;
    out.put(&count_bytes(fun.captured().len())?)?;
    atom(out, fun.module())?;
    narrow(out, origin.old_index)?;
    narrow(out, origin.old_uniq)?;
    // OTP ignores the pid of the closure's creator.
    identifier(out, "nonode@nohost", 0, ExternalId::Pid { id: 0, serial: 0 })?;
    Ok(Inside::Captured(fun.captured()))
}

fn record(out: &mut impl Sink, record: Record<'_>) -> Result {
    out.put_count(tag::RECORD, record.fields().len())?;
    out.put(&[record.is_exported().into()])?;
    let names = [record.module(), record.name()];
    names.iter().chain(record.fields()).try_for_each(|&name| atom(out, name))
}
