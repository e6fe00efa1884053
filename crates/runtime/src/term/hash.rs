//! Hashing by content, so that equal terms hash alike whatever their heap or shape.

use std::hash::{Hash, Hasher};

use heap_blocks::WorkStack;

use super::order::rank;
use crate::error::Result;
use crate::term::Term;
use crate::term::entries::Cursor;
use crate::term::parts::ExternalId;
use crate::term::view::View;

#[derive(Clone, Copy)]
enum Pending<'h> {
    One(Term<'h>),
    Terms(&'h [Term<'h>]),
    Entries(Cursor<'h>),
}

impl<'h> Term<'h> {
    /// What `Hash` does, with an error if there is no memory for the work stack.
    pub fn try_hash(self, state: &mut impl Hasher) -> Result<()> {
        let mut pending = WorkStack::<Pending<'h>, 16>::new();
        pending.push(Pending::One(self))?;
        while let Some(next) = pending.pop() {
            let term = match next {
                Pending::One(term) | Pending::Terms(&[term]) => term,
                Pending::Terms([]) => continue,
                Pending::Terms([first, rest @ ..]) => {
                    pending.push(Pending::Terms(rest))?;
                    *first
                }
                Pending::Entries(mut entries) => {
                    let Some((key, value)) = entries.next() else { continue };
                    pending.push(Pending::Entries(entries))?;
                    pending.push(Pending::One(value))?;
                    key
                }
            };
            let view = term.view();
            hash_shallow(view, state);
            let inside = match view {
                View::Cons(head, tail) => {
                    pending.push(Pending::One(tail))?;
                    Pending::One(head)
                }
                View::Tuple(elements) => Pending::Terms(elements),
                View::Fun(fun) => Pending::Terms(fun.captured()),
                View::Record(record) => Pending::Terms(record.values()),
                View::Map(map) => Pending::Entries(map.cursor()),
                _ => continue,
            };
            pending.push(inside)?;
        }
        Ok(())
    }
}

/// Hashes all of a term but the terms inside it.
fn hash_shallow(view: View<'_>, state: &mut impl Hasher) {
    state.write_u8(rank(view));
    match view {
        View::Integer(integer) => match integer.to_i64() {
            Some(value) => state.write_i64(value),
            None => {
                (integer.is_negative(), integer.magnitude_bits()).hash(state);
                integer.magnitude_bytes().for_each(|byte| state.write_u8(byte));
            }
        },
        View::Float(value) => (b'.', value.to_bits()).hash(state),
        View::Atom(name) => name.hash(state),
        View::Reference(reference) => state.write_u64(reference.number()),
        View::Fun(fun) => {
            let export = fun.name().as_atom().filter(|_| fun.origin().is_none());
            (fun.module().as_atom(), export, fun.origin(), fun.arity()).hash(state);
            state.write_usize(fun.captured().len());
        }
        View::Port(port) => port.hash(state),
        View::Pid(pid) => pid.hash(state),
        View::External(external) => {
            (external.node().as_atom(), external.creation()).hash(state);
            match external.id() {
                // Leading zeros do not tell two references apart.
                ExternalId::Reference(numbers) => numbers.padded.hash(state),
                id => id.hash(state),
            }
        }
        View::Tuple(elements) => state.write_usize(elements.len()),
        View::Record(record) => {
            (record.module().as_atom(), record.name().as_atom(), record.values().len()).hash(state);
        }
        View::Map(map) => state.write_usize(map.len()),
        View::Nil | View::Cons(..) => {}
        View::Bitstring(bits) => bits.hash(state),
    }
}

impl Hash for Term<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.try_hash(state).expect("no memory to hash a term with");
    }
}
