//! Running code on a process.
//!
//! The evaluator and native code share one set of [registers](registers::Registers) and one form of
//! frame, so either can resume what the other left. Whatever is not a plain call or return goes to the
//! [driver], with all live values in the process's stack.

pub(crate) mod call;
pub(crate) mod driver;
mod exception;
mod funs;
pub(crate) mod machine;
pub(crate) mod receiving;
pub(crate) mod registers;
pub(crate) mod service;
mod stack;
pub(crate) mod task;
pub(crate) mod trace;
