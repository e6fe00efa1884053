//! The tests of `term-codegen`, through its public API.

mod calls;
mod exceptions;
mod inline;
mod memory;
mod operations;
mod passes;
mod programs;
mod random;
mod receive;
mod support;
mod verifier;
