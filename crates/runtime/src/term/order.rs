//! Equality and order. What needs no cell is decided here, in the caller's own code.

use std::cmp::Ordering::{self, Greater, Less};

use atom_table::names;
use term_abi::layout::heap_binary;
use term_abi::{Kind, Word, word};

use crate::error::{Error, Result};
use crate::term::Term;
use crate::term::pairs::{equality, order};
use crate::term::shallow::{Numbers, numbered};

const NO_MEMORY: &str = "no memory to compare terms with";

impl Term<'_> {
    /// Erlang's `=:=`, which `==` uses. It is quicker than finding the order.
    #[inline]
    pub fn try_eq(self, other: Term<'_>) -> Result<bool> {
        // Each value has one form, so an immediate equals only its own word. The tags of a list and
        // a boxed term add up to an immediate's too.
        if self.0 == other.0 || word::is_immediate(self.0 | other.0) {
            return Ok(self.0 == other.0);
        }
        equality(self, other).map(Ordering::is_eq).ok_or(Error::OutOfMemory)
    }

    /// The order of map keys, which `Ord` uses: numbers, atoms, references, funs, ports, pids,
    /// tuples, records, maps, `[]`, lists, bitstrings. Every integer precedes every float.
    #[inline]
    pub fn try_cmp(self, other: Term<'_>) -> Result<Ordering> {
        self.order(other, Numbers::Exact)
    }

    /// The order of Erlang's `<` and `==`, in which numbers compare by value, except in map keys.
    #[inline]
    pub fn arithmetic_cmp(self, other: Term<'_>) -> Result<Ordering> {
        self.order(other, Numbers::Arithmetic)
    }

    #[inline(always)]
    fn order(self, other: Term<'_>, numbers: Numbers) -> Result<Ordering> {
        numbered(self, other).or_else(|| order(self, other, numbers)).ok_or(Error::OutOfMemory)
    }
}

impl<'b> PartialEq<Term<'b>> for Term<'_> {
    #[inline]
    fn eq(&self, other: &Term<'b>) -> bool {
        self.try_eq(*other).expect(NO_MEMORY)
    }
}

impl Eq for Term<'_> {}

impl<'b> PartialOrd<Term<'b>> for Term<'_> {
    #[inline]
    fn partial_cmp(&self, other: &Term<'b>) -> Option<Ordering> {
        Some(self.try_cmp(*other).expect(NO_MEMORY))
    }
}

impl Ord for Term<'_> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.try_cmp(*other).expect(NO_MEMORY)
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
