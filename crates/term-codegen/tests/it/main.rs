//! The tests of `term-codegen`, through its public API.

mod calls;
mod exceptions;
mod memory;
mod operations;
mod receive;
mod support;
mod verifier;
