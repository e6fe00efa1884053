//! What can go wrong.

use std::collections::TryReserveError;
use std::io;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a question has no answer, or a snapshot cannot be written or read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Memory ran out, or a process is of another runtime.
    #[error(transparent)]
    Runtime(#[from] runtime::Error),
    /// Reading or writing failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file is empty, or ends in the middle of a snapshot.
    #[error("the snapshot is cut short")]
    Cut,
    /// The file is not a heap snapshot, or contradicts itself.
    #[error("not a heap snapshot: {0}")]
    Malformed(String),
}

pub(crate) const NO_MEMORY: Error = Error::Runtime(runtime::Error::OutOfMemory);

impl From<TryReserveError> for Error {
    fn from(_: TryReserveError) -> Error {
        NO_MEMORY
    }
}

impl<T> From<runtime::Rejected<T>> for Error {
    fn from(rejected: runtime::Rejected<T>) -> Error {
        Error::Runtime(rejected.into())
    }
}

/// `Vec::push`, with an error instead of an abort.
#[inline]
pub(crate) fn push<T>(all: &mut Vec<T>, one: T) -> Result<()> {
    all.try_reserve(1)?;
    all.push(one);
    Ok(())
}

/// `vec![value; len]`, likewise.
pub(crate) fn filled<T: Clone>(value: T, len: usize) -> Result<Vec<T>> {
    let mut all = Vec::new();
    all.try_reserve_exact(len)?;
    all.resize(len, value);
    Ok(all)
}
