//! Terms as bytes and as text, written on the safe API of `runtime` alone.
//!
//! ```
//! use term_codec::{etf, text};
//!
//! let mut process = runtime::Runtime::new(Default::default())?.spawn()?;
//! process.enter(|scope| -> Result<(), Box<dyn std::error::Error>> {
//!     let bytes = etf::encode(scope, scope.term((scope.atom("port")?, 8080))?)?;
//!     let term = etf::decode(scope, &bytes)?;
//!     assert_eq!(text::display(term)?.to_string(), "{port,8080}.");
//!     Ok(())
//! })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

pub mod etf;
pub mod text;
