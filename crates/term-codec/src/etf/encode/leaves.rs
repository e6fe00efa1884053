//! The bytes of the terms that hold no others.

use std::io::Write;

use runtime::{Bits, ExternalId, Term};

use super::Result;
use super::sink::{Sink, Style};
use crate::etf::tag::FLOAT_TEXT_BYTES;
use crate::etf::{EncodeError, tag};

#[inline(always)]
pub(super) fn atom<S: Sink>(
    out: &mut S,
    style: &Style<'_>,
    atom: Term<'_>,
) -> Result<(), S::Error> {
    if let Some((name, len)) = atom.as_short_atom()
        && style.minor_version >= 2
    {
        let write = |room: &mut [u8; 18]| {
            (room[0], room[1]) = (tag::SMALL_ATOM_UTF8, len as u8);
            room[2..].copy_from_slice(&name);
            2 + len
        };
        return out.fill_some(write).map(drop);
    }
    name_of_atom(out, style, atom.as_atom().ok_or(EncodeError::Unsupported)?)
}

#[inline(always)]
pub(super) fn name_of_atom<S: Sink>(
    out: &mut S,
    style: &Style<'_>,
    name: &str,
) -> Result<(), S::Error> {
    if style.minor_version < 2
        && let Some(len) = latin1_len(name)
    {
        out.put(&[tag::ATOM, 0, len])?;
        return out.fill(len.into(), |room| write_latin1(room, name));
    }
    match u8::try_from(name.len()) {
        Ok(len) => out.put(&[tag::SMALL_ATOM_UTF8, len]),
        Err(_) => out.put_tagged(tag::ATOM_UTF8, (name.len() as u16).to_be_bytes()),
    }?;
    out.put(name.as_bytes())
}

#[inline(never)]
fn latin1_len(name: &str) -> Option<u8> {
    name.chars().try_fold(0u8, |len, c| u8::try_from(c).ok().and(len.checked_add(1)))
}

#[inline(never)]
fn write_latin1(room: &mut [u8], name: &str) {
    room.iter_mut().zip(name.chars()).for_each(|(to, c)| *to = c as u8);
}

#[inline(always)]
pub(super) fn float<S: Sink>(out: &mut S, style: &Style<'_>, value: f64) -> Result<(), S::Error> {
    match style.minor_version {
        0 => out.put_tagged(tag::FLOAT, float_text(value).ok_or(EncodeError::Unsupported)?),
        _ => out.put_tagged(tag::NEW_FLOAT, value.to_be_bytes()),
    }
}

/// What C's `%.20e` prints, padded with zeros. Rust's exponent has no plus sign and no padding.
#[cold]
fn float_text(value: f64) -> Option<[u8; FLOAT_TEXT_BYTES]> {
    let (mut rusts, mut text) = ([0; FLOAT_TEXT_BYTES], [0; FLOAT_TEXT_BYTES]);
    write!(&mut rusts[..], "{value:.20e}").ok()?;
    let (digits, exponent) = str::from_utf8(&rusts).ok()?.trim_end_matches('\0').split_once('e')?;
    write!(&mut text[..], "{digits}e{:+03}", exponent.parse::<i16>().ok()?).ok()?;
    Some(text)
}

/// A field or integer of 32 bits.
#[inline(always)]
pub(super) fn narrow<S: Sink>(out: &mut S, bits: u32) -> Result<(), S::Error> {
    match u8::try_from(bits) {
        Ok(byte) => out.put(&[tag::SMALL_INTEGER, byte]),
        Err(_) => out.put_tagged(tag::INTEGER, bits.to_be_bytes()),
    }
}

/// An integer that does not fit 32 bits.
#[inline(always)]
pub(super) fn wide<S: Sink>(
    out: &mut S,
    negative: bool,
    magnitude: &[usize],
) -> Result<(), S::Error> {
    const LIMB_BYTES: usize = size_of::<usize>();
    let (top, lower) = magnitude.split_last().ok_or(EncodeError::Unsupported)?;
    let top_bytes = LIMB_BYTES - top.leading_zeros() as usize / 8;
    match size_of_val(lower) + top_bytes {
        len @ ..=0xff => out.put(&[tag::SMALL_BIG, len as u8, negative.into()]),
        len => out.put_count(tag::LARGE_BIG, len).and(out.put(&[negative.into()])),
    }?;
    lower.iter().try_for_each(|limb| out.put(&limb.to_le_bytes()))?;
    let write = |room: &mut [u8; LIMB_BYTES]| {
        *room = top.to_le_bytes();
        top_bytes
    };
    out.fill_some(write).map(drop)
}

#[inline(always)]
pub(super) fn binary<S: Sink>(out: &mut S, bytes: &[u8]) -> Result<(), S::Error> {
    out.put_count(tag::BINARY, bytes.len())?;
    out.put(bytes)
}

pub(super) fn bitstring<S: Sink>(out: &mut S, bits: Bits<'_>) -> Result<(), S::Error> {
    if bits.is_binary() {
        out.put_count(tag::BINARY, bits.byte_len())?;
    } else {
        out.put_count(tag::BIT_BINARY, bits.byte_len())?;
        out.put(&[(bits.bit_len() % 8) as u8])?;
    }
    out.put_each(bits.byte_len(), bits.bytes())
}

#[inline(always)]
pub(super) fn pid<S: Sink>(
    out: &mut S,
    style: &Style<'_>,
    node: (Term<'_>, u32),
    [id, serial]: [u32; 2],
) -> Result<(), S::Error> {
    identifier(out, style, &[tag::NEW_PID], node.0, &[id, serial, node.1])
}

pub(super) fn external<S: Sink>(
    out: &mut S,
    style: &Style<'_>,
    node: (Term<'_>, u32),
    id: ExternalId,
) -> Result<(), S::Error> {
    match id {
        ExternalId::Pid { id, serial } => pid(out, style, node, [id, serial]),
        ExternalId::Port(id) => {
            identifier(out, style, &[tag::V4_PORT], node.0, &[(id >> 32) as u32, id as u32, node.1])
        }
        ExternalId::Reference(numbers) => reference(out, style, node, numbers.as_slice()),
        _ => Err(EncodeError::Unsupported.into()),
    }
}

#[inline(always)]
pub(super) fn reference<S: Sink>(
    out: &mut S,
    style: &Style<'_>,
    node: (Term<'_>, u32),
    numbers: &[u32],
) -> Result<(), S::Error> {
    identifier(out, style, &[tag::NEWER_REFERENCE, 0, numbers.len() as u8], node.0, &[node.1])?;
    fields(out, numbers)
}

#[inline(always)]
fn identifier<S: Sink>(
    out: &mut S,
    style: &Style<'_>,
    start: &[u8],
    node: Term<'_>,
    numbers: &[u32],
) -> Result<(), S::Error> {
    out.put(start)?;
    atom(out, style, node)?;
    fields(out, numbers)
}

#[inline(always)]
fn fields<S: Sink>(out: &mut S, numbers: &[u32]) -> Result<(), S::Error> {
    out.fill(size_of_val(numbers), |room| {
        room.as_chunks_mut().0.iter_mut().zip(numbers).for_each(|(to, n)| *to = n.to_be_bytes());
    })
}
