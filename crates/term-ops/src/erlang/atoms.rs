//! Atoms as text, and back.

use runtime::Term;

use super::binaries::list_of_bytes;
use crate::arguments::{binary, bytes, character, each};
use crate::context::Context;
use crate::error::{Error, Result, require};
use crate::gather::Gather;

const MAX_CHARACTERS: usize = 255;

/// Whether the encoding is Latin-1 and not UTF-8.
fn is_latin1<'h>(encoding: Term<'h>) -> Result<'h, bool> {
    match encoding.as_atom() {
        Some("latin1") => Ok(true),
        Some("utf8" | "unicode") => Ok(false),
        _ => Err(Error::BadArg),
    }
}

#[inline]
fn push<'h>(cx: &Context<'_, 'h>, name: &mut Gather<u8>, character: char) -> Result<'h, ()> {
    match u8::try_from(character) {
        Ok(ascii @ ..128) => name.push(cx.heap, ascii),
        _ => {
            character.encode_utf8(&mut [0; 4]).bytes().try_for_each(|byte| name.push(cx.heap, byte))
        }
    }
}

fn named<'h>(cx: &Context<'_, 'h>, name: &[u8], existing: bool) -> Result<'h> {
    let Ok(name) = str::from_utf8(name) else {
        // OTP stops at the greatest length, before it sees what is wrong after it.
        let valid = name.utf8_chunks().next().map_or(0, |chunk| chunk.valid().chars().count());
        return check_len(valid < MAX_CHARACTERS, existing).and(Err(Error::BadArg));
    };
    if existing {
        cx.term(cx.heap.runtime().existing_atom(name).ok_or(Error::BadArg)?)
    } else {
        Ok(cx.heap.atom(name)?)
    }
}

/// No atom exists with a name that is too long.
fn check_len<'h>(fits: bool, existing: bool) -> Result<'h, ()> {
    require(fits).map_err(|error| if existing { error } else { Error::SystemLimit })
}

fn from_list<'h>(cx: &Context<'_, 'h>, list: Term<'h>, existing: bool) -> Result<'h> {
    let (mut name, mut characters) = (Gather::new(0), 0);
    each(cx, list, |element| {
        characters += 1;
        check_len(characters <= MAX_CHARACTERS, existing)?;

        push(cx, &mut name, character(element).ok_or(Error::BadArg)?)
    })?;
    named(cx, &name, existing)
}

fn from_binary<'h>(
    cx: &Context<'_, 'h>,
    text: Term<'h>,
    encoding: Term<'h>,
    existing: bool,
) -> Result<'h> {
    let (text, latin1) = (binary(text)?, is_latin1(encoding)?);
    check_len(
        text.byte_len() <= if latin1 { MAX_CHARACTERS } else { 4 * MAX_CHARACTERS },
        existing,
    )?;
    let text = bytes(text)?;
    if !latin1 || text.is_ascii() {
        return named(cx, &text, existing);
    }
    let mut name = Gather::new(0);
    text.iter().try_for_each(|&byte| push(cx, &mut name, byte.into()))?;
    named(cx, &name, existing)
}

/// `atom_to_list/1`.
///
/// # Errors
/// `badarg` for no atom, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn atom_to_list<'h>(cx: &Context<'_, 'h>, atom: Term<'h>) -> Result<'h> {
    let name = atom.as_atom().ok_or(Error::BadArg)?;
    if name.is_ascii() {
        return list_of_bytes(cx, name.as_bytes(), Term::NIL);
    }
    name.chars().try_rfold(Term::NIL, |tail, character| Ok(cx.heap.cons(character.into(), tail)?))
}

/// `atom_to_binary/2`.
///
/// # Errors
/// `badarg` for no atom, an unknown encoding, or a name that the encoding cannot hold.
/// [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn atom_to_binary<'h>(cx: &Context<'_, 'h>, atom: Term<'h>, encoding: Term<'h>) -> Result<'h> {
    let name = atom.as_atom().ok_or(Error::BadArg)?;
    if !is_latin1(encoding)? || name.is_ascii() {
        return cx.term(name);
    }
    let mut text = Gather::new(0);
    for character in name.chars() {
        text.push(cx.heap, u8::try_from(character).map_err(|_| Error::BadArg)?)?;
    }
    Ok(cx.heap.binary(&text)?)
}

/// `list_to_atom/1`.
///
/// # Errors
/// `badarg` for no proper list of characters, and `system_limit` for over 255.
/// [`Exhausted`](crate::Error::Exhausted) if memory runs out or the table of atoms is full.
pub fn list_to_atom<'h>(cx: &Context<'_, 'h>, text: Term<'h>) -> Result<'h> {
    from_list(cx, text, false)
}

/// `list_to_existing_atom/1`.
///
/// # Errors
/// `badarg` for no proper list of characters or no such atom, or
/// [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn list_to_existing_atom<'h>(cx: &Context<'_, 'h>, text: Term<'h>) -> Result<'h> {
    from_list(cx, text, true)
}

/// `binary_to_atom/2`.
///
/// # Errors
/// `badarg` unless `text` is a binary in a known encoding, and `system_limit` for over 255
/// characters. [`Exhausted`](crate::Error::Exhausted) if memory runs out or the table of atoms is
/// full.
pub fn binary_to_atom<'h>(cx: &Context<'_, 'h>, text: Term<'h>, encoding: Term<'h>) -> Result<'h> {
    from_binary(cx, text, encoding, false)
}

/// `binary_to_existing_atom/2`.
///
/// # Errors
/// `badarg` unless `text` is a binary in a known encoding and there is such an atom, or
/// [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn binary_to_existing_atom<'h>(
    cx: &Context<'_, 'h>,
    text: Term<'h>,
    encoding: Term<'h>,
) -> Result<'h> {
    from_binary(cx, text, encoding, true)
}
