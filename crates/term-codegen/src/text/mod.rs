//! The text form, for snapshots and bug reports.

mod names;
mod parse;
pub(crate) mod print;
mod words;
