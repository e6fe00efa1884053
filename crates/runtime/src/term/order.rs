//! The order of terms, by a work stack.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use atom_table::names;
use heap_blocks::WorkStack;
use term_abi::layout::heap_binary;
use term_abi::{Kind, Word, word};

use crate::error::{Error, Result};
use crate::tables::definition_entry::FunOrigin;
use crate::term::Term;
use crate::term::entries::Cursor;
use crate::term::parts::{External, ExternalId, Fun, Record};
use crate::term::view::View;

/// How numbers compare.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Numbers {
    /// Every integer precedes every float, and `-0.0` precedes `0.0`.
    Exact,
    /// By value.
    Arithmetic,
}

/// Pairs that decide if all before them are equal. Both sides have the same length.
#[derive(Clone, Copy)]
enum Pending<'a, 'b> {
    One(Term<'a>, Term<'b>, Numbers),
    Terms(&'a [Term<'a>], &'b [Term<'b>], Numbers),
    Keys(Cursor<'a>, Cursor<'b>),
    Values(Cursor<'a>, Cursor<'b>, Numbers),
}

struct Comparison<'a, 'b>(WorkStack<Pending<'a, 'b>, 16>);

impl<'a, 'b> Comparison<'a, 'b> {
    #[inline(never)]
    fn run(mut a: Term<'a>, mut b: Term<'b>, mut numbers: Numbers) -> Result<Ordering> {
        let mut this = Comparison(WorkStack::new());
        loop {
            if a.0 != b.0 {
                if let (Some((a_head, a_tail)), Some((b_head, b_tail))) = (a.as_cons(), b.as_cons())
                {
                    if a_head.0 == b_head.0 {
                        (a, b) = (a_tail, b_tail);
                    } else {
                        this.0.push(Pending::One(a_tail, b_tail, numbers))?;
                        (a, b) = (a_head, b_head);
                    }
                    continue;
                }
                let order = quickly(a, b).map_or_else(|| this.open(a, b, numbers), Ok)?;
                if order != Equal {
                    return Ok(order);
                }
            }
            let Some(next) = this.next()? else { return Ok(Equal) };
            (a, b, numbers) = next;
        }
    }

    #[inline]
    fn next(&mut self) -> Result<Option<(Term<'a>, Term<'b>, Numbers)>> {
        while let Some(pending) = self.0.pop() {
            let (pair, rest) = match pending {
                Pending::One(a, b, numbers) => return Ok(Some((a, b, numbers))),
                Pending::Terms(a, b, numbers) => {
                    let Some(at) = a.iter().zip(b).position(|(a, b)| a.0 != b.0) else { continue };
                    if at + 1 == a.len() {
                        return Ok(Some((a[at], b[at], numbers)));
                    }
                    ((a[at], b[at], numbers), Pending::Terms(&a[at + 1..], &b[at + 1..], numbers))
                }
                Pending::Keys(mut a, mut b) => {
                    let Some(((left, _), (right, _))) = a.next().zip(b.next()) else { continue };
                    ((left, right, Numbers::Exact), Pending::Keys(a, b))
                }
                Pending::Values(mut a, mut b, numbers) => {
                    let Some(((_, left), (_, right))) = a.next().zip(b.next()) else { continue };
                    ((left, right, numbers), Pending::Values(a, b, numbers))
                }
            };
            self.0.push(rest)?;
            return Ok(Some(pair));
        }
        Ok(None)
    }

    /// Compares what two terms hold besides other terms, and leaves those for later.
    fn open(&mut self, a: Term<'a>, b: Term<'b>, numbers: Numbers) -> Result<Ordering> {
        let exact = numbers == Numbers::Exact;
        let (order, inside) = match (a.view(), b.view()) {
            (View::Tuple(a), View::Tuple(b)) => (Equal, (a, b)),
            (View::Fun(a), View::Fun(b)) => (funs(a, b), (a.captured(), b.captured())),
            (View::Record(a), View::Record(b)) => (records(a, b), (a.values(), b.values())),
            (View::Map(a), View::Map(b)) => {
                if a.len() == b.len() {
                    self.0.push(Pending::Values(a.cursor(), b.cursor(), numbers))?;
                    self.0.push(Pending::Keys(a.cursor(), b.cursor()))?;
                }
                return Ok(a.len().cmp(&b.len()));
            }
            (a, b) => return Ok(leaves(a, b, exact)),
        };
        let order = order.then(inside.0.len().cmp(&inside.1.len()));
        if order == Equal {
            self.0.push(Pending::Terms(inside.0, inside.1, numbers))?;
        }
        Ok(order)
    }
}

/// The order of the commonest keys, which needs no work stack.
#[inline(always)]
fn quickly(a: Term<'_>, b: Term<'_>) -> Option<Ordering> {
    if word::is_small(a.0 & b.0) {
        Some((a.0 as isize).cmp(&(b.0 as isize)))
    } else if word::is_atom(a.0) && word::is_atom(b.0) {
        Some(atoms(a, b))
    } else {
        Some(a.as_bits()?.cmp(&b.as_bits()?))
    }
}

/// The order of two short bitstrings, a word at a time. Their padding is zero, so a prefix of the
/// other compares no greater.
#[inline(always)]
fn heap_binaries(a: Term<'_>, b: Term<'_>) -> Option<Ordering> {
    let (a, b) = (a.words(Kind::HeapBinary)?, b.words(Kind::HeapBinary)?);
    for (&a, &b) in a.get(heap_binary::BYTES..)?.iter().zip(b.get(heap_binary::BYTES..)?) {
        if a != b {
            return Some(if Word::from_be(a) < Word::from_be(b) { Less } else { Greater });
        }
    }
    Some(a[heap_binary::BITS].cmp(&b[heap_binary::BITS]))
}

/// Both terms are atoms.
#[inline]
fn atoms(a: Term<'_>, b: Term<'_>) -> Ordering {
    if a.0 == b.0 {
        return Equal;
    }
    // SAFETY: the atom's runtime lives as long as the term.
    let prefix = |atom: Word| unsafe { names::prefix(word::atom_number(atom)) };
    prefix(a.0).cmp(&prefix(b.0)).then_with(|| a.as_atom().cmp(&b.as_atom()))
}

fn leaves(a: View<'_>, b: View<'_>, exact: bool) -> Ordering {
    match (a, b) {
        (View::Integer(a), View::Integer(b)) => a.cmp_integer(b),
        (View::Integer(_), View::Float(_)) if exact => Less,
        (View::Float(_), View::Integer(_)) if exact => Greater,
        (View::Integer(a), View::Float(b)) => a.cmp_float(b),
        (View::Float(a), View::Integer(b)) => b.cmp_float(a).reverse(),
        (View::Float(a), View::Float(b)) if !exact && a == b => Equal,
        (View::Float(a), View::Float(b)) => a.total_cmp(&b),
        (View::Reference(a), View::Reference(b)) => a.number().cmp(&b.number()),
        (View::Port(a), View::Port(b)) => a.cmp(&b),
        (View::Pid(a), View::Pid(b)) => a.cmp(&b),
        (View::External(left), View::External(right)) if rank(a) == rank(b) => {
            externals(left, right)
        }
        _ => rank(a).cmp(&rank(b)),
    }
}

/// The place of a term's type in the order. Our own identifiers precede other nodes'.
pub(super) fn rank(view: View<'_>) -> u8 {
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

impl Term<'_> {
    /// The order of map keys, which `Ord` uses: numbers, atoms, references, funs, ports, pids,
    /// tuples, records, maps, `[]`, lists, bitstrings. Every integer precedes every float.
    #[inline]
    pub fn try_cmp(self, other: Term<'_>) -> Result<Ordering> {
        quickly(self, other).map_or_else(|| Comparison::run(self, other, Numbers::Exact), Ok)
    }

    /// The order of Erlang's `<` and `==`, in which numbers compare by value, except in map keys.
    #[inline]
    pub fn arithmetic_cmp(self, other: Term<'_>) -> Result<Ordering> {
        quickly(self, other).map_or_else(|| Comparison::run(self, other, Numbers::Arithmetic), Ok)
    }

    #[inline]
    fn order(self, other: Term<'_>) -> Ordering {
        self.try_cmp(other).expect("no memory to compare terms with")
    }
}

impl<'b> PartialEq<Term<'b>> for Term<'_> {
    #[inline]
    fn eq(&self, other: &Term<'b>) -> bool {
        // Each value has one form, so an immediate equals only its own word.
        self.0 == other.0 || !word::is_immediate(self.0 | other.0) && self.order(*other) == Equal
    }
}

impl Eq for Term<'_> {}

impl<'b> PartialOrd<Term<'b>> for Term<'_> {
    #[inline]
    fn partial_cmp(&self, other: &Term<'b>) -> Option<Ordering> {
        Some(self.order(*other))
    }
}

impl Ord for Term<'_> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.order(*other)
    }
}

/// The order of map keys, for `map-tree`.
pub(crate) struct Keys;

// SAFETY: the order is total, atoms order by their prefixes where those differ, and a value that
// is an immediate has one word.
unsafe impl map_tree::KeyOrder for Keys {
    type Error = Error;

    unsafe fn compare(&self, a: Word, b: Word) -> Result<Ordering> {
        // SAFETY: the caller passes terms that live through the call.
        let (a, b) = unsafe { (Term::from_word(a), Term::from_word(b)) };
        heap_binaries(a, b).map_or_else(|| a.try_cmp(b), Ok)
    }

    #[inline]
    unsafe fn atom_prefix(&self, atom: Word) -> u64 {
        // SAFETY: the caller passes a live atom.
        unsafe { names::prefix(word::atom_number(atom)) }
    }

    /// The first word of a short bitstring that is not empty.
    #[inline(always)]
    unsafe fn cell_prefix(&self, key: Word) -> Option<Word> {
        // SAFETY: the caller passes a live term.
        let cell = unsafe { Term::from_word(key) }.words(Kind::HeapBinary)?;
        cell.get(heap_binary::BYTES).copied().map(Word::from_be)
    }
}
