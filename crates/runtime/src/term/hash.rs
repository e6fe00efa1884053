//! The content of a term as a stream of words, which is the same for equal terms whatever their heap or cells.
//!
//! No term's stream starts another's. Each part starts with a word whose tag says what follows: an immediate's, a
//! header's, or one of the two that a pointer has, since no address enters the stream.

use std::hash::{Hash, Hasher};

use heap_blocks::WorkStack;
use term_abi::layout::cons;
use term_abi::{Class, Kind, Word, word};

use crate::term::Term;
use crate::term::entries::Cursor;
use crate::term::map::Map;
use crate::term::parts::ExternalId;
use crate::term::shallow::rank;
use crate::term::view::View;

/// Starts a cons whose head follows. A small head is instead packed into the cons's own word.
const CONS: Word = word::TAG_BOXED;

// `feed` hashes the words of these cells, which is right only while equal values have the same kind.
// So a new kind of their types does not compile until it has been weighed there.
const _: () = {
    use Kind::{Bignum, Float, HeapBinary, RefcBinary, Reference, SubBinary, Tuple};
    let mut index = 0;
    while index < Kind::ALL.len() {
        let kind = Kind::ALL[index];
        assert!(
            matches!(
                kind.class(),
                None | Some(Class::Map | Class::Record | Class::Fun | Class::External)
            ) || matches!(
                kind,
                Tuple | Bignum | Float | Reference | HeapBinary | RefcBinary | SubBinary
            )
        );
        index += 1;
    }
};

/// Takes a term's stream. It is passed by value, so that its state can stay in registers.
pub(super) trait Sink: Hasher {
    fn two(&mut self, first: u64, second: u64);
    fn atom(&mut self, atom: Term<'_>);

    #[inline(always)]
    fn words(&mut self, words: &[Word]) {
        let (pairs, last) = words.as_chunks();
        pairs.iter().for_each(|&[first, second]| self.two(first as u64, second as u64));
        last.iter().for_each(|&word| self.write_usize(word));
    }

    #[inline(always)]
    fn immediate(&mut self, term: Term<'_>) {
        if word::is_atom(term.0) { self.atom(term) } else { self.write_usize(term.0) }
    }
}

/// The rest of a map, and the value of the key that is being read.
#[derive(Clone, Copy)]
struct Unread<'h>(Cursor<'h>, Option<Term<'h>>);

impl<'h> Unread<'h> {
    #[inline]
    fn next(&mut self) -> Option<Term<'h>> {
        self.1.take().or_else(|| {
            let (key, value) = self.0.next()?;
            self.1 = Some(value);
            Some(key)
        })
    }
}

/// Gives `sink` the stream of `term`. `None` if there is no memory for the work stacks.
#[inline(always)]
pub(super) fn feed<'h, S: Sink>(mut term: Term<'h>, mut sink: S) -> Option<S> {
    // The rest of the innermost cell, and of those around it, where an empty rest stands for the top of `maps`.
    let mut rest: &[Term<'h>] = &[];
    let mut outer = WorkStack::<&[Term<'h>], 16>::new();
    let mut maps = WorkStack::<Unread<'h>, 4>::new();
    loop {
        let mut inside: &[Term<'h>] = &[];
        let mut map = None;
        if word::is_immediate(term.0) {
            sink.immediate(term);
        } else if let Some(cell) = term.cons_cell() {
            if word::is_small(cell[cons::HEAD].0) {
                sink.write_usize(cell[cons::HEAD].0 & !word::TAG_MASK | word::TAG_LIST);
                term = cell[cons::TAIL];
                continue;
            }
            sink.write_usize(CONS);
            inside = cell;
        } else if let Some(elements) = term.terms(Kind::Tuple) {
            sink.write_usize(word::header(Kind::Tuple, elements.len()));
            inside = elements;
        } else if let Some(cell) = term.words(Kind::HeapBinary).or_else(|| term.words(Kind::Bignum))
        {
            sink.words(cell);
        } else if let Some(bits) = term.eight_bytes(Kind::Float) {
            sink.two(word::header(Kind::Float, 0) as u64, bits);
        } else if let Some(number) = term.eight_bytes(Kind::Reference) {
            sink.two(word::header(Kind::Reference, 0) as u64, number);
        } else {
            (sink, inside, map) = by_view(term, sink);
        }

        if !inside.is_empty() || map.is_some() {
            if !rest.is_empty() {
                outer.push(rest).ok()?;
            }
            rest = inside;
        }
        if let Some(map) = map {
            maps.push(Unread(map.cursor(), None)).ok()?;
            outer.push(&[]).ok()?;
        }
        term = loop {
            if let Some((&next, others)) = rest.split_first() {
                rest = others;
                break next;
            }
            let Some(resumed) = outer.pop() else { return Some(sink) };
            rest = resumed;
            if rest.is_empty() {
                if let Some(next) = maps.top_mut().and_then(Unread::next) {
                    outer.push(&[]).ok()?;
                    break next;
                }
                maps.pop();
            }
        };
    }
}

/// Feeds all of a term but the terms inside it, and returns those. It takes every type that [`feed`] does not know by
/// its kind of cell, so each value always goes the same way.
#[inline(never)]
fn by_view<'h, S: Sink>(term: Term<'h>, mut sink: S) -> (S, &'h [Term<'h>], Option<Map<'h>>) {
    let (view, mut inside, mut map) = (term.view(), &[][..], None);
    sink.write_usize(word::header(Kind::Filler, rank(view).into()));
    match view {
        View::Map(entries) => {
            sink.write_usize(entries.len());
            map = Some(entries);
        }
        View::Bitstring(bits) => bits.hash(&mut sink),
        View::Record(record) => {
            inside = record.values();
            sink.atom(record.module());
            sink.atom(record.name());
            sink.write_usize(inside.len());
        }
        View::Fun(fun) => {
            inside = fun.captured();
            sink.atom(fun.module());
            (fun.origin(), fun.arity(), inside.len()).hash(&mut sink);
            if fun.origin().is_none() {
                sink.atom(fun.name());
            }
        }
        View::External(external) => {
            sink.atom(external.node());
            sink.write_u32(external.creation());
            match external.id() {
                // Leading zeros do not tell two references apart.
                ExternalId::Reference(numbers) => numbers.padded.hash(&mut sink),
                id => id.hash(&mut sink),
            }
        }
        View::Integer(_)
        | View::Float(_)
        | View::Atom(_)
        | View::Reference(_)
        | View::Port(_)
        | View::Pid(_)
        | View::Tuple(_)
        | View::Nil
        | View::Cons(..) => unreachable!("`feed` knows every kind of these"),
    }
    (sink, inside, map)
}
