//! Tests of the tool, as a user runs it.

mod convert;
mod input;
mod inspect;
mod json;
mod objects;
mod run;
mod tool;
mod usage;
mod why;
