//! The container: named chunks, perhaps compressed.

use std::ops::Range;

use zlib_rs::{InflateConfig, ReturnCode, decompress_slice};

use super::input::Input;
use crate::error::{Error, Result, push};

/// The most bytes of a module, or of its literals, once inflated.
const MAX_BYTES: u64 = 1 << 28;
/// Deflate makes nothing smaller by more than this factor.
const MAX_RATIO: u64 = 1032;

pub(super) const ZLIB: i32 = 15;
const GZIP: i32 = ZLIB + 16;

pub(super) struct Container {
    bytes: Vec<u8>,
    chunks: Vec<([u8; 4], Range<usize>)>,
}

impl Container {
    pub(super) fn read(file: &[u8]) -> Result<Container> {
        let bytes = match *file {
            [0x1f, 0x8b, .., a, b, c, d] => {
                inflate(file, u32::from_le_bytes([a, b, c, d]).into(), GZIP)?
            }
            _ => copy(file)?,
        };
        let mut input = Input(&bytes);
        let (Ok([b'F', b'O', b'R', b'1']), Ok(len @ 4..), Ok([b'B', b'E', b'A', b'M'])) =
            (input.array(), input.u32(), input.array())
        else {
            return Err(Error::Damaged("it is not a .beam file"));
        };
        let mut input = Input(input.take(len - 4)?);
        let (end, mut chunks) = (12 + input.0.len(), Vec::new());
        while !input.0.is_empty() {
            let (name, len) = (input.array()?, input.u32()?);
            let start = end - input.0.len();
            input.take(len.next_multiple_of(4))?;
            push(&mut chunks, (name, start..start + len as usize))?;
        }
        Ok(Container { bytes, chunks })
    }

    pub(super) fn chunk(&self, name: &[u8]) -> Option<&[u8]> {
        let (_, range) = self.chunks.iter().find(|chunk| chunk.0 == name)?;
        Some(&self.bytes[range.clone()])
    }

    pub(super) fn required(&self, name: &'static str) -> Result<Input<'_>> {
        self.chunk(name.as_bytes()).map(Input).ok_or(Error::MissingChunk(name))
    }
}

fn room(len: u64) -> Result<Vec<u8>> {
    if len > MAX_BYTES {
        return Err(Error::Damaged("it is larger than 256 MiB"));
    }
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(len as usize)?;
    Ok(bytes)
}

fn copy(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut copy = room(bytes.len() as u64)?;
    copy.extend_from_slice(bytes);
    Ok(copy)
}

/// The `len` bytes that `packed` holds.
pub(super) fn inflate(packed: &[u8], len: u64, window_bits: i32) -> Result<Vec<u8>> {
    const DAMAGED: Error = Error::Damaged("its compressed data is corrupt");
    if len / MAX_RATIO > packed.len() as u64 {
        return Err(DAMAGED);
    }
    let mut bytes = room(len)?;
    bytes.resize(len as usize, 0);
    match decompress_slice(&mut bytes, packed, InflateConfig { window_bits }) {
        (written, ReturnCode::Ok) if written.len() as u64 == len => Ok(bytes),
        _ => Err(DAMAGED),
    }
}
