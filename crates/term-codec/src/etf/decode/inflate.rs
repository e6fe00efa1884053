//! Compressed terms. The inflater is called below `flate2`, whose wrapper allocates infallibly.

use miniz_oxide::inflate::TINFLStatus;
use miniz_oxide::inflate::core::inflate_flags::{
    TINFL_FLAG_PARSE_ZLIB_HEADER, TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF,
};
use miniz_oxide::inflate::core::{DecompressorOxide, decompress};

use super::Input;
use crate::etf::Cause;

const FIRST_BYTES: usize = 64 << 10;

/// Reads a size and a zlib stream. The buffer grows with what the stream really holds, so a false
/// size costs nothing.
#[inline(never)]
pub(super) fn inflate(input: &mut Input<'_>, allowed: usize) -> Result<Vec<u8>, Cause> {
    const FLAGS: u32 = TINFL_FLAG_PARSE_ZLIB_HEADER | TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF;
    let stated = input.count::<4>()?;
    // The version byte counts, as it does in a term that is not compressed.
    if stated >= allowed {
        return Err(Cause::TooLarge { asked: stated.saturating_add(1), allowed });
    }
    let (mut inflater, mut bytes, mut filled) = (DecompressorOxide::new(), Vec::new(), 0usize);
    loop {
        // One spare byte tells a stream that is too long from one that has not ended yet.
        let len = filled.saturating_mul(2).max(FIRST_BYTES).min(stated + 1);
        bytes.try_reserve_exact(len - bytes.len()).map_err(Cause::no_memory)?;
        bytes.resize(len, 0);
        let (status, read, written) = decompress(&mut inflater, input.0, &mut bytes, filled, FLAGS);
        input.take(read)?;
        filled += written;
        match status {
            TINFLStatus::Done if filled == stated => break,
            TINFLStatus::HasMoreOutput if len <= stated => {}
            TINFLStatus::Done | TINFLStatus::HasMoreOutput => return Err(Cause::WrongInflatedSize),
            TINFLStatus::FailedCannotMakeProgress => return Err(Cause::Truncated { missing: 1 }),
            _ => return Err(Cause::BadCompression),
        }
    }
    bytes.truncate(stated);
    Ok(bytes)
}
