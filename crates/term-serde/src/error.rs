//! Why a conversion failed, and where.

use std::fmt::{self, Display};

use runtime::Term;
use runtime::convert::{Level, Place, Step};
use serde::de::{Expected, Unexpected};

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Converts one level down, unless that is too deep.
pub(crate) fn nested<T>(convert: impl FnOnce() -> Result<T>) -> Result<T> {
    let _level = Level::enter()?;
    convert()
}

/// Why a conversion failed. It shows the path, what was expected and what was found.
///
/// ```
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> Result<(), Box<dyn std::error::Error>> {
/// let error = term_serde::from_term::<Vec<u8>>(scope.term([1, 300])?).unwrap_err();
/// assert_eq!((error.place().path(), error.place().found()), ("[1]", Some("300")));
/// # Ok(()) })?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    cause: Cause,
    place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Cause {
    Runtime(runtime::Error),
    Message(String),
}

impl Error {
    /// The path, and the term that was found there.
    pub fn place(&self) -> &Place {
        &self.place
    }

    /// The runtime's error, if that was the cause: a limit, for instance, or a lack of memory.
    pub fn runtime_error(&self) -> Option<runtime::Error> {
        if let Cause::Runtime(error) = self.cause { Some(error) } else { None }
    }

    pub(crate) fn within(mut self, step: Step<'_>) -> Error {
        self.place.within(step);
        self
    }

    pub(crate) fn found(mut self, term: Term<'_>) -> Error {
        self.place.note(term);
        self
    }

    pub(crate) fn expected(what: impl Display) -> Error {
        Error::message(format_args!("expected {what}"))
    }

    fn message(text: impl Display) -> Error {
        Error { cause: Cause::Message(text.to_string()), place: Place::default() }
    }
}

impl From<runtime::Error> for Error {
    fn from(error: runtime::Error) -> Error {
        Error { cause: Cause::Runtime(error), place: Place::default() }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.cause {
            Cause::Runtime(error) => self.place.describe(error).fmt(f),
            Cause::Message(text) => self.place.describe(text).fmt(f),
        }
    }
}

impl std::error::Error for Error {}

impl serde::ser::Error for Error {
    fn custom<T: Display>(text: T) -> Error {
        Error::message(text)
    }
}

// These leave out what was found, which the place has as a term, and cut short.
impl serde::de::Error for Error {
    fn custom<T: Display>(text: T) -> Error {
        Error::message(text)
    }

    fn invalid_type(_: Unexpected<'_>, expected: &dyn Expected) -> Error {
        Error::expected(expected)
    }

    fn invalid_value(_: Unexpected<'_>, expected: &dyn Expected) -> Error {
        Error::expected(expected)
    }

    fn invalid_length(_: usize, expected: &dyn Expected) -> Error {
        Error::expected(expected)
    }

    fn unknown_variant(_: &str, variants: &'static [&'static str]) -> Error {
        Error::expected(format_args!("one of the variants {}", variants.join(" | ")))
    }

    fn unknown_field(_: &str, fields: &'static [&'static str]) -> Error {
        Error::expected(format_args!("one of the fields {}", fields.join(" | ")))
    }

    fn missing_field(field: &'static str) -> Error {
        Error::expected(format_args!("a map with the key {field}"))
    }
}
