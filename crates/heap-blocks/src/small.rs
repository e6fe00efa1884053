//! Blocks of one small size, for what is made and freed too often to ask the allocator each time.
//!
//! A thread keeps up to 2,048 freed ones, in a list through their first words.

use std::alloc::{Layout, alloc, dealloc};
use std::cell::Cell;
use std::ptr::NonNull;

use crate::AllocError;

/// The size of each block.
pub const WORDS: usize = 16;

const LAYOUT: Layout = Layout::new::<[usize; WORDS]>();
const MAX_KEPT: usize = if cfg!(termheap_no_cache) { 0 } else { 2048 };

type Link = Option<NonNull<usize>>;

/// Invariant: it owns a list of `len` blocks.
struct Kept {
    first: Cell<Link>,
    len: Cell<usize>,
}

thread_local! {
    static KEPT: Kept = const { Kept { first: Cell::new(None), len: Cell::new(0) } };
}

impl Kept {
    #[inline(always)]
    fn pop(&self) -> Link {
        let block = self.first.get()?;
        // SAFETY: a block on the list starts with its link.
        self.first.set(unsafe { block.cast::<Link>().read() });
        self.len.set(self.len.get() - 1);
        Some(block)
    }

    fn clear(&self) {
        while let Some(block) = self.pop() {
            // SAFETY: the list owned it.
            unsafe { dealloc(block.as_ptr().cast(), LAYOUT) };
        }
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        self.clear();
    }
}

/// [`WORDS`] uninitialised words, which the caller must [`free`].
#[inline(always)]
pub fn allocate() -> Result<NonNull<usize>, AllocError> {
    let kept = KEPT.try_with(Kept::pop).ok().flatten();
    // SAFETY: the size is not zero.
    kept.or_else(|| NonNull::new(unsafe { alloc(LAYOUT) }.cast())).ok_or(AllocError::OutOfMemory)
}

/// Gives a block back, on any thread.
///
/// # Safety
/// It came from [`allocate`], and is not used again.
#[inline(always)]
pub unsafe fn free(block: NonNull<usize>) {
    let keep = |kept: &Kept| {
        let has_room = kept.len.get() != MAX_KEPT;
        if has_room {
            // SAFETY: the block is ours now, and has room for a link.
            unsafe { block.cast::<Link>().write(kept.first.replace(Some(block))) };
            kept.len.set(kept.len.get() + 1);
        }
        has_room
    };
    if KEPT.try_with(keep) != Ok(true) {
        // SAFETY: the caller's promise.
        unsafe { dealloc(block.as_ptr().cast(), LAYOUT) };
    }
}

pub(crate) fn cached_bytes() -> usize {
    KEPT.try_with(|kept| kept.len.get() * LAYOUT.size()).unwrap_or(0)
}

pub(crate) fn trim() {
    // A thread that is ending has freed them already.
    let _ = KEPT.try_with(Kept::clear);
}
