//! Byte buffers for binaries.
//!
//! Invariant: the first `len` bytes of the allocation are written, and no slice covers more.

use std::io::{self, Read};
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::{fmt, mem, slice};

use crate::allocation::{self, Allocation};
use crate::cache;
use crate::error::AllocError;

/// How many buffers are [lent](ByteBuffer::lent) in the program, and how many may be.
static LOANS: AtomicUsize = AtomicUsize::new(0);
const MAX_LOANS: usize = 8;

/// Where a buffer's memory goes when it is dropped.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Home {
    Cache,
    System,
    Lender,
}

/// Bytes that are not zeroed before they are written, and whose growth can fail.
///
/// A dropped buffer whose capacity is a power of two, 256 or more, stays with the thread for a
/// request of exactly that size. A thread keeps at most 32 buffers and 8 MB.
///
/// ```
/// let mut buffer = heap_blocks::ByteBuffer::new();
/// buffer.extend_from_slice(b"abc")?;
/// buffer.resize(5, b'.')?;
/// assert_eq!(&*buffer, b"abc..");
/// assert!(buffer.reserve(usize::MAX).is_err());
/// # Ok::<(), heap_blocks::AllocError>(())
/// ```
pub struct ByteBuffer {
    memory: Allocation,
    len: usize,
    home: Home,
}

impl ByteBuffer {
    /// An empty buffer, which allocates nothing.
    pub const fn new() -> ByteBuffer {
        ByteBuffer { memory: Allocation::EMPTY, len: 0, home: Home::Cache }
    }

    /// An empty buffer with room for exactly `bytes`.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory.
    pub fn with_capacity(bytes: usize) -> Result<ByteBuffer, AllocError> {
        let memory = cache::take_buffer(bytes).map_or_else(|| cache::allocate(bytes), Ok)?;
        Ok(ByteBuffer { memory, len: 0, home: Home::Cache })
    }

    /// Like [`with_capacity`](Self::with_capacity), but neither from nor for the cache.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory.
    pub fn uncached(bytes: usize) -> Result<ByteBuffer, AllocError> {
        Ok(ByteBuffer { memory: cache::allocate(bytes)?, len: 0, home: Home::System })
    }

    /// A buffer of 16 MB for bytes that are still growing, whose pages may be in memory already.
    /// Its user is charged for less than that, so the program has at most eight at a time. `None` if
    /// they are all out, or if untouched pages would not be free.
    #[doc(hidden)] // For the workspace's own crates.
    pub fn lent() -> Option<ByteBuffer> {
        let one_more = |loans| {
            (loans < MAX_LOANS && allocation::is_mapped(cache::LOAN_BYTES)).then_some(loans + 1)
        };
        LOANS.fetch_update(Relaxed, Relaxed, one_more).ok()?;
        let mut buffer = ByteBuffer { memory: Allocation::EMPTY, len: 0, home: Home::Lender };
        buffer.memory = cache::take_loan().or_else(|| Allocation::new(cache::LOAN_BYTES).ok())?;
        Some(buffer)
    }

    /// Whether it is [lent](Self::lent), so that a user whose bytes have stopped growing should move them.
    #[doc(hidden)] // For the workspace's own crates.
    #[inline]
    pub fn is_lent(&self) -> bool {
        self.home == Home::Lender
    }

    /// Whether a new [uncached](Self::uncached) buffer of this capacity takes memory only for the
    /// pages that are written.
    #[doc(hidden)] // For the workspace's own crates.
    pub const fn is_backed_on_demand(bytes: usize) -> bool {
        allocation::is_mapped(bytes)
    }

    /// Lowers the capacity to `bytes` if it can do so in place, and says whether that is the capacity.
    #[doc(hidden)] // For the workspace's own crates.
    pub fn shrink_in_place(&mut self, bytes: usize) -> bool {
        let is_cut = bytes >= self.len && self.memory.cut(bytes);
        if is_cut && self.is_lent() {
            self.home = Home::System;
            LOANS.fetch_sub(1, Relaxed);
        }
        is_cut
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
    ///
    /// # Errors
    /// `OutOfMemory` if the buffer must grow and cannot. It is then as it was.
    #[inline]
    pub fn reserve(&mut self, more: usize) -> Result<(), AllocError> {
        if more > self.capacity() - self.len { self.grow(more) } else { Ok(()) }
    }

    #[cold]
    fn grow(&mut self, more: usize) -> Result<(), AllocError> {
        let bytes = self.len.checked_add(more).and_then(usize::checked_next_power_of_two);
        let bytes = bytes.ok_or(AllocError::OutOfMemory)?.max(64);
        let mut grown = if self.home == Home::Cache {
            Self::with_capacity(bytes)
        } else {
            Self::uncached(bytes)
        }?;
        grown.extend_from_slice(self)?;
        *self = grown;
        Ok(())
    }

    /// Adds `bytes` at the end.
    ///
    /// # Errors
    /// `OutOfMemory` if the buffer must grow and cannot. It is then as it was.
    #[inline]
    pub fn extend_from_slice(&mut self, bytes: &[u8]) -> Result<(), AllocError> {
        self.reserve(bytes.len())?;
        self.spare()[..bytes.len()].write_copy_of_slice(bytes);
        self.len += bytes.len();
        Ok(())
    }

    /// Cuts the buffer to `len` bytes, or fills it to that length with `value`.
    ///
    /// # Errors
    /// `OutOfMemory` if the buffer must grow and cannot. It is then as it was.
    pub fn resize(&mut self, len: usize, value: u8) -> Result<(), AllocError> {
        if let Some(more) = len.checked_sub(self.len) {
            self.reserve(more)?;
            self.spare()[..more].fill(MaybeUninit::new(value));
        }
        self.len = len;
        Ok(())
    }

    #[inline]
    fn spare(&mut self) -> &mut [MaybeUninit<u8>] {
        let (start, len) = (self.as_raw().wrapping_add(self.len), self.capacity() - self.len);
        // SAFETY: the range ends with the allocation, and no slice of written bytes covers it.
        unsafe { slice::from_raw_parts_mut(start.cast(), len) }
    }

    /// Reads straight into the spare capacity until that is full or `reader` ends, and returns
    /// how many bytes came.
    ///
    /// ```
    /// let (mut buffer, mut input) = (heap_blocks::ByteBuffer::with_capacity(4)?, &b"abcdef"[..]);
    /// assert_eq!(buffer.fill_from(&mut input)?, 4);
    /// assert_eq!((&*buffer, input), (&b"abcd"[..], &b"ef"[..]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// The first error of `reader` but `Interrupted`. The bytes read before it stay.
    pub fn fill_from(&mut self, mut reader: impl Read) -> io::Result<usize> {
        let start = self.len;
        // A reader may look at the slice that it is given, so bytes are zeroed a step ahead.
        let mut zeroed = self.len;
        while self.len < self.capacity() {
            if zeroed == self.len {
                let step = (self.capacity() - zeroed).min(64 << 10);
                self.spare()[..step].fill(MaybeUninit::new(0));
                zeroed += step;
            }
            let room = zeroed - self.len;
            // SAFETY: all up to `zeroed` was filled with zeros, in this round or an earlier one.
            let spare = unsafe { self.spare()[..room].assume_init_mut() };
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
        let memory = mem::replace(&mut self.memory, Allocation::EMPTY);
        match self.home {
            Home::Cache => cache::put_buffer(memory),
            Home::System => {}
            Home::Lender => {
                cache::put_loan(memory);
                LOANS.fetch_sub(1, Relaxed);
            }
        }
    }
}
