//! An atom as a handle.

use std::hash::{Hash, Hasher};

use term_abi::Word;

use crate::error::{Error, Result};
use crate::term::Term;
use crate::term::read::FromTerm;

/// An atom of one runtime, outside any scope. It becomes a term after one comparison, and can be
/// compared with a term as it is.
///
/// A term does not know its runtime, so an atom from [`Term::to`] stands for its name in every runtime
/// that has that name, and becoming a term takes a lookup. It equals each of their atoms, although
/// those differ from each other. So where atoms of several runtimes are keys of one table, take them
/// from [`Heap::atom_handle`](crate::Heap::atom_handle), which gives the runtime's own.
///
/// ```
/// let runtime = runtime::Runtime::new(Default::default())?;
/// let stop = runtime.atom("stop")?;
/// runtime.spawn()?.enter(|scope| -> runtime::Result<()> {
///     let term = scope.term(stop)?;
///     assert!(term == stop && term.to() == Ok(stop));
///     Ok(())
/// })?;
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Atom {
    /// The number of its runtime, or [`UNOWNED`].
    pub(crate) runtime: usize,
    /// The word of an atom fits 32 bits on every target.
    word: u32,
    /// The [`fingerprint`] of its name.
    name: u32,
}

/// No runtime's number.
const UNOWNED: usize = 0;

/// Tells a name from one that gets its number after its last runtime has ended.
#[inline]
fn fingerprint(name: &str) -> u32 {
    let mix = |hash: u64, bytes: u64| {
        (hash ^ bytes).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(u32::BITS)
    };
    let (whole, rest) = name.as_bytes().as_chunks();
    let hash = whole.iter().map(|&bytes| u64::from_le_bytes(bytes)).fold(0, mix);
    mix(hash, rest.iter().fold(name.len() as u64, |all, &byte| all << 8 | u64::from(byte))) as u32
}

impl Atom {
    /// `word` is the atom with this name, and `runtime` owns it or is [`UNOWNED`].
    #[inline]
    pub(crate) fn new(runtime: usize, word: Word, name: &str) -> Atom {
        Atom { runtime, word: word as u32, name: fingerprint(name) }
    }

    /// As for [`new`](Self::new).
    #[inline]
    pub(crate) fn of_term(runtime: usize, term: Term<'_>) -> Result<Atom> {
        Ok(Atom::new(runtime, term.to_word(), term.as_atom().ok_or(Error::expected("an atom"))?))
    }

    /// Whether it was read from a term that had this name.
    pub(crate) fn was_read_as(self, name: &str) -> bool {
        self.runtime == UNOWNED && self.name == fingerprint(name)
    }

    #[inline(always)]
    pub(crate) fn word(self) -> Word {
        self.word as Word
    }
}

impl FromTerm<'_> for Atom {
    fn from_term(term: Term<'_>) -> Result<Atom> {
        Atom::of_term(UNOWNED, term)
    }
}

impl PartialEq for Atom {
    #[inline]
    fn eq(&self, other: &Atom) -> bool {
        (self.word, self.name) == (other.word, other.name)
            && (self.runtime == other.runtime || self.runtime.min(other.runtime) == UNOWNED)
    }
}

impl Eq for Atom {}

impl Hash for Atom {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.word.hash(state);
    }
}

/// One comparison of words. The answer means nothing once the atom's runtime has ended.
impl PartialEq<Atom> for Term<'_> {
    #[inline]
    fn eq(&self, atom: &Atom) -> bool {
        self.to_word() == atom.word()
    }
}
