//! Blocks of one small size, for what is made and freed too often to ask the allocator each time.
//!
//! A thread keeps up to 2,048 freed ones, in a list through their first words. A thread that only
//! receives messages would free every further block, and one that only sends would allocate each, and
//! the two would contend for the allocator's lock. So the first hands over its full list.

use std::alloc::{Layout, alloc, dealloc};
use std::cell::Cell;
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::AllocError;
use crate::prefetch::{LINE_BYTES, prefetch};

/// The size of each block.
pub const WORDS: usize = 16;

const LAYOUT: Layout = Layout::new::<[usize; WORDS]>();
const MAX_KEPT: usize = if cfg!(termheap_no_cache) { 0 } else { 2048 };

type Link = Option<NonNull<usize>>;

/// Invariant: it owns a list of `len` blocks.
struct Kept {
    first: Cell<Link>,
    len: Cell<usize>,
    /// How often it was empty. A thread that needs only a few blocks leaves the spare list alone.
    misses: Cell<usize>,
    /// Whether it has handed a list over, which it frees if no other thread has taken it.
    has_given: Cell<bool>,
}

/// Null, or a list of `MAX_KEPT` blocks that belongs to whoever swaps it out.
static SPARE: AtomicPtr<usize> = AtomicPtr::new(null_mut());

thread_local! {
    static KEPT: Kept = const {
        Kept {
            first: Cell::new(None),
            len: Cell::new(0),
            misses: Cell::new(0),
            has_given: Cell::new(false),
        }
    };
}

impl Kept {
    #[inline(always)]
    fn pop(&self) -> Link {
        let block = self.first.get()?;
        // SAFETY: a block on the list starts with its link.
        let next = unsafe { block.cast::<Link>().read() };
        // Another thread may have freed the next block, which is then in that one's cache.
        for line in [0, LINE_BYTES] {
            prefetch(next.map_or(0, |next| next.addr().get()) + line);
        }
        self.first.set(next);
        self.len.set(self.len.get() - 1);
        Some(block)
    }

    /// Takes the spare list, if there is one. This list is empty.
    fn take_spare(&self) -> Link {
        NonNull::new(SPARE.load(Relaxed))?;
        self.first.set(Some(NonNull::new(SPARE.swap(null_mut(), Acquire))?));
        self.len.set(MAX_KEPT);
        self.pop()
    }

    #[inline(never)]
    fn miss(&self) -> Link {
        let misses = self.misses.replace(self.misses.get().saturating_add(1));
        if misses > MAX_KEPT { self.take_spare() } else { None }
    }

    /// Makes this list, which is full, the spare one, unless there is one. Says whether it did.
    #[inline(never)]
    fn give(&self) -> bool {
        let Some(first) = self.first.get() else { return false };
        let given = SPARE.load(Relaxed).is_null()
            && SPARE.compare_exchange(null_mut(), first.as_ptr(), Release, Relaxed).is_ok();
        if given {
            self.first.set(None);
            self.len.set(0);
            self.has_given.set(true);
        }
        given
    }

    fn clear(&self) {
        self.misses.set(0);
        while let Some(block) =
            self.pop().or_else(|| self.has_given.take().then(|| self.take_spare())?)
        {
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
///
/// # Errors
/// `OutOfMemory` if the host has no memory.
#[inline(always)]
pub fn allocate() -> Result<NonNull<usize>, AllocError> {
    let kept = KEPT.try_with(|kept| kept.pop().or_else(|| kept.miss())).ok().flatten();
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
        let has_room = kept.len.get() != MAX_KEPT || kept.give();
        if has_room {
            // SAFETY: the block is ours now, and has room for a link.
            unsafe { block.cast::<Link>().write(kept.first.replace(Some(block))) };
            kept.len.set(kept.len.get() + 1);
        }
        has_room
    };
    if KEPT.try_with(keep) != Ok(true) {
        // SAFETY: every block was allocated with this layout, and no list has taken this one.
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
