//! Raw words and reservations, for generated code. Everything here that trusts its caller is `unsafe`.
//!
//! A [`Context`] is the address of a process's [`FrameState`], which generated code reads and writes
//! at the offsets that `term-abi` gives. Between calls into the library it must keep these rules:
//!
//! - `heap_top` only advances, up to `heap_limit`, over whole tuples, conses, floats, closures, records
//!   and match cells whose slots are terms of the process.
//! - From `stack_top` to `stack_base` lie whole frames, whose term slots hold terms of the process.
//! - The first `live` registers hold terms of the process, and so does `failure` unless it is 0.
//! - No word that was read before a safepoint is used after it.
//!
//! The words that these functions are given are admitted in debug builds and with the feature
//! `checked-admission`, which catches most wrong ones. Otherwise they are trusted.

mod calls;
mod constants;
mod definitions;
mod entry;
mod literal_cache;
mod owned;
mod room;
mod words;

pub use calls::{enter_function, leave_function, loop_head, tail_call, unwind};
pub use definitions::{FUN_ARITY_OFFSET, fun, fun_word, record, record_word};
pub use entry::{Context, context, enter, safepoint};
pub use heap_gc::Reservation;
pub use literal_cache::LiteralCache;
pub use owned::{insert_owned, remove_owned, update_owned};
pub use room::{
    ScopedReservation, allocate, reserve, reserve_scoped, reserve_stack, rollback, seal_stack,
};
pub use term_abi::{FrameDescriptor, FrameState, Word};
pub use words::{check, term, terms};

// For the workspace's own crates.
#[doc(hidden)]
pub use {
    crate::process::outside,
    constants::{atom_word, fun_values, literal_word, record_values},
    map_tree::Finger,
    owned::update_owned_at,
    words::{check_exactly, is_literal, term_in_place},
};
