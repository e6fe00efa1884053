//! What names a monitor, an alias or a receiver outside any scope.

use runtime::{Address, Atom, FromTerm, Heap, IntoTerm, Pid, Term, ToTerm, View};

/// The reference of a monitor, an alias or a request. It converts to and from a term, and can be
/// compared with one as it is.
///
/// ```
/// # use term_signals::*;
/// # let signals = Signals::new(&runtime::Runtime::new(Default::default())?)?;
/// signals.spawn()?.enter(|me| -> Result<()> {
///     let alias: Ref = me.alias()?;
///     let term = me.term(alias)?;
///     assert!(term == alias && term.to::<Ref>()? == alias);
///     Ok(())
/// })?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ref(pub(crate) u64);

impl Ref {
    pub(crate) fn new(heap: &Heap<'_>) -> runtime::Result<Ref> {
        heap.new_reference()?.to()
    }
}

impl<'h> IntoTerm<'h> for Ref {
    fn into_term(self, heap: &Heap<'h>) -> runtime::Result<Term<'h>> {
        heap.reference_from_number(self.0)
    }
}

impl<'h> ToTerm<'h> for Ref {
    fn to_term(&self, heap: &Heap<'h>) -> runtime::Result<Term<'h>> {
        heap.term(*self)
    }
}

impl runtime::convert::Boxable for Ref {}

impl FromTerm<'_> for Ref {
    fn from_term(term: Term<'_>) -> runtime::Result<Ref> {
        match term.view() {
            View::Reference(reference) => Ok(Ref(reference.number())),
            _ => Err(runtime::Error::WrongType { expected: "a local reference" }),
        }
    }
}

impl PartialEq<Ref> for Term<'_> {
    fn eq(&self, reference: &Ref) -> bool {
        self.to() == Ok(*reference)
    }
}

/// Where a message or a signal goes. A pid, an address, an atom or a reference converts to one.
///
/// ```
/// # use term_signals::*;
/// # let signals = Signals::new(&runtime::Runtime::new(Default::default())?)?;
/// signals.spawn()?.enter(|me| -> Result<()> {
///     let name = signals.runtime().atom("logger")?;
///     signals.register(name, me.pid())?;
///     assert_eq!(Destination::of(&me, me.atom("logger")?)?, Destination::Name(name));
///     me.send(name, 1)?;
///     assert_eq!(me.receive()?, Some(1u8.into()));
///     Ok(())
/// })?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Destination {
    /// A process.
    Pid(Pid),
    /// The process that is registered under this name.
    Name(Atom),
    /// The process that made this alias, while that is active.
    Alias(Ref),
}

impl From<Pid> for Destination {
    fn from(pid: Pid) -> Destination {
        Destination::Pid(pid)
    }
}

impl From<&Address> for Destination {
    fn from(address: &Address) -> Destination {
        Destination::Pid(address.pid())
    }
}

impl From<Atom> for Destination {
    fn from(name: Atom) -> Destination {
        Destination::Name(name)
    }
}

impl From<Ref> for Destination {
    fn from(alias: Ref) -> Destination {
        Destination::Alias(alias)
    }
}

impl Destination {
    /// The destination that a local pid, an atom or a local reference is.
    ///
    /// # Errors
    /// `WrongType` for any other term.
    pub fn of<'h>(heap: &Heap<'h>, term: Term<'h>) -> runtime::Result<Destination> {
        let wrong = runtime::Error::WrongType { expected: "a local pid, a name or an alias" };
        let named =
            || heap.atom_handle(term).map(Self::Name).or_else(|_| term.to().map(Self::Alias));
        term.as_pid().map_or_else(named, |pid| Ok(pid.into())).or(Err(wrong))
    }
}
