//! What a heap can refuse. Making one of these allocates nothing.

use heap_blocks::{AllocError, Limit};

/// Why an operation failed. No object has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Memory was refused. The next safepoint collects, and a second try may then succeed.
    #[error(transparent)]
    Alloc(#[from] AllocError),
    /// The handle is stale, because a collection did not reach its object, or of another heap.
    #[error("the handle's object was collected, or belongs to another heap")]
    InvalidHandle,
    /// One object was asked for twice, mutably.
    #[error("both handles name the same object")]
    SameObject,
}

impl Error {
    /// Whether the cause is a lack of memory, which a collection may cure.
    pub fn is_memory(&self) -> bool {
        matches!(
            self,
            Error::Alloc(
                AllocError::OutOfMemory
                    | AllocError::LimitExceeded { limit: Limit::Memory | Limit::Heap, .. }
            )
        )
    }
}
