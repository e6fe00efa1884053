//! Where the segments of a new bitstring go.

use runtime::{Bits, Term};

use super::segment::Segment;
use crate::error::{Error, Result};
use crate::writer::Writer;

pub(super) trait Fields<'h> {
    /// Takes the low `bits` bits of `value`, at most 64.
    fn integer(&mut self, value: u64, bits: usize) -> Result<'h, ()>;
    fn bits(&mut self, bits: Bits<'h>) -> Result<'h, ()>;
}

impl<'h> Fields<'h> for Writer<'_, 'h> {
    #[inline(always)]
    fn integer(&mut self, value: u64, bits: usize) -> Result<'h, ()> {
        Writer::integer(self, value, bits)
    }

    #[inline(always)]
    fn bits(&mut self, bits: Bits<'h>) -> Result<'h, ()> {
        Writer::bits(self, bits)
    }
}

/// The most common shape, which stays in registers: 128 bits of numbers, and at most one bitstring
/// among them.
#[derive(Default)]
pub(super) struct Short<'h> {
    /// The first `len` bits, from the most significant.
    numbers: u128,
    len: usize,
    /// The bitstring, and how many bits of the numbers come before it.
    inner: Option<(Bits<'h>, usize)>,
}

impl<'h> Short<'h> {
    /// It depends on no value, so with constant segments it is decided when compiling.
    #[inline(always)]
    pub(super) fn holds(segments: &[(Segment, Term<'h>)]) -> bool {
        let (mut bits, mut bitstrings) = (0usize, 0);
        for &(segment, _) in segments {
            match segment {
                Segment::Unsigned(len, _) | Segment::Signed(len, _) | Segment::Float(len, _) => {
                    bits = bits.saturating_add(len);
                }
                Segment::Bits(_) | Segment::All(_) => bitstrings += 1,
                _ => bits = bits.saturating_add(32),
            }
        }
        bits <= u128::BITS as usize && bitstrings <= 1
    }

    #[inline(always)]
    pub(super) fn with_parts(self, join: impl FnOnce(&[Bits<'_>]) -> Result<'h>) -> Result<'h> {
        let bytes = self.numbers.to_be_bytes();
        let numbers =
            |start, end| Bits::from(&bytes).slice(start, end - start).ok_or(Error::BadArg);
        let Some((inner, at)) = self.inner else { return join(&[numbers(0, self.len)?]) };
        let parts = [numbers(0, at)?, inner, numbers(at, self.len)?];
        join(&parts[usize::from(at == 0)..2 + usize::from(at < self.len)])
    }
}

impl<'h> Fields<'h> for Short<'h> {
    #[inline(always)]
    fn integer(&mut self, value: u64, bits: usize) -> Result<'h, ()> {
        let field = u128::from(value).unbounded_shl(u128::BITS - bits as u32);
        self.numbers |= field.unbounded_shr(self.len as u32);
        self.len += bits;
        Ok(())
    }

    #[inline(always)]
    fn bits(&mut self, bits: Bits<'h>) -> Result<'h, ()> {
        self.inner = Some((bits, self.len));
        Ok(())
    }
}
