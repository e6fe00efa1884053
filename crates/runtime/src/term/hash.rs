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

// `skim` hashes the words of these cells, which is right only while equal values have the same kind.
// So a new kind of their types does not compile until it has been weighed there.
const _: () = {
    use Kind::{Bignum, Float, HeapBinary, RefcBinary, SubBinary, Tuple};
    let mut index = 0;
    while index < Kind::ALL.len() {
        let kind = Kind::ALL[index];
        assert!(
            matches!(
                kind.class(),
                None | Some(
                    Class::Reference
                        | Class::Map
                        | Class::Record
                        | Class::Fun
                        | Class::External
                        | Class::Object
                )
            ) || matches!(kind, Tuple | Bignum | Float | HeapBinary | RefcBinary | SubBinary)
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
    fn reference(&mut self, number: u64) {
        self.two(word::header(Kind::Reference, 0) as u64, number);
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

/// The rests of the cells around the innermost. An empty one is a floor, which ends the skimming.
type Outer<'h> = WorkStack<&'h [Term<'h>], 16>;

/// Gives `sink` the stream of `term`. `None` if there is no memory for the work stacks.
#[inline(always)]
pub(super) fn feed<S: Sink>(term: Term<'_>, mut sink: S) -> Option<S> {
    match skim(term, &[], None, &mut sink) {
        None => Some(sink),
        Some((term, rest)) => walk(term, rest, sink),
    }
}

/// Feeds `term`, then `rest`, then `outer` down to its floor. Returns where it had to stop, if it
/// had to: at a kind that it does not know, or for want of room in `outer`.
#[inline(always)]
fn skim<'h>(
    mut term: Term<'h>,
    mut rest: &'h [Term<'h>],
    mut outer: Option<&mut Outer<'h>>,
    sink: &mut impl Sink,
) -> Option<(Term<'h>, &'h [Term<'h>])> {
    loop {
        if word::is_immediate(term.0) {
            sink.immediate(term);
        } else if let Some(&[head, tail]) =
            term.cons_cell().filter(|cell| word::is_small(cell[cons::HEAD].0))
        {
            sink.write_usize(head.0 & !word::TAG_MASK | word::TAG_LIST);
            term = tail;
            continue;
        } else if let Some((first, inside)) = opened(term) {
            if !rest.is_empty() && outer.as_mut().is_none_or(|outer| outer.push(rest).is_err()) {
                return Some((term, rest));
            }
            sink.write_usize(first);
            rest = inside;
        } else if let Some(bits) = term.eight_bytes(Kind::Float) {
            sink.two(word::header(Kind::Float, 0) as u64, bits);
        } else if let Some(number) = term.eight_bytes(Kind::Reference) {
            sink.reference(number);
        } else if let Some(cell) = term.words(Kind::HeapBinary).or_else(|| term.words(Kind::Bignum))
        {
            sink.words(cell);
        } else {
            return Some((term, rest));
        }

        if rest.is_empty() {
            rest = outer.as_mut()?.pop()?;
        }
        (term, rest) = rest.split_first().map(|(&next, others)| (next, others))?;
    }
}

/// The word that starts a map of any form. Its keys and values follow in turn.
#[inline(always)]
fn map_word(len: usize) -> Word {
    word::header(Kind::Map, len)
}

/// The word that starts a cons, a tuple or a flat map, and the terms that follow it.
#[inline(always)]
fn opened<'h>(term: Term<'h>) -> Option<(Word, &'h [Term<'h>])> {
    match term.cons_cell() {
        Some(cell) => Some((CONS, cell)),
        None if term.is(Kind::Tuple) => Some((term.header()?, term.terms(Kind::Tuple)?)),
        None => term.terms(Kind::Map).map(|slots| (map_word(slots.len() / 2), slots)),
    }
}

#[inline(never)]
fn walk<'h, S: Sink>(mut term: Term<'h>, mut rest: &'h [Term<'h>], mut sink: S) -> Option<S> {
    // Each map has a floor in `outer`, except while it is being read.
    let (mut outer, mut maps) = (Outer::new(), WorkStack::<Unread<'h>, 4>::new());
    loop {
        let stop = skim(term, rest, Some(&mut outer), &mut sink);
        let mut at_floor = stop.is_none();
        rest = &[];
        if let Some((term, left_over)) = stop {
            if opened(term).is_some() {
                return None;
            }
            if !left_over.is_empty() {
                outer.push(left_over).ok()?;
            }
            let map;
            (sink, rest, map) = by_view(term, sink);
            if let Some(map) = map {
                maps.push(Unread(map.cursor(), None)).ok()?;
                at_floor = true;
            }
        }

        term = loop {
            if at_floor {
                let Some(unread) = maps.top_mut() else { return Some(sink) };
                if let Some(next) = unread.next() {
                    outer.push(&[]).ok()?;
                    break next;
                }
                maps.pop();
            } else if let Some((&next, others)) = rest.split_first() {
                rest = others;
                break next;
            }
            rest = outer.pop().unwrap_or_default();
            at_floor = rest.is_empty();
        };
    }
}

/// Feeds all of a term but the terms inside it, and returns those. It takes every kind of cell that [`skim`] does
/// not, and gives a map or a reference the stream that it would get there.
#[inline(never)]
fn by_view<'h, S: Sink>(term: Term<'h>, mut sink: S) -> (S, &'h [Term<'h>], Option<Map<'h>>) {
    let (view, mut inside, mut map) = (term.view(), &[][..], None);
    if !matches!(view, View::Reference(_) | View::Map(_)) {
        sink.write_usize(word::header(Kind::Filler, rank(view).into()));
    }
    match view {
        View::Reference(reference) => sink.reference(reference.number()),
        View::Map(entries) => {
            sink.write_usize(map_word(entries.len()));
            map = Some(entries);
        }
        View::Bitstring(bits) => bits.hash(&mut sink),
        View::Object(number) => sink.write_u64(number),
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
        | View::Port(_)
        | View::Pid(_)
        | View::Tuple(_)
        | View::Nil
        | View::Cons(..) => unreachable!("`skim` knows every kind of these"),
    }
    (sink, inside, map)
}
