//! Large allocations come straight from the kernel, on Linux.
//!
//! Advice to use huge pages stays with the addresses that it was given for, so it must not be given
//! for memory that goes back to the host's allocator. A mapping also costs nothing until it is
//! touched, and is really gone when it is freed.

use std::ptr::{NonNull, null_mut};

/// A multiple of every page size, so a mapping can be cut there. The kernel aligns a mapping of
/// such a length to its huge pages.
const HUGE_PAGE_BYTES: usize = 2 << 20;

/// `bytes` is at most `isize::MAX`.
fn length(bytes: usize) -> usize {
    bytes.next_multiple_of(HUGE_PAGE_BYTES)
}

pub(crate) fn map(bytes: usize) -> Option<NonNull<u8>> {
    let (access, flags) =
        (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: with no address asked for, the new mapping overlaps nothing, and only it is advised.
    // A kernel that refuses the advice keeps small pages.
    unsafe {
        let start = libc::mmap(null_mut(), length(bytes), access, flags, -1, 0);
        if start == libc::MAP_FAILED {
            return None;
        }
        // Faulting in small pages costs more than a collection spends copying into them.
        libc::madvise(start, bytes / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES, libc::MADV_HUGEPAGE);
        NonNull::new(start.cast())
    }
}

/// Cuts a mapping of `bytes` down to `kept`, which may be 0.
///
/// # Safety
/// [`map`] or this function made it that size, and nothing uses the bytes after `kept` again.
pub(crate) unsafe fn cut(start: NonNull<u8>, bytes: usize, kept: usize) {
    let (from, to) = (length(kept), length(bytes));
    if from < to {
        // SAFETY: these are whole pages at the end of a mapping of ours that are no longer used.
        unsafe { libc::munmap(start.as_ptr().add(from).cast(), to - from) };
    }
}
