//! Erlang's operators and pure built-in functions, on terms in a scope.
//!
//! Each takes a [`Context`] and then its Erlang arguments, and returns OTP's result or OTP's reason
//! for failing. Running out of memory is an [`Error`] of its own.
//!
//! ```
//! use runtime::{Runtime, RuntimeOptions, Term};
//! use term_ops::{Context, Error, erlang};
//!
//! let mut process = Runtime::new(RuntimeOptions::default())?.spawn()?;
//! process.enter(|scope| -> runtime::Result<()> {
//!     let cx = Context::new(scope);
//!     let mut factorial = Term::from(1u8);
//!     for factor in 1..=25u8 {
//!         factorial = erlang::mul(&cx, factorial, factor.into())?;
//!     }
//!     let digits = erlang::integer_to_binary(&cx, factorial, 10u8.into())?;
//!     assert_eq!(digits.to::<&str>()?, "15511210043330985984000000");
//!     assert_eq!(erlang::div(&cx, factorial, 0u8.into()), Err(Error::BadArith));
//!     Ok(())
//! })?;
//! # Ok::<(), runtime::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Call a function from Rust | The module of OTP's name. Where OTP has several arities, the function has the longest |
//! | Call one by name, at any arity | [`Builtin`], which has the type tests and boolean operators too |
//! | Charge for long work, or interrupt it | [`Context::take_work`], [`Builtin::start`], [`resume`] |
//! | Build and match bit segments | [`bits`] |
//! | Write an iolist with no copy | [`IoVec`] |

#![forbid(unsafe_code)]

// The layers, from the bottom. A module imports only from its own group and those before it.

mod error;

mod context;
mod writer;

mod arguments;
mod encoding;

mod gather;
mod numbers;
mod step;
mod walk;

mod leaves;

mod iovec;

pub mod bits;
pub mod erlang;
pub mod maps;
pub mod math;

pub mod atomics;
pub mod binary;
pub mod lists;
pub mod unicode;

pub mod counters;

mod builtin;

pub use crate::builtin::{Builtin, resume};
pub use crate::context::Context;
pub use crate::error::{Error, Result};
pub use crate::iovec::IoVec;
pub use crate::step::Step;
