//! Compressed terms, which are read as they are inflated. So a term that passes a limit is refused
//! when it does, and the inflated bytes are never all held, unless they are one binary.
//!
//! Invariant: `bytes[..filled]` are the latest inflated bytes, and all or [`HISTORY_BYTES`] of them.

use miniz_oxide::inflate::TINFLStatus;
use miniz_oxide::inflate::core::inflate_flags::{
    TINFL_FLAG_PARSE_ZLIB_HEADER, TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF,
};
use miniz_oxide::inflate::core::{DecompressorOxide, decompress};
use runtime::{Heap, Term};

use super::reader::Reader;
use super::{Decoder, Input};
use crate::etf::{Cause, DecodeError};

/// How far back a zlib stream may refer.
const HISTORY_BYTES: usize = 32 << 10;
const STEP_BYTES: usize = 128 << 10;

struct Window<'a> {
    stream: Input<'a>,
    inflater: DecompressorOxide,
    bytes: Vec<u8>,
    filled: usize,
    /// The stated bytes that are still to be inflated.
    beyond: usize,
    ended: bool,
}

/// Reads a size and a zlib stream. Also gives the bytes of input after them.
#[inline(never)]
pub(super) fn read<'h>(
    decoder: &mut Decoder,
    heap: &Heap<'h>,
    mut stream: Input<'_>,
) -> Result<(Term<'h>, usize), DecodeError> {
    let outside = |cause: Cause| cause.at(1);
    let (stated, allowed) = (stream.count::<4>().map_err(outside)?, decoder.options.max_bytes);
    // The version byte counts, as it does in a term that is not compressed.
    if stated >= allowed {
        return Err(outside(Cause::TooLarge { asked: stated.saturating_add(1), allowed }));
    }
    let (inflater, bytes) = (DecompressorOxide::new(), Vec::new());
    let mut window = Window { stream, inflater, bytes, filled: 0, beyond: stated, ended: false };
    let (mut reader, mut unread) = (Reader::new(decoder, heap), 0);
    let (outcome, left) = loop {
        let at_hand = &window.bytes[window.filled - unread..window.filled];
        let (outcome, left) = reader.read(at_hand, window.beyond);
        let missing = match outcome {
            Err(Cause::Truncated { missing }) if missing <= window.beyond => missing,
            Err(Cause::Truncated { .. }) => break (Err(Cause::WrongInflatedSize), left),
            Ok(_) if left > 0 => break (Err(Cause::WrongInflatedSize), left),
            outcome => break (outcome, left),
        };
        unread = left - window.beyond;
        // Only a binary, an integer or a record is longer than a step, and it will need as much heap.
        if unread + missing > STEP_BYTES
            && let Err(error) = heap.check_room((unread + missing) / size_of::<usize>())
        {
            break (Err(Cause::of(error)), left);
        }
        // A claim is believed only to twice what has really come, so a false one costs nothing.
        unread += window.advance(unread, missing.clamp(unread / 4, unread)).map_err(outside)?;
    };
    reader.finish();
    // Damage to the stream explains any other fault, and shows only at its end.
    while !window.ended && !matches!(outcome, Err(Cause::Exhausted(_))) {
        window.advance(0, 0).map_err(outside)?;
    }
    let inside = |cause| DecodeError { offset: 1, inflated_offset: Some(stated - left), cause };
    Ok((outcome.map_err(inside)?, window.stream.0.len()))
}

impl Window<'_> {
    /// Keeps the last `unread` bytes, and inflates `wanted` or a step after them. Says how many came.
    fn advance(&mut self, unread: usize, wanted: usize) -> Result<usize, Cause> {
        const FLAGS: u32 = TINFL_FLAG_PARSE_ZLIB_HEADER | TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF;
        let kept = unread.max(HISTORY_BYTES).min(self.filled);
        self.bytes.copy_within(self.filled - kept..self.filled, 0);
        self.filled = kept;
        // One spare byte tells a stream that is too long from one that has not ended yet.
        let len = kept + wanted.max(STEP_BYTES).min(self.beyond + 1);
        let more = len.saturating_sub(self.bytes.len());
        self.bytes.try_reserve_exact(more).map_err(Cause::no_memory)?;
        self.bytes.resize(len, 0);
        let (status, read, written) =
            decompress(&mut self.inflater, self.stream.0, &mut self.bytes, kept, FLAGS);
        self.stream.take(read)?;
        match status {
            TINFLStatus::Done if written == self.beyond => self.ended = true,
            TINFLStatus::HasMoreOutput if written <= self.beyond => {}
            TINFLStatus::Done | TINFLStatus::HasMoreOutput => return Err(Cause::WrongInflatedSize),
            TINFLStatus::FailedCannotMakeProgress => return Err(Cause::Truncated { missing: 1 }),
            _ => return Err(Cause::BadCompression),
        }
        self.filled += written;
        self.beyond -= written;
        Ok(written)
    }
}
