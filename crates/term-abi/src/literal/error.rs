//! Why a string cannot be read, or an operation cannot be written.

use super::VERSION;
use crate::layout::{bignum, tuple};
use crate::word::MAX_ATOM_CHARS;

/// A fault in a literal string.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("byte {offset} of the literals: {cause}")]
#[non_exhaustive]
pub struct Error {
    /// Where the faulty part starts, or would have been written.
    pub offset: usize,
    /// What is wrong there.
    pub cause: Cause,
}

/// What an [`Error`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The string does not start with [`MAGIC`](super::MAGIC).
    #[error("not a literal string, which starts with THLT")]
    BadMagic,
    /// The string has this version, which the library does not know.
    #[error("format version {0}, and this library reads version {VERSION}")]
    UnknownVersion(u8),
    /// The string stops before its end mark.
    #[error("the string is cut short")]
    Truncated,
    /// Something follows the end mark.
    #[error("bytes after the end mark")]
    TrailingBytes,
    /// No operation has this tag.
    #[error("unknown operation {0}")]
    UnknownOp(u8),
    /// An operation pops more terms than the stack holds.
    #[error("an operation takes {needed} terms, and the stack holds {held}")]
    MissingOperands {
        /// The terms that it pops.
        needed: u64,
        /// The terms on the stack.
        held: usize,
    },
    /// A sign or an export flag is neither 0 nor 1.
    #[error("a flag that is neither 0 nor 1")]
    BadFlag,
    /// A value is not in the one form that a [`Writer`](super::Writer) gives it.
    #[error("an integer longer than it need be, or a bitstring with padding bits set")]
    NotCanonical,
    /// A magnitude has over [`bignum::MAX_BITS`] bits.
    #[error("an integer of over {} bits", bignum::MAX_BITS)]
    IntegerTooLarge,
    /// A float is NaN or infinite.
    #[error("a float that is not finite")]
    NotFinite,
    /// An atom's name is not UTF-8.
    #[error("an atom that is not UTF-8")]
    AtomNotUtf8,
    /// An atom's name has over [`MAX_ATOM_CHARS`] characters.
    #[error("an atom of over {MAX_ATOM_CHARS} characters")]
    AtomTooLong,
    /// A bitstring has more or fewer bytes than its bits take.
    #[error("a bitstring whose bytes do not match its length in bits")]
    WrongByteCount,
    /// A tuple or record has over [`tuple::MAX_ARITY`] elements.
    #[error("a tuple or record of over {} elements", tuple::MAX_ARITY)]
    TooManyElements,
    /// The host had no memory for the string being written.
    #[error("out of memory")]
    OutOfMemory,
}
