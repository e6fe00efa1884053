//! The reference host: it runs compiled Erlang and Elixir modules on Termheap, each process as a task of
//! tokio. It is the library behind `termheap-exec`, and the model of how to embed the other crates.
//!
//! ```
//! use beam_host::{Host, Options};
//!
//! let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/samples/primes.beam");
//! let tokio = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
//! let host = Host::new(Options::default())?;
//! assert_eq!(tokio.block_on(host.run(sample.as_ref(), &["100".into()]))?, 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! What needs the machine or must be quick is a row of a table in `builtins/`. What is easier said in
//! Erlang, such as options, the I/O protocol and match specifications, is in the *prelude*: the modules
//! of `erlang/`, which are built in. Everything else runs from OTP's own files.

#![deny(unsafe_code)]

// The layers, from the bottom. A module imports only from its own group and those before it.

mod error;
mod options;
mod room;
mod scope;

mod code;
mod tables;
mod timers;
mod witness;

mod node;

mod process;

mod builtins;

mod host;

pub use crate::error::{Error, Result};
pub use crate::host::Host;
pub use crate::options::Options;
