//! Keys as strings of bytes that order as the keys do.

use std::{fmt, mem::MaybeUninit};

/// The most bytes of a key that count. Keys that agree this far are told apart by comparing them.
pub(crate) const MAX_BYTES: usize = 1024;

/// A class byte and then more bytes, read as if endless zeros followed them.
///
/// Equal keys have the same bytes, and a lesser key never has greater ones. Different keys may have
/// the same, so a host can stop wherever a key gets hard to describe, provided that the bytes so
/// far decide that it stops. Only the first 1,024 after the class count.
///
/// ```
/// use map_tree::{KeyBytes, KeyWriter};
///
/// enum Key { Number(u32), Name(&'static str) }
///
/// fn bytes<'a>(key: &Key, out: &'a mut KeyWriter) -> KeyBytes<'a> {
///     match *key {
///         Key::Number(number) => {
///             out.push(u64::from(number) << 32, 4);
///             out.finish(0)
///         }
///         Key::Name(name) => KeyBytes::new(1, name.as_bytes()),
///     }
/// }
/// ```
#[doc(hidden)] // For the workspace's own crates.
#[derive(Clone, Copy, Debug)]
pub struct KeyBytes<'a> {
    class: u8,
    bytes: &'a [u8],
    /// The last offset at which [`eight`](Self::eight) is right, as a writer may have stopped early.
    reach: usize,
}

impl<'a> KeyBytes<'a> {
    /// The bytes of a key that holds them already.
    #[inline(always)]
    pub fn new(class: u8, bytes: &'a [u8]) -> KeyBytes<'a> {
        KeyBytes { class, bytes: &bytes[..bytes.len().min(MAX_BYTES)], reach: MAX_BYTES }
    }

    #[inline(always)]
    pub(crate) fn reach(&self) -> usize {
        self.reach
    }

    /// Eight bytes as a big-endian number. The class is at offset 0.
    #[inline(always)]
    pub(crate) fn eight(&self, offset: usize) -> u64 {
        let from = offset.saturating_sub(1);
        let rest = match self.bytes.len().checked_sub(8) {
            Some(last) => {
                let start = from.min(last);
                let read = self.bytes[start..].first_chunk().map_or(0, |&b| u64::from_be_bytes(b));
                read.unbounded_shl(8 * (from - start) as u32)
            }
            None => few(self.bytes).unbounded_shl(8 * from as u32),
        };
        if offset == 0 { u64::from(self.class) << 56 | rest >> 8 } else { rest }
    }

    /// The offset of the first byte that differs, if that is below `most`, and otherwise `most`.
    #[inline(always)]
    pub(crate) fn common(&self, other: &KeyBytes<'_>, most: usize) -> usize {
        if self.class != other.class {
            return 0;
        }
        let difference = self.eight(1) ^ other.eight(1);
        if difference != 0 {
            return most.min(1 + difference.leading_zeros() as usize / 8);
        }
        self.common_after_eight(other, most)
    }

    #[inline]
    fn common_after_eight(&self, other: &KeyBytes<'_>, most: usize) -> usize {
        let whole = self.bytes.as_chunks::<8>().0.iter().zip(other.bytes.as_chunks::<8>().0);
        let mut offset = 1 + 8 * whole.take(most / 8).take_while(|(a, b)| a == b).count();
        while offset < most && offset <= self.bytes.len().max(other.bytes.len()) {
            let difference = self.eight(offset) ^ other.eight(offset);
            if difference != 0 {
                return most.min(offset + difference.leading_zeros() as usize / 8);
            }
            offset += 8;
        }
        most
    }
}

/// Under eight bytes, at the top of a number.
#[inline(never)]
fn few(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number >> 8 | u64::from(byte) << 56)
}

/// Where a host writes the bytes of a key. See [`KeyBytes`].
#[doc(hidden)] // For the workspace's own crates.
pub struct KeyWriter {
    /// The bytes below this are written. It is less than `limit + 8`.
    len: usize,
    limit: usize,
    bytes: [MaybeUninit<u8>; MAX_BYTES + 8],
}

impl KeyWriter {
    /// A writer that takes enough bytes for [`KeyBytes::eight`] at offsets up to `reach`.
    #[inline(always)]
    pub(crate) fn reaching(reach: usize) -> KeyWriter {
        let limit = reach.min(MAX_BYTES - 8) + 8;
        KeyWriter { len: 0, limit, bytes: [const { MaybeUninit::uninit() }; _] }
    }

    /// Whether the map has all the bytes that it wants. Any more are ignored.
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.len >= self.limit
    }

    /// Appends the `count` most significant bytes of `bytes`, or all eight if `count` is greater.
    #[inline(always)]
    pub fn push(&mut self, bytes: u64, count: usize) {
        let len = self.len;
        if len < self.limit.min(MAX_BYTES) {
            self.bytes[len..len + 8].write_copy_of_slice(&bytes.to_be_bytes());
            self.len = len + count.min(8);
        }
    }

    /// The bytes that were pushed, after `class`.
    #[inline(always)]
    pub fn finish(&mut self, class: u8) -> KeyBytes<'_> {
        if self.len < 8 {
            // Zeros change nothing, and a read of eight bytes is then one load.
            self.push(0, 8);
        }
        let is_cut = self.is_full() && self.limit < MAX_BYTES;
        // SAFETY: `push` writes every byte that it counts in `len`.
        let bytes = unsafe { self.bytes[..self.len.min(MAX_BYTES)].assume_init_ref() };
        KeyBytes { class, bytes, reach: if is_cut { self.limit - 8 } else { MAX_BYTES } }
    }
}

impl fmt::Debug for KeyWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "KeyWriter({} bytes)", self.len)
    }
}
