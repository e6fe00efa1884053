//! The allocator of these tests: it can fail, and it counts the live allocations of chosen sizes.

use std::alloc::{GlobalAlloc, Layout};
use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::SeqCst;

use testkit::FailingAllocator;

use crate::WORD;

/// A size that only one test allocates, and how many of it are live.
pub(crate) struct Watch {
    pub(crate) bytes: usize,
    live: AtomicIsize,
}

impl Watch {
    const fn new(bytes: usize) -> Watch {
        Watch { bytes, live: AtomicIsize::new(0) }
    }

    pub(crate) fn live(&self) -> isize {
        self.live.load(SeqCst)
    }
}

pub(crate) static CACHED_BLOCK: Watch = Watch::new(70_001 * WORD);
pub(crate) static LATE_BLOCK: Watch = Watch::new(70_003 * WORD);
pub(crate) static TRIMMED_BLOCK: Watch = Watch::new(70_005 * WORD);

fn note(layout: Layout, change: isize) {
    for watch in [&CACHED_BLOCK, &LATE_BLOCK, &TRIMMED_BLOCK] {
        if watch.bytes == layout.size() {
            watch.live.fetch_add(change, SeqCst);
        }
    }
}

#[global_allocator]
static ALLOCATOR: Watching = Watching;

struct Watching;

// SAFETY: every call goes to another allocator unchanged.
unsafe impl GlobalAlloc for Watching {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        note(layout, 1);
        // SAFETY: the caller's obligations are the same.
        unsafe { FailingAllocator.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        note(layout, -1);
        // SAFETY: that allocator made the allocation.
        unsafe { FailingAllocator.dealloc(pointer, layout) }
    }
}
