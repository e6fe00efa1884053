//! Why the tool stops, and its exit codes.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use runtime::{Error, Limit};
use term_codec::{etf, text};

use crate::terminal::printable;

/// An exit code. Those from 65 up are the ones of `sysexits.h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    ClosedPipe = 0,
    Fault = 1,
    Usage = 2,
    BadInput = 65,
    Unreadable = 66,
    Exhausted = 70,
    Unwritable = 74,
}

#[derive(Debug)]
pub(crate) struct Failure {
    status: Status,
    message: String,
}

impl Failure {
    pub(crate) fn new(status: Status, message: impl Display) -> Failure {
        Failure { status, message: message.to_string() }
    }

    pub(crate) fn writing(output: &str, error: io::Error) -> Failure {
        let closed = error.kind() == io::ErrorKind::BrokenPipe;
        let status = if closed { Status::ClosedPipe } else { Status::Unwritable };
        Failure::new(status, format_args!("cannot write {output}: {error}"))
    }

    /// A fault in the encoded term that starts at `start` in its file.
    pub(crate) fn decoding(error: etf::DecodeError, start: usize) -> Failure {
        let failure = error
            .exhaustion()
            .map_or_else(|| Failure::new(Status::BadInput, error.cause()), Failure::from);
        let inflated = error
            .inflated_offset()
            .map_or(String::new(), |offset| format!(" ({offset} when inflated)"));
        failure.about(format_args!("offset {}{inflated}", start + error.offset()))
    }

    pub(crate) fn status(&self) -> Status {
        self.status
    }

    pub(crate) fn message(&self) -> &str {
        &self.message
    }

    /// Puts the place, file or workload that failed before the message. A failure to write names its own.
    pub(crate) fn about(self, subject: impl Display) -> Failure {
        if self.status == Status::Unwritable {
            return self;
        }
        Failure::new(self.status, format_args!("{subject}: {}", self.message))
    }

    /// Prints the message, and returns the exit code.
    pub(crate) fn report(&self) -> ExitCode {
        if self.status != Status::ClosedPipe {
            // If standard error is closed too, the exit code is all that can be said.
            let _ = writeln!(io::stderr(), "termheap: {}", printable(&self.message));
        }
        ExitCode::from(self.status as u8)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        let flag = match error {
            Error::LimitExceeded { limit: Limit::Heap, .. } => " (--max-heap)",
            Error::LimitExceeded { limit: Limit::Stack, .. } => " (--max-stack)",
            Error::LimitExceeded { limit: Limit::Memory, .. } => " (--max-memory)",
            Error::LimitExceeded { .. } | Error::OutOfMemory => "",
            _ => return Failure::new(Status::Fault, format_args!("internal error: {error}")),
        };
        Failure::new(Status::Exhausted, format_args!("{error}{flag}"))
    }
}

impl From<etf::DecodeError> for Failure {
    fn from(error: etf::DecodeError) -> Failure {
        Failure::decoding(error, 0)
    }
}

impl From<etf::EncodeError> for Failure {
    fn from(error: etf::EncodeError) -> Failure {
        let unsupported = error == etf::EncodeError::Unsupported;
        Failure::new(if unsupported { Status::BadInput } else { Status::Exhausted }, error)
    }
}

impl From<text::ParseError> for Failure {
    fn from(error: text::ParseError) -> Failure {
        match error.exhaustion() {
            Some(cause) => Failure::from(cause).about(format_args!(
                "line {}, column {}",
                error.line(),
                error.column()
            )),
            None => Failure::new(Status::BadInput, error),
        }
    }
}

impl From<text::WriteError> for Failure {
    fn from(error: text::WriteError) -> Failure {
        match error {
            text::WriteError::NoSyntax(_) => {
                Failure::new(Status::BadInput, format_args!("{error}; use --to etf"))
            }
            _ => Failure::new(Status::Exhausted, error),
        }
    }
}
