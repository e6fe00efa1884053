//! The exported functions, a module a topic.
//!
//! Each is `unsafe` under the one contract in the crate's doc, and its unsafe operations only pass
//! that contract on: they read and write the caller's pointers, and take its words as terms.

#![expect(unsafe_op_in_unsafe_fn, clippy::missing_safety_doc, reason = "see above")]

mod binaries;
mod calls;
mod collection;
mod compound;
mod etf;
mod identifiers;
mod lifecycle;
mod literals;
mod maps;
mod messages;
mod roots;
mod scalars;
mod terms;

pub use binaries::*;
pub use calls::*;
pub use collection::*;
pub use compound::*;
pub use etf::*;
pub use identifiers::*;
pub use lifecycle::*;
pub use literals::*;
pub use maps::*;
pub use messages::*;
pub use roots::*;
pub use scalars::*;
pub use terms::*;

/// The word of a term that may be absent.
fn optional(term: Option<runtime::Term<'_>>) -> term_abi::Word {
    term.map_or(0, runtime::Term::to_word)
}

/// The word of a value that the runtime has just made, or refused. A full sweep may cure a refusal.
fn term_of<'h, T>(
    scope: &runtime::Scope<'h>,
    made: Result<impl runtime::IntoTerm<'h>, runtime::Rejected<T>>,
) -> crate::status::Result<term_abi::Word> {
    if made.as_ref().is_err_and(|rejected| rejected.error.is_memory()) {
        scope.request_full_sweep();
    }
    Ok(scope.term(made?)?.to_word())
}
