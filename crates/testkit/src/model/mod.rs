//! Terms as plain Rust values, and a machine that holds real processes against them.
//!
//! Everything is drawn from a string of bytes, so that quickcheck and a fuzzer drive the same code
//! and any string is a valid program.

mod choices;
mod expression;
mod generate;
mod machine;
mod mailbox;
mod perform;
mod queue;
mod step;
mod terms;
mod value;

pub use choices::{Choices, Program};
pub use machine::Machine;
pub use mailbox::run_mailbox;
pub use step::Step;
pub use value::Value;
