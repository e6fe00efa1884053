//! The built-in functions of `binary`. Positions count from 0.

pub(crate) mod bytes;
mod few;
mod pattern;
pub(crate) mod search;

pub use self::bytes::{
    at, copy, decode_unsigned, encode_unsigned, first, last, longest_common_prefix,
    longest_common_suffix, part, referenced_byte_size,
};
pub use self::pattern::compile_pattern;
pub use self::search::{r#match, matches, split};
