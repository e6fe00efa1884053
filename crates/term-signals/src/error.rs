//! Why an operation failed.

use std::collections::TryReserveError;

use runtime::{AllocError, MessageBuffer, Rejected};

/// A result whose error is [`Error`] unless another is given.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed. A failed operation has changed nothing, except that an exit signal which
/// dooms its own sender has been sent.
///
/// A [memory error](runtime::Error#memory-errors) or a `WrongOwner` comes in
/// [`Runtime`](Self::Runtime). A *plain process* is one that is no actor of these signals.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The runtime refused it: for a limit, for lack of memory, or for a term of the wrong type.
    #[error(transparent)]
    Runtime(#[from] runtime::Error),
    /// An exit signal has doomed the caller. Drop its [`Actor`](crate::Actor).
    #[error("the process has been told to exit")]
    Exited,
    /// The process is not alive. Erlang raises `noproc` for a link and `badarg` for a name.
    #[error("no such process")]
    NoProcess,
    /// The process is alive, but is no actor of this [`Signals`](crate::Signals).
    #[error("the process takes no part in signals")]
    NotAnActor,
    /// No process has the name. Erlang raises `badarg`.
    #[error("the name is not registered")]
    NoSuchName,
    /// The name is taken or is `undefined`, or the process has one. Erlang raises `badarg`.
    #[error("the name cannot be given to the process")]
    NameRefused,
    /// The operation has no meaning for this destination: a monitor or call of an alias, an exit
    /// signal to a name, or a call of the caller itself.
    #[error("the destination does not suit the operation")]
    WrongDestination,
    /// A call had no reply in time.
    #[error("the call timed out")]
    Timeout,
    /// The server of a call ended, for this reason, before it replied.
    #[error("the server ended before it replied")]
    Down(MessageBuffer),
}

impl From<AllocError> for Error {
    fn from(error: AllocError) -> Error {
        Error::Runtime(error.into())
    }
}

impl From<TryReserveError> for Error {
    fn from(error: TryReserveError) -> Error {
        Error::Runtime(error.into())
    }
}

impl<T> From<Rejected<T>> for Error {
    fn from(rejected: Rejected<T>) -> Error {
        Error::Runtime(rejected.error)
    }
}
