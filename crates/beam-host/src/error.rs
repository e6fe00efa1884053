//! Why a program could not run to its end.

use std::io;
use std::path::PathBuf;

use runtime::Pid;

/// A result whose error is [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Why a program could not run to its end. An exception of the program is an exit code, and not one of these.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A module's file or a folder of modules cannot be read.
    #[error("{path}: {error}", path = .0.display(), error = .1)]
    Unreadable(PathBuf, io::Error),
    /// A module is damaged, or holds what the loader does not know: its file, and the cause.
    #[error("{path}: {cause}", path = .0.display(), cause = .1)]
    BadModule(PathBuf, String),
    /// A process has reached a limit of the whole program, or memory has run out.
    #[error("process {0}: {1}")]
    Exhausted(Pid, runtime::Error),
    /// Standard output cannot be written.
    #[error("cannot write standard output: {0}")]
    Unwritable(io::Error),
    /// The runtime has refused the host itself.
    #[error(transparent)]
    Runtime(#[from] runtime::Error),
    /// A check of Termheap has failed.
    #[error("internal error: {0}")]
    Fault(String),
}

impl From<term_codegen::Error> for Error {
    fn from(error: term_codegen::Error) -> Error {
        match error {
            term_codegen::Error::Runtime(error) => error.into(),
            error => Error::Fault(error.to_string()),
        }
    }
}

impl From<term_signals::Error> for Error {
    fn from(error: term_signals::Error) -> Error {
        match error {
            term_signals::Error::Runtime(error) => error.into(),
            error => Error::Fault(error.to_string()),
        }
    }
}

impl From<beam_load::Error> for Error {
    fn from(error: beam_load::Error) -> Error {
        match error {
            beam_load::Error::Runtime(error) => error.into(),
            error => Error::Fault(error.to_string()),
        }
    }
}

impl Error {
    /// An error of the loader, about the module in `file`.
    pub(crate) fn loading(file: impl Into<PathBuf>, error: beam_load::Error) -> Error {
        match error {
            beam_load::Error::Runtime(error) => error.into(),
            error => Error::BadModule(file.into(), error.to_string()),
        }
    }
}
