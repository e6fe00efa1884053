//! Why memory was refused. Making one of these allocates nothing.

use std::collections::TryReserveError;
use std::fmt;

/// A limit that a request can pass: one that the host set, or one of the representation.
///
/// ```
/// use heap_blocks::{AllocError, Limit};
///
/// let refusal = AllocError::LimitExceeded { limit: Limit::Mailbox, asked: 11, allowed: 10 };
/// assert_eq!(Limit::Mailbox.check(11, 10), Err(refusal));
/// assert_eq!(Limit::Mailbox.check(10, 10), Ok(()));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Limit {
    /// The bytes of a whole [`Account`](crate::Account).
    Memory,
    /// The bytes of one heap and the buffers that it holds.
    Heap,
    /// The bytes of one stack.
    Stack,
    /// The unremoved messages of one mailbox.
    Mailbox,
    /// The words of one message or copy.
    MessageWords,
    /// The elements of a tuple, record or closure, or the slots of a frame.
    Arity,
    /// The bits of an integer.
    IntegerBits,
    /// The bytes of a bitstring.
    BinaryBytes,
    /// The characters of an atom's name.
    AtomLength,
    /// The atoms of a runtime.
    Atoms,
    /// The fun and record definitions of a runtime.
    Definitions,
    /// The numbers that identify things and are never reused.
    Identifiers,
    /// The slots of an arena.
    Slots,
    /// The share of a budget that live data may keep filled.
    LiveData,
    /// The bytes of one process's tables outside its heap.
    Tables,
    /// The bytes of the unremoved messages of one mailbox, with their buffers.
    MailboxBytes,
    /// The bytes of the rows of one table that processes share.
    Rows,
    /// The levels of a value that is converted to or from a Rust type.
    Depth,
}

impl Limit {
    /// The error for asking this limit for more than it allows.
    #[cold]
    pub const fn exceeded(self, asked: usize, allowed: usize) -> AllocError {
        AllocError::LimitExceeded { limit: self, asked, allowed }
    }

    /// Holds a request to this limit.
    ///
    /// # Errors
    /// `LimitExceeded`, with this limit, if `asked` is over `allowed`.
    #[inline]
    pub const fn check(self, asked: usize, allowed: usize) -> Result<(), AllocError> {
        if asked > allowed { Err(self.exceeded(asked, allowed)) } else { Ok(()) }
    }

    /// Its name, and what it counts.
    const fn describe(self) -> (&'static str, &'static str) {
        match self {
            Limit::Memory => ("memory", "bytes"),
            Limit::Heap => ("heap", "bytes"),
            Limit::Stack => ("stack", "bytes"),
            Limit::Tables => ("table", "bytes"),
            Limit::Mailbox => ("mailbox", "messages"),
            Limit::MailboxBytes => ("mailbox size", "bytes"),
            Limit::MessageWords => ("message size", "words"),
            Limit::Arity => ("arity", "elements"),
            Limit::IntegerBits => ("integer size", "bits"),
            Limit::BinaryBytes => ("binary size", "bytes"),
            Limit::AtomLength => ("atom length", "characters"),
            Limit::Atoms => ("atom", "atoms"),
            Limit::Definitions => ("definition", "definitions"),
            Limit::Identifiers => ("identifier", "numbers"),
            Limit::Rows => ("shared table", "bytes"),
            Limit::Depth => ("nesting", "levels"),
            Limit::Slots => ("arena", "slots"),
            Limit::LiveData => ("live data", "bytes"),
        }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.describe().0)
    }
}

/// A refused request for memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AllocError {
    /// The host's allocator had no memory.
    #[error("out of memory")]
    OutOfMemory,
    /// The request would pass a limit.
    #[error("{limit} limit exceeded: {asked} {} asked, {allowed} allowed", limit.describe().1)]
    LimitExceeded {
        /// Which limit.
        limit: Limit,
        /// The total that granting the request would have made.
        asked: usize,
        /// The limit's value.
        allowed: usize,
    },
    /// A copy was asked of something that names a mutable object.
    #[error("a term that holds a mutable object cannot leave its process")]
    HoldsObject,
}

impl From<TryReserveError> for AllocError {
    fn from(_: TryReserveError) -> AllocError {
        AllocError::OutOfMemory
    }
}
