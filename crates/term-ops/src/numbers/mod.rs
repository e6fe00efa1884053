//! What the operators do when an operand or a result is not a small integer.

pub(crate) mod big;
pub(crate) mod bitwise;
pub(crate) mod floats;
