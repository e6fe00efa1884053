//! The evaluator: an interpreter of a compact encoding of lowered functions.

mod assembler;
mod checked;
mod control;
mod encode;
mod execute;
mod opcode;
mod operators;

pub(crate) use self::encode::encode;
pub(crate) use self::execute::evaluate;
