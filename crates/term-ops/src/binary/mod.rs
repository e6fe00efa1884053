//! The built-in functions of `binary`. Positions count from 0.
//!
//! ```
//! # use term_ops::*;
//! # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
//! # let cx = Context::new(scope);
//! let (line, global) = (scope.term("a,b,c")?, scope.term([scope.atom("global")?])?);
//! let fields = binary::split(&cx, line, scope.term(",")?, global)?;
//! assert_eq!(fields.to::<Vec<&str>>()?, ["a", "b", "c"]);
//! # Ok(()) })?;
//! # Ok::<(), runtime::Error>(())
//! ```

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
