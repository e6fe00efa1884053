//! Why a module was refused.

use std::collections::TryReserveError;

/// A result whose error is [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Why a module could not be read, loaded or translated.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The bytes are not a whole and consistent `.beam` file.
    #[error("damaged module: {0}")]
    Damaged(&'static str),
    /// A chunk that every module has is absent.
    #[error("damaged module: it has no {0} chunk")]
    MissingChunk(&'static str),
    /// The code has an opcode that the compilers of OTP 26 to 29 do not write.
    #[error("unknown instruction {0}: the module must be compiled by OTP 26 to 29")]
    UnknownInstruction(u8),
    /// A literal is not in the External Term Format.
    #[error("damaged module: a literal: {0}")]
    Literal(term_codec::etf::DecodeError),
    /// Memory or a limit ran out, or a name is not an atom.
    #[error(transparent)]
    Runtime(#[from] runtime::Error),
    /// The engine refused a function.
    #[error(transparent)]
    Engine(term_codegen::Error),
}

impl From<term_codegen::Error> for Error {
    fn from(error: term_codegen::Error) -> Error {
        match error {
            term_codegen::Error::Runtime(error) => Error::Runtime(error),
            error => Error::Engine(error),
        }
    }
}

impl From<TryReserveError> for Error {
    fn from(error: TryReserveError) -> Error {
        Error::Runtime(error.into())
    }
}

/// Adds to a vector whose length the input decides.
pub(crate) fn push<T>(items: &mut Vec<T>, item: T) -> Result<()> {
    items.try_reserve(1)?;
    items.push(item);
    Ok(())
}

/// The entry of a module's table that its code names.
pub(crate) fn entry<T>(table: &[T], index: u64) -> Result<&T> {
    let entry = usize::try_from(index).ok().and_then(|index| table.get(index));
    entry.ok_or(Error::Damaged("an index is beyond its table"))
}
