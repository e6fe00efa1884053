//! Tests of the tool, as a user runs it.

mod run;
mod tool;
mod usage;
