//! The atoms that one runtime owns.
//!
//! Invariant: the runtime holds one share in each number of `by_spelling`, and `owned` has a bit
//! for exactly those.

use std::fmt;
use std::hash::BuildHasher;
use std::sync::RwLock;

use hashbrown::{DefaultHashBuilder, HashTable};
use heap_blocks::Limit;
use term_abi::word::FIXED_ATOMS;
use term_abi::{Word, word};

use crate::names;
use crate::support::{Result, locked, no_room};

const MAX_CHARACTERS: usize = 255;

/// The atoms of one runtime. It can be shared between threads.
///
/// ```
/// let (own, other) = (atom_table::Atoms::new(), atom_table::Atoms::new());
/// let atom = own.intern("north", 1000)?;
/// assert!(own.owns(atom) && !other.owns(atom));
/// assert_eq!(other.intern("north", 1000)?, atom);
/// assert!(own.intern("south", own.count()).is_err());
/// assert_eq!(own.name(term_abi::word::small(0)), None);
/// # Ok::<(), heap_blocks::AllocError>(())
/// ```
#[derive(Default)]
pub struct Atoms {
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
    /// A table with only the fixed atoms.
    pub fn new() -> Atoms {
        Atoms::default()
    }

    /// The atom with this name, if the table has it.
    pub fn find(&self, name: &str) -> Option<Word> {
        let fixed = FIXED_ATOMS.iter().position(|&fixed| fixed == name).map(word::atom);
        fixed.or_else(|| locked(self.tables.read()).find(self.hasher.hash_one(name), name))
    }

    /// The atom with this name, of up to 255 characters. It is added if it is new.
    ///
    /// # Errors
    /// `LimitExceeded` for a longer name, or for a new one if there are `max_atoms` or the program
    /// has no atom number left. `OutOfMemory` if the host has no memory.
    pub fn intern(&self, name: &str, max_atoms: usize) -> Result<Word> {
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

    /// How many atoms there are, with the fixed ones.
    pub fn count(&self) -> usize {
        FIXED_ATOMS.len() + locked(self.tables.read()).by_spelling.len()
    }

    /// The name of one of this table's atoms.
    pub fn name(&self, atom: Word) -> Option<&str> {
        // SAFETY: the table owns the number, and is borrowed for as long as the name.
        self.owns(atom).then(|| unsafe { names::name(word::atom_number(atom)) })
    }

    /// Whether the word is one of this table's atoms.
    pub fn owns(&self, atom: Word) -> bool {
        let number = word::atom_number(atom);
        let has_bit = |bits: &u64| bits >> (number % 64) & 1 == 1;
        let is_added = || locked(self.tables.read()).owned.get(number / 64).is_some_and(has_bit);
        word::is_atom(atom) && (number < FIXED_ATOMS.len() || is_added())
    }
}

impl Drop for Atoms {
    fn drop(&mut self) {
        // SAFETY: the runtime is ending, so none of its terms can be read.
        unsafe { names::release(locked(self.tables.get_mut()).by_spelling.drain()) };
    }
}

impl fmt::Debug for Atoms {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Atoms({})", self.count())
    }
}
