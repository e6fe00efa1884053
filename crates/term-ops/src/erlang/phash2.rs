//! `phash2`: the order in which the parts of a term are hashed.

use heap_blocks::WorkStack;
use runtime::{ExternalId, Map, Term, View};

use super::mixing::{Hash, Salt, atom_hash};
use crate::arguments::small;
use crate::context::Context;
use crate::error::{Error, Result};

#[derive(Clone, Copy)]
enum Pending<'h> {
    Term(Term<'h>),
    Terms(&'h [Term<'h>]),
    /// The end of one entry of a map. Each is hashed from 0, so that their order does not matter.
    Entry,
    /// The end of a map, with the hash before its entries, and the entries so far of the map around it.
    Map(Hash, u32),
}

#[inline(always)]
fn narrow(term: Term<'_>) -> Option<i32> {
    small(term).filter(|value| (-1 << 27..1 << 27).contains(value)).map(|value| value as i32)
}

/// Hashes an atom or a narrow integer, and says whether the term was one.
#[inline(always)]
fn simple(hash: &mut Hash, term: Term<'_>) -> bool {
    match narrow(term) {
        Some(value) => hash.narrow(value),
        None if let Some(name) = term.as_atom() => hash.atom(name),
        None => return false,
    }
    true
}

type Stack<'h> = WorkStack<Pending<'h>, 32>;

/// Returns the hash of the entries that need no stack, and pushes the others.
fn open_map<'h>(pending: &mut Stack<'h>, map: Map<'h>) -> Result<'h, u32> {
    let mut entries = 0;
    for (key, value) in map {
        let mut hash = Hash(0);
        if simple(&mut hash, key) && simple(&mut hash, value) {
            entries ^= hash.0;
            continue;
        }
        pending.push(Pending::Entry)?;
        pending.push(Pending::Term(value))?;
        pending.push(Pending::Term(key))?;
    }
    Ok(entries)
}

fn hash<'h>(cx: &Context<'_, 'h>, mut term: Term<'h>) -> Result<'h, u32> {
    let (mut hash, mut entries, mut work) = (Hash(0), 0, 0usize);
    let (mut pending, mut siblings) = (Stack::new(), &[][..]);
    loop {
        work += 1;
        // What a term holds comes before its siblings.
        let mut descend = |pending: &mut Stack<'h>, inner: &'h [Term<'h>]| {
            let outer = std::mem::replace(&mut siblings, inner);
            if outer.is_empty() { Ok(()) } else { pending.push(Pending::Terms(outer)) }
        };
        match term.view() {
            View::Integer(_) if let Some(value) = narrow(term) => hash.narrow(value),
            View::Integer(integer) => {
                work += integer.magnitude().len();
                hash.wide(integer);
            }
            View::Cons(..) => {
                let (rest, count) = hash.leading_bytes(term);
                (term, work) = (rest, work + count);
                match rest.as_cons() {
                    Some((head, tail)) if simple(&mut hash, head) => term = tail,
                    Some((head, tail)) => {
                        descend(&mut pending, &[])?;
                        pending.push(Pending::Term(tail))?;
                        term = head;
                    }
                    None => {}
                }
                continue;
            }
            View::Tuple(elements) => {
                hash.add(Salt::Tuple, elements.len() as u32, 0);
                descend(&mut pending, elements)?;
            }
            View::Atom(name) => hash.atom(name),
            View::Nil => hash.add(Salt::Nil, 2, 0),
            View::Float(value) => {
                hash.add_wide(Salt::Float, (value + 0.0).to_bits().rotate_left(32))
            }
            View::Bitstring(bits) => {
                work += bits.byte_len() / 4;
                hash.bits(bits)?;
            }
            View::Map(map) => {
                hash.add(Salt::Map, map.len() as u32, 0);
                if !map.is_empty() {
                    descend(&mut pending, &[])?;
                    pending.push(Pending::Map(hash, entries))?;
                    (hash, entries, work) =
                        (Hash(0), open_map(&mut pending, map)?, work + map.len());
                }
            }
            View::Fun(fun) if let Some(origin) = fun.origin() => {
                hash.add(Salt::Plain, origin.captured, atom_hash(fun.module()));
                hash.add(Salt::Plain, origin.index, origin.old_uniq);
                descend(&mut pending, fun.captured())?;
            }
            View::Fun(fun) => {
                hash.add(Salt::Plain, fun.arity().into(), atom_hash(fun.module()));
                hash.add(Salt::Export, atom_hash(fun.name()), 0);
            }
            View::Record(record) => {
                hash.definition(record);
                descend(&mut pending, record.values())?;
            }
            View::Pid(pid) => hash.add(Salt::Pid, pid.number() as u32, 0),
            View::Port(port) => hash.add_wide(Salt::Port, port.number()),
            View::Reference(reference) => hash.add(Salt::Reference, reference.number() as u32, 0),
            View::External(external) => match external.id() {
                ExternalId::Pid { id, .. } => hash.add(Salt::Pid, id, 0),
                ExternalId::Port(id) => hash.add_wide(Salt::Port, id),
                ExternalId::Reference(numbers) => {
                    hash.add(Salt::Reference, numbers.as_slice()[0], 0)
                }
                _ => return Err(Error::BadArg),
            },
            _ => return Err(Error::BadArg),
        }
        term = loop {
            if let Some(&next) = siblings.split_off_first() {
                break next;
            }
            match pending.pop() {
                Some(Pending::Term(next)) => break next,
                Some(Pending::Terms(outer)) => siblings = outer,
                Some(Pending::Entry) => entries ^= std::mem::take(&mut hash.0),
                Some(Pending::Map(before, outer)) => {
                    hash = before;
                    hash.add(Salt::Entries, std::mem::replace(&mut entries, outer), 0);
                }
                None => {
                    cx.charge(work);
                    return Ok(hash.0);
                }
            }
        };
    }
}

/// `phash2/2`: a hash below `range`, which is from 1 to 2^32. It is OTP's on every machine, but for
/// this runtime's pids, ports and references, which hash by their numbers. OTP takes the fields of a
/// native record in the order in which it happened to meet their names, and this in that of their definition.
///
/// ```
/// # use term_ops::*;
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
/// # let cx = Context::new(scope);
/// // `phash2/1` has the range 2^27.
/// let hash = erlang::phash2(&cx, scope.atom("a")?, scope.term(1 << 27)?)?;
/// assert_eq!(hash.as_i64(), Some(97));
/// # Ok(()) })?;
/// # Ok::<(), runtime::Error>(())
/// ```
///
/// # Errors
/// `badarg` for another range, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
#[inline]
pub fn phash2<'h>(cx: &Context<'_, 'h>, term: Term<'h>, range: Term<'h>) -> Result<'h> {
    let range =
        range.as_i64().filter(|range| (1..=1 << 32).contains(range)).ok_or(Error::BadArg)?;
    let mut first = Hash(0);
    let hash = if simple(&mut first, term) { first.0 } else { hash(cx, term)? };
    let last = (range - 1) as u32;
    cx.term(if last & last.wrapping_add(1) == 0 { hash & last } else { hash % (last + 1) })
}
