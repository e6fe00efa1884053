//! Word-aligned, uninitialised memory from the global allocator.
//!
//! Invariant: unless `bytes` is 0, `start` was allocated with `layout(bytes)` and is owned here.

use std::alloc::{Layout, alloc, dealloc};
use std::ptr::NonNull;

use crate::AllocError;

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
        if bytes == 0 {
            return Ok(Allocation::EMPTY);
        }
        let layout = Layout::from_size_align(bytes, align_of::<usize>());
        let layout = layout.map_err(|_| AllocError::OutOfMemory)?;
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { alloc(layout) }).ok_or(AllocError::OutOfMemory)?;
        // Terms hold addresses as plain words.
        start.expose_provenance();
        let allocation = Allocation { start, bytes };
        if bytes >= HUGE_FROM_BYTES {
            allocation.prefer_huge_pages();
        }
        Ok(allocation)
    }

    #[inline]
    pub(crate) fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    #[inline]
    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    /// Faulting in small pages costs more than a collection spends copying into them.
    #[cfg(target_os = "linux")]
    fn prefer_huge_pages(&self) {
        let skipped = self.start().align_offset(HUGE_PAGE_BYTES);
        let length = self.bytes.saturating_sub(skipped) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
        // SAFETY: the range lies in this allocation, and the advice changes no contents. A
        // kernel that refuses it just keeps small pages.
        unsafe {
            libc::madvise(self.start().wrapping_add(skipped).cast(), length, libc::MADV_HUGEPAGE)
        };
    }

    #[cfg(not(target_os = "linux"))]
    fn prefer_huge_pages(&self) {}
}

const HUGE_PAGE_BYTES: usize = 2 << 20;
/// The least size that holds a whole huge page wherever it starts.
const HUGE_FROM_BYTES: usize = 2 * HUGE_PAGE_BYTES;

impl Drop for Allocation {
    #[inline]
    fn drop(&mut self) {
        if self.bytes > 0 {
            // SAFETY: `new` allocated with this layout, which it had checked.
            unsafe {
                let layout = Layout::from_size_align_unchecked(self.bytes, align_of::<usize>());
                dealloc(self.start(), layout);
            }
        }
    }
}
