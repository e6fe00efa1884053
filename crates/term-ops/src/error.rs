//! Why an operation has no result.

use std::collections::TryReserveError;

use runtime::{AllocError, Heap, Limit, Rejected, Term};

/// What an operation returns: a term, unless another type is given.
pub type Result<'h, T = Term<'h>> = std::result::Result<T, Error<'h>>;

/// The exception that OTP raises, or a refusal by the runtime. Making one allocates nothing.
///
/// It may hold a term, so it stays in its scope. `?` turns it into a [`runtime::Error`], which can
/// leave.
///
/// ```
/// # use term_ops::{Context, maps};
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
/// let error = maps::get(&Context::new(scope), 1u8.into(), scope.map(&[])?.into()).unwrap_err();
/// assert_eq!(error.reason(scope)?.to_string(), "{badkey,1}");
/// # Ok(()) })?;
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error<'h> {
    /// `badarg`.
    #[error("bad argument")]
    BadArg,
    /// `badarith`.
    #[error("bad argument in an arithmetic expression")]
    BadArith,
    /// `system_limit`: no term can be that large, whatever memory there is.
    #[error("a system limit has been reached")]
    SystemLimit,
    /// `{badkey, Key}`.
    #[error("bad key: {0:?}")]
    BadKey(Term<'h>),
    /// `{badmap, Term}`.
    #[error("bad map: {0:?}")]
    BadMap(Term<'h>),
    /// No exception: memory, or a limit that the host set, has run out. The arguments are as they
    /// were, so where [`is_memory`](runtime::Error::is_memory) holds, try again after a safepoint.
    #[error(transparent)]
    Exhausted(runtime::Error),
}

impl<'h> Error<'h> {
    /// The reason of the exception.
    ///
    /// # Errors
    /// The error in `Exhausted`, which has no reason, or a
    /// [memory error](runtime::Error#memory-errors) from building the term.
    pub fn reason(self, heap: &Heap<'h>) -> runtime::Result<Term<'h>> {
        match self {
            Error::BadArg => heap.atom("badarg"),
            Error::BadArith => heap.atom("badarith"),
            Error::SystemLimit => heap.atom("system_limit"),
            Error::BadKey(key) => heap.term((heap.atom("badkey"), key)),
            Error::BadMap(term) => heap.term((heap.atom("badmap"), term)),
            Error::Exhausted(error) => Err(error),
        }
    }
}

impl From<runtime::Error> for Error<'_> {
    #[cold]
    fn from(error: runtime::Error) -> Self {
        match error {
            runtime::Error::LimitExceeded {
                limit: Limit::IntegerBits | Limit::Arity | Limit::BinaryBytes | Limit::AtomLength,
                ..
            } => Error::SystemLimit,
            runtime::Error::NotFinite => Error::BadArith,
            runtime::Error::WrongType { .. } | runtime::Error::OutOfRange { .. } => Error::BadArg,
            error => Error::Exhausted(error),
        }
    }
}

impl From<AllocError> for Error<'_> {
    #[cold]
    fn from(error: AllocError) -> Self {
        runtime::Error::from(error).into()
    }
}

impl From<TryReserveError> for Error<'_> {
    #[cold]
    fn from(error: TryReserveError) -> Self {
        runtime::Error::from(error).into()
    }
}

impl<T> From<Rejected<T>> for Error<'_> {
    #[cold]
    fn from(rejected: Rejected<T>) -> Self {
        rejected.error.into()
    }
}

impl From<Error<'_>> for runtime::Error {
    #[cold]
    fn from(error: Error<'_>) -> Self {
        let expected = match error {
            Error::BadArg => "an argument that the function takes",
            Error::BadArith => "numbers for which the operation has a result",
            Error::SystemLimit => "a result that a term can hold",
            Error::BadMap(_) => "a map",
            Error::BadKey(_) => return runtime::Error::NoSuchKey,
            Error::Exhausted(error) => return error,
        };
        runtime::Error::WrongType { expected }
    }
}

/// `badarg`, unless the condition holds.
#[inline(always)]
pub(crate) fn require<'h>(condition: bool) -> Result<'h, ()> {
    if condition { Ok(()) } else { Err(Error::BadArg) }
}
