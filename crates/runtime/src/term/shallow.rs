//! The order of what two terms hold besides other terms, for every type of term.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use term_abi::word;

use crate::tables::definition_entry::FunOrigin;
use crate::term::Term;
use crate::term::map::Map;
use crate::term::parts::{External, ExternalId, Fun, Record};
use crate::term::view::View;

/// How numbers compare.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Numbers {
    /// Every integer precedes every float, and `-0.0` precedes `0.0`.
    Exact,
    /// By value.
    Arithmetic,
}

/// What decides the order of two terms.
pub(super) enum Decider<'a, 'b> {
    Order(Ordering),
    /// These, pair by pair. There are as many on each side.
    Terms(&'a [Term<'a>], &'b [Term<'b>]),
    /// Their keys, and then their values. There are as many on each side.
    Maps(Map<'a>, Map<'b>),
}

/// The terms are not both conses.
#[cold]
pub(super) fn decider<'a, 'b>(a: Term<'a>, b: Term<'b>, numbers: Numbers) -> Decider<'a, 'b> {
    let (order, a, b) = match (a.view(), b.view()) {
        (View::Tuple(a), View::Tuple(b)) => (Equal, a, b),
        (View::Fun(a), View::Fun(b)) => (funs(a, b), a.captured(), b.captured()),
        (View::Record(a), View::Record(b)) => (records(a, b), a.values(), b.values()),
        (View::Map(a), View::Map(b)) if a.len() == b.len() => return Decider::Maps(a, b),
        (a, b) => return Decider::Order(by_view(a, b, numbers == Numbers::Exact)),
    };
    match order.then(a.len().cmp(&b.len())) {
        Equal => Decider::Terms(a, b),
        order => Decider::Order(order),
    }
}

/// The order of two small integers, two pids or two ports, which is that of their words.
#[inline(always)]
pub(super) fn numbered(a: Term<'_>, b: Term<'_>) -> Option<Ordering> {
    if word::is_small(a.0 & b.0) {
        return Some(a.0.cast_signed().cmp(&b.0.cast_signed()));
    }
    let alike = word::is_pid(a.0) && word::is_pid(b.0) || word::is_port(a.0) && word::is_port(b.0);
    alike.then(|| a.0.cmp(&b.0))
}

/// Both terms are atoms.
fn atoms(a: Term<'_>, b: Term<'_>) -> Ordering {
    a.as_atom().cmp(&b.as_atom())
}

#[inline(always)]
pub(super) fn floats(a: f64, b: f64, exact: bool) -> Ordering {
    if a == b {
        // Only the two zeros are equal and have different bits.
        if exact { b.to_bits().cmp(&a.to_bits()) } else { Equal }
    } else if a < b {
        Less
    } else {
        Greater
    }
}

fn by_view(a: View<'_>, b: View<'_>, exact: bool) -> Ordering {
    match (a, b) {
        (View::Integer(a), View::Integer(b)) => a.cmp_integer(b),
        (View::Integer(_), View::Float(_)) if exact => Less,
        (View::Float(_), View::Integer(_)) if exact => Greater,
        (View::Integer(a), View::Float(b)) => a.cmp_float(b),
        (View::Float(a), View::Integer(b)) => b.cmp_float(a).reverse(),
        (View::Float(a), View::Float(b)) => floats(a, b, exact),
        (View::Atom(a), View::Atom(b)) => a.cmp(b),
        (View::Map(a), View::Map(b)) => a.len().cmp(&b.len()),
        (View::Bitstring(a), View::Bitstring(b)) => a.cmp(&b),
        (View::Reference(a), View::Reference(b)) => a.number().cmp(&b.number()),
        (View::Object(a), View::Object(b)) => a.cmp(&b),
        (View::Port(a), View::Port(b)) => a.cmp(&b),
        (View::Pid(a), View::Pid(b)) => a.cmp(&b),
        (View::External(left), View::External(right)) if rank(a) == rank(b) => {
            externals(left, right)
        }
        _ => rank(a).cmp(&rank(b)),
    }
}

/// The place of a term's type in the order. Our own identifiers precede other nodes'.
pub(crate) fn rank(view: View<'_>) -> u8 {
    match view {
        View::Integer(_) | View::Float(_) => 0,
        View::Atom(_) => 1,
        View::Reference(_) => 2,
        View::Fun(_) => 4,
        View::Port(_) => 5,
        View::Pid(_) => 7,
        View::External(external) => match external.id() {
            ExternalId::Reference(_) => 3,
            ExternalId::Port(_) => 6,
            ExternalId::Pid { .. } => 8,
        },
        View::Tuple(_) => 9,
        View::Record(_) => 10,
        View::Map(_) => 11,
        View::Nil => 12,
        View::Cons(..) => 13,
        View::Bitstring(_) => 14,
        View::Object(_) => 15,
    }
}

fn externals(a: External<'_>, b: External<'_>) -> Ordering {
    let nodes = atoms(a.node(), b.node()).then(a.creation().cmp(&b.creation()));
    match (a.id(), b.id()) {
        (ExternalId::Pid { id, serial }, ExternalId::Pid { id: other, serial: others }) => {
            (serial, id).cmp(&(others, other)).then(nodes)
        }
        (ExternalId::Port(a), ExternalId::Port(b)) => nodes.then(a.cmp(&b)),
        (ExternalId::Reference(a), ExternalId::Reference(b)) => {
            nodes.then(a.padded.iter().rev().cmp(b.padded.iter().rev()))
        }
        _ => nodes,
    }
}

fn funs(a: Fun<'_>, b: Fun<'_>) -> Ordering {
    let code = match (a.origin(), b.origin()) {
        (Some(left), Some(right)) => {
            // OTP looks no further than this. The rest keeps different closures apart.
            let key = |of: FunOrigin| (of.index, of.old_uniq.cast_signed(), of.captured);
            key(left).cmp(&key(right)).then(left.cmp(&right))
        }
        (None, None) => atoms(a.name(), b.name()),
        (Some(_), None) => return Less,
        (None, Some(_)) => return Greater,
    };
    atoms(a.module(), b.module()).then(code).then(a.arity().cmp(&b.arity()))
}

fn records(a: Record<'_>, b: Record<'_>) -> Ordering {
    if a.definition() == b.definition() {
        return Equal;
    }
    let mut fields = a.fields().iter().zip(b.fields()).map(|(&a, &b)| atoms(a, b));
    atoms(a.module(), b.module())
        .then(atoms(a.name(), b.name()))
        .then(a.is_exported().cmp(&b.is_exported()))
        .then(a.fields().len().cmp(&b.fields().len()))
        .then_with(|| fields.find(|&order| order != Equal).unwrap_or(Equal))
}
