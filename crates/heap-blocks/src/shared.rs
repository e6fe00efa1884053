//! `Box` and `Arc` whose allocation can fail, which stable Rust lacks.
//!
//! Invariant: `owners` counts the [`Shared`] values that point to an `Inner`, which is a leaked box.

mod waker;

use std::alloc::{Layout, alloc};
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::{fmt, process};

use crate::AllocError;

/// `Box::new`, with an error instead of an abort.
///
/// # Errors
/// `OutOfMemory` if the host has no memory. The value is then dropped.
#[inline]
pub fn try_box<T>(value: T) -> Result<Box<T>, AllocError> {
    if size_of::<T>() == 0 {
        return Ok(Box::new(value));
    }
    // SAFETY: the size is not zero.
    let memory = NonNull::new(unsafe { alloc(Layout::new::<T>()) });
    let memory = memory.ok_or(AllocError::OutOfMemory)?.cast::<T>();
    // SAFETY: the global allocator gave this memory for a `T`, as `Box` requires.
    unsafe {
        memory.write(value);
        Ok(Box::from_raw(memory.as_ptr()))
    }
}

/// A value with several owners, like an `Arc` with no weak count.
///
/// ```
/// use heap_blocks::Shared;
///
/// let mut first = Shared::new(1)?;
/// let second = first.clone();
/// assert_eq!(Shared::get_mut(&mut first), None);
/// drop(second);
/// assert_eq!(Shared::get_mut(&mut first), Some(&mut 1));
/// # Ok::<(), heap_blocks::AllocError>(())
/// ```
pub struct Shared<T> {
    inner: NonNull<Inner<T>>,
    owns: PhantomData<Inner<T>>,
}

struct Inner<T> {
    owners: AtomicUsize,
    value: T,
}

// SAFETY: any owner can read the value or be the one to drop it, hence both bounds.
unsafe impl<T: Send + Sync> Send for Shared<T> {}
// SAFETY: a reference can be cloned into an owner, so the same bounds apply.
unsafe impl<T: Send + Sync> Sync for Shared<T> {}

impl<T> Unpin for Shared<T> {}

impl<T> Shared<T> {
    /// Moves `value` to memory of its own.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory. The value is then dropped.
    #[inline]
    pub fn new(value: T) -> Result<Shared<T>, AllocError> {
        let inner = try_box(Inner { owners: AtomicUsize::new(1), value })?;
        Ok(Shared { inner: NonNull::from(Box::leak(inner)), owns: PhantomData })
    }

    /// Whether both own the same value.
    #[inline]
    pub fn ptr_eq(this: &Shared<T>, other: &Shared<T>) -> bool {
        this.inner == other.inner
    }

    /// Whether there is no other owner.
    #[inline]
    pub fn is_unique(this: &Shared<T>) -> bool {
        this.inner().owners.load(Acquire) == 1
    }

    /// The value, if there is no other owner.
    #[inline]
    pub fn get_mut(this: &mut Shared<T>) -> Option<&mut T> {
        if !Shared::is_unique(this) {
            return None;
        }
        // SAFETY: the only owner is borrowed mutably, so nothing else can reach the value.
        Some(unsafe { &mut this.inner.as_mut().value })
    }

    #[inline]
    fn inner(&self) -> &Inner<T> {
        // SAFETY: the box lives while it has an owner.
        unsafe { self.inner.as_ref() }
    }
}

impl<T> Clone for Shared<T> {
    #[inline]
    fn clone(&self) -> Shared<T> {
        // Only billions of forgotten clones get here. Wrapping would free a value in use.
        if self.inner().owners.fetch_add(1, Relaxed) > isize::MAX as usize {
            process::abort();
        }
        Shared { inner: self.inner, owns: PhantomData }
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.inner().value
    }
}

impl<T> Drop for Shared<T> {
    #[inline]
    fn drop(&mut self) {
        if self.inner().owners.fetch_sub(1, AcqRel) == 1 {
            // SAFETY: this was the last owner, and the acquire saw what the others did.
            drop(unsafe { Box::from_raw(self.inner.as_ptr()) });
        }
    }
}

impl<T: fmt::Debug> fmt::Debug for Shared<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}
