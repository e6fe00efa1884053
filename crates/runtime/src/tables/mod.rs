//! The tables that the processes of a runtime share. They know words, and no terms or heaps.

pub(crate) mod board;
pub(crate) mod contacts;
pub(crate) mod definition_entry;
pub(crate) mod definitions;
pub(crate) mod directory;
pub(crate) mod identifiers;
pub(crate) mod literal_area;
pub(crate) mod modules;
pub(crate) mod numbers;
pub(crate) mod overhead;
pub(crate) mod persistent;
pub(crate) mod references;
pub(crate) mod shapes;

use std::hash::BuildHasher;
use std::sync::{LockResult, PoisonError};

/// No lock of this crate is held while user code runs, so poison means nothing.
pub(crate) fn locked<Guard>(result: LockResult<Guard>) -> Guard {
    result.unwrap_or_else(PoisonError::into_inner)
}

/// Random bits that tell this runtime's encoded identifiers and funs from any other's.
pub(crate) fn random_bits() -> u64 {
    std::hash::RandomState::new().hash_one(())
}
