//! Reads fields from the front of a bitstring.

use crate::bits::Bits;

/// A position in a bitstring. A read that does not fit returns `None` and consumes nothing.
///
/// ```
/// use off_heap::{BitReader, Bits};
///
/// let mut reader = BitReader::new(Bits::new(&[0x4f, 1, 0]).unwrap());
/// assert_eq!((reader.read_unsigned(4), reader.read_signed(4)), (Some(4), Some(-1)));
/// assert_eq!(reader.read_unsigned(17), None);
/// assert_eq!(reader.read_array().map(u16::from_le_bytes), Some(1));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct BitReader<'a> {
    bits: Bits<'a>,
    position: usize,
}

impl<'a> BitReader<'a> {
    /// A reader at the start of `bits`.
    #[inline]
    pub fn new(bits: Bits<'a>) -> BitReader<'a> {
        BitReader { bits, position: 0 }
    }

    /// The bits consumed so far.
    #[inline]
    pub fn position(&self) -> usize {
        self.position
    }

    /// The bits left.
    #[inline]
    pub fn remaining(&self) -> usize {
        self.bits.bit_len() - self.position
    }

    /// The next `bits` bits.
    #[inline]
    pub fn read_bits(&mut self, bits: usize) -> Option<Bits<'a>> {
        let field = self.bits.slice(self.position, bits)?;
        self.position += bits;
        Some(field)
    }

    /// The next `N` bytes at any alignment, for `from_le_bytes` and its like.
    #[inline]
    pub fn read_array<const N: usize>(&mut self) -> Option<[u8; N]> {
        let field = self.read_bits(N.checked_mul(8)?)?;
        match field.as_bytes() {
            Some(bytes) => bytes.try_into().ok(),
            None => Some(std::array::from_fn(|index| field.byte(index))),
        }
    }

    /// A big-endian unsigned integer of up to 64 bits.
    #[inline]
    pub fn read_unsigned(&mut self, bits: u32) -> Option<u64> {
        if bits > u64::BITS {
            return None;
        }
        let field = self.read_bits(bits as usize)?;
        let padded = field.bytes().fold(0, |value, byte| value << 8 | u64::from(byte));
        Some(padded >> (bits.wrapping_neg() % 8))
    }

    /// A big-endian two's complement integer of up to 64 bits.
    #[inline]
    pub fn read_signed(&mut self, bits: u32) -> Option<i64> {
        let value = self.read_unsigned(bits)?;
        let unused = (u64::BITS - bits) % u64::BITS;
        Some((value << unused) as i64 >> unused)
    }
}
