//! Locks and errors.

use std::sync::{LockResult, PoisonError};

use heap_blocks::AllocError;

pub(crate) type Result<T> = std::result::Result<T, AllocError>;

/// No lock of this crate is held while user code runs, so poison means nothing.
pub(crate) fn locked<Guard>(result: LockResult<Guard>) -> Guard {
    result.unwrap_or_else(PoisonError::into_inner)
}

/// The error for a hash table that could not grow.
pub(crate) fn no_room(_: hashbrown::TryReserveError) -> AllocError {
    AllocError::OutOfMemory
}
