//! What a pool can refuse. Making one of these allocates nothing.

use heap_blocks::AllocError;

/// Why an operation failed. No string has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Memory was refused, or a string would be longer than [`MAX_LEN`](crate::MAX_LEN).
    #[error(transparent)]
    Alloc(#[from] AllocError),
    /// The heap refused for a cause other than memory, such as a stale or foreign handle.
    #[error(transparent)]
    Heap(slot_arena::Error),
    /// A range is backwards, or ends after the string.
    #[error("the range does not lie in a string of {len} bytes")]
    OutOfRange {
        /// The length of the string.
        len: usize,
    },
    /// A constant was written to.
    #[error("a constant cannot be changed; change a copy of it")]
    Constant,
}

impl Error {
    /// Whether the cause is a lack of memory, which a collection may cure.
    pub fn is_memory(&self) -> bool {
        matches!(*self, Error::Alloc(error) if slot_arena::Error::Alloc(error).is_memory())
    }
}

impl From<slot_arena::Error> for Error {
    #[inline]
    fn from(error: slot_arena::Error) -> Error {
        match error {
            slot_arena::Error::Alloc(error) => Error::Alloc(error),
            error => Error::Heap(error),
        }
    }
}
