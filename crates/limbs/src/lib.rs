//! Arithmetic on natural numbers that are slices of machine words, least significant first.
//!
//! Operands are read where they lie, and results go where the caller says, such as a cell of a heap.
//! Large operands need scratch space, and the lack of it is an error. Multiplying, dividing and
//! converting to or from digits take less than quadratic time, and recurse only to the logarithm
//! of the length.
//!
//! ```
//! let factor = limbs::from_digits(b"18446744073709551616", 10)?.expect("all are digits");
//! let mut square = vec![0; 2 * factor.len()];
//! limbs::multiply(&mut square, &factor, &factor)?;
//! assert_eq!(limbs::to_digits(&square, 16)?, b"100000000000000000000000000000000");
//! # Ok::<(), std::collections::TryReserveError>(())
//! ```
//!
//! Each function panics if the lengths of its slices are not as it says.

#![forbid(unsafe_code)]

mod digits;
mod divide;
mod linear;
mod multiply;
mod reciprocal;

use std::collections::TryReserveError;

pub use crate::digits::{from_digits, to_digits};
pub use crate::divide::divide;
pub use crate::linear::{add, bit_len, compare, shift_left, shift_right, subtract, trim};
pub use crate::multiply::multiply;

/// One digit of a number, whose base is 2 to the power of the word size.
pub type Limb = usize;

type Result<T> = std::result::Result<T, TryReserveError>;

fn filled<T: Copy>(value: T, len: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(len)?;
    items.resize(len, value);
    Ok(items)
}
