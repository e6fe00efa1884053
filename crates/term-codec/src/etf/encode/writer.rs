//! The loop that writes a term, parents first.

use std::mem;

use runtime::{Entries, Heap, Term};

use super::common::common_leaf;
use super::head::{Inside, head, list, string_len, tuple};
use super::output::Output;
use super::sink::{Sink, Style, count_bytes};
use super::{Encoder, Result, push};
use crate::etf::stack::Slots;
use crate::etf::{EncodeError, VERSION};

/// What is left to write of one or more open terms: `siblings`, and then `rest`.
#[derive(Clone, Copy)]
struct Pending<'h> {
    siblings: &'h [Term<'h>],
    rest: Rest<'h>,
}

#[derive(Clone, Copy)]
enum Rest<'h> {
    Nothing,
    /// More of a list's elements, and then its tail.
    Tail(Term<'h>),
    /// More entries of the innermost map.
    Entries,
    /// A value of that map, and then its entries.
    Value(Term<'h>),
    /// The end of the closure whose size field is at this position.
    Size(usize),
}

impl Pending<'_> {
    const NONE: Self = Pending { siblings: &[], rest: Rest::Nothing };
}

/// The open terms outside the innermost, which the loop holds itself.
struct Outer<'h> {
    pending: Slots<Pending<'h>, 6>,
    height: usize,
    /// The innermost open map is apart, so that one with no other inside allocates nothing.
    map: Option<Entries<'h>>,
    maps: Vec<Entries<'h>>,
}

impl<'h> Outer<'h> {
    #[inline(always)]
    fn push(&mut self, pending: Pending<'h>) -> Result {
        loop {
            if let Some(slot) = self.pending.all().get_mut(self.height) {
                *slot = pending;
                self.height += 1;
                return Ok(());
            }
            self.pending.grow(0, &mut Vec::<Pending<'h>>::new()).map_err(EncodeError::no_memory)?;
        }
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Pending<'h>> {
        self.height = self.height.checked_sub(1)?;
        self.pending.all().get(self.height).copied()
    }

    /// Puts off what is left of `inner`, and starts on `next`.
    #[inline(always)]
    fn open(&mut self, inner: &mut Pending<'h>, next: Pending<'h>) -> Result {
        match mem::replace(inner, next) {
            Pending { siblings: [], rest: Rest::Nothing } => Ok(()),
            before => self.push(before),
        }
    }

    /// The rest of `inner` comes after any siblings, so with none of its own it need not be put off.
    #[inline(always)]
    fn open_terms(&mut self, inner: &mut Pending<'h>, siblings: &'h [Term<'h>]) -> Result {
        if !inner.siblings.is_empty() {
            self.push(mem::replace(inner, Pending::NONE))?;
        }
        inner.siblings = siblings;
        Ok(())
    }

    #[inline(never)]
    fn next_entry(&mut self) -> Option<(Term<'h>, Term<'h>)> {
        let entry = self.map.as_mut()?.next();
        if entry.is_none() {
            self.map = self.maps.pop();
        }
        entry
    }
}

/// Appends the version and `term`. After an error, `bytes` may have grown.
pub(super) fn write<'h>(
    encoder: &Encoder,
    heap: &Heap<'h>,
    mut term: Term<'h>,
    bytes: &mut Vec<u8>,
) -> Result {
    let style = &Style::new(heap, encoder.minor_version)?;
    let mut out = Output::new(bytes, encoder.max_bytes, style, term)?;
    let mut outer =
        Outer { pending: Slots::new(Pending::NONE), height: 0, map: None, maps: Vec::new() };
    let (mut inner, mut room) = (Pending::NONE, out.room());
    room.put(&[VERSION])?;
    // The room that there was before `term`, of which a part may have been written in vain.
    let mut left = room.0.len();
    let mut is_whole = common_leaf(&mut room, style, term).ok();
    loop {
        match is_whole {
            Some(true) => {}
            Some(false)
                if let Some(elements) = term.as_tuple()
                    && tuple(&mut room, elements).is_ok() =>
            {
                outer.open_terms(&mut inner, elements)?;
            }
            Some(false)
                if term.as_cons().is_some()
                    && string_len(term).is_none()
                    && list(&mut room, term).is_ok() =>
            {
                outer.open(&mut inner, Pending { rest: Rest::Tail(term), ..Pending::NONE })?;
            }
            _ => {
                out.end = out.bytes.len() - left;
                if let Some(next) = write_other(&mut out, style, &mut outer, term)? {
                    outer.open(&mut inner, next)?;
                }
                room = out.room();
            }
        }
        // Leaves are written by the loops that find them.
        'next: loop {
            while let Some(&sibling) = inner.siblings.split_off_first() {
                (left, is_whole) = (room.0.len(), common_leaf(&mut room, style, sibling).ok());
                if is_whole != Some(true) {
                    term = sibling;
                    break 'next;
                }
            }
            (term, inner.rest) = match inner.rest {
                Rest::Tail(mut list) => {
                    while let Some((head, tail)) = list.as_cons() {
                        (left, is_whole) = (room.0.len(), common_leaf(&mut room, style, head).ok());
                        if is_whole != Some(true) {
                            (term, inner.rest) = (head, Rest::Tail(tail));
                            break 'next;
                        }
                        list = tail;
                    }
                    (list, Rest::Nothing)
                }
                Rest::Value(value) => (value, Rest::Entries),
                Rest::Entries if let Some((key, value)) = outer.next_entry() => {
                    (key, Rest::Value(value))
                }
                rest => {
                    let next = outer.pop();
                    if next.is_none() || matches!(rest, Rest::Size(_)) {
                        left = room.0.len();
                        out.end = out.bytes.len() - left;
                        if let Rest::Size(at) = rest {
                            out.bytes[at..][..4].copy_from_slice(&count_bytes(out.end - at)?);
                        }
                        if next.is_none() {
                            return out.finish();
                        }
                        room = out.room();
                    }
                    inner = next.unwrap_or(Pending::NONE);
                    continue;
                }
            };
            (left, is_whole) = (room.0.len(), common_leaf(&mut room, style, term).ok());
            if is_whole != Some(true) {
                break;
            }
        }
    }
}

/// Writes the head of a map or a rare term, or of any for which the output must grow.
#[inline(never)]
fn write_other<'h>(
    out: &mut Output<'_, 'h>,
    style: &Style<'h>,
    outer: &mut Outer<'h>,
    term: Term<'h>,
) -> Result<Option<Pending<'h>>> {
    let start = out.end;
    let (siblings, rest): (&[_], _) = match head(out, style, term)? {
        Inside::Nothing => return Ok(None),
        Inside::Terms(terms) => (terms, Rest::Nothing),
        Inside::Captured(terms) => (terms, Rest::Size(start + 1)),
        Inside::List(list) => (&[], Rest::Tail(list)),
        Inside::Entries(map) => {
            outer.map.replace(map.iter()).map_or(Ok(()), |map| push(&mut outer.maps, map))?;
            (&[], Rest::Entries)
        }
    };
    Ok(Some(Pending { siblings, rest }))
}
