//! The External Term Format: what `term_to_binary` writes and `binary_to_term` reads.
//!
//! [`decode`] and [`encode`] use the default options. A [`Decoder`] or an [`Encoder`] holds others,
//! and is faster for many terms. None of them recurses, so a term may have any depth.
//!
//! ```
//! use runtime::{Runtime, RuntimeOptions};
//! use term_codec::etf;
//!
//! let runtime = Runtime::new(RuntimeOptions::default())?;
//! runtime.spawn()?.enter(|scope| -> Result<(), Box<dyn std::error::Error>> {
//!     let bytes = [131, 104, 2, 119, 2, b'o', b'k', 97, 42];
//!     let term = etf::decode(scope, &bytes)?;
//!     assert_eq!(term.to_string(), "{ok,42}");
//!     assert_eq!(etf::encode(scope, term)?, bytes);
//!     Ok(())
//! })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod decode;
mod encode;
mod error;
mod stack;
mod tag;

pub use decode::Decoder;
pub use encode::Encoder;
pub use error::{Cause, DecodeError, EncodeError};
use runtime::{Heap, Term};

/// The first byte of every encoded term.
pub const VERSION: u8 = 131;

/// The size limit of a new [`Decoder`] or [`Encoder`]: 1 GB.
pub const DEFAULT_MAX_BYTES: usize = 1 << 30;

/// The term that `bytes` encode.
///
/// # Errors
/// As for [`Decoder::decode`]: the bytes must hold exactly one term, and the runtime have room for
/// it.
pub fn decode<'h>(heap: &Heap<'h>, bytes: &[u8]) -> Result<Term<'h>, DecodeError> {
    Decoder::new().decode(heap, bytes)
}

/// The bytes of `term`, not compressed.
///
/// # Errors
/// As for [`Encoder::encode`], with the size limit [`DEFAULT_MAX_BYTES`].
pub fn encode<'h>(heap: &Heap<'h>, term: Term<'h>) -> Result<Vec<u8>, EncodeError> {
    Encoder::new().encode(heap, term)
}

const _: () = {
    const fn shared<T: Send + Sync + std::panic::UnwindSafe + 'static>() {}
    shared::<(Decoder, Encoder)>();
};
