//! Reading a term. Every load here rests on the brand: a `Term<'h>` names a well-formed cell that
//! stays as it is for `'h`.

use atom_table::names;
use off_heap::{Bits, cell};
use term_abi::layout::{cons, float, tuple};
use term_abi::{Kind, Word, word};

use crate::tables::identifiers::{Pid, Port};
use crate::term::Term;
use crate::term::integer::Integer;
use crate::term::map::Map;
use crate::term::parts::{External, Fun, Record, Reference};

/// What a term is, with its representation hidden.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum View<'h> {
    /// An integer of any size.
    Integer(Integer<'h>),
    /// A finite float.
    Float(f64),
    /// An atom's name.
    Atom(&'h str),
    /// A reference of this runtime.
    Reference(Reference<'h>),
    /// A closure or an export.
    Fun(Fun<'h>),
    /// A port of this runtime.
    Port(Port),
    /// A pid of this runtime.
    Pid(Pid),
    /// A pid, port or reference of another node.
    External(External<'h>),
    /// A tuple's elements.
    Tuple(&'h [Term<'h>]),
    /// A native record.
    Record(Record<'h>),
    /// A map of any size.
    Map(Map<'h>),
    /// `[]`.
    Nil,
    /// A list's head and tail.
    Cons(Term<'h>, Term<'h>),
    /// A binary or other bitstring.
    Bitstring(Bits<'h>),
}

impl<'h> Term<'h> {
    /// What the term is.
    #[inline(always)]
    pub fn view(self) -> View<'h> {
        if let Some((head, tail)) = self.as_cons() {
            return View::Cons(head, tail);
        }
        if let Some(elements) = self.as_tuple() {
            return View::Tuple(elements);
        }
        if word::is_small(self.0) {
            return View::Integer(Integer(self));
        }
        if let Some(name) = self.as_atom() {
            return View::Atom(name);
        }
        match self.header().and_then(word::kind) {
            None if word::is_pid(self.0) => View::Pid(Pid(word::number(self.0))),
            None if word::is_port(self.0) => View::Port(Port(word::number(self.0))),
            None => View::Nil,
            Some(Kind::Bignum) => View::Integer(Integer(self)),
            // SAFETY: the cell is a float.
            Some(Kind::Float) => View::Float(unsafe { self.read(float::VALUE) }),
            Some(Kind::Reference) => View::Reference(Reference(self)),
            Some(Kind::FunClosure) => View::Fun(Fun(self)),
            Some(Kind::External) => View::External(External(self)),
            Some(Kind::NativeRecord) => View::Record(Record(self)),
            Some(Kind::Map | Kind::TreeMap) => View::Map(Map(self)),
            // SAFETY: the kinds of term that are left are bitstrings.
            Some(_) => View::Bitstring(unsafe { cell::bits(self.0) }),
        }
    }

    /// Whether the term is `[]`.
    #[inline(always)]
    pub fn is_nil(self) -> bool {
        self.0 == word::NIL
    }

    /// The head and tail of a list that is not empty.
    #[inline(always)]
    pub fn as_cons(self) -> Option<(Term<'h>, Term<'h>)> {
        let cell = word::list_cell(self.0);
        // SAFETY: a list word names two terms.
        word::is_list(self.0).then(|| unsafe {
            (Term::from_word(*cell.add(cons::HEAD)), Term::from_word(*cell.add(cons::TAIL)))
        })
    }

    /// The elements of a tuple.
    #[inline(always)]
    pub fn as_tuple(self) -> Option<&'h [Term<'h>]> {
        if self.is(Kind::Tuple) {
            // SAFETY: all the words after a tuple's header are terms.
            return Some(unsafe { self.terms_from(tuple::ELEMENTS) });
        }
        (self.0 == word::EMPTY_TUPLE).then_some(&[])
    }

    /// The elements of a tuple that has exactly `N`.
    #[inline(always)]
    pub fn as_array<const N: usize>(self) -> Option<[Term<'h>; N]> {
        const { assert!(N <= tuple::MAX_ARITY) };
        if N == 0 {
            return (self.0 == word::EMPTY_TUPLE).then_some([Term::NIL; N]);
        }
        // SAFETY: that header is followed by `N` terms.
        (self.header()? == word::header(Kind::Tuple, N)).then(|| unsafe { self.read(1) })
    }

    /// The name of an atom.
    #[inline]
    pub fn as_atom(self) -> Option<&'h str> {
        // SAFETY: the term's runtime owns the atom, and lives for `'h`.
        word::is_atom(self.0).then(|| unsafe { names::name(word::atom_number(self.0)) })
    }

    /// An integer of any size.
    #[inline]
    pub fn as_integer(self) -> Option<Integer<'h>> {
        (word::is_small(self.0) || self.is(Kind::Bignum)).then_some(Integer(self))
    }

    /// An integer that fits an `i64`.
    #[inline(always)]
    pub fn as_i64(self) -> Option<i64> {
        if word::is_small(self.0) {
            return Some(word::small_value(self.0) as i64);
        }
        if self.is(Kind::Bignum) { self.big_as_i64() } else { None }
    }

    #[cold]
    fn big_as_i64(self) -> Option<i64> {
        Integer(self).to_i128()?.try_into().ok()
    }

    /// The value of a float.
    #[inline(always)]
    pub fn as_float(self) -> Option<f64> {
        // SAFETY: the cell is a float.
        self.is(Kind::Float).then(|| unsafe { self.read(float::VALUE) })
    }

    /// A map of any size.
    #[inline(always)]
    pub fn as_map(self) -> Option<Map<'h>> {
        (self.is(Kind::Map) || self.is(Kind::TreeMap)).then_some(Map(self))
    }

    /// The bits of a binary or other bitstring.
    #[inline]
    pub fn as_bits(self) -> Option<Bits<'h>> {
        // SAFETY: the term is a bitstring.
        self.is_bitstring().then(|| unsafe { cell::bits(self.0) })
    }

    /// A pid of this runtime.
    #[inline]
    pub fn as_pid(self) -> Option<Pid> {
        word::is_pid(self.0).then(|| Pid(word::number(self.0)))
    }

    #[inline(always)]
    pub(crate) fn is_bitstring(self) -> bool {
        self.is(Kind::SubBinary) || self.is(Kind::HeapBinary) || self.is(Kind::RefcBinary)
    }

    #[inline(always)]
    pub(crate) fn is(self, kind: Kind) -> bool {
        self.header().is_some_and(|header| word::has_kind(header, kind))
    }

    #[inline(always)]
    pub(crate) fn header(self) -> Option<Word> {
        // SAFETY: a boxed word names a header.
        word::is_boxed(self.0).then(|| unsafe { *word::boxed_cell(self.0) })
    }

    /// # Safety
    /// The term is boxed, and its cell holds a `T` from the word `slot`.
    #[inline(always)]
    pub(crate) unsafe fn read<T: Copy>(self, slot: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe { word::boxed_cell(self.0).add(slot).cast::<T>().read_unaligned() }
    }

    /// The words of the cell from `slot` on.
    ///
    /// # Safety
    /// The term is boxed, its cell has at least `slot` words, and the rest never change.
    #[inline(always)]
    pub(crate) unsafe fn words_from(self, slot: usize) -> &'h [Word] {
        let cell = word::boxed_cell(self.0);
        // SAFETY: the header counts the words after it.
        unsafe { std::slice::from_raw_parts(cell.add(slot), 1 + word::count(*cell) - slot) }
    }

    /// # Safety
    /// As for [`words_from`](Self::words_from), and those words are terms.
    #[inline(always)]
    pub(crate) unsafe fn terms_from(self, slot: usize) -> &'h [Term<'h>] {
        // SAFETY: the caller's promise.
        unsafe {
            let words = self.words_from(slot);
            Term::slice(words.as_ptr(), words.len())
        }
    }
}
