//! The loop that writes a term, parents first.
//!
//! Invariant: each `Entries` and `Value` among what is pending has its map in `map` or `maps`.

use std::mem;

use runtime::{Entries, Heap, Term};

use super::common::common_leaf;
use super::head::{Inside, head, list, string_len, tuple};
use super::output::{Output, Room};
use super::sink::{Style, count_bytes};
use super::{Encoder, Result, push};
use crate::etf::stack::Slots;
use crate::etf::{EncodeError, VERSION};

/// What is left of a term that has been opened.
#[derive(Clone, Copy)]
enum Pending<'h> {
    Terms(&'h [Term<'h>]),
    /// The rest of a list's elements, and then its tail.
    Tail(Term<'h>),
    /// The rest of the innermost map.
    Entries,
    /// A value of that map, and then the rest of it.
    Value(Term<'h>),
    /// The end of the closure whose size field is at this position.
    Size(usize),
}

/// Where [`write_common`] stopped.
enum Stop<'h> {
    /// Before this term.
    At(Term<'h>),
    /// Where a map goes on, or a closure or the whole term ends.
    Between,
}

struct Writer<'a, 'h> {
    out: Output<'a, 'h>,
    style: &'a Style<'h>,
    pending: Slots<Pending<'h>, 10>,
    height: usize,
    /// The innermost open map is apart, so that one with no other inside allocates nothing.
    map: Option<Entries<'h>>,
    maps: Vec<Entries<'h>>,
}

/// Appends the version and `term`. After an error, `bytes` may have grown.
pub(super) fn write<'h>(
    encoder: &Encoder,
    heap: &Heap<'h>,
    term: Term<'h>,
    bytes: &mut Vec<u8>,
) -> Result {
    let style = &Style::new(heap, encoder.minor_version)?;
    let out = Output::new(bytes, encoder.max_bytes, style, term)?;
    let pending = Slots::new(Pending::Entries);
    let mut writer = Writer { out, style, pending, height: 0, map: None, maps: Vec::new() };
    writer.out.bytes[writer.out.end] = VERSION;
    writer.out.end += 1;
    let mut next = Some(term);
    while let Some(term) = next {
        let (out, pending) = (&mut writer.out, writer.pending.all());
        let (stop, left) = write_common(out.room(), style, pending, &mut writer.height, term);
        out.end = out.bytes.len() - left;
        if let Stop::At(term) = stop {
            writer.write_any(term)?;
        }
        next = writer.resume()?;
    }
    writer.out.finish()
}

/// Writes common terms from `term` on, while there is room for them and on the stack. Also says how
/// much room is left.
#[inline(never)]
fn write_common<'h>(
    mut room: Room<'_>,
    style: &Style<'h>,
    pending: &mut [Pending<'h>],
    stored_height: &mut usize,
    mut term: Term<'h>,
) -> (Stop<'h>, usize) {
    let mut height = *stored_height;
    // The next terms to write, which belong on top of the stack. There is always a slot for them.
    let mut siblings: &[Term<'h>] = &[];
    let mut left;
    let stop = loop {
        left = room.0.len();
        if let Some(elements) = term.as_tuple() {
            let Some([slot, _]) = pending[height..].first_chunk_mut() else { break Stop::At(term) };
            if tuple(&mut room, elements).is_err() {
                break Stop::At(term);
            }
            *slot = Pending::Terms(siblings);
            height += usize::from(!mem::replace(&mut siblings, elements).is_empty());
        } else {
            match common_leaf(&mut room, style, term) {
                Ok(true) => {}
                Ok(false) if term.as_cons().is_some() && height + 2 < pending.len() => {
                    if string_len(term).is_some() || list(&mut room, term).is_err() {
                        break Stop::At(term);
                    }
                    pending[height] = Pending::Terms(siblings);
                    height += usize::from(!mem::take(&mut siblings).is_empty());
                    pending[height] = Pending::Tail(term);
                    height += 1;
                }
                _ => break Stop::At(term),
            }
        }
        match next_common(pending, &mut height, &mut siblings) {
            Some(next) => term = next,
            None => {
                left = room.0.len();
                break Stop::Between;
            }
        }
    };
    if !siblings.is_empty() {
        pending[height] = Pending::Terms(siblings);
        height += 1;
    }
    *stored_height = height;
    (stop, left)
}

/// The next of `siblings`, or else of `pending`, unless a map goes on or a closure ends first.
#[inline(always)]
fn next_common<'h>(
    pending: &mut [Pending<'h>],
    height: &mut usize,
    siblings: &mut &'h [Term<'h>],
) -> Option<Term<'h>> {
    if let Some(sibling) = siblings.split_off_first() {
        return Some(*sibling);
    }
    let top = pending.get_mut(height.wrapping_sub(1))?;
    let term = match top {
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
        _ => return None,
    };
    *height -= 1;
    Some(term)
}

impl<'h> Writer<'_, 'h> {
    /// Leaves some slots spare, for [`write_common`].
    fn push(&mut self, pending: Pending<'h>) -> Result {
        if self.height + 3 >= self.pending.all().len() {
            self.pending.grow(0, &mut Vec::<Pending<'h>>::new()).map_err(EncodeError::no_memory)?;
        }
        if !matches!(pending, Pending::Terms([])) {
            self.pending.all()[self.height] = pending;
            self.height += 1;
        }
        Ok(())
    }

    #[inline(never)]
    fn write_any(&mut self, term: Term<'h>) -> Result {
        let start = self.out.end;
        match head(&mut self.out, self.style, term)? {
            Inside::Nothing => Ok(()),
            Inside::Terms(terms) => self.push(Pending::Terms(terms)),
            Inside::Captured(terms) => {
                self.push(Pending::Size(start + 1))?;
                self.push(Pending::Terms(terms))
            }
            Inside::List(list) => self.push(Pending::Tail(list)),
            Inside::Entries(map) => {
                self.map.replace(map.iter()).map_or(Ok(()), |outer| push(&mut self.maps, outer))?;
                self.push(Pending::Entries)
            }
        }
    }

    /// The next term to write.
    #[inline(always)]
    fn resume(&mut self) -> Result<Option<Term<'h>>> {
        while let Some(top) = self.pending.all()[..self.height].last_mut() {
            match *top {
                Pending::Value(value) => {
                    *top = Pending::Entries;
                    return Ok(Some(value));
                }
                Pending::Entries => match self.map.as_mut().and_then(Iterator::next) {
                    Some((key, value)) => {
                        *top = Pending::Value(value);
                        return Ok(Some(key));
                    }
                    None => self.map = self.maps.pop(),
                },
                Pending::Size(at) => {
                    self.out.bytes[at..][..4].copy_from_slice(&count_bytes(self.out.end - at)?);
                }
                Pending::Terms(_) | Pending::Tail(_) => {
                    let mut siblings: &[Term<'h>] = &[];
                    let term = next_common(self.pending.all(), &mut self.height, &mut siblings);
                    return self.push(Pending::Terms(siblings)).and(Ok(term));
                }
            }
            self.height -= 1;
        }
        Ok(None)
    }
}
