//! The two ways to hash a term's stream: into any [`Hasher`], and by [`TermHasher`].

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher, RandomState};

use term_abi::word;

use crate::error::{Error, Result};
use crate::term::Term;
use crate::term::hash::{Sink, feed};

/// A quick hash of a term's content, for the tables of one running program.
///
/// Equal terms hash alike, whatever their heaps. Each hasher has a random seed, so keys cannot be
/// chosen to collide by someone who does not see the hashes. An atom enters by its number, so a hash
/// means nothing once the term's runtime has ended. `Term`'s own `Hash` reads the names instead.
///
/// ```
/// use runtime::{Runtime, RuntimeOptions, TermHasher};
///
/// let (runtime, hasher) = (Runtime::new(RuntimeOptions::default())?, TermHasher::new());
/// let hash = || runtime.spawn()?.enter(|scope| hasher.hash(scope.term(("user", 7))?));
/// assert_eq!(hash()?, hash()?);
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct TermHasher(Mixer);

impl TermHasher {
    /// For hashes that are stored in terms, where collisions cost little.
    pub(crate) const UNSEEDED: TermHasher =
        TermHasher(Mixer { state: 0x1319_8a2e_0370_7344, secret: 0xa409_3822_299f_31d0 });

    /// A hasher with a new seed. Its copies give the same hashes.
    pub fn new() -> TermHasher {
        let random = RandomState::new();
        TermHasher(Mixer { state: random.hash_one(0), secret: random.hash_one(1) })
    }

    /// The hash of `term`.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory to walk a deep term with.
    #[inline]
    pub fn hash(&self, term: Term<'_>) -> Result<u64> {
        if word::is_immediate(term.0) {
            let mut mixer = self.0;
            mixer.write_usize(term.0);
            return Ok(mixer.finish());
        }
        self.walk(term).ok_or(Error::OutOfMemory)
    }

    #[inline(never)]
    fn walk(&self, term: Term<'_>) -> Option<u64> {
        feed(term, self.0).map(|mixer| mixer.finish())
    }
}

impl Default for TermHasher {
    fn default() -> TermHasher {
        TermHasher::new()
    }
}

impl fmt::Debug for TermHasher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TermHasher").finish_non_exhaustive()
    }
}

/// Takes up to two words in one wide multiplication, both of whose factors are secret.
#[derive(Clone, Copy)]
struct Mixer {
    state: u64,
    secret: u64,
}

#[inline(always)]
fn fold(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    product as u64 ^ (product >> 64) as u64
}

impl Hasher for Mixer {
    /// One more round spreads keys that differ in a few bits, whatever the seed.
    #[inline(always)]
    fn finish(&self) -> u64 {
        fold(self.state, 0x9e37_79b9_7f4a_7c15)
    }

    fn write(&mut self, bytes: &[u8]) {
        let (chunks, rest) = bytes.as_chunks();
        let mut last = [0; 16];
        last[..rest.len()].copy_from_slice(rest);
        last[15] = rest.len() as u8;
        for &chunk in chunks.iter().chain([&last]) {
            let both = u128::from_ne_bytes(chunk);
            self.two(both as u64, (both >> 64) as u64);
        }
    }

    #[inline(always)]
    fn write_usize(&mut self, word: usize) {
        self.two(word as u64, 0);
    }
}

impl Sink for Mixer {
    #[inline(always)]
    fn two(&mut self, first: u64, second: u64) {
        self.state = fold(self.state ^ first, self.secret ^ second);
    }

    #[inline(always)]
    fn atom(&mut self, atom: Term<'_>) {
        self.write_usize(atom.0);
    }
}

/// Gathers words for the caller's hasher, since most take a run of bytes far quicker than its parts.
struct Batch<'a, H> {
    words: &'a mut [[u8; 8]; 16],
    len: usize,
    hasher: &'a mut H,
}

impl<H: Hasher> Batch<'_, H> {
    #[inline(always)]
    fn flush(&mut self) {
        self.hasher.write(self.words[..self.len].as_flattened());
        self.len = 0;
    }
}

impl<H: Hasher> Hasher for Batch<'_, H> {
    fn finish(&self) -> u64 {
        self.hasher.finish()
    }

    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.flush();
        self.hasher.write(bytes);
    }

    #[inline(always)]
    fn write_u64(&mut self, word: u64) {
        if self.len >= self.words.len() {
            std::hint::cold_path();
            self.flush();
        }
        self.words[self.len] = word.to_ne_bytes();
        self.len += 1;
    }

    #[inline(always)]
    fn write_usize(&mut self, word: usize) {
        self.write_u64(word as u64);
    }
}

impl<H: Hasher> Sink for Batch<'_, H> {
    #[inline(always)]
    fn two(&mut self, first: u64, second: u64) {
        self.write_u64(first);
        self.write_u64(second);
    }

    #[inline(always)]
    fn atom(&mut self, atom: Term<'_>) {
        let Some((name, [high, low])) = atom.as_atom().zip(atom.atom_head()) else { return };
        self.two(word::atom(name.len()) as u64, high);
        if name.len() > size_of_val(&high) {
            self.write_u64(low);
        }
        if let Some(rest @ [_, ..]) = name.as_bytes().get(size_of_val(&[high, low])..) {
            self.write(rest);
        }
    }
}

impl Term<'_> {
    /// What `Hash` does, with an error in the place of its panic.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory to walk a deep term with.
    #[inline]
    pub fn try_hash(self, state: &mut impl Hasher) -> Result<()> {
        if word::is_immediate(self.0) && !word::is_atom(self.0) {
            state.write_u64(self.0 as u64);
            return Ok(());
        }
        self.hash_in_batches(state).ok_or(Error::OutOfMemory)
    }

    #[inline(never)]
    fn hash_in_batches(self, hasher: &mut impl Hasher) -> Option<()> {
        feed(self, Batch { words: &mut [[0; _]; _], len: 0, hasher }).map(|mut batch| batch.flush())
    }
}

impl Hash for Term<'_> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.try_hash(state).expect("no memory to hash a term with");
    }
}
