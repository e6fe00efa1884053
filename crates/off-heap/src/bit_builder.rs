//! Builds a bitstring field by field, in a buffer that can become a binary with no copy.

use heap_blocks::{Account, AllocError, ByteBuffer, Limit};

use crate::bits::{Bits, MAX_BYTES};
use crate::buffer::Buffer;

/// A bitstring under construction, outside any heap. A push that fails adds nothing.
///
/// ```
/// let mut builder = off_heap::BitBuilder::with_capacity(2)?;
/// builder.push_integer(5, 3)?;
/// builder.push_bytes(b"a")?;
/// let mut reader = off_heap::BitReader::new(builder.as_bits());
/// assert_eq!((reader.read_unsigned(3), reader.read_array()), (Some(5), Some(*b"a")));
/// # Ok::<(), heap_blocks::AllocError>(())
/// ```
#[derive(Debug, Default)]
pub struct BitBuilder {
    /// Holds exactly the bytes of `bits` bits, padded with zeros.
    bytes: ByteBuffer,
    bits: usize,
}

impl BitBuilder {
    /// An empty bitstring, which allocates nothing.
    pub const fn new() -> BitBuilder {
        BitBuilder { bytes: ByteBuffer::new(), bits: 0 }
    }

    /// An empty bitstring with room for exactly `bytes`.
    ///
    /// # Errors
    /// `LimitExceeded` for more bytes than a bitstring can have, and `OutOfMemory` if the host has
    /// no memory.
    pub fn with_capacity(bytes: usize) -> Result<BitBuilder, AllocError> {
        Limit::BinaryBytes.check(bytes, MAX_BYTES)?;
        Ok(BitBuilder { bytes: ByteBuffer::with_capacity(bytes)?, bits: 0 })
    }

    /// What has been built.
    #[inline]
    pub fn as_bits(&self) -> Bits<'_> {
        Bits::new(&self.bytes).and_then(|all| all.slice(0, self.bits)).unwrap_or(Bits::from(&[]))
    }

    /// Adds a bitstring.
    ///
    /// # Errors
    /// `LimitExceeded` for more bytes than a bitstring can have, and `OutOfMemory` if the host has
    /// no memory.
    #[inline]
    pub fn push_bits(&mut self, bits: Bits<'_>) -> Result<(), AllocError> {
        let total = self.bits.saturating_add(bits.bit_len());
        Limit::BinaryBytes.check(total.div_ceil(8), MAX_BYTES)?;
        match bits.as_bytes() {
            Some(bytes) if self.bits.is_multiple_of(8) => self.bytes.extend_from_slice(bytes)?,
            _ => {
                self.bytes.resize(total.div_ceil(8), 0)?;
                // SAFETY: the bytes are there and written, and `&mut self` keeps `bits` out of them.
                unsafe { bits.write(self.bytes.as_raw(), self.bits) };
            }
        }
        self.bits = total;
        Ok(())
    }

    /// Adds bytes, at any alignment.
    ///
    /// # Errors
    /// `LimitExceeded` for more bytes than a bitstring can have, and `OutOfMemory` if the host has
    /// no memory.
    #[inline]
    pub fn push_bytes(&mut self, bytes: &[u8]) -> Result<(), AllocError> {
        let too_long = || Limit::BinaryBytes.exceeded(bytes.len(), MAX_BYTES);
        self.push_bits(Bits::new(bytes).ok_or_else(too_long)?)
    }

    /// Adds the low `bits` bits of `value`, big-endian.
    ///
    /// # Errors
    /// `LimitExceeded` for more than 64 bits, and otherwise as for [`push_bits`](Self::push_bits).
    #[inline]
    pub fn push_integer(&mut self, value: u64, bits: u32) -> Result<(), AllocError> {
        let (bytes, bits) = (value.to_be_bytes(), bits as usize);
        let field = Bits::from(&bytes).slice(64usize.saturating_sub(bits), bits);
        self.push_bits(field.ok_or_else(|| Limit::IntegerBits.exceeded(bits, 64))?)
    }

    /// Makes a buffer of the bits, padded with zeros, with no copy.
    ///
    /// # Errors
    /// As for [`Buffer::from_bytes`]. The builder comes back.
    pub fn into_buffer(self, account: &Account) -> Result<Buffer, (AllocError, BitBuilder)> {
        let BitBuilder { bytes, bits } = self;
        Buffer::from_bytes(bytes, account)
            .map_err(|(error, bytes)| (error, BitBuilder { bytes, bits }))
    }

    /// The buffer, padded with zero bits, and the length in bits.
    pub fn into_parts(self) -> (ByteBuffer, usize) {
        (self.bytes, self.bits)
    }
}
