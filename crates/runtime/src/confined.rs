//! Mutable state behind a shared reference, with no flag to test.

use std::cell::UnsafeCell;
use std::ptr;

/// A value that is lent, mutably, to one closure at a time.
///
/// # Why a closure cannot borrow it twice
///
/// A `Confined` is not `Sync`, so a closure that is `Send` holds no reference to one, nor to the heap
/// or scope around it. The crate keeps none in a static.
///
/// That holds only for the crate's own closures. A sound library can wrap any reference as `Send`, so
/// no code of the user's may run here while a scope is open, whatever its bounds.
#[derive(Default)]
#[repr(transparent)]
pub(crate) struct Confined<T>(UnsafeCell<T>);

impl<T> Confined<T> {
    #[inline(always)]
    pub(crate) const fn new(value: T) -> Confined<T> {
        Confined(UnsafeCell::new(value))
    }

    #[inline(always)]
    pub(crate) fn with<R>(&self, change: impl FnOnce(&mut T) -> R + Send) -> R {
        // SAFETY: `change` cannot reach `self`, and the reference cannot outlive the call.
        change(unsafe { &mut *self.0.get() })
    }

    /// Lends this value and another at once.
    #[inline(always)]
    pub(crate) fn with_both<U, R>(
        &self,
        other: &Confined<U>,
        change: impl FnOnce(&mut T, &mut U) -> R + Send,
    ) -> R {
        assert!(!ptr::addr_eq(self, other));
        // SAFETY: they are two values, and `change` can reach neither but through its arguments.
        unsafe { change(&mut *self.0.get(), &mut *other.0.get()) }
    }

    /// For a borrow that must span other code. No call of `with` may fall within it.
    #[inline(always)]
    pub(crate) fn as_ptr(&self) -> *mut T {
        self.0.get()
    }
}
