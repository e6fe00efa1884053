//! The loop that writes a term, parents first.

use std::mem;

use runtime::{Entries, Heap, Term};

use super::atoms::{AtomCache, Encoded};
use super::head::{Inside, Sink, count_bytes, head, list_shape};
use super::output::Output;
use super::{Encoder, Result, push};
use crate::etf::{VERSION, tag};

/// What is left of a term that has been opened.
#[derive(Clone, Copy)]
enum Pending<'h> {
    One(Term<'h>),
    Terms(&'h [Term<'h>]),
    /// The rest of a list's elements, and then its tail.
    Tail(Term<'h>),
    /// The rest of the last of `maps`.
    Entries,
    /// The end of the closure whose size field is at this position.
    Size(usize),
}

struct Writer<'a, 'h> {
    out: Output<'a, 'h>,
    atoms: &'a mut AtomCache,
    pending: Vec<Pending<'h>>,
    maps: Vec<Entries<'h>>,
}

/// Appends the version and `term`. After an error, `bytes` may have grown.
pub(super) fn write<'h>(
    encoder: &mut Encoder,
    heap: &Heap<'h>,
    term: Term<'h>,
    bytes: &mut Vec<u8>,
) -> Result {
    encoder.atoms.serve(heap.runtime());
    let out = Output::new(bytes, encoder.max_bytes, encoder.minor_version, heap.runtime(), term);
    let mut writer =
        Writer { out, atoms: &mut encoder.atoms, pending: Vec::new(), maps: Vec::new() };
    writer.out.put(&[VERSION])?;
    let mut next = Some(term);
    while let Some(term) = next {
        if let Some(rare) = writer.write_common(term)? {
            writer.write_any(heap, rare)?;
        }
        next = writer.resume()?;
    }
    writer.out.finish()
}

impl<'h> Writer<'_, 'h> {
    /// Writes small integers, known atoms, small tuples and lists, from `term` on, for as long as
    /// there is room and nothing else comes. Returns the term that it stopped at, if any.
    #[inline(never)]
    fn write_common(&mut self, mut term: Term<'h>) -> Result<Option<Term<'h>>> {
        let (atoms, pending, total) = (&*self.atoms, &mut self.pending, self.out.bytes.len());
        let mut room = &mut self.out.bytes[self.out.end..];
        let mut siblings: &[Term<'h>] = &[];
        let stopped_at = loop {
            let Some(next) = room.first_chunk_mut::<{ size_of::<Encoded>() }>() else {
                break Some(term);
            };
            let mut put = |bytes: &[u8]| {
                next[..bytes.len()].copy_from_slice(bytes);
                bytes.len()
            };
            let len = if let Some(elements) = term.as_tuple() {
                let Ok(arity) = u8::try_from(elements.len()) else { break Some(term) };
                postpone(pending, mem::replace(&mut siblings, elements))?;
                put(&[tag::SMALL_TUPLE, arity])
            } else if let Some(value) = term.as_i64() {
                match i32::try_from(value).map(i32::to_be_bytes) {
                    Ok([0, 0, 0, byte]) => put(&[tag::SMALL_INTEGER, byte]),
                    Ok([a, b, c, d]) => put(&[tag::INTEGER, a, b, c, d]),
                    Err(_) => break Some(term),
                }
            } else if term.as_cons().is_some() {
                let (len, false) = list_shape(term) else { break Some(term) };
                postpone(pending, mem::take(&mut siblings))?;
                push(pending, Pending::Tail(term))?;
                let [a, b, c, d] = count_bytes(len)?;
                put(&[tag::LIST, a, b, c, d])
            } else if let Some(encoded) = atoms.get(term) {
                put(encoded);
                2 + usize::from(encoded[1])
            } else if term.is_nil() {
                put(&[tag::NIL])
            } else {
                break Some(term);
            };
            room = &mut room[len..];
            match next_common(pending, &mut siblings) {
                Some(next) => term = next,
                None => break None,
            }
        };
        self.out.end = total - room.len();
        postpone(pending, siblings)?;
        Ok(stopped_at)
    }

    fn write_any(&mut self, heap: &Heap<'h>, term: Term<'h>) -> Result {
        if self.out.bytes.len() - self.out.end < size_of::<Encoded>() {
            self.out.grow(0)?;
        }
        let start = self.out.end;
        match head(&mut self.out, heap.runtime(), term)? {
            Inside::Nothing if self.out.minor_version() < 2 => Ok(()),
            Inside::Nothing => self.atoms.insert(term),
            Inside::Terms(terms) => postpone(&mut self.pending, terms),
            Inside::Captured(terms) => {
                push(&mut self.pending, Pending::Size(start + 1))?;
                postpone(&mut self.pending, terms)
            }
            Inside::List(list) => push(&mut self.pending, Pending::Tail(list)),
            Inside::Entries(map) => {
                push(&mut self.maps, map.iter())?;
                push(&mut self.pending, Pending::Entries)
            }
        }
    }

    /// The next term to write.
    fn resume(&mut self) -> Result<Option<Term<'h>>> {
        loop {
            let mut siblings: &[Term<'h>] = &[];
            if let Some(term) = next_common(&mut self.pending, &mut siblings) {
                return postpone(&mut self.pending, siblings).and(Ok(Some(term)));
            }
            if let Some(&Pending::Size(at)) = self.pending.last() {
                self.out.bytes[at..][..4].copy_from_slice(&count_bytes(self.out.end - at)?);
            } else if let Some((key, value)) = self.maps.last_mut().and_then(Iterator::next) {
                return push(&mut self.pending, Pending::One(value)).and(Ok(Some(key)));
            } else if self.maps.pop().is_none() {
                return Ok(None);
            }
            self.pending.pop();
        }
    }
}

#[inline(always)]
fn postpone<'h>(pending: &mut Vec<Pending<'h>>, terms: &'h [Term<'h>]) -> Result {
    if terms.is_empty() { Ok(()) } else { push(pending, Pending::Terms(terms)) }
}

/// The next of `siblings`, or else of `pending`, unless a map or the end of a closure comes first.
#[inline(always)]
fn next_common<'h>(
    pending: &mut Vec<Pending<'h>>,
    siblings: &mut &'h [Term<'h>],
) -> Option<Term<'h>> {
    if let Some(sibling) = siblings.split_off_first() {
        return Some(*sibling);
    }
    let term = match pending.last_mut()? {
        Pending::Terms(terms) => {
            *siblings = terms;
            *siblings.split_off_first()?
        }
        Pending::Tail(list) => match list.as_cons() {
            Some((head, tail)) => {
                *list = tail;
                return Some(head);
            }
            None => *list,
        },
        Pending::One(term) => *term,
        Pending::Entries | Pending::Size(_) => return None,
    };
    pending.pop();
    Some(term)
}
