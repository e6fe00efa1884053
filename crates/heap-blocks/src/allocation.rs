//! Word-aligned, uninitialised memory.
//!
//! Invariant: unless `bytes` is 0, `start` is owned here. It is a mapping if [`is_mapped`] says so,
//! and otherwise came from the global allocator with `layout(bytes)`.

use std::alloc::{Layout, alloc, dealloc};
use std::ptr::NonNull;

use crate::error::AllocError;
#[cfg(target_os = "linux")]
use crate::mapping;

/// Whether an allocation of this size takes memory only as it is touched. A sanitizer sees only
/// the global allocator.
#[inline]
pub(crate) const fn is_mapped(bytes: usize) -> bool {
    cfg!(all(target_os = "linux", not(termheap_no_cache))) && bytes >= 4 << 20
}

#[derive(Debug)]
pub(crate) struct Allocation {
    start: NonNull<u8>,
    bytes: usize,
}

// SAFETY: this is plain memory with one owner.
unsafe impl Send for Allocation {}
// SAFETY: a shared reference gives out only the address and the size.
unsafe impl Sync for Allocation {}

impl Allocation {
    pub(crate) const EMPTY: Allocation =
        Allocation { start: NonNull::<usize>::dangling().cast(), bytes: 0 };

    #[inline]
    pub(crate) fn new(bytes: usize) -> Result<Allocation, AllocError> {
        let layout = Layout::from_size_align(bytes, align_of::<usize>());
        let layout = layout.map_err(|_| AllocError::OutOfMemory)?;
        let start = match bytes {
            0 => return Ok(Allocation::EMPTY),
            #[cfg(target_os = "linux")]
            _ if is_mapped(bytes) => mapping::map(bytes),
            // SAFETY: the first arm took the size 0.
            _ => NonNull::new(unsafe { alloc(layout) }),
        };
        let start = start.ok_or(AllocError::OutOfMemory)?;
        // Terms hold addresses as plain words.
        start.expose_provenance();
        Ok(Allocation { start, bytes })
    }

    #[inline]
    pub(crate) fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    #[inline]
    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    /// Gives back all after the first `bytes` if that needs no copy, and says whether it did.
    pub(crate) fn cut(&mut self, bytes: usize) -> bool {
        #[cfg(target_os = "linux")]
        if is_mapped(bytes) && bytes <= self.bytes {
            // SAFETY: the allocation is at least as large, so a mapping too. Its size is cut to match.
            unsafe { mapping::cut(self.start, self.bytes, bytes) };
            self.bytes = bytes;
        }
        self.bytes == bytes
    }
}

impl Drop for Allocation {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the size chooses the arm that it chose in `new`, which checked the layout.
        unsafe {
            match self.bytes {
                0 => {}
                #[cfg(target_os = "linux")]
                bytes if is_mapped(bytes) => mapping::cut(self.start, bytes, 0),
                bytes => {
                    let layout = Layout::from_size_align_unchecked(bytes, align_of::<usize>());
                    dealloc(self.start(), layout);
                }
            }
        }
    }
}
