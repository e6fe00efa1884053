//! Byte buffers for binaries.
//!
//! Invariant: the first `len` bytes of the allocation are written, and no slice covers more.

use std::io::{self, Read};
use std::ops::{Deref, DerefMut};
use std::{fmt, mem, slice};

use crate::allocation::Allocation;
use crate::{AllocError, cache};

/// Bytes that are not zeroed before they are written, and whose growth can fail.
///
/// A dropped buffer whose capacity is a power of two, 256 or more, stays with the thread for a
/// request of exactly that size. A thread keeps at most 32 buffers and 8 MB.
pub struct ByteBuffer {
    memory: Allocation,
    len: usize,
    cached: bool,
}

impl ByteBuffer {
    /// An empty buffer, which allocates nothing.
    pub const fn new() -> ByteBuffer {
        ByteBuffer { memory: Allocation::EMPTY, len: 0, cached: true }
    }

    /// An empty buffer with room for exactly `bytes`.
    pub fn with_capacity(bytes: usize) -> Result<ByteBuffer, AllocError> {
        let memory = cache::take_buffer(bytes).map_or_else(|| Allocation::new(bytes), Ok)?;
        Ok(ByteBuffer { memory, len: 0, cached: true })
    }

    /// Like [`with_capacity`](Self::with_capacity), but neither from nor for the cache.
    pub fn uncached(bytes: usize) -> Result<ByteBuffer, AllocError> {
        Ok(ByteBuffer { memory: Allocation::new(bytes)?, len: 0, cached: false })
    }

    /// The bytes that fit without growing.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.memory.bytes()
    }

    /// The first byte of the whole capacity. Only growth moves it.
    #[inline]
    pub fn as_raw(&self) -> *mut u8 {
        self.memory.start()
    }

    /// Makes room for `more` bytes, growing to a power of two if it must.
    #[inline]
    pub fn reserve(&mut self, more: usize) -> Result<(), AllocError> {
        if more > self.capacity() - self.len { self.grow(more) } else { Ok(()) }
    }

    #[cold]
    fn grow(&mut self, more: usize) -> Result<(), AllocError> {
        let bytes = self.len.checked_add(more).and_then(usize::checked_next_power_of_two);
        let bytes = bytes.ok_or(AllocError::OutOfMemory)?.max(64);
        let mut grown =
            if self.cached { Self::with_capacity(bytes) } else { Self::uncached(bytes) }?;
        grown.extend_from_slice(self)?;
        *self = grown;
        Ok(())
    }

    /// Adds `bytes` at the end.
    #[inline]
    pub fn extend_from_slice(&mut self, bytes: &[u8]) -> Result<(), AllocError> {
        self.reserve(bytes.len())?;
        // SAFETY: there is room, and `&mut self` keeps `bytes` out of this buffer.
        unsafe {
            self.as_raw().add(self.len).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len())
        };
        self.len += bytes.len();
        Ok(())
    }

    /// Cuts the buffer to `len` bytes, or fills it to that length with `value`.
    pub fn resize(&mut self, len: usize, value: u8) -> Result<(), AllocError> {
        if let Some(more) = len.checked_sub(self.len) {
            self.reserve(more)?;
            // SAFETY: there is room for `more` bytes after the written ones.
            unsafe { self.as_raw().add(self.len).write_bytes(value, more) };
        }
        self.len = len;
        Ok(())
    }

    /// Reads straight into the spare capacity until that is full or `reader` ends, and returns
    /// how many bytes came. Those read before an error stay.
    pub fn fill_from(&mut self, mut reader: impl Read) -> io::Result<usize> {
        let start = self.len;
        // A reader may look at the slice that it is given, so bytes are zeroed a step ahead.
        let mut zeroed = self.len;
        while self.len < self.capacity() {
            if zeroed == self.len {
                zeroed += (self.capacity() - zeroed).min(64 << 10);
                // SAFETY: `len..zeroed` lies within the capacity.
                unsafe { self.as_raw().add(self.len).write_bytes(0, zeroed - self.len) };
            }
            let room = zeroed - self.len;
            // SAFETY: `len..zeroed` is written, and nothing else borrows it.
            let spare = unsafe { slice::from_raw_parts_mut(self.as_raw().add(self.len), room) };
            match reader.read(spare) {
                Ok(0) => break,
                Ok(read) => self.len += read.min(room),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(self.len - start)
    }
}

impl Default for ByteBuffer {
    fn default() -> ByteBuffer {
        ByteBuffer::new()
    }
}

impl Deref for ByteBuffer {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        // SAFETY: the first `len` bytes are written.
        unsafe { slice::from_raw_parts(self.as_raw(), self.len) }
    }
}

impl DerefMut for ByteBuffer {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: the first `len` bytes are written, and `&mut self` makes the slice unique.
        unsafe { slice::from_raw_parts_mut(self.as_raw(), self.len) }
    }
}

impl fmt::Debug for ByteBuffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ByteBuffer({} of {} bytes)", self.len, self.capacity())
    }
}

impl Drop for ByteBuffer {
    fn drop(&mut self) {
        if self.cached {
            cache::put_buffer(mem::replace(&mut self.memory, Allocation::EMPTY));
        }
    }
}
