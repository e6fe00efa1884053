//! Why decoding or encoding failed. Making one of these allocates nothing.

use std::collections::TryReserveError;
use std::fmt;

use runtime::{Error, Limit};

/// Where and why decoding failed.
///
/// ```
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> Result<(), Box<dyn std::error::Error>> {
/// use term_codec::etf::{self, Cause};
///
/// let error = etf::decode(scope, &[131, 97, 42, 0]).unwrap_err();
/// assert_eq!((error.cause(), error.offset()), (Cause::TrailingBytes, 3));
/// # Ok(()) })?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DecodeError {
    pub(super) offset: usize,
    pub(super) inflated_offset: Option<usize>,
    pub(super) cause: Cause,
}

impl DecodeError {
    /// Where the innermost term at fault starts, in bytes from the start of the input. For a fault
    /// in a compressed term, it is where that starts.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// For a fault in a compressed term, where it lies in the inflated bytes.
    pub fn inflated_offset(&self) -> Option<usize> {
        self.inflated_offset
    }

    /// What went wrong.
    pub fn cause(&self) -> Cause {
        self.cause
    }

    /// What the runtime ran out of, if the input is not to blame.
    pub fn exhaustion(&self) -> Option<Error> {
        match self.cause {
            Cause::Exhausted(error) => Some(error),
            _ => None,
        }
    }
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "offset {}", self.offset)?;
        if let Some(offset) = self.inflated_offset {
            write!(f, " ({offset} when inflated)")?;
        }
        write!(f, ": {}", self.cause)
    }
}

impl std::error::Error for DecodeError {}

/// Why decoding failed. All but [`Exhausted`](Cause::Exhausted) are faults of the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The first byte is not [`VERSION`](super::VERSION).
    #[error("the first byte is {0}, not 131")]
    WrongVersion(u8),
    /// The input ends inside the term.
    #[error("the input ends inside a term, {missing} or more bytes short")]
    Truncated {
        /// The term needs at least this many more bytes.
        missing: usize,
    },
    /// The input goes on after the term.
    #[error("more bytes follow the term")]
    TrailingBytes,
    /// No term starts with this byte.
    #[error("unknown tag {0}")]
    UnknownTag(u8),
    /// OTP wrote the term with the option `local`.
    #[error("the term is in the local format, which only the VM that wrote it can read")]
    LocalFormat,
    /// The term has, claims or inflates to more bytes than the size limit.
    #[error("encoded size limit exceeded: {asked} bytes asked, {allowed} allowed")]
    TooLarge {
        /// The term has at least this many bytes.
        asked: usize,
        /// The limit.
        allowed: usize,
    },
    /// A field holds what it may not. The text says what would have done.
    #[error("expected {0}")]
    Expected(&'static str),
    /// A compressed term is no zlib stream, or fails its checksum.
    #[error("the compressed data is damaged")]
    BadCompression,
    /// A compressed term does not inflate to one term of the size that it states.
    #[error("the compressed data is not one term of the stated size")]
    WrongInflatedSize,
    /// A map has a key twice.
    #[error("a map has a key twice")]
    DuplicateKey,
    /// The runtime lacks an atom, and the decoder may make none.
    #[error("an atom does not exist, and none may be made")]
    NewAtom,
    /// The runtime lacks a fun's or record's definition, and the decoder may make none.
    #[error("a fun or record is not defined, and none may be")]
    NewDefinition,
    /// No heap can hold the value: a float that is not finite, a record that names a field twice,
    /// or an atom, integer, tuple or binary beyond the largest.
    #[error(transparent)]
    Unrepresentable(Error),
    /// The runtime has no room for more memory, atoms or definitions.
    #[error(transparent)]
    Exhausted(Error),
    /// The term is a closure or an export, and the decoder takes none.
    #[error("a fun is not allowed")]
    Fun,
}

impl Cause {
    /// Sorts a constructor's error by who is to blame.
    #[cold]
    pub(super) fn of(error: Error) -> Cause {
        match error {
            Error::NotFinite
            | Error::DuplicateField
            | Error::LimitExceeded {
                limit: Limit::Arity | Limit::AtomLength | Limit::IntegerBits | Limit::BinaryBytes,
                ..
            } => Cause::Unrepresentable(error),
            _ => Cause::Exhausted(error),
        }
    }

    pub(super) fn no_memory(_: TryReserveError) -> Cause {
        Cause::Exhausted(Error::OutOfMemory)
    }

    pub(super) fn at(self, offset: usize) -> DecodeError {
        DecodeError { offset, inflated_offset: None, cause: self }
    }
}

/// Why encoding failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EncodeError {
    /// The term needs more bytes than the size limit, or a part of it more than the format can
    /// count.
    #[error("encoded size limit exceeded: the term needs over {allowed} bytes")]
    TooLarge {
        /// The limit.
        allowed: usize,
    },
    /// The host's allocator had no memory.
    #[error("out of memory")]
    OutOfMemory,
    /// The format has no way to write the term.
    #[error("the External Term Format has no such kind of term")]
    Unsupported,
    /// The heap has no room for the binary of [`encode_binary`](super::Encoder::encode_binary).
    #[error(transparent)]
    Exhausted(Error),
    /// The term holds a mutable object, which means nothing outside its process.
    #[error("a term that holds a mutable object cannot be encoded")]
    HoldsObject,
}

impl EncodeError {
    pub(super) fn no_memory<E>(_: E) -> EncodeError {
        EncodeError::OutOfMemory
    }
}
