//! Why the tool stops, and its exit codes.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use runtime::{Error, Limit};
use term_codec::{etf, text};

use crate::terminal::printable;

/// An exit code. Those from 65 up are the ones of `sysexits.h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The reader of the output has closed its pipe.
    ClosedPipe = 0,
    /// A check has failed.
    Fault = 1,
    /// Wrong usage.
    Usage = 2,
    /// Bad input.
    BadInput = 65,
    /// A file cannot be read.
    Unreadable = 66,
    /// A limit was reached, or memory ran out.
    Exhausted = 70,
    /// The output cannot be written.
    Unwritable = 74,
}

/// An exit code, and the message that goes with it.
#[derive(Debug)]
pub struct Failure {
    status: Status,
    message: String,
}

impl Failure {
    /// A failure with this code and message.
    pub fn new(status: Status, message: impl Display) -> Failure {
        Failure { status, message: message.to_string() }
    }

    /// The failure to write `output`.
    pub fn writing(output: &str, error: io::Error) -> Failure {
        let closed = error.kind() == io::ErrorKind::BrokenPipe;
        let status = if closed { Status::ClosedPipe } else { Status::Unwritable };
        Failure::new(status, format_args!("cannot write {output}: {error}"))
    }

    /// A fault in the encoded term that starts at `start` in its file.
    pub fn decoding(error: etf::DecodeError, start: usize) -> Failure {
        let failure = error
            .exhaustion()
            .map_or_else(|| Failure::new(Status::BadInput, error.cause()), Failure::from);
        let inflated = error
            .inflated_offset()
            .map_or(String::new(), |offset| format!(" ({offset} when inflated)"));
        failure.about(format_args!("offset {}{inflated}", start + error.offset()))
    }

    /// Its exit code.
    pub fn status(&self) -> Status {
        self.status
    }

    /// Its message.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Puts the place, file or workload that failed before the message. A failure to write names its own.
    pub fn about(self, subject: impl Display) -> Failure {
        if self.status == Status::Unwritable {
            return self;
        }
        Failure::new(self.status, format_args!("{subject}: {}", self.message))
    }

    /// Prints the message after the program's name, and returns the exit code.
    pub fn report(&self, program: &str) -> ExitCode {
        if self.status != Status::ClosedPipe {
            // If standard error is closed too, the exit code is all that can be said.
            let _ = writeln!(io::stderr(), "{program}: {}", printable(&self.message));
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
