//! A runtime's atoms, as handles.

use std::hash::{Hash, Hasher};

use heap_blocks::units::{Bytes, Words};
use term_abi::{Word, word};

use crate::error::{Error, Result};
use crate::runtime::Runtime;
use crate::term::Term;
use crate::term::read::FromTerm;

/// An atom of one runtime, outside any scope. It becomes a term after one comparison, and can be
/// compared with a term as it is.
///
/// A term does not know its runtime, so an atom from [`Term::to`] stands for its name in every runtime
/// that has that name. It equals each of their atoms, and becoming a term takes a lookup.
/// [`Heap::atom_handle`](crate::Heap::atom_handle) gives the runtime's own.
#[derive(Clone, Copy, Debug)]
pub struct Atom {
    /// The number of its runtime, or else the [`fingerprint`] of its name.
    pub(crate) runtime: usize,
    pub(crate) word: Word,
}

/// In every fingerprint, and in no runtime's number.
const UNOWNED: usize = 1 << (usize::BITS - 1);

/// Tells a name from one that gets its number after its last runtime has ended.
fn fingerprint(name: &str) -> usize {
    name.bytes().fold(name.len(), |hash, byte| (hash ^ usize::from(byte)).wrapping_mul(0x0100_0193))
        | UNOWNED
}

impl FromTerm<'_> for Atom {
    fn from_term(term: Term<'_>) -> Result<Atom> {
        let name = term.as_atom().ok_or(Error::expected("an atom"))?;
        Ok(Atom { runtime: fingerprint(name), word: term.to_word() })
    }
}

impl PartialEq for Atom {
    #[inline]
    fn eq(&self, other: &Atom) -> bool {
        self.word == other.word
            && (self.runtime == other.runtime || (self.runtime ^ other.runtime) & UNOWNED != 0)
    }
}

impl Eq for Atom {}

impl Hash for Atom {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.word.hash(state);
    }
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
        Error::check_owner(atom.runtime == self.0.id || self.has_name_of(atom)).map(|()| atom.word)
    }

    /// Whether `atom` was read from a term, and its word is this runtime's atom of that name.
    #[cold]
    pub(crate) fn has_name_of(&self, atom: Atom) -> bool {
        self.0.atoms.name(atom.word).is_some_and(|name| fingerprint(name) == atom.runtime)
    }
}

/// One comparison of words. The answer means nothing once the atom's runtime has ended.
impl PartialEq<Atom> for Term<'_> {
    #[inline]
    fn eq(&self, atom: &Atom) -> bool {
        self.to_word() == atom.word
    }
}
