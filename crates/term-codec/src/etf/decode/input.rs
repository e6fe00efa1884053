//! The bytes that are still to be read.

use crate::etf::{Cause, tag};

#[derive(Clone, Copy)]
pub(super) struct Input<'a>(pub(super) &'a [u8]);

impl<'a> Input<'a> {
    /// Refuses a claim of more bytes, or terms, than there are bytes left.
    #[inline(always)]
    pub(super) fn require(self, len: usize) -> Result<usize, Cause> {
        if len <= self.0.len() { Ok(len) } else { Err(self.short_of(len)) }
    }

    /// [`require`](Self::require), where `beyond` more bytes are known to follow.
    #[inline(always)]
    pub(super) fn require_within(self, len: usize, beyond: usize) -> Result<(), Cause> {
        if len <= self.0.len() + beyond { Ok(()) } else { Err(self.short_of(len)) }
    }

    #[inline(always)]
    fn short_of(self, len: usize) -> Cause {
        std::hint::cold_path();
        Cause::Truncated { missing: len - self.0.len() }
    }

    #[inline(always)]
    pub(super) fn take(&mut self, len: usize) -> Result<&'a [u8], Cause> {
        let (taken, rest) = self.0.split_at(self.require(len)?);
        self.0 = rest;
        Ok(taken)
    }

    #[inline(always)]
    pub(super) fn array<const N: usize>(&mut self) -> Result<[u8; N], Cause> {
        let Some((taken, rest)) = self.0.split_first_chunk() else { return Err(self.short_of(N)) };
        self.0 = rest;
        Ok(*taken)
    }

    #[inline(always)]
    pub(super) fn u8(&mut self) -> Result<u8, Cause> {
        self.array().map(u8::from_be_bytes)
    }

    #[inline(always)]
    pub(super) fn u32(&mut self) -> Result<u32, Cause> {
        self.array().map(u32::from_be_bytes)
    }

    /// A length or count of `N` bytes, at most four.
    #[inline(always)]
    pub(super) fn count<const N: usize>(&mut self) -> Result<usize, Cause> {
        let mut wide = [0; 4];
        wide[4 - N..].copy_from_slice(&self.array::<N>()?);
        Ok(u32::from_be_bytes(wide) as usize)
    }

    /// The bytes behind a length of `N` bytes.
    #[inline(always)]
    pub(super) fn counted<const N: usize>(&mut self) -> Result<&'a [u8], Cause> {
        let len = self.count::<N>()?;
        self.take(len)
    }

    /// A field that is an integer term of at most 32 bits.
    pub(super) fn integer(&mut self) -> Result<u32, Cause> {
        match self.u8()? {
            tag::SMALL_INTEGER => self.u8().map(u32::from),
            tag::INTEGER => self.u32(),
            _ => Err(Cause::Expected("an integer of at most 32 bits")),
        }
    }
}
