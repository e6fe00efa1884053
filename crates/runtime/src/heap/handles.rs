//! Atoms, pids and ports as terms of a heap.

use crate::error::{Error, Result};
use crate::heap::{Heap, IntoTerm};
use crate::tables::identifiers::{Pid, Port};
use crate::term::Term;
use crate::term::atom::Atom;

impl<'h> Heap<'h> {
    /// The atom with this name. In a loop, convert an [`Atom`] instead, which needs no lookup.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors), also for a name of over 255 characters or a
    /// full table of atoms.
    pub fn atom(&self, name: &str) -> Result<Term<'h>> {
        // SAFETY: the heap's runtime owns the atom.
        self.runtime().intern(name).map(|word| unsafe { Term::from_word(word) })
    }

    /// The handle of an atom, which can leave the scope.
    ///
    /// ```
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// # let mut process = runtime.spawn()?;
    /// let handle = process.enter(|scope| scope.atom_handle(scope.atom("ready")?))?;
    /// assert_eq!(runtime.atom_name(handle), Ok("ready"));
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// `WrongType` if the term is no atom.
    #[inline]
    pub fn atom_handle(&self, atom: Term<'h>) -> Result<Atom> {
        Atom::of_term(self.core().id, atom)
    }
}

impl<'h> IntoTerm<'h> for Atom {
    #[inline]
    fn into_term(self, heap: &Heap<'h>) -> Result<Term<'h>> {
        Error::check_owner(
            heap.check_owner(self.runtime).is_ok() || heap.runtime().has_name_of(self),
        )?;
        // SAFETY: the heap's runtime owns the atom.
        Ok(unsafe { Term::from_word(self.word()) })
    }
}

impl<'h> IntoTerm<'h> for Pid {
    #[inline]
    fn into_term(self, heap: &Heap<'h>) -> Result<Term<'h>> {
        Error::check_owner(heap.core().pids.owns(self.0))?;
        Ok(Term::of_pid(self))
    }
}

impl<'h> IntoTerm<'h> for Port {
    #[inline]
    fn into_term(self, heap: &Heap<'h>) -> Result<Term<'h>> {
        Error::check_owner(heap.core().ports.owns(self.0))?;
        Ok(Term::of_port(self))
    }
}

/// A term that names the object. It compares by its [number](Term::as_object), after all other terms,
/// and cannot be sent or encoded. The handle is checked when the object is used.
#[cfg(feature = "slot-arena")]
impl<'h, T> IntoTerm<'h> for slot_arena::Handle<T> {
    #[inline]
    fn into_term(self, heap: &Heap<'h>) -> Result<Term<'h>> {
        heap.object_from_number(self.to_word())
    }
}
