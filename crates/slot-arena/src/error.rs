//! What a heap can refuse. Making one of these allocates nothing.

use heap_blocks::AllocError;

/// Why an operation failed. No object has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Memory was refused. The next safepoint collects, and a second try may then succeed.
    #[error(transparent)]
    Alloc(#[from] AllocError),
    /// The handle's object was freed, because a collection did not reach it.
    #[error("stale handle: its object was collected")]
    Stale,
    /// The handle was made by another heap.
    #[error("the handle belongs to another heap")]
    WrongOwner,
    /// One object was asked for twice, mutably.
    #[error("both handles name the same object")]
    SameObject,
    /// The heap already has arenas for 256 other types.
    #[error("a heap holds at most 256 types of object")]
    TooManyTypes,
}
