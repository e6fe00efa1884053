//! The atoms that one runtime owns.
//!
//! Invariant: the runtime holds one share in each number of `by_spelling`, and `owned` has a bit
//! for exactly those.

pub(crate) mod names;

use std::hash::BuildHasher;
use std::sync::RwLock;

use hashbrown::{DefaultHashBuilder, HashTable};
use heap_blocks::Limit;
use term_abi::word::FIXED_ATOMS;
use term_abi::{Word, word};

use crate::error::no_room;
use crate::runtime::locked;
use crate::{Error, Heap, IntoTerm, Result, Runtime, Term};

const MAX_CHARACTERS: usize = 255;

/// An atom of one runtime, outside any scope. It becomes a term after one comparison, and can be
/// compared with a term as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Atom {
    runtime: usize,
    word: Word,
}

pub(crate) struct Atoms {
    hasher: DefaultHashBuilder,
    tables: RwLock<Tables>,
}

#[derive(Default)]
struct Tables {
    by_spelling: HashTable<u32>,
    owned: Vec<u64>,
}

impl Tables {
    fn find(&self, hash: u64, name: &str) -> Option<Word> {
        // SAFETY: the runtime owns the numbers in its table.
        let spelled = |&number: &u32| unsafe { names::name(number as usize) } == name;
        self.by_spelling.find(hash, spelled).map(|&number| word::atom(number as usize))
    }
}

impl Atoms {
    pub(crate) fn new() -> Atoms {
        Atoms { hasher: DefaultHashBuilder::default(), tables: RwLock::default() }
    }

    fn find(&self, name: &str) -> Option<Word> {
        let fixed = FIXED_ATOMS.iter().position(|&fixed| fixed == name).map(word::atom);
        fixed.or_else(|| locked(self.tables.read()).find(self.hasher.hash_one(name), name))
    }

    pub(crate) fn intern(&self, name: &str, max_atoms: usize) -> Result<Word> {
        if name.len() > MAX_CHARACTERS {
            Limit::AtomLength.check(name.chars().count(), MAX_CHARACTERS)?;
        }
        self.find(name).map_or_else(|| self.add(name, max_atoms), Ok)
    }

    fn add(&self, name: &str, max_atoms: usize) -> Result<Word> {
        let (hash, mut tables) = (self.hasher.hash_one(name), locked(self.tables.write()));
        if let Some(atom) = tables.find(hash, name) {
            return Ok(atom);
        }
        Limit::Atoms.check(FIXED_ATOMS.len() + tables.by_spelling.len() + 1, max_atoms)?;
        // SAFETY: the runtime owns the numbers in its table.
        let rehash = |&number: &u32| self.hasher.hash_one(unsafe { names::name(number as usize) });
        tables.by_spelling.try_reserve(1, rehash).map_err(no_room)?;
        let number = names::acquire(name)?;
        let (index, len) = (number as usize / 64, tables.owned.len());
        if let Err(error) = tables.owned.try_reserve((index + 1).saturating_sub(len)) {
            // SAFETY: the share was just taken, and never published.
            unsafe { names::release([number].into_iter()) };
            return Err(error.into());
        }
        tables.owned.resize(len.max(index + 1), 0);
        tables.owned[index] |= 1 << (number % 64);
        tables.by_spelling.insert_unique(hash, number, rehash);
        Ok(word::atom(number as usize))
    }

    pub(crate) fn owns(&self, atom: Word) -> bool {
        let number = word::atom_number(atom);
        let has_bit = |bits: &u64| bits >> (number % 64) & 1 == 1;
        number < FIXED_ATOMS.len()
            || locked(self.tables.read()).owned.get(number / 64).is_some_and(has_bit)
    }
}

impl Drop for Atoms {
    fn drop(&mut self) {
        // SAFETY: the runtime is ending, so none of its terms can be read.
        unsafe { names::release(locked(self.tables.get_mut()).by_spelling.drain()) };
    }
}

impl Runtime {
    /// The atom with this name, of up to 255 characters. Atoms live as long as their runtime.
    pub fn atom(&self, name: &str) -> Result<Atom> {
        Ok(self.atom_handle(self.0.atoms.intern(name, self.0.options.max_atoms)?))
    }

    /// The atom with this name, if the runtime has it already.
    pub fn existing_atom(&self, name: &str) -> Option<Atom> {
        self.0.atoms.find(name).map(|word| self.atom_handle(word))
    }

    /// The name of one of this runtime's atoms.
    pub fn atom_name(&self, atom: Atom) -> Result<&str> {
        // SAFETY: the runtime owns the atom, and is borrowed for as long as the name.
        Ok(unsafe { names::name(word::atom_number(self.atom_word(atom)?)) })
    }

    /// How many atoms the runtime has.
    pub fn atom_count(&self) -> usize {
        FIXED_ATOMS.len() + locked(self.0.atoms.tables.read()).by_spelling.len()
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

impl<'h> Heap<'h> {
    /// The atom with this name. In a loop, convert an [`Atom`] instead, which needs no lookup.
    pub fn atom(&self, name: &str) -> Result<Term<'h>> {
        self.term(self.runtime().atom(name)?)
    }

    /// The handle of an atom, which can leave the scope.
    #[inline]
    pub fn atom_handle(&self, atom: Term<'h>) -> Result<Atom> {
        if !word::is_atom(atom.to_word()) {
            return Err(Error::expected("an atom"));
        }
        Ok(self.runtime().atom_handle(atom.to_word()))
    }
}

impl<'h> IntoTerm<'h> for Atom {
    #[inline]
    fn into_term(self, heap: &Heap<'h>) -> Result<Term<'h>> {
        heap.check_owner(self.runtime)?;
        // SAFETY: the heap's runtime owns the atom.
        Ok(unsafe { Term::from_word(self.word) })
    }
}

/// One comparison of words. The answer means nothing once the atom's runtime has ended.
impl PartialEq<Atom> for Term<'_> {
    #[inline]
    fn eq(&self, atom: &Atom) -> bool {
        self.to_word() == atom.word
    }
}
