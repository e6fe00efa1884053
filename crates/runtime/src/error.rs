//! Why an operation failed. Making one of these allocates nothing.

use std::collections::TryReserveError;
use std::fmt;

use heap_blocks::{AllocError, Limit};
use heap_gc::{Corruption, HeapError};
use msg::SendError;

/// A result whose error is [`Error`] unless another is given.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed. A failed operation has published nothing.
///
/// A function that takes an [`IntoTerm`](crate::IntoTerm) can also fail as
/// [`Heap::term`](crate::Heap::term) does, which its own list of errors leaves out.
///
/// ```
/// # let runtime = runtime::Runtime::new(Default::default())?;
/// # let mut process = runtime.spawn()?;
/// use runtime::{Error, Limit};
///
/// process.set_max_heap_bytes(4096);
/// let error = process.enter(|scope| scope.list_from_iter(0..10_000).unwrap_err());
/// assert!(matches!(error, Error::LimitExceeded { limit: Limit::Heap, .. }) && error.is_memory());
/// # Ok::<(), runtime::Error>(())
/// ```
///
/// # Memory errors
///
/// A *memory error* is [`OutOfMemory`](Self::OutOfMemory) or
/// [`LimitExceeded`](Self::LimitExceeded). Whatever allocates can give one, for the host's allocator,
/// the runtime's limit or the process's budget. A function that has further limits names them.
/// [`is_memory`](Self::is_memory) holds only for those that a collection may cure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The host's allocator had no memory.
    #[error("out of memory")]
    OutOfMemory,
    /// The request would pass a limit.
    #[error("{}", limit.exceeded(*asked, *allowed))]
    LimitExceeded {
        /// Which limit.
        limit: Limit,
        /// The total that granting the request would have made.
        asked: usize,
        /// The limit's value.
        allowed: usize,
    },
    /// A root belongs to another process, or a handle to another runtime.
    #[error("the value belongs to another process or runtime")]
    WrongOwner,
    /// A handle of the C ABI names something that has been destroyed.
    #[error("the context has been destroyed")]
    ExpiredContext,
    /// The C ABI was asked to collect where that is not allowed.
    #[error("a collection is not allowed here")]
    UnsafePoint,
    /// The heap or a raw word is wrong.
    #[error("corrupt heap: {0}")]
    CorruptHeap(Corruption),
    /// A term is not of the type, or within the range, that was asked for.
    #[error("expected {expected}")]
    WrongType {
        /// What would have done, such as "a tuple".
        expected: &'static str,
    },
    /// An iterator did not have the length that it claimed, or a record or closure that of its definition.
    #[error("expected exactly {expected} items")]
    WrongLength {
        /// The length that was claimed or required.
        expected: usize,
    },
    /// There is no such element, slot, register or bit.
    #[error("position {index} is out of range: there are {len}")]
    OutOfRange {
        /// The position asked for, from 0.
        index: usize,
        /// How many there are.
        len: usize,
    },
    /// The stack is empty, or its newest frame has another shape.
    #[error("no such frame on top of the stack")]
    WrongFrame,
    /// A float is NaN or infinite.
    #[error("a float must be finite")]
    NotFinite,
    /// A key to update is not in the map.
    #[error("the map has no such key")]
    NoSuchKey,
    /// A record's definition names a field twice.
    #[error("a record names a field twice")]
    DuplicateField,
    /// The receiver of a message has ended.
    #[error("the receiver has ended")]
    ProcessEnded,
    /// A term that holds a mutable object was to be sent, or copied out of its heap.
    #[error("{}", AllocError::HoldsObject)]
    HoldsObject,
    /// A handle or field is stale, because no collection could reach it, or is of another heap.
    #[error("the handle's object was collected, or belongs to another heap")]
    InvalidHandle,
    /// One mutable object was asked for twice, to change.
    #[error("both handles name the same object")]
    SameObject,
    /// A string of encoded literals is malformed.
    #[error(transparent)]
    BadLiterals(#[from] term_abi::literal::Error),
}

impl Error {
    /// Whether the cause is a lack of memory, which a collection may cure.
    pub fn is_memory(&self) -> bool {
        matches!(
            self,
            Error::OutOfMemory
                | Error::LimitExceeded {
                    limit: Limit::Heap | Limit::Memory | Limit::LiveData | Limit::Tables,
                    ..
                }
        )
    }

    #[inline]
    pub(crate) const fn expected(expected: &'static str) -> Error {
        Error::WrongType { expected }
    }

    #[inline]
    pub(crate) fn check_index(index: usize, len: usize) -> Result<()> {
        if index < len { Ok(()) } else { Err(Error::OutOfRange { index, len }) }
    }

    #[inline]
    pub(crate) fn check_owner(owned: bool) -> Result<()> {
        if owned { Ok(()) } else { Err(Error::WrongOwner) }
    }
}

impl From<AllocError> for Error {
    #[inline]
    fn from(error: AllocError) -> Error {
        match error {
            AllocError::LimitExceeded { limit, asked, allowed } => {
                Error::LimitExceeded { limit, asked, allowed }
            }
            AllocError::HoldsObject => Error::HoldsObject,
            _ => Error::OutOfMemory,
        }
    }
}

#[cfg(feature = "slot-arena")]
impl From<slot_arena::Error> for Error {
    #[inline]
    fn from(error: slot_arena::Error) -> Error {
        match error {
            slot_arena::Error::Alloc(error) => error.into(),
            slot_arena::Error::SameObject => Error::SameObject,
            _ => Error::InvalidHandle,
        }
    }
}

impl From<TryReserveError> for Error {
    fn from(_: TryReserveError) -> Error {
        Error::OutOfMemory
    }
}

impl From<HeapError> for Error {
    fn from(error: HeapError) -> Error {
        match error {
            HeapError::Alloc(error) => error.into(),
            HeapError::Corrupt(corruption) => Error::CorruptHeap(corruption),
            _ => Error::OutOfMemory,
        }
    }
}

impl From<SendError> for Error {
    #[inline]
    fn from(error: SendError) -> Error {
        match error {
            SendError::Alloc(error) => error.into(),
            _ => Error::ProcessEnded,
        }
    }
}

/// The error for a hash table that could not grow.
pub(crate) fn no_room(_: hashbrown::TryReserveError) -> Error {
    Error::OutOfMemory
}

/// An error, with the value that the failed operation would have consumed. `?` keeps the error.
///
/// ```
/// use runtime::{Runtime, RuntimeOptions};
///
/// let runtime = Runtime::new(RuntimeOptions::default().max_memory_bytes(1 << 16))?;
/// let rejected = runtime.binary_from_vec(vec![7; 1 << 20]).unwrap_err();
/// assert!(rejected.error.is_memory());
/// assert_eq!(rejected.value.len(), 1 << 20);
/// # Ok::<(), runtime::Error>(())
/// ```
#[non_exhaustive]
pub struct Rejected<T> {
    /// Why it failed.
    pub error: Error,
    /// The value, unchanged.
    pub value: T,
}

impl<T> Rejected<T> {
    pub(crate) fn new((error, value): (impl Into<Error>, T)) -> Rejected<T> {
        Rejected { error: error.into(), value }
    }
}

impl<T> From<Rejected<T>> for Error {
    fn from(rejected: Rejected<T>) -> Error {
        rejected.error
    }
}

impl<T> fmt::Debug for Rejected<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rejected").field("error", &self.error).finish_non_exhaustive()
    }
}

impl<T> fmt::Display for Rejected<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl<T> std::error::Error for Rejected<T> {}
