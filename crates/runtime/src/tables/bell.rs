//! The way from the directory to a flag inside a process, which its safepoints test with no further load.

use std::ptr::NonNull;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// Invariant: the flag outlives this.
pub(crate) struct Bell(NonNull<AtomicUsize>);

// SAFETY: it is a shared reference to an atomic, with no lifetime.
unsafe impl Send for Bell {}

impl Bell {
    /// # Safety
    /// `flag` stays where it is, and is only shared, until the bell is dropped.
    #[inline]
    pub(crate) unsafe fn new(flag: &AtomicUsize) -> Bell {
        Bell(flag.into())
    }

    pub(crate) fn ring(&self) {
        // SAFETY: the flag outlives the bell.
        unsafe { self.0.as_ref() }.store(1, Relaxed);
    }
}
