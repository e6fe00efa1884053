//! Visits the bytes and bitstrings of an iolist, and can stop and go on.

use runtime::{Bits, Term};

use crate::arguments::{bitstring, byte};
use crate::context::{BYTES_PER_UNIT, Context};
use crate::error::{Result, require};
use crate::step::UNLIMITED;
use crate::walk::{Tails, Visit, advance, flat_rest};
use crate::writer::Writer;

/// Takes the leaves of an iolist.
pub(crate) trait Leaves<'h> {
    /// Whether the bytes of a binary are work, and so a long one may have to be taken in parts.
    const COPIES: bool;

    fn byte(&mut self, byte: u8) -> Result<'h, ()>;
    fn bits(&mut self, term: Term<'h>, bits: Bits<'h>) -> Result<'h, ()>;
}

/// A length in bits.
pub(crate) struct Size(pub(crate) u64);

impl<'h> Leaves<'h> for Size {
    const COPIES: bool = false;

    #[inline(always)]
    fn byte(&mut self, _: u8) -> Result<'h, ()> {
        self.0 = self.0.saturating_add(8);
        Ok(())
    }

    #[inline(always)]
    fn bits(&mut self, _: Term<'h>, bits: Bits<'h>) -> Result<'h, ()> {
        self.0 = self.0.saturating_add(bits.bit_len() as u64);
        Ok(())
    }
}

impl<'h> Leaves<'h> for Writer<'_, 'h> {
    const COPIES: bool = true;

    #[inline(always)]
    fn byte(&mut self, byte: u8) -> Result<'h, ()> {
        Writer::byte(self, byte)
    }

    #[inline(always)]
    fn bits(&mut self, _: Term<'h>, bits: Bits<'h>) -> Result<'h, ()> {
        Writer::bits(self, bits)
    }
}

/// Where a walk stopped: at `rest`, inside `tails`.
pub(crate) struct Place<'h> {
    pub(crate) rest: Term<'h>,
    tails: Tails<'h>,
    /// Whether a bitstring that is no binary may be a leaf.
    any_bits: bool,
    /// The most bytes of one binary that the walk copies.
    pub(crate) longest: usize,
}

impl<'h> Place<'h> {
    #[inline]
    pub(crate) fn new(iodata: Term<'h>, any_bits: bool) -> Place<'h> {
        Place { rest: iodata, tails: Tails::new(), any_bits, longest: usize::MAX }
    }

    /// Walks on, and says whether it came to the end. It stops before a binary that is too long or
    /// would take it past the quantum, which is then the head of `rest`.
    #[inline]
    pub(crate) fn walk<L: Leaves<'h>>(
        &mut self,
        cx: &Context<'_, 'h>,
        leaves: &mut L,
        quantum: usize,
    ) -> Result<'h, bool> {
        // Sharing can give an iolist more steps than 32 bits count.
        let allowed = if quantum == UNLIMITED { u64::MAX } else { quantum as u64 };
        let (mut rest, mut left) = (self.rest, allowed);
        let mut steps = || {
            while left > 0 {
                let before = rest;
                left -= 1;
                let leaf = match advance(&mut rest, &mut self.tails)? {
                    Visit::Element(element) if let Some(byte) = byte(element) => {
                        leaves.byte(byte)?;
                        continue;
                    }
                    Visit::Element(leaf) | Visit::Tail(leaf) => leaf,
                    Visit::Nesting => continue,
                    Visit::End => return Ok(true),
                };
                let bits = bitstring(leaf)?;
                require(self.any_bits || bits.is_binary())?;
                if L::COPIES {
                    let after = left.checked_sub((bits.byte_len() / BYTES_PER_UNIT) as u64);
                    let Some(after) = after.filter(|_| bits.byte_len() <= self.longest) else {
                        rest = before;
                        break;
                    };
                    left = after;
                }
                leaves.bits(leaf, bits)?;
            }
            Ok(false)
        };
        let ended = steps();
        cx.charge((allowed - left).try_into().unwrap_or(usize::MAX));
        self.rest = rest;
        ended
    }

    pub(crate) fn into_iodata(mut self, cx: &Context<'_, 'h>) -> Result<'h> {
        flat_rest(cx.heap, self.rest, &mut self.tails)
    }
}
