//! A runtime's atoms, as handles.

use heap_blocks::units::{Bytes, Words};
use term_abi::{Word, word};

use crate::error::{Error, Result};
use crate::runtime::Runtime;
use crate::term::Term;

/// An atom of one runtime, outside any scope. It becomes a term after one comparison, and can be
/// compared with a term as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Atom {
    pub(crate) runtime: usize,
    pub(crate) word: Word,
}

impl Runtime {
    /// The atom with this name, of up to 255 characters. Atoms live as long as their runtime.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors), also for a name of over 255 characters or a
    /// full table of atoms.
    pub fn atom(&self, name: &str) -> Result<Atom> {
        self.existing_atom(name).map_or_else(|| self.add_atom(name), Ok)
    }

    #[cold]
    fn add_atom(&self, name: &str) -> Result<Atom> {
        // An atom's entries in the runtime's table and in the program's.
        const ENTRY: Bytes = Words(16).bytes();
        let intern = || Ok(self.0.atoms.intern(name, self.0.options.max_atoms)?);
        // A name that is too long is refused for that, whatever its size.
        let spelling = Bytes(name.len().min(4 * word::MAX_ATOM_CHARS));
        let atom = self.0.overhead.paying(ENTRY + spelling, intern)?;
        self.0.overhead.count_atom(ENTRY + spelling);
        Ok(self.atom_handle(atom))
    }

    /// The atom with this name, if the runtime has it already.
    pub fn existing_atom(&self, name: &str) -> Option<Atom> {
        self.0.atoms.find(name).map(|word| self.atom_handle(word))
    }

    /// The name of one of this runtime's atoms.
    ///
    /// # Errors
    /// `WrongOwner` for an atom of another runtime.
    pub fn atom_name(&self, atom: Atom) -> Result<&str> {
        self.0.atoms.name(self.atom_word(atom)?).ok_or(Error::WrongOwner)
    }

    /// How many atoms the runtime has.
    pub fn atom_count(&self) -> usize {
        self.0.atoms.count()
    }

    /// The node name and creation that this runtime's identifiers carry when they are encoded.
    #[inline]
    pub fn node(&self) -> (Atom, u32) {
        (self.atom_handle(self.0.node.0), self.0.node.1)
    }

    /// `word` is one of this runtime's atoms.
    #[inline]
    pub(crate) fn atom_handle(&self, word: Word) -> Atom {
        Atom { runtime: self.0.id, word }
    }

    #[inline]
    pub(crate) fn atom_word(&self, atom: Atom) -> Result<Word> {
        self.check_owner(atom.runtime).map(|()| atom.word)
    }
}

/// One comparison of words. The answer means nothing once the atom's runtime has ended.
impl PartialEq<Atom> for Term<'_> {
    #[inline]
    fn eq(&self, atom: &Atom) -> bool {
        self.to_word() == atom.word
    }
}
