//! A shared value that many threads clone and drop at once.
//!
//! Invariant: a [`Spread`] is the address of a leaked box plus a lane. That lane's count is the
//! number of such values, and `lanes_in_use` is the number of counts that are not 0, plus those
//! that have just become 0.

use std::alloc::{Layout, alloc_zeroed};
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::{fmt, process};

use crossbeam_utils::CachePadded;

use crate::error::AllocError;
use crate::lane::{LANES, lane};

/// Like [`Shared`](crate::Shared), but a clone is counted in the [`lane`] of the thread that makes
/// it. So threads that each keep some clone write to no common cache line. It takes up to 8 KB more.
///
/// ```
/// let name = heap_blocks::Spread::new("shared")?;
/// std::thread::scope(|threads| _ = threads.spawn(|| assert_eq!(*name.clone(), "shared")));
/// # Ok::<(), heap_blocks::AllocError>(())
/// ```
#[doc(hidden)] // For the workspace's own crates.
pub struct Spread<T> {
    tagged: NonNull<Inner<T>>,
    owns: PhantomData<Inner<T>>,
}

/// The alignment leaves room for a lane in the low bits of its address.
#[repr(C, align(64))]
struct Inner<T> {
    value: T,
    lanes_in_use: CachePadded<AtomicUsize>,
    owners: [CachePadded<AtomicUsize>; LANES],
}

const _: () = assert!(align_of::<Inner<()>>() >= LANES);

// SAFETY: any owner can read the value or be the one to drop it, hence both bounds.
unsafe impl<T: Send + Sync> Send for Spread<T> {}
// SAFETY: a reference can be cloned into an owner, so it needs what an owner does.
unsafe impl<T: Send + Sync> Sync for Spread<T> {}

impl<T> Unpin for Spread<T> {}

impl<T> Spread<T> {
    /// Moves `value` to memory of its own.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory. The value is then dropped.
    pub fn new(value: T) -> Result<Spread<T>, AllocError> {
        // SAFETY: the size is not zero, zeros are counts of 0, and the value is written over its
        // zeros. Built in place, it does not take several times its size of a small stack.
        let inner = unsafe {
            let inner = NonNull::new(alloc_zeroed(Layout::new::<Inner<T>>()).cast::<Inner<T>>());
            let inner = inner.ok_or(AllocError::OutOfMemory)?;
            (&raw mut (*inner.as_ptr()).value).write(value);
            inner
        };
        let unowned = Spread { tagged: inner, owns: PhantomData };
        Ok(Spread::clone(&std::mem::ManuallyDrop::new(unowned)))
    }

    /// Whether both own the same value.
    #[inline]
    pub fn ptr_eq(this: &Spread<T>, other: &Spread<T>) -> bool {
        this.tagged.addr().get() ^ other.tagged.addr().get() < LANES
    }

    #[inline(always)]
    fn address(&self) -> *mut Inner<T> {
        self.tagged.as_ptr().map_addr(|address| address & !(LANES - 1))
    }

    #[inline(always)]
    fn inner(&self) -> &Inner<T> {
        // SAFETY: this value is counted in its lane, so the box has not been freed.
        unsafe { &*self.address() }
    }
}

impl<T> Clone for Spread<T> {
    #[inline]
    fn clone(&self) -> Spread<T> {
        let (inner, lane) = (self.inner(), lane());
        match inner.owners[lane].fetch_add(1, Relaxed) {
            0 => _ = inner.lanes_in_use.fetch_add(1, Relaxed),
            // Only billions of forgotten clones get here. Wrapping would free a value in use.
            owners if owners > isize::MAX as usize => process::abort(),
            _ => {}
        }
        let tagged = NonNull::from(inner).map_addr(|address| address | lane);
        Spread { tagged: self.tagged.with_addr(tagged.addr()), owns: PhantomData }
    }
}

impl<T> Deref for Spread<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.inner().value
    }
}

impl<T> Drop for Spread<T> {
    #[inline]
    fn drop(&mut self) {
        let Inner { lanes_in_use, owners, .. } = self.inner();
        if owners[self.tagged.addr().get() % LANES].fetch_sub(1, AcqRel) == 1
            && lanes_in_use.fetch_sub(1, AcqRel) == 1
        {
            // SAFETY: no lane has an owner, and the two acquires saw what all owners did.
            drop(unsafe { Box::from_raw(self.address()) });
        }
    }
}

impl<T: fmt::Debug> fmt::Debug for Spread<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}
