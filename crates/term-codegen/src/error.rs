//! Why a function was refused, or a task could not go on.

use std::fmt;

/// A result whose error is [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Why a call of this crate failed. An exception of the running program is an
/// [`Outcome`](crate::Outcome), and not one of these.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Memory or a limit ran out, or a handle is of another runtime or process.
    #[error(transparent)]
    Runtime(#[from] runtime::Error),
    /// A function, or its text, is not well formed.
    #[error("{0}")]
    Malformed(Box<Malformed>),
    /// The function has a definition already, which stays.
    #[error("the function is defined already")]
    AlreadyDefined,
    /// The engine has no such function.
    #[error("the engine has no such function")]
    UnknownFunction,
    /// The engine has as many functions as its options allow.
    #[error("the engine has too many functions")]
    TooManyFunctions,
    /// A host function that was called as a leaf tried to yield, suspend or make a tail call.
    #[error("a host function that was called as a leaf did not return or raise")]
    NotLeaf,
    /// The task has ended.
    #[error("the task has ended")]
    Ended,
    /// The compiler could not be started.
    #[error("no native code: {0}")]
    Native(Box<str>),
}

/// What is wrong with a function, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Malformed {
    /// The function's name.
    pub function: String,
    /// A block and the number of an instruction in it, such as `b2:0`, or a line of text. The text may
    /// change between releases.
    pub place: String,
    /// What is wrong there. The text may change between releases.
    pub cause: String,
}

impl fmt::Display for Malformed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "in {:?} at {}: {}", self.function, self.place, self.cause)
    }
}

/// A [`Malformed`] that does not know its function's name yet.
#[derive(Clone, Debug)]
pub(crate) struct Flaw {
    pub(crate) place: String,
    pub(crate) cause: String,
}

impl Flaw {
    pub(crate) fn at(block: usize, inst: usize, cause: impl fmt::Display) -> Flaw {
        Flaw { place: format!("b{block}:{inst}"), cause: cause.to_string() }
    }

    pub(crate) fn within(self, function: &str) -> Error {
        let Flaw { place, cause } = self;
        Error::Malformed(Box::new(Malformed { function: function.into(), place, cause }))
    }
}
