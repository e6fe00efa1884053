//! Any type that serde knows, to and from terms. A `&str` or `&[u8]` borrows from the heap.
//!
//! ```
//! use std::collections::BTreeMap;
//!
//! runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| {
//!     let term = term_serde::to_term(scope, &BTreeMap::from([("ages", [7, 300].as_slice())]))?;
//!     let ages: BTreeMap<&str, Vec<u16>> = term_serde::from_term(term)?;
//!     assert_eq!(ages["ages"], [7, 300]);
//!
//!     let error = term_serde::from_term::<BTreeMap<&str, Vec<u8>>>(term).unwrap_err();
//!     assert_eq!(error.to_string(), r#"at [<<"ages">>][1]: expected u8, found 300"#);
//!     Ok::<(), term_serde::Error>(())
//! })?;
//! # Ok::<(), term_serde::Error>(())
//! ```
//!
//! | serde | Term | Also read from |
//! |---|---|---|
//! | Integers, `char` | integer | |
//! | Floats | float, if finite | integer |
//! | `bool` | `true`, `false` | |
//! | String | binary | atom |
//! | Bytes | binary | |
//! | Sequence | list | tuple; for bytes, a binary |
//! | Tuple, array, tuple struct | tuple | as a sequence |
//! | Map | map | |
//! | Struct | map with atoms as keys | map with binaries as keys; tuple |
//! | `None`, `()`, unit struct | `nil` | `undefined`; `{}` for the last two |
//! | `Some`, newtype struct | what it holds | |
//! | Unit variant | atom | binary |
//! | Other variants | `{tag, A}`, `{tag, A, B}`, `{tag, #{...}}` | map of one entry |
//! | `Result` | `{ok, T}`, `{error, E}` | |
//!
//! A variant's atom is its name as serde gives it, so Erlang's style needs
//! `#[serde(rename_all = "snake_case")]`. A value that nests more than
//! 128 levels deep is an error.

#![forbid(unsafe_code)]

mod de;
mod error;
mod ser;

pub use de::{Deserializer, from_term};
pub use error::Error;
pub use ser::{Compound, Serializer, to_term};
