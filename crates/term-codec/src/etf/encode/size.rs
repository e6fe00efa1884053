//! The exact size of an encoded term, without walking a shared part again each time that it occurs.
//!
//! A part that took [`WORTH_KEEPING`] steps to measure is remembered, and from then on is one step.
//! So the table stays small for a term that shares nothing. A long list is measured in parts too,
//! because lists share their tails.

use hashbrown::HashMap;
use runtime::{Entries, Term};

use super::head::{Inside, head};
use super::sink::{Sink, Style};
use super::{Result, push};
use crate::etf::EncodeError;

const WORTH_KEEPING: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part {
    /// The term with this word.
    Whole(usize),
    /// The elements and tail of the list with this word.
    Tail(usize),
}

enum Pending<'h> {
    One(Term<'h>),
    Terms(&'h [Term<'h>]),
    /// The rest of a list, and how many more elements belong to the part that is open.
    Tail(Term<'h>, usize),
    Entries(Entries<'h>),
    /// The end of a part, with the counts at its start.
    End {
        part: Part,
        bytes: usize,
        steps: usize,
    },
}

struct Measure<'h> {
    allowed: usize,
    bytes: usize,
    steps: usize,
    known: HashMap<Part, usize>,
    pending: Vec<Pending<'h>>,
}

impl Sink for Measure<'_> {
    type Error = EncodeError;

    #[inline]
    fn fill_some<const N: usize>(
        &mut self,
        fill: impl FnOnce(&mut [u8; N]) -> usize,
    ) -> Result<usize> {
        let len = fill(&mut [0; N]);
        self.fill(len, |_| ()).and(Ok(len))
    }

    #[inline]
    fn fill(&mut self, len: usize, _: impl FnOnce(&mut [u8])) -> Result {
        let bytes = self.bytes.checked_add(len).filter(|&bytes| bytes <= self.allowed);
        self.bytes = bytes.ok_or(EncodeError::TooLarge { allowed: self.allowed })?;
        Ok(())
    }
}

/// The bytes of `term` with the version byte, if they are at most `allowed`.
pub(super) fn measure(style: &Style<'_>, term: Term<'_>, allowed: usize) -> Result<usize> {
    let mut this =
        Measure { allowed, bytes: 1, steps: 0, known: HashMap::new(), pending: Vec::new() };
    this.term(style, term)?;
    while let Some(pending) = this.pending.pop() {
        if let Some(term) = this.resume(pending)? {
            this.term(style, term)?;
        }
    }
    Ok(this.bytes)
}

impl<'h> Measure<'h> {
    fn term(&mut self, style: &Style<'_>, term: Term<'h>) -> Result {
        let part = Part::Whole(term.to_word());
        self.steps += 1;
        if self.recall(part)? {
            return Ok(());
        }
        let (bytes, steps) = (self.bytes, self.steps);
        let inside = match head(self, style, term)? {
            Inside::Nothing if term.as_cons().is_none() => return Ok(()),
            Inside::Nothing => {
                // A string took a step for each byte.
                self.steps += self.bytes - bytes;
                Pending::Terms(&[])
            }
            Inside::Terms(terms) | Inside::Captured(terms) => Pending::Terms(terms),
            Inside::List(list) => {
                // So did counting a list, even if its tail turns out to be known.
                self.steps += list.elements().take(WORTH_KEEPING).count();
                Pending::Tail(list, WORTH_KEEPING)
            }
            Inside::Entries(map) => Pending::Entries(map.iter()),
        };
        push(&mut self.pending, Pending::End { part, bytes, steps })?;
        push(&mut self.pending, inside)
    }

    /// Counts `part`, if its size is known.
    fn recall(&mut self, part: Part) -> Result<bool> {
        let Some(&bytes) = self.known.get(&part) else { return Ok(false) };
        self.fill(bytes, |_| ()).and(Ok(true))
    }

    /// The next term of `pending`, which is put back if it has more.
    fn resume(&mut self, pending: Pending<'h>) -> Result<Option<Term<'h>>> {
        let (term, rest) = match pending {
            Pending::One(term) | Pending::Terms(&[term]) => return Ok(Some(term)),
            Pending::Terms([]) => return Ok(None),
            Pending::Terms([first, rest @ ..]) => (*first, Pending::Terms(rest)),
            Pending::Tail(list, left) => {
                let Some((head, tail)) = list.as_cons() else { return Ok(Some(list)) };
                let part = Part::Tail(list.to_word());
                if self.recall(part)? {
                    return Ok(None);
                }
                if left == 0 {
                    let end = Pending::End { part, bytes: self.bytes, steps: self.steps };
                    push(&mut self.pending, end)?;
                }
                (head, Pending::Tail(tail, left.checked_sub(1).unwrap_or(WORTH_KEEPING)))
            }
            Pending::Entries(mut entries) => {
                let Some((key, value)) = entries.next() else { return Ok(None) };
                push(&mut self.pending, Pending::Entries(entries))?;
                (key, Pending::One(value))
            }
            Pending::End { part, bytes, steps } => {
                if self.steps - steps >= WORTH_KEEPING {
                    self.known.try_reserve(1).map_err(EncodeError::no_memory)?;
                    self.known.insert(part, self.bytes - bytes);
                    self.steps = steps;
                }
                return Ok(None);
            }
        };
        push(&mut self.pending, rest)?;
        Ok(Some(term))
    }
}
