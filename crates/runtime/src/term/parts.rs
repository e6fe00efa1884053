//! The views of references, funs, records and other nodes' identifiers.
//!
//! Invariant: each wraps a term of its kind.

use std::any::Any;
use std::ptr;

use off_heap::cell;
use term_abi::layout::{external, fun_closure, native_record};
use term_abi::{Kind, Word};

use crate::tables::definition_entry::{
    Code, FunDefinition, FunEntry, FunOrigin, RecordDefinition, RecordEntry,
};
use crate::term::Term;

#[inline(always)]
fn cell_of(term: Term<'_>, kind: Kind) -> &[Word] {
    term.words(kind).expect("a view wraps a term of its kind")
}

/// A reference of this runtime, which may hold a [`Resource`](crate::Resource).
///
/// ```
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
/// let term = scope.term(scope.runtime().resource(String::from("socket"), 0)?)?;
/// let reference: runtime::Reference<'_> = term.to()?;
/// assert_eq!(reference.resource::<String>().unwrap(), "socket");
/// assert_eq!(scope.reference_from_number(reference.number())?, term);
/// # Ok(()) })?;
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reference<'h>(pub(crate) Term<'h>);

impl<'h> Reference<'h> {
    /// What the reference compares, prints and encodes by.
    #[inline]
    pub fn number(self) -> u64 {
        // A match cell has the number 0.
        self.0.eight_bytes(Kind::Reference).unwrap_or_default()
    }

    /// The value that the reference holds, if it holds a `T`.
    #[inline]
    pub fn resource<T: Any>(self) -> Option<&'h T> {
        // SAFETY: the cell keeps its count until a collection.
        unsafe { cell::handle_value(self.0.0) }?.downcast_ref()
    }
}

/// A closure, or an export such as `fun lists:map/2`.
///
/// ```
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
/// let (runtime, arity, captured, host) = (scope.runtime(), 1, 1, 42);
/// let code = runtime.define_fun(runtime.atom("math")?, runtime.atom("add")?, arity, captured, host)?;
/// let add_five: runtime::Fun<'_> = scope.fun(code, &[scope.term(5)?])?.to()?;
/// assert_eq!((add_five.host(), add_five.captured()[0].as_i64()), (42, Some(5)));
/// # Ok(()) })?;
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Fun<'h>(pub(crate) Term<'h>);

impl<'h> Fun<'h> {
    #[inline]
    fn entry(self) -> &'h FunEntry {
        let address = cell_of(self.0, Kind::FunClosure)[fun_closure::DEFINITION];
        // SAFETY: a closure's slot holds the address of an entry, which lives as long as the runtime.
        unsafe { &*ptr::with_exposed_provenance(address) }
    }

    /// The module and the name.
    #[inline]
    fn names(self) -> [Term<'h>; 2] {
        let entry = self.entry();
        // SAFETY: an entry holds atoms of its runtime, which is the closure's.
        [entry.identity.module, entry.name()].map(|atom| unsafe { Term::from_word(atom) })
    }

    /// The definition, which can leave the scope.
    pub fn definition(self) -> FunDefinition {
        FunDefinition { runtime: self.entry().runtime, address: ptr::from_ref(self.entry()).addr() }
    }

    /// The module, an atom.
    pub fn module(self) -> Term<'h> {
        self.names()[0]
    }

    /// The function's name, an atom.
    pub fn name(self) -> Term<'h> {
        self.names()[1]
    }

    /// The number of arguments.
    #[inline]
    pub fn arity(self) -> u8 {
        self.entry().identity.arity
    }

    /// The number that the host defined it with; 0 while it is only declared, as by decoding.
    #[inline]
    pub fn host(self) -> u64 {
        self.entry().host()
    }

    /// The identity of a closure's code; `None` for an export.
    pub fn origin(self) -> Option<FunOrigin> {
        match self.entry().identity.code {
            Code::Closure(origin) => Some(origin),
            Code::Export(_) => None,
        }
    }

    /// The captured values.
    #[inline]
    pub fn captured(self) -> &'h [Term<'h>] {
        self.0.terms(Kind::FunClosure).unwrap_or_default()
    }
}

/// A native record, such as `#geo:point{x = 1,y = 2}`.
///
/// ```
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
/// let atom = |name| scope.runtime().atom(name);
/// let point = scope.runtime().define_record(atom("geo")?, atom("point")?, true, &[atom("x")?])?;
/// let term = scope.record(point, &[scope.term(1)?])?;
/// assert_eq!(term.to_string(), "#geo:point{x = 1}");
/// assert_eq!(term.to::<runtime::Record<'_>>()?.get(scope.atom("x")?), Some(scope.term(1)?));
/// # Ok(()) })?;
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Record<'h>(pub(crate) Term<'h>);

impl<'h> Record<'h> {
    #[inline]
    fn entry(self) -> &'h RecordEntry {
        let address = cell_of(self.0, Kind::NativeRecord)[native_record::DEFINITION];
        // SAFETY: a record's slot holds the address of an entry, which lives as long as the runtime.
        unsafe { &*ptr::with_exposed_provenance(address) }
    }

    /// The module, the name and then the fields.
    #[inline]
    fn names(self) -> &'h [Term<'h>] {
        // SAFETY: an entry holds atoms of its runtime, which is the record's.
        unsafe { Term::slice(&self.entry().names) }
    }

    /// The definition, which can leave the scope.
    #[inline]
    pub fn definition(self) -> RecordDefinition {
        let entry = self.entry();
        RecordDefinition { runtime: entry.runtime, address: ptr::from_ref(entry).addr() }
    }

    /// The module, an atom.
    pub fn module(self) -> Term<'h> {
        self.names()[0]
    }

    /// The record's name, an atom.
    pub fn name(self) -> Term<'h> {
        self.names()[1]
    }

    /// Whether other modules may use it.
    pub fn is_exported(self) -> bool {
        self.entry().exported
    }

    /// The names of the fields, as atoms, in the order of their definition.
    #[inline]
    pub fn fields(self) -> &'h [Term<'h>] {
        &self.names()[2..]
    }

    /// The values of the fields, in the same order.
    #[inline]
    pub fn values(self) -> &'h [Term<'h>] {
        self.0.terms(Kind::NativeRecord).unwrap_or_default()
    }

    /// The value of the field with this name.
    pub fn get(self, field: Term<'_>) -> Option<Term<'h>> {
        Some(self.values()[self.fields().iter().position(|name| name.0 == field.0)?])
    }
}

/// A pid, port or reference of another node.
///
/// ```
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
/// use runtime::{External, ExternalId};
///
/// let term = scope.external(scope.atom("db@host")?, 1, ExternalId::Pid { id: 85, serial: 0 })?;
/// assert_eq!(term.to_string(), "<db@host.85.0>");
/// assert_eq!(term.to::<External<'_>>()?.node().as_atom(), Some("db@host"));
/// # Ok(()) })?;
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct External<'h>(pub(crate) Term<'h>);

/// What an [`External`] identifies on its node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ExternalId {
    /// A process.
    Pid {
        /// The low half of its number.
        id: u32,
        /// The high half.
        serial: u32,
    },
    /// A port.
    Port(u64),
    /// A reference.
    Reference(ReferenceNumbers),
}

/// The numbers of another node's reference, least significant first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ReferenceNumbers {
    /// Those from `len` on are 0. Order and hash go by all of these.
    pub(crate) padded: [u32; external::MAX_NUMBERS],
    len: u8,
}

impl ReferenceNumbers {
    /// `None` unless there are one to five numbers.
    pub fn new(numbers: &[u32]) -> Option<ReferenceNumbers> {
        let mut padded = [0; _];
        padded.get_mut(..numbers.len())?.copy_from_slice(numbers);
        (!numbers.is_empty()).then_some(ReferenceNumbers { padded, len: numbers.len() as u8 })
    }

    /// The numbers.
    pub fn as_slice(&self) -> &[u32] {
        &self.padded[..self.len.into()]
    }
}

impl<'h> External<'h> {
    /// The node's name, an atom.
    pub fn node(self) -> Term<'h> {
        // SAFETY: the slot holds one of the runtime's atoms.
        unsafe { Term::from_word(cell_of(self.0, Kind::External)[external::NODE]) }
    }

    /// Which incarnation of the node.
    pub fn creation(self) -> u32 {
        cell_of(self.0, Kind::External)[external::CREATION] as u32
    }

    /// What it identifies there.
    pub fn id(self) -> ExternalId {
        let cell = cell_of(self.0, Kind::External);
        let (class, words) = (cell[external::CLASS], &cell[external::NUMBERS..]);
        let numbers: [u32; external::MAX_NUMBERS] =
            std::array::from_fn(|index| words.get(index).map_or(0, |&word| word as u32));
        let [low, high, ..] = numbers;
        match class {
            external::PID => ExternalId::Pid { id: low, serial: high },
            external::PORT => ExternalId::Port(u64::from(high) << 32 | u64::from(low)),
            _ => ExternalId::Reference(ReferenceNumbers {
                padded: numbers,
                len: words.len().max(1) as u8,
            }),
        }
    }
}
