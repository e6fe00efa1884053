//! Tables of terms that processes share, as Erlang's ETS.
//!
//! A row is a tuple outside any heap, and one of its elements is its key. Each operation is atomic,
//! and any thread may call it.
//!
//! ```
//! use runtime::{Runtime, RuntimeOptions};
//! use term_table::{CounterUpdate, Table, TableOptions};
//!
//! let runtime = Runtime::new(RuntimeOptions::default())?;
//! let visits = Table::new(&runtime, TableOptions::default().max_bytes(1 << 20))?;
//! runtime.spawn()?.enter(|scope| visits.insert(scope, ("/home", 41)))?;
//!
//! runtime.spawn()?.enter(|scope| -> runtime::Result<()> {
//!     visits.update_counter(scope, "/home", CounterUpdate::new(1, 1), None)?;
//!     let count = visits.lookup_element(scope, "/home", 1)?;
//!     assert_eq!(count.and_then(|count| count.as_i64()), Some(42));
//!     Ok(())
//! })?;
//! # Ok::<(), runtime::Error>(())
//! ```
//!
//! Elements are counted from 0. Where ETS raises `badarg` for a row or an update, the error is
//! [`WrongType`](runtime::Error::WrongType) or [`OutOfRange`](runtime::Error::OutOfRange), and a
//! missing key is `None` or `false`. An operation that fails has changed nothing.

#![forbid(unsafe_code)]

mod counter;
mod entry;
mod hashed;
mod index;
mod inspect;
mod listing;
mod lock;
mod options;
mod read;
mod store;
mod table;
mod traverse;
mod tree;
mod update;
mod write;

pub use counter::CounterUpdate;
pub use options::{TableKind, TableOptions};
pub use table::Table;
pub use traverse::Rows;

const _: () = {
    const fn shared<T: Send + Sync + 'static>() {}
    shared::<(Table, Rows)>();
};
