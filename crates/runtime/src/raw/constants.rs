//! What a compiler needs to know of a handle, for code that runs in one runtime. It needs no process.
//! A handle of another runtime is [`Error::WrongOwner`].

use term_abi::{Kind, Word};

use crate::error::{Error, Result};
use crate::literals::Literal;
use crate::runtime::Runtime;
use crate::tables::definition_entry::{FunDefinition, RecordDefinition};
use crate::term::atom::Atom;

/// An atom's word, which is a term of every process of the runtime.
///
/// # Errors
/// `WrongOwner` for an atom of another runtime.
pub fn atom_word(runtime: &Runtime, atom: Atom) -> Result<Word> {
    runtime.atom_word(atom)
}

/// A literal's word, which is a term of every process of the runtime.
///
/// # Errors
/// `WrongOwner` for a literal of another runtime.
pub fn literal_word(runtime: &Runtime, literal: Literal) -> Result<Word> {
    runtime.check_owner(literal.runtime).map(|()| literal.word)
}

/// How many values each closure of a definition captures.
///
/// # Errors
/// `WrongOwner` for a definition of another runtime.
pub fn fun_values(runtime: &Runtime, definition: FunDefinition) -> Result<usize> {
    runtime.check_owner(definition.runtime)?;
    runtime.0.definitions.values(Kind::FunClosure, definition.address).ok_or(Error::WrongOwner)
}

/// How many fields each record of a definition has.
///
/// # Errors
/// `WrongOwner` for a definition of another runtime.
pub fn record_values(runtime: &Runtime, definition: RecordDefinition) -> Result<usize> {
    runtime.check_owner(definition.runtime)?;
    runtime.0.definitions.values(Kind::NativeRecord, definition.address).ok_or(Error::WrongOwner)
}
