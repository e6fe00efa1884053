//! `#[derive(IntoTerm, FromTerm)]`, which `runtime` re-exports with its feature `derive`.
//!
//! ```
//! use runtime::{FromTerm, IntoTerm};
//!
//! #[derive(IntoTerm, FromTerm, Debug, PartialEq)]
//! struct User { name: String, age: u8 }
//!
//! runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| {
//!     let user = User { name: "A".into(), age: 30 };
//!     let term = scope.term(&user)?;
//!     assert_eq!(term.to_string(), "#{age => 30,name => <<65>>}");
//!     assert_eq!(term.decode::<User>()?, user);
//!     Ok::<(), runtime::Error>(())
//! })?;
//! # Ok::<(), runtime::Error>(())
//! ```

mod attributes;
mod model;
mod read;
mod write;

use proc_macro::TokenStream;
use syn::{DeriveInput, Error, parse_macro_input};

use crate::model::Item;

/// Implements `ToTerm` and `IntoTerm`. Each field must be `ToTerm`.
///
/// | Rust | `#[term(...)]` | Term |
/// |---|---|---|
/// | `struct Point { x, y }` | | `#{x => X, y => Y}` |
/// | | `tuple` | `{X, Y}` |
/// | | `record`, `record = "pt"` | `{point, X, Y}`, `{pt, X, Y}` |
/// | | `module = "Geo.Point"` | Elixir's `%Geo.Point{x: X, y: Y}` |
/// | `struct Pair(a, b)` | | `{A, B}` |
/// | `struct Id(a)` | | `A` |
/// | The variant `NotFound` | | `not_found` |
/// | The variant `Move(a, b)` | | `{move, A, B}` |
/// | The variant `Move { x, y }` | | `{move, #{x => X, y => Y}}` |
/// | | `record` | `{move, X, Y}` |
///
/// | On | `#[term(...)]` | Effect |
/// |---|---|---|
/// | A variant, a field of a map | `rename = "name"` | Its atom |
/// | A field of a map | `default` | A missing key is read as `Default::default()` |
/// | A field | `binary` | Its `AsRef<[u8]>` becomes a binary. A `&[u8]` does so anyway |
/// | An `Option` field | `none = "undefined"` | The atom for `None` |
/// | A field | `with = module` | Converts by the module's `to_term(&T, &Heap)` and `from_term(Term)` |
/// | The type | `crate = path` | Where `runtime` is, if it has another name |
///
/// A type that holds terms through a type of your own must call their lifetime `'h`. A value that nests
/// more than 128 levels deep is an error.
#[proc_macro_derive(IntoTerm, attributes(term))]
pub fn derive_into_term(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    Item::parse(&input).map_or_else(Error::into_compile_error, |item| write::impls(&item)).into()
}

/// Implements `FromTerm`, for the type and its `Box`, by the tables of [`IntoTerm`](macro@IntoTerm). A map
/// may have other keys too.
#[proc_macro_derive(FromTerm, attributes(term))]
pub fn derive_from_term(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    Item::parse(&input).map_or_else(Error::into_compile_error, |item| read::impls(&item)).into()
}
