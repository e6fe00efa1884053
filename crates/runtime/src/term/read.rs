//! Reading a term as a Rust value. Where it failed is written down only once it has.

use std::cell::RefCell;

use crate::error::{Error, Result};
use crate::term::Term;
use crate::term::place::{Place, Step};

/// A Rust value that can be read from a term, by the table of [`IntoTerm`](crate::IntoTerm).
/// See [`Term::to`] and [`Term::decode`].
///
/// ```
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
/// use runtime::{FromTerm, Result, Term};
///
/// struct Point(i32, i32);
///
/// impl FromTerm<'_> for Point {
///     fn from_term(term: Term<'_>) -> Result<Point> {
///         term.to().map(|(x, y)| Point(x, y))
///     }
/// }
///
/// let path: Vec<Point> = scope.term([(1, 2)])?.to()?;
/// assert!(matches!(path[..], [Point(1, 2)]));
/// # Ok(()) })?;
/// # Ok::<(), runtime::Error>(())
/// ```
pub trait FromTerm<'h>: Sized {
    /// Lets a `Vec` or an array of this type be read from a binary, a value from each byte. `u8` has it.
    #[doc(hidden)] // For the workspace's own crates.
    const FROM_BYTE: Option<fn(u8) -> Self> = None;

    /// Reads the value.
    ///
    /// # Errors
    /// [`Error::WrongType`] if the term does not fit.
    fn from_term(term: Term<'h>) -> Result<Self>;

    /// The same, for a type with parts. It reads them through `trail`, which puts them in the path
    /// of an error.
    ///
    /// # Errors
    /// Those of [`from_term`](Self::from_term).
    #[inline(always)]
    fn from_term_traced(term: Term<'h>, trail: Trail<'_>) -> Result<Self> {
        let _ = trail;
        Self::from_term(term)
    }
}

/// Says that a `Box` of this type is read as the type itself is. The derive of [`FromTerm`] implements
/// it, and so does each standard type. A type without it can have its own conversion for its box.
///
/// ```
/// use runtime::{FromTerm, Result, Term};
///
/// struct Flag(bool);
///
/// impl FromTerm<'_> for Flag {
///     fn from_term(term: Term<'_>) -> Result<Flag> {
///         term.to().map(Flag)
///     }
/// }
///
/// impl runtime::convert::Boxable for Flag {}
///
/// assert!(Term::TRUE.to::<Box<Flag>>()?.0);
/// # Ok::<(), runtime::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    note = "to read a `Box<{Self}>`, add `impl Boxable for {Self} {{}}`"
)]
pub trait Boxable {}

/// The `from_term` of a type that has its own `from_term_traced`.
macro_rules! untraced {
    ($heap:lifetime) => {
        #[inline(always)]
        fn from_term(term: Term<$heap>) -> Result<Self> {
            Self::from_term_traced(term, Trail::NONE)
        }
    };
}
pub(crate) use untraced;

/// What [`FromTerm::from_term_traced`] reads the parts of a term through, so that an error has a path.
///
/// An error that passes through it must end the conversion. To try one type and then another, use
/// [`Term::to`].
///
/// ```
/// use runtime::convert::{Step, Trail};
/// use runtime::{Error, FromTerm, Result, Term};
///
/// #[derive(Debug)]
/// struct First(u8);
///
/// impl<'h> FromTerm<'h> for First {
///     fn from_term(term: Term<'h>) -> Result<First> {
///         First::from_term_traced(term, Trail::NONE)
///     }
///
///     fn from_term_traced(term: Term<'h>, trail: Trail<'_>) -> Result<First> {
///         let (head, _) = term.as_cons().ok_or(Error::WrongType { expected: "a list" })?;
///         trail.read(Step::Index(0), head).map(First)
///     }
/// }
///
/// runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| {
///     assert_eq!(scope.term([300])?.decode::<First>().unwrap_err().place().path(), "[0]");
///     Ok::<(), Error>(())
/// })?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Trail<'a>(Option<&'a RefCell<Place>>);

impl Trail<'_> {
    /// Writes nothing down.
    pub const NONE: Trail<'static> = Trail(None);

    /// Reads `part`, which `step` leads to.
    ///
    /// # Errors
    /// Those of `T`.
    #[inline(always)]
    pub fn read<'h, T: FromTerm<'h>>(self, step: Step<'h>, part: Term<'h>) -> Result<T> {
        match T::from_term_traced(part, self) {
            Ok(value) => Ok(value),
            Err(error) => Err(self.failed(step, part, error)),
        }
    }

    /// Writes down that `error` came from `part`, which `step` leads to, and returns it.
    #[inline(always)]
    #[doc(hidden)] // For the workspace's own crates.
    pub fn failed(self, step: Step<'_>, part: Term<'_>, error: Error) -> Error {
        if let Some(place) = self.0 {
            let mut place = place.borrow_mut();
            place.note(part);
            place.within(step);
        }
        error
    }
}

/// Why [`Term::decode`] failed, and where. `?` turns it into its [`cause`](Self::cause).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", place.describe(cause))]
pub struct ConvertError {
    cause: Error,
    place: Place,
}

impl ConvertError {
    /// What [`Term::to`] would have returned. For a term that does not fit, it says what was expected.
    pub fn cause(&self) -> Error {
        self.cause
    }

    /// The path, and what was found there.
    pub fn place(&self) -> &Place {
        &self.place
    }
}

impl From<ConvertError> for Error {
    fn from(error: ConvertError) -> Error {
        error.cause
    }
}

impl<'h> Term<'h> {
    /// Converts to a Rust value.
    ///
    /// # Errors
    /// `WrongType` if the term is not of `T`'s type, or not within its range.
    #[inline]
    pub fn to<T: FromTerm<'h>>(self) -> Result<T> {
        T::from_term(self)
    }

    /// [`to`](Self::to), with an error for people.
    ///
    /// ```
    /// runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| {
    ///     let error = scope.term(("ages", [7, 300]))?.decode::<(&str, Vec<u8>)>().unwrap_err();
    ///     assert_eq!(error.to_string(), "at .1[1]: expected an integer that fits u8, found 300");
    ///     Ok::<(), runtime::Error>(())
    /// })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// Where `to` fails. The error has the path, what was expected and what was found.
    #[inline]
    pub fn decode<T: FromTerm<'h>>(self) -> Result<T, ConvertError> {
        let place = RefCell::default();
        T::from_term_traced(self, Trail(Some(&place))).map_err(|cause| {
            let mut place = place.take();
            place.note(self);
            ConvertError { cause, place }
        })
    }
}
