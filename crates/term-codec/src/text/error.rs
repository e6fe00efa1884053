//! Where and why text could not be read.

use runtime::{Error, Limit};

/// Why text could not be read, and where.
///
/// ```
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> Result<(), Box<dyn std::error::Error>> {
/// let error = term_codec::text::parse(scope, "{a,\n  ]").unwrap_err();
/// assert_eq!((error.line(), error.column()), (2, 3));
/// # Ok(()) })?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {cause}")]
pub struct ParseError {
    line: usize,
    column: usize,
    cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
enum Cause {
    #[error("{0}")]
    Syntax(&'static str),
    #[error("{0}")]
    Refused(Error),
}

impl ParseError {
    /// The line, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The character in that line, from 1.
    pub fn column(&self) -> usize {
        self.column
    }

    /// What the runtime ran out of, if that is the cause. Otherwise the text is at fault.
    pub fn exhaustion(&self) -> Option<Error> {
        let Cause::Refused(error) = self.cause else { return None };
        let tables =
            matches!(error, Error::LimitExceeded { limit: Limit::Atoms | Limit::Definitions, .. });
        (tables || error.is_memory()).then_some(error)
    }
}

/// An error at a byte offset. Its line and column are counted only if it is reported.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fault {
    offset: usize,
    cause: Cause,
}

pub(super) fn syntax(offset: usize, cause: &'static str) -> Fault {
    Fault { offset, cause: Cause::Syntax(cause) }
}

/// Gives an error of the runtime its place in the text.
pub(super) fn at<E: Into<Error>>(offset: usize) -> impl Fn(E) -> Fault {
    move |error| Fault { offset, cause: Cause::Refused(error.into()) }
}

impl Fault {
    pub(super) fn locate(self, text: &str) -> ParseError {
        let before = &text[..self.offset];
        let last_line = before.rsplit('\n').next().unwrap_or(before);
        let (line, column) = (1 + before.matches('\n').count(), 1 + last_line.chars().count());
        ParseError { line, column, cause: self.cause }
    }
}

/// `Vec::push` that reports a lack of memory.
pub(super) fn push<T>(items: &mut Vec<T>, item: T, offset: usize) -> Result<(), Fault> {
    items.try_reserve(1).map_err(at(offset))?;
    items.push(item);
    Ok(())
}
