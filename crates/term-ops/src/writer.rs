//! Builds a bitstring. Short pieces gather on the machine's stack, so a short result allocates only
//! its cell.

use std::mem::take;

use off_heap::MAX_BYTES;
use runtime::{BitBuilder, BitReader, Bits, Heap, Limit, Term};

use crate::error::{Error, Result};

/// The bytes that gather before they are passed on.
const STAGE: usize = 112;

/// Where the bits go that no longer fit the stage.
enum Output<'h> {
    /// A new buffer, which is first given room for this many bytes.
    Expected(usize),
    /// That buffer, and the room that it was given.
    Buffer(BitBuilder, usize),
    /// The end of this bitstring.
    After(Term<'h>),
}

pub(crate) struct Writer<'a, 'h> {
    heap: &'a Heap<'h>,
    /// `bits` bits, at most `STAGE` bytes, then zeros to the end of their last byte.
    stage: [u8; STAGE + 16],
    bits: usize,
    output: Output<'h>,
}

impl<'a, 'h> Writer<'a, 'h> {
    /// A writer of a new bitstring. One that has the `expected` bytes is allocated once.
    #[inline]
    pub(crate) fn new(heap: &'a Heap<'h>, expected: usize) -> Writer<'a, 'h> {
        Writer { heap, stage: [0; _], bits: 0, output: Output::Expected(expected) }
    }

    /// A writer that appends to a bitstring, in place if it can.
    #[inline]
    pub(crate) fn after(heap: &'a Heap<'h>, start: Term<'h>) -> Writer<'a, 'h> {
        Writer { heap, stage: [0; _], bits: 0, output: Output::After(start) }
    }

    /// Says how many bytes a new bitstring will have in all.
    pub(crate) fn expect(&mut self, bytes: usize) -> Result<'h, ()> {
        match std::mem::replace(&mut self.output, Output::Expected(bytes)) {
            Output::Buffer(written, _) => self.output.push(self.heap, written.as_bits()),
            _ => Ok(()),
        }
    }

    #[inline(always)]
    pub(crate) fn byte(&mut self, byte: u8) -> Result<'h, ()> {
        if self.bits.is_multiple_of(8) && self.bits < STAGE * 8 {
            self.stage[self.bits / 8] = byte;
            self.bits += 8;
            return Ok(());
        }
        self.integer(byte.into(), 8)
    }

    /// Writes the low `bits` bits of `value`, at most 64, the most significant first.
    #[inline(always)]
    pub(crate) fn integer(&mut self, value: u64, bits: usize) -> Result<'h, ()> {
        if self.bits + bits > STAGE * 8 {
            self.pass_on_bytes()?;
        }
        let (index, used) = ((self.bits / 8).min(STAGE), self.bits % 8);
        let field = value.checked_shl(64 - bits as u32).unwrap_or(0);
        if used == 0 {
            self.stage[index..index + 8].copy_from_slice(&field.to_be_bytes());
        } else {
            let joined = u64::from(self.stage[index]) << 56 | field >> used;
            self.stage[index..index + 8].copy_from_slice(&joined.to_be_bytes());
            self.stage[index + 8] = (field << (8 - used)) as u8;
        }
        self.bits += bits;
        Ok(())
    }

    #[inline]
    pub(crate) fn bytes(&mut self, bytes: &[u8]) -> Result<'h, ()> {
        self.bits(Bits::new(bytes).ok_or(Error::SystemLimit)?)
    }

    #[inline]
    pub(crate) fn bits(&mut self, bits: Bits<'_>) -> Result<'h, ()> {
        if let Some(bytes) = bits.as_bytes()
            && self.bits.is_multiple_of(8)
            && let Some(room) = self.stage[..STAGE].get_mut(self.bits / 8..)
            && let Some(room) = room.get_mut(..bytes.len())
        {
            room.copy_from_slice(bytes);
            self.bits += bits.bit_len();
            return Ok(());
        }
        self.long_or_unaligned(bits)
    }

    fn long_or_unaligned(&mut self, bits: Bits<'_>) -> Result<'h, ()> {
        if bits.bit_len() > 128 {
            if self.bits > 0 {
                self.pass_on(self.bits)?;
            }
            return self.output.push(self.heap, bits);
        }
        let mut reader = BitReader::new(bits);
        while let width @ 1.. = reader.remaining().min(64) {
            self.integer(reader.read_unsigned(width as u32).unwrap_or(0), width)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn pass_on_bytes(&mut self) -> Result<'h, ()> {
        self.pass_on(self.bits & !7)
    }

    /// `bits` are all that are staged, or all their whole bytes.
    #[inline(never)]
    fn pass_on(&mut self, bits: usize) -> Result<'h, ()> {
        if let Some(staged) = Bits::from(&self.stage).slice(0, bits).filter(|_| bits > 0) {
            self.output.push(self.heap, staged)?;
            (self.stage[0], self.bits) = (self.stage[bits / 8], self.bits - bits);
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn finish(&mut self) -> Result<'h> {
        let staged = Bits::from(&self.stage).slice(0, self.bits).ok_or(Error::SystemLimit)?;
        match self.output {
            Output::Expected(_) => Ok(self.heap.bitstring(&[staged])?),
            Output::After(start) if self.bits == 0 => Ok(start),
            Output::After(start) => Ok(self.heap.append_bits(start, staged)?),
            Output::Buffer(ref mut buffer, room) => adopt(self.heap, take(buffer), room, staged),
        }
    }
}

/// A buffer that is not full, or has had to grow, is copied, so that the result has no spare room.
fn adopt<'h>(heap: &Heap<'h>, mut buffer: BitBuilder, room: usize, last: Bits<'_>) -> Result<'h> {
    if room <= STAGE
        || buffer.as_bits().bit_len().saturating_add(last.bit_len()).div_ceil(8) != room
    {
        return Ok(heap.bitstring(&[buffer.as_bits(), last])?);
    }
    buffer.push_bits(last)?;
    Ok(heap.term(heap.runtime().binary_from_builder(buffer)?)?)
}

/// Refuses a bitstring that no term, or not this heap, could hold, before it is made.
pub(crate) fn check_size<'h>(heap: &Heap<'h>, bytes: usize) -> Result<'h, ()> {
    Limit::BinaryBytes.check(bytes, MAX_BYTES)?;
    Ok(heap.check_room(bytes / size_of::<usize>())?)
}

impl<'h> Output<'h> {
    #[inline(always)]
    fn push(&mut self, heap: &Heap<'h>, bits: Bits<'_>) -> Result<'h, ()> {
        match self {
            Output::Expected(expected) => {
                let bytes = bits.byte_len().max(*expected);
                check_size(heap, bytes)?;
                let mut buffer = BitBuilder::with_capacity(bytes)?;
                buffer.push_bits(bits)?;
                *self = Output::Buffer(buffer, bytes);
            }
            Output::Buffer(buffer, _) => {
                let before = buffer.as_bits().byte_len();
                let after = before.saturating_add(bits.byte_len());
                if after.leading_zeros() < before.leading_zeros() {
                    check_size(heap, after)?;
                }
                buffer.push_bits(bits)?;
            }
            Output::After(start) => *start = heap.append_bits(*start, bits)?,
        }
        Ok(())
    }
}
