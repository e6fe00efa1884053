//! The bytes being written, under the size limit.
//!
//! Invariant: `start <= end <= bytes.len()`. What lies from `end` on is room, zeroed a little ahead
//! of the writer so that it can be written by index.

use std::mem;

use runtime::Term;

use super::sink::{Sink, Style};
use super::{Result, size};
use crate::etf::EncodeError;

/// Output of up to this many bytes is simply written. A term that needs more is measured first.
const UNMEASURED_BYTES: usize = 16 << 20;
/// From this size the vector grows by a quarter, since it may become a binary as it is.
pub(super) const DOUBLING_BYTES: usize = 1 << 20;
const LEAST_ROOM: usize = 128;
/// As much of this as the vector has spare is room from the start.
const FIRST_ROOM: usize = 512;
const MOST_ROOM: usize = 8 << 10;

pub(super) struct Output<'a, 'h> {
    pub(super) bytes: &'a mut Vec<u8>,
    pub(super) end: usize,
    start: usize,
    allowed: usize,
    /// The whole term, until it has been measured.
    unmeasured: Option<(&'a Style<'h>, Term<'h>)>,
}

/// The room of an [`Output`], which the writer's loop keeps in registers. It fails where that would grow.
pub(super) struct Room<'a>(pub(super) &'a mut [u8]);

impl<'a, 'h> Output<'a, 'h> {
    #[inline]
    pub(super) fn new(
        bytes: &'a mut Vec<u8>,
        allowed: usize,
        style: &'a Style<'h>,
        term: Term<'h>,
    ) -> Result<Self> {
        let start = bytes.len();
        bytes.try_reserve(LEAST_ROOM).map_err(EncodeError::no_memory)?;
        bytes.resize(bytes.capacity().min(start + FIRST_ROOM), 0);
        Ok(Output { bytes, end: start, start, allowed, unmeasured: Some((style, term)) })
    }

    #[inline(always)]
    pub(super) fn room(&mut self) -> Room<'_> {
        Room(&mut self.bytes[self.end..])
    }

    /// The size of the output with `more` bytes, if that is allowed.
    #[inline]
    fn size_with(&self, more: usize) -> Result<usize> {
        let size = (self.end - self.start).checked_add(more).filter(|&size| size <= self.allowed);
        size.ok_or(EncodeError::TooLarge { allowed: self.allowed })
    }

    /// Makes room for `len` bytes, which `fill` may append itself, and some more.
    #[cold]
    fn grow(&mut self, len: usize, fill: impl FnOnce(&mut Vec<u8>)) -> Result {
        let size = self.size_with(len)?;
        if let Some((style, term)) = self.unmeasured.take_if(|_| size > UNMEASURED_BYTES) {
            let whole = size::measure(style, term, self.allowed)?;
            let more = (self.start.saturating_add(whole) - self.end).saturating_add(MOST_ROOM);
            self.bytes.try_reserve(more).map_err(EncodeError::no_memory)?;
        }
        let room = len
            .saturating_add((self.end - self.start).saturating_mul(2).clamp(LEAST_ROOM, MOST_ROOM));
        self.bytes.truncate(self.end);
        let capacity = self.bytes.capacity();
        if capacity - self.end < room {
            let step = if capacity < DOUBLING_BYTES { capacity } else { capacity / 4 };
            self.bytes
                .try_reserve_exact(room.max(capacity - self.end + step))
                .map_err(EncodeError::no_memory)?;
        }
        fill(self.bytes);
        self.bytes.resize(self.end + room, 0);
        Ok(())
    }

    #[inline]
    pub(super) fn finish(self) -> Result {
        self.bytes.truncate(self.end);
        self.size_with(0).map(drop)
    }
}

impl Sink for Output<'_, '_> {
    type Error = EncodeError;

    fn fill(&mut self, len: usize, fill: impl FnOnce(&mut [u8])) -> Result {
        if self.bytes.len() - self.end < len {
            self.grow(len, |_| ())?;
        }
        fill(&mut self.bytes[self.end..][..len]);
        self.end += len;
        Ok(())
    }

    fn fill_some<const N: usize>(
        &mut self,
        fill: impl FnOnce(&mut [u8; N]) -> usize,
    ) -> Result<usize> {
        const { assert!(N <= LEAST_ROOM) };
        if self.bytes.len() - self.end < N {
            self.grow(0, |_| ())?;
        }
        self.room().fill_some(fill).or(Err(EncodeError::OutOfMemory)).inspect(|len| self.end += len)
    }

    /// A long binary is appended, so its room is not zeroed first.
    fn put(&mut self, bytes: &[u8]) -> Result {
        if self.room().put(bytes).is_err() {
            self.grow(bytes.len(), |spare| spare.extend_from_slice(bytes))?;
        }
        self.end += bytes.len();
        Ok(())
    }
}

/// Any failure in a [`Room`]. The term is then written again, to the output itself.
pub(super) struct Stopped;

impl From<EncodeError> for Stopped {
    #[inline(always)]
    fn from(_: EncodeError) -> Stopped {
        Stopped
    }
}

impl Sink for Room<'_> {
    type Error = Stopped;

    #[inline(always)]
    fn fill(&mut self, len: usize, fill: impl FnOnce(&mut [u8])) -> Result<(), Stopped> {
        let (taken, rest) = mem::take(&mut self.0).split_at_mut_checked(len).ok_or(Stopped)?;
        fill(taken);
        self.0 = rest;
        Ok(())
    }

    #[inline(always)]
    fn fill_some<const N: usize>(
        &mut self,
        fill: impl FnOnce(&mut [u8; N]) -> usize,
    ) -> Result<usize, Stopped> {
        let len = fill(self.0.first_chunk_mut().ok_or(Stopped)?);
        self.0 = &mut mem::take(&mut self.0)[len..];
        Ok(len)
    }
}
