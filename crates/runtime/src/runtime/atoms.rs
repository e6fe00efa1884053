//! A runtime's atoms.

use heap_blocks::units::{Bytes, Words};
use term_abi::{Word, word};

use crate::error::{Error, Result};
use crate::runtime::Runtime;
use crate::term::atom::Atom;

impl Runtime {
    /// The atom with this name, of up to 255 characters. Atoms live as long as their runtime.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors), also for a name of over 255 characters or a
    /// full table of atoms.
    pub fn atom(&self, name: &str) -> Result<Atom> {
        Ok(Atom::new(self.0.id, self.intern(name)?, name))
    }

    /// The word of that atom.
    #[inline]
    pub(crate) fn intern(&self, name: &str) -> Result<Word> {
        self.0.atoms.find(name).map_or_else(|| self.add_atom(name), Ok)
    }

    #[cold]
    fn add_atom(&self, name: &str) -> Result<Word> {
        // An atom's entries in the runtime's table and in the program's.
        const ENTRY: Bytes = Words(16).bytes();
        let intern = || Ok(self.0.atoms.intern(name, self.0.options.max_atoms)?);
        // A name that is too long is refused for that, whatever its size.
        let spelling = Bytes(name.len().min(4 * word::MAX_ATOM_CHARS));
        let atom = self.0.overhead.paying(ENTRY + spelling, intern)?;
        self.0.overhead.count_atom(ENTRY + spelling);
        Ok(atom)
    }

    /// The atom with this name, if the runtime has it already.
    pub fn existing_atom(&self, name: &str) -> Option<Atom> {
        self.0.atoms.find(name).map(|word| Atom::new(self.0.id, word, name))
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
        self.0.node
    }

    #[inline]
    pub(crate) fn atom_word(&self, atom: Atom) -> Result<Word> {
        Error::check_owner(atom.runtime == self.0.id || self.has_name_of(atom))
            .map(|()| atom.word())
    }

    /// Whether `atom` was read from a term, and its word is this runtime's atom of that name.
    #[cold]
    pub(crate) fn has_name_of(&self, atom: Atom) -> bool {
        self.0.atoms.name(atom.word()).is_some_and(|name| atom.was_read_as(name))
    }
}
