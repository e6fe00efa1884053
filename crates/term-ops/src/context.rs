//! What every operation takes first: the heap for its result, and the count of work.

use std::cell::Cell;

use runtime::{Atom, Heap, Term};

use crate::error::Result;

/// Reading or copying this many bytes is one unit of work.
pub(crate) const BYTES_PER_UNIT: usize = 16;

/// The heap that operations build in, and the work that they have done. Making one is free.
///
/// ```
/// # use term_ops::{Context, erlang};
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
/// let cx = Context::new(scope);
/// erlang::length(&cx, scope.list_from_iter(0..1000)?)?;
/// assert_eq!(cx.take_work(), 1000);
/// # Ok(()) })?;
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Debug)]
pub struct Context<'a, 'h> {
    pub(crate) heap: &'a Heap<'h>,
    work: Cell<usize>,
}

/// The atoms that results hold.
#[derive(Clone, Copy)]
pub(crate) enum Name {
    None,
    NoMatch,
    Value,
    Incomplete,
    Bm,
    Ac,
    Utf8,
}

const NAMES: [&str; 7] = ["none", "nomatch", "value", "incomplete", "bm", "ac", "utf8"];

thread_local! {
    /// The atoms of the runtime that last asked for each name on this thread.
    static ATOMS: [Cell<Option<Atom>>; NAMES.len()] = const { [const { Cell::new(None) }; _] };
}

impl<'a, 'h> Context<'a, 'h> {
    /// A context that has done no work.
    #[inline]
    pub fn new(heap: &'a Heap<'h>) -> Context<'a, 'h> {
        Context { heap, work: Cell::new(0) }
    }

    /// The heap.
    #[inline]
    pub fn heap(&self) -> &'a Heap<'h> {
        self.heap
    }

    /// The work since the last call, that of failed operations included. A unit is about a
    /// nanosecond or a few: a list cell, an element, a limb or 16 bytes. An operation that takes
    /// constant time counts nothing.
    #[inline]
    pub fn take_work(&self) -> usize {
        self.work.take()
    }

    #[inline]
    pub(crate) fn charge(&self, units: usize) {
        self.work.set(self.work.get().saturating_add(units));
    }

    #[inline]
    pub(crate) fn charge_bytes(&self, bytes: usize) {
        self.charge(bytes / BYTES_PER_UNIT);
    }

    #[inline(always)]
    pub(crate) fn term(&self, value: impl runtime::IntoTerm<'h>) -> Result<'h> {
        Ok(self.heap.term(value)?)
    }

    #[inline]
    pub(crate) fn atom(&self, name: Name) -> Result<'h> {
        let known = ATOMS.with(|atoms| atoms[name as usize].get());
        known.and_then(|atom| self.heap.term(atom).ok()).map_or_else(|| self.intern(name), Ok)
    }

    #[cold]
    fn intern(&self, name: Name) -> Result<'h, Term<'h>> {
        let atom = self.heap.runtime().atom(NAMES[name as usize])?;
        ATOMS.with(|atoms| atoms[name as usize].set(Some(atom)));
        self.term(atom)
    }
}
