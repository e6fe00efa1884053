//! What a term is.

use atom_table::names;
use off_heap::{Bits, cell};
use term_abi::layout::tuple;
use term_abi::{Class, Kind, word};

use crate::tables::identifiers::{Pid, Port};
use crate::term::Term;
use crate::term::integer::Integer;
use crate::term::map::Map;
use crate::term::parts::{External, Fun, Record, Reference};

/// What a term is, with its representation hidden.
///
/// ```
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
/// use runtime::View;
///
/// let kinds = scope.term(("text", 2.5, [1]))?.as_array().unwrap().map(|term| match term.view() {
///     View::Float(_) | View::Integer(_) => "number",
///     View::Nil | View::Cons(..) => "list",
///     _ => "other",
/// });
/// assert_eq!(kinds, ["other", "number", "list"]);
/// # Ok(()) })?;
/// # Ok::<(), runtime::Error>(())
/// ```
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
    /// A mutable object, by its [number](Term::as_object).
    Object(u64),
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
        match self.class() {
            None if word::is_pid(self.0) => View::Pid(Pid(word::number(self.0))),
            None if word::is_port(self.0) => View::Port(Port(word::number(self.0))),
            None => View::Nil,
            Some(Class::Integer) => View::Integer(Integer(self)),
            Some(Class::Float) => View::Float(self.as_float().unwrap_or_default()),
            Some(Class::Reference) => View::Reference(Reference(self)),
            Some(Class::Fun) => View::Fun(Fun(self)),
            Some(Class::External) => View::External(External(self)),
            Some(Class::Tuple) => View::Tuple(self.as_tuple().unwrap_or_default()),
            Some(Class::Record) => View::Record(Record(self)),
            Some(Class::Map) => View::Map(Map(self)),
            // SAFETY: the table of kinds says that the cell is a bitstring.
            Some(Class::Bitstring) => View::Bitstring(unsafe { cell::bits(self.0) }),
            Some(Class::Object) => View::Object(self.as_object().unwrap_or_default()),
        }
    }

    /// The type of a boxed term.
    #[inline(always)]
    pub(crate) fn class(self) -> Option<Class> {
        word::kind(self.header()?)?.class()
    }

    /// Whether the term is `[]`.
    #[inline(always)]
    pub fn is_nil(self) -> bool {
        self.0 == word::NIL
    }

    /// The elements of a tuple.
    #[inline(always)]
    pub fn as_tuple(self) -> Option<&'h [Term<'h>]> {
        if self.is(Kind::Tuple) {
            return self.terms(Kind::Tuple);
        }
        (self.0 == word::EMPTY_TUPLE).then_some(&[])
    }

    /// The elements of a tuple that has exactly `N`.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// let reply = scope.term((runtime::Term::OK, 42))?;
    /// assert!(matches!(reply.as_array(), Some([_, value]) if value.as_i64() == Some(42)));
    /// assert_eq!(reply.as_array::<3>(), None);
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    #[inline(always)]
    pub fn as_array<const N: usize>(self) -> Option<[Term<'h>; N]> {
        const { assert!(N <= tuple::MAX_ARITY) };
        if N == 0 {
            return (self.0 == word::EMPTY_TUPLE).then_some([Term::NIL; N]);
        }
        if self.header()? != word::header(Kind::Tuple, N) {
            return None;
        }
        self.terms(Kind::Tuple)?.first_chunk().copied()
    }

    /// The name of an atom.
    #[inline]
    pub fn as_atom(self) -> Option<&'h str> {
        // SAFETY: the term's runtime owns the atom, and lives for `'h`.
        word::is_atom(self.0).then(|| unsafe { names::name(word::atom_number(self.0)) })
    }

    /// The first 16 bytes of an atom's name, padded with zeros. They lie in the table of names itself.
    #[inline(always)]
    pub(crate) fn atom_start(self) -> Option<&'h [u8; 16]> {
        // SAFETY: the term's runtime owns the atom, and lives for `'h`.
        word::is_atom(self.0).then(|| unsafe { names::head(word::atom_number(self.0)) })
    }

    /// [`atom_start`](Self::atom_start) as two big-endian numbers.
    #[inline(always)]
    pub(crate) fn atom_head(self) -> Option<[u64; 2]> {
        let halves: [[u8; 8]; 2] = bytemuck::cast(*self.atom_start()?);
        Some(halves.map(u64::from_be_bytes))
    }

    /// The name of an atom of up to 16 bytes, padded with zeros, and its length. A writer can copy
    /// that with no loop and no call.
    #[inline(always)]
    #[doc(hidden)] // For the workspace's own crates.
    pub fn as_short_atom(self) -> Option<([u8; 16], usize)> {
        Some((*self.atom_start()?, self.as_atom()?.len()))
            .filter(|&(start, len)| len <= start.len())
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
        self.eight_bytes(Kind::Float).map(f64::from_bits)
    }

    /// A map of any size.
    #[inline(always)]
    pub fn as_map(self) -> Option<Map<'h>> {
        // Asked in this way, a flat map takes one test, which the map's own methods need not repeat.
        const OTHERS: u32 = 1 << Kind::TreeMap as u32 | 1 << Kind::ShapedMap as u32;
        let is_other = |header| OTHERS.wrapping_shr((header >> word::KIND_SHIFT) as u32) & 1 != 0;
        (self.is(Kind::Map) || self.header().is_some_and(is_other)).then_some(Map(self))
    }

    /// The bits of a binary or other bitstring.
    #[inline]
    pub fn as_bits(self) -> Option<Bits<'h>> {
        // SAFETY: the cell is of a kind of bitstring, and it and its buffer stay for `'h`.
        self.is_bitstring().then(|| unsafe { cell::bits(self.0) })
    }

    /// The number of a mutable object, which is the word of its `slot_arena::Handle`.
    #[inline(always)]
    pub fn as_object(self) -> Option<u64> {
        self.eight_bytes(Kind::Object)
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
}
