//! The encoder's options, and what surrounds a term: the version and compression.

mod atoms;
mod head;
mod output;
mod size;
mod writer;

use std::fmt;

use flate2::{Compress, Compression, FlushCompress, Status};
use runtime::{Heap, Term};

use self::atoms::AtomCache;
use super::{DEFAULT_MAX_BYTES, EncodeError, tag};

type Result<T = ()> = std::result::Result<T, EncodeError>;

/// Writes terms. It keeps a cache of atoms from one to the next, and may be used with any heap of
/// any runtime.
///
/// The output is always deterministic, as with OTP's option of that name: maps are written in key
/// order, so the bytes do not depend on how a term was built, nor on the size of a word.
pub struct Encoder {
    max_bytes: usize,
    level: u8,
    atoms: AtomCache,
}

impl Encoder {
    /// An encoder with the default options. Making one allocates nothing.
    pub fn new() -> Encoder {
        Encoder { max_bytes: DEFAULT_MAX_BYTES, level: 0, atoms: AtomCache::default() }
    }

    /// Refuses a term of more than `bytes` before compression. The default is
    /// [`DEFAULT_MAX_BYTES`].
    ///
    /// The format cannot share, so a small term may need any number of bytes. Such a term is
    /// measured and refused before the output grows past 16 MB.
    #[must_use]
    pub fn max_bytes(mut self, bytes: usize) -> Encoder {
        self.max_bytes = bytes;
        self
    }

    /// Compresses each term that gets smaller by it. The levels are zlib's: 0, the default, is off,
    /// 6 is usual, and 9 or more is the most.
    ///
    /// The compressor takes about 300 KB, by allocations that abort if they fail, and up to 256 KB of
    /// the thread's stack.
    #[must_use]
    pub fn compression(mut self, level: u8) -> Encoder {
        self.level = level.min(9);
        self
    }

    /// The bytes of `term`.
    pub fn encode<'h>(&mut self, heap: &Heap<'h>, term: Term<'h>) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.encode_into(heap, term, &mut bytes)?;
        Ok(bytes)
    }

    /// Appends the bytes of `term` to `bytes`, which an error leaves as they were.
    pub fn encode_into<'h>(
        &mut self,
        heap: &Heap<'h>,
        term: Term<'h>,
        bytes: &mut Vec<u8>,
    ) -> Result {
        let start = bytes.len();
        let mut outcome = writer::write(self, heap, term, bytes);
        if outcome.is_ok() && self.level > 0 {
            outcome = compress(bytes, start + 1, self.level);
        }
        outcome.inspect_err(|_| bytes.truncate(start))
    }
}

/// Replaces the term from `start` on with its compressed form, if that is shorter.
#[inline(never)]
fn compress(bytes: &mut Vec<u8>, start: usize, level: u8) -> Result {
    let plain = &bytes[start..];
    let Ok(stated) = u32::try_from(plain.len()) else { return Ok(()) };
    let mut packed = Vec::new();
    packed.try_reserve_exact(plain.len().max(5)).map_err(EncodeError::no_memory)?;
    packed.push(tag::COMPRESSED);
    packed.extend(stated.to_be_bytes());
    let mut compressor = Compress::new(Compression::new(level.into()), true);
    let status = compressor.compress_vec(plain, &mut packed, FlushCompress::Finish);
    if matches!(status, Ok(Status::StreamEnd)) && packed.len() < plain.len() {
        bytes.truncate(start);
        bytes.extend_from_slice(&packed);
    }
    Ok(())
}

/// Pushes on a work stack, which may fail to grow.
#[inline(always)]
fn push<T>(stack: &mut Vec<T>, item: T) -> Result {
    while stack.len() == stack.capacity() {
        std::hint::cold_path();
        stack.try_reserve(16).map_err(EncodeError::no_memory)?;
    }
    stack.push(item);
    Ok(())
}

impl Default for Encoder {
    fn default() -> Encoder {
        Encoder::new()
    }
}

impl fmt::Debug for Encoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut encoder = f.debug_struct("Encoder");
        encoder.field("max_bytes", &self.max_bytes).field("compression", &self.level).finish()
    }
}
