//! The encoder's options, and what surrounds a term: the version and compression.

mod common;
mod head;
mod leaves;
mod output;
mod sink;
mod size;
mod writer;

use std::fmt;

use runtime::{Heap, Term};
use zlib_rs::{DeflateConfig, ReturnCode, compress_slice};

use self::output::DOUBLING_BYTES;
use super::{DEFAULT_MAX_BYTES, EncodeError, tag};

type Result<T = (), E = EncodeError> = std::result::Result<T, E>;

const NEWEST_MINOR_VERSION: u8 = 2;

/// Writes terms. It may be used with any heap of any runtime. With
/// [`encode_into`](Self::encode_into) and a vector that is used again, most terms allocate nothing.
///
/// The output is always deterministic, as with OTP's option of that name: maps are written in key
/// order, so the bytes do not depend on how a term was built, nor on the size of a word.
///
/// ```
/// use term_codec::etf::{self, Encoder};
///
/// runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| {
///     let zeros = scope.binary(&[0; 1000]).unwrap();
///     let bytes = Encoder::new().compression(6).encode(scope, zeros).unwrap();
///     assert!(bytes.len() < 100);
///     assert_eq!(etf::decode(scope, &bytes).unwrap(), zeros);
/// });
/// # Ok::<(), runtime::Error>(())
/// ```
pub struct Encoder {
    max_bytes: usize,
    level: u8,
    minor_version: u8,
    /// What `encode_binary` writes in.
    spare: Vec<u8>,
}

impl Encoder {
    /// An encoder with the default options. Making one allocates nothing.
    #[inline]
    pub fn new() -> Encoder {
        Encoder {
            max_bytes: DEFAULT_MAX_BYTES,
            level: 0,
            minor_version: NEWEST_MINOR_VERSION,
            spare: Vec::new(),
        }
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
    /// The compressor takes about 400 KB while it runs.
    #[must_use]
    pub fn compression(mut self, level: u8) -> Encoder {
        self.level = level.min(9);
        self
    }

    /// Writes the bytes of OTP's option `{minor_version, version}`, for hashes that were stored
    /// with them. With 2 or more, the default, atoms are UTF-8. With 1, those that can be are
    /// Latin-1, as by default up to OTP 25. With 0, floats are text too, as up to OTP R16.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> Result<(), Box<dyn std::error::Error>> {
    /// let mut encoder = term_codec::etf::Encoder::new().minor_version(1);
    /// assert_eq!(encoder.encode(scope, runtime::Term::OK)?, b"\x83\x64\x00\x02ok");
    /// # Ok(()) })?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub fn minor_version(self, version: u8) -> Encoder {
        let minor_version = version.min(NEWEST_MINOR_VERSION);
        Encoder { minor_version, ..self }
    }

    /// The bytes of `term`.
    ///
    /// # Errors
    /// `TooLarge` for a term over the [size limit](Self::max_bytes), `Unsupported` for one that the
    /// format cannot hold, and `OutOfMemory` if the host has no memory.
    pub fn encode<'h>(&mut self, heap: &Heap<'h>, term: Term<'h>) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.encode_into(heap, term, &mut bytes)?;
        Ok(bytes)
    }

    /// The bytes of `term` as a binary of `heap`, as from `term_to_binary`. Up to 1 MB they are
    /// written in memory that the encoder keeps, and copied. More are handed over with no copy.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> Result<(), Box<dyn std::error::Error>> {
    /// let binary = term_codec::etf::Encoder::new().encode_binary(scope, scope.term(42)?)?;
    /// assert_eq!(binary.to_string(), "<<131,97,42>>");
    /// # Ok(()) })?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As for [`encode`](Self::encode), and `Exhausted` if the heap has no room for the binary.
    pub fn encode_binary<'h>(&mut self, heap: &Heap<'h>, term: Term<'h>) -> Result<Term<'h>> {
        let mut bytes = std::mem::take(&mut self.spare);
        bytes.clear();
        self.encode_into(heap, term, &mut bytes)?;
        let binary = if bytes.len() >= DOUBLING_BYTES && bytes.len() >= bytes.capacity() / 2 {
            let binary = heap.check_room(bytes.capacity() / size_of::<usize>());
            binary.and_then(|()| heap.term(heap.runtime().binary_from_vec(bytes)?))
        } else {
            let binary = heap.binary(&bytes);
            self.spare = if bytes.capacity() <= 2 * DOUBLING_BYTES { bytes } else { Vec::new() };
            binary
        };
        binary.map_err(EncodeError::Exhausted)
    }

    /// Appends the bytes of `term` to `bytes`.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> Result<(), Box<dyn std::error::Error>> {
    /// let mut packet = vec![0, 3]; // its length comes first
    /// term_codec::etf::Encoder::new().encode_into(scope, scope.term(42)?, &mut packet)?;
    /// assert_eq!(packet, [0, 3, 131, 97, 42]);
    /// # Ok(()) })?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As for [`encode`](Self::encode). The vector is then as it was.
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
    let [a, b, c, d] = stated.to_be_bytes();
    let head = [tag::COMPRESSED, a, b, c, d];
    let Some(most) = plain.len().checked_sub(head.len() + 1) else { return Ok(()) };
    let mut room = Vec::new();
    room.try_reserve_exact(most).map_err(EncodeError::no_memory)?;
    room.resize(most, 0);
    match compress_slice(&mut room, plain, DeflateConfig::new(level.into())) {
        (packed, ReturnCode::Ok) => {
            bytes.truncate(start);
            bytes.extend_from_slice(&head);
            bytes.extend_from_slice(packed);
            Ok(())
        }
        (_, ReturnCode::MemError) => Err(EncodeError::OutOfMemory),
        // The stream did not fit.
        _ => Ok(()),
    }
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
        encoder.field("max_bytes", &self.max_bytes).field("compression", &self.level);
        encoder.field("minor_version", &self.minor_version).finish()
    }
}
