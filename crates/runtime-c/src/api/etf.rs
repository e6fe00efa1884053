//! The External Term Format.

use term_abi::Word;
use term_codec::etf::{Cause, DEFAULT_MAX_BYTES, DecodeError, Decoder, EncodeError, Encoder};

use super::results::term_of;
use crate::arguments::{Given, Items, Out};
use crate::context::answer;
use crate::status::{Failure, ensure, failure};
use crate::th_process;
use crate::th_status::{self, TH_BAD_ARGUMENT, TH_BAD_ENCODING, TH_LIMIT_EXCEEDED};

/// A flag of `th_decode`: refuses input that names an atom, fun or record which the runtime lacks.
pub const TH_DECODE_EXISTING_ATOMS: u32 = 1;
/// A flag of `th_decode`: a reference gets its resource back while that lives. Only for trusted input.
pub const TH_DECODE_RESOURCES: u32 = 2;
/// A flag of `th_decode`: more bytes may follow the term.
pub const TH_DECODE_PREFIX: u32 = 4;

fn limit(max_bytes: usize) -> usize {
    if max_bytes == 0 { DEFAULT_MAX_BYTES } else { max_bytes }
}

impl From<DecodeError> for Failure {
    fn from(error: DecodeError) -> Failure {
        match error.cause() {
            Cause::Exhausted(cause) => cause.into(),
            Cause::TooLarge { .. } => failure(TH_LIMIT_EXCEEDED, error),
            _ => failure(TH_BAD_ENCODING, error),
        }
    }
}

impl From<EncodeError> for Failure {
    fn from(error: EncodeError) -> Failure {
        match error {
            EncodeError::OutOfMemory => runtime::Error::OutOfMemory.into(),
            EncodeError::TooLarge { .. } => failure(TH_LIMIT_EXCEEDED, error),
            _ => failure(th_status::TH_WRONG_TYPE, error),
        }
    }
}

exports!(
    /// `term_to_binary`, with a `compression` from 0 (none) to 9. A `max_bytes` of 0 means 1 GB.
    fn th_encode(
        process: *mut th_process,
        term: Given,
        compression: u8,
        max_bytes: usize,
        binary: Out<Word>,
    ) -> th_status {
        answer(process, binary, |scope| {
            ensure(compression <= 9, TH_BAD_ARGUMENT, "the level of compression is over 9")?;
            let mut encoder = Encoder::new().compression(compression).max_bytes(limit(max_bytes));
            let bytes = encoder.encode(scope, term.term(scope)?)?;
            // Compression leaves spare capacity, which would be charged.
            if bytes.capacity() / 2 > bytes.len() {
                return Ok(scope.binary(&bytes)?.to_word());
            }
            term_of(scope, scope.runtime().binary_from_vec(bytes))
        })
    }

    /// `binary_to_term`, which also says how many bytes it used. `flags` is a sum of `TH_DECODE_*`, and a
    /// `max_bytes` of 0 means 1 GB.
    fn th_decode(
        process: *mut th_process,
        (bytes, len): Items<u8>,
        flags: u32,
        max_bytes: usize,
        out: Out<Word>,
        used: Out<usize>,
    ) -> th_status {
        answer(process, used, |scope| {
            ensure(flags < 2 * TH_DECODE_PREFIX, TH_BAD_ARGUMENT, "there is no such flag")?;
            let (bytes, out) = (bytes.get()?, out.checked()?);
            let mut decoder = Decoder::new()
                .max_bytes(limit(max_bytes))
                .existing_atoms_only(flags & TH_DECODE_EXISTING_ATOMS != 0)
                .resources(flags & TH_DECODE_RESOURCES != 0);
            let (term, used) = match flags & TH_DECODE_PREFIX {
                0 => (decoder.decode(scope, bytes)?, bytes.len()),
                _ => decoder.decode_prefix(scope, bytes)?,
            };
            out.write(term.to_word());
            Ok(used)
        })
    }
);
