//! The bytes being written, under the size limit.
//!
//! Invariant: `start <= end <= bytes.len()`. What lies from `end` on is room, zeroed a little ahead
//! of the writer so that it can be written by index.

use runtime::{Runtime, Term};

use super::head::Sink;
use super::{Result, size};
use crate::etf::EncodeError;

/// Output of up to this many bytes is simply written. A term that needs more is measured first.
const UNMEASURED_BYTES: usize = 16 << 20;
const LEAST_ROOM: usize = 64;
const MOST_ROOM: usize = 8 << 10;

pub(super) struct Output<'a, 'h> {
    pub(super) bytes: &'a mut Vec<u8>,
    pub(super) end: usize,
    start: usize,
    allowed: usize,
    minor_version: u8,
    /// The whole term, until it has been measured.
    unmeasured: Option<(&'a Runtime, Term<'h>)>,
}

impl<'a, 'h> Output<'a, 'h> {
    pub(super) fn new(
        bytes: &'a mut Vec<u8>,
        allowed: usize,
        minor_version: u8,
        runtime: &'a Runtime,
        term: Term<'h>,
    ) -> Self {
        let start = bytes.len();
        Output {
            bytes,
            end: start,
            start,
            allowed,
            minor_version,
            unmeasured: Some((runtime, term)),
        }
    }

    /// The size of the output with `more` bytes, if that is allowed.
    fn size_with(&self, more: usize) -> Result<usize> {
        let size = (self.end - self.start).checked_add(more).filter(|&size| size <= self.allowed);
        size.ok_or(EncodeError::TooLarge { allowed: self.allowed })
    }

    /// Makes room for `len` bytes, and some more.
    #[cold]
    pub(super) fn grow(&mut self, len: usize) -> Result {
        let size = self.size_with(len)?;
        if let Some((runtime, term)) = self.unmeasured.take_if(|_| size > UNMEASURED_BYTES) {
            let whole = size::measure(runtime, term, self.allowed, self.minor_version)?;
            let more = (self.start.saturating_add(whole) - self.end).saturating_add(MOST_ROOM);
            self.bytes.try_reserve(more).map_err(EncodeError::no_memory)?;
        }
        let room = len.saturating_add(size.clamp(LEAST_ROOM, MOST_ROOM));
        self.bytes.truncate(self.end);
        self.bytes.try_reserve(room).map_err(EncodeError::no_memory)?;
        self.bytes.resize(self.end + room, 0);
        Ok(())
    }

    pub(super) fn finish(self) -> Result {
        self.bytes.truncate(self.end);
        self.size_with(0).map(drop)
    }
}

impl Sink for Output<'_, '_> {
    #[inline]
    fn minor_version(&self) -> u8 {
        self.minor_version
    }

    #[inline]
    fn fill(&mut self, len: usize, fill: impl FnOnce(&mut [u8])) -> Result {
        if self.bytes.len() - self.end < len {
            self.grow(len)?;
        }
        fill(&mut self.bytes[self.end..][..len]);
        self.end += len;
        Ok(())
    }
}
