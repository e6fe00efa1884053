//! Frees buffers that have lost their last owner, at a moment when host code may run.
//!
//! Invariant: a header on a list or on the thread's queue has no owner and is on no other list.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::Ordering::Relaxed;
use std::{mem, thread};

use heap_blocks::discard_panic;

use crate::buffer::Header;

thread_local! {
    // Neither has a destructor, so both work while the thread is ending.
    static QUEUE: Cell<*mut Header> = const { Cell::new(null_mut()) };
    static DRAINING: Cell<bool> = const { Cell::new(false) };
}

/// Buffers with no owner left. Dropping this frees them and runs their values' `Drop`.
///
/// If one of those panics, the rest are still freed, and then the first panic goes on.
#[derive(Debug)]
pub struct Released(*mut Header);

impl Released {
    #[inline]
    pub(crate) const fn new() -> Released {
        Released(null_mut())
    }

    /// # Safety
    /// The header has no owner and is on no list.
    #[inline]
    pub(crate) unsafe fn push(&mut self, header: NonNull<Header>) {
        // SAFETY: it is not freed until it comes off a list.
        unsafe { header.as_ref() }.next.store(self.0, Relaxed);
        self.0 = header.as_ptr();
    }

    fn pop(&mut self) -> Option<NonNull<Header>> {
        let header = NonNull::new(self.0)?;
        // SAFETY: a header on a list is not freed yet.
        self.0 = unsafe { header.as_ref() }.next.load(Relaxed);
        Some(header)
    }

    #[inline(never)]
    fn free_all(&mut self) {
        if DRAINING.replace(true) {
            // A value's `Drop` is running further up this stack: leave ours to its loop, but for
            // plain bytes, which run no host code and could pile up meanwhile.
            let mut queue = Released(QUEUE.get());
            while let Some(header) = self.pop() {
                // SAFETY: it just came off this list.
                unsafe {
                    if header.as_ref().is_plain() {
                        Header::free(header)
                    } else {
                        queue.push(header)
                    }
                }
            }
            return QUEUE.set(mem::replace(&mut queue.0, null_mut()));
        }
        let mut first_panic = None;
        while let Some(header) = self.pop() {
            // SAFETY: nothing else can reach a header with no owner but the registry.
            let outcome = panic::catch_unwind(AssertUnwindSafe(|| unsafe { Header::free(header) }));
            if let Err(payload) = outcome {
                match first_panic {
                    None => first_panic = Some(payload),
                    Some(_) => discard_panic(payload),
                }
            }
            if self.0.is_null() {
                self.0 = QUEUE.replace(null_mut());
            }
        }
        DRAINING.set(false);
        match first_panic {
            Some(payload) if thread::panicking() => discard_panic(payload),
            Some(payload) => panic::resume_unwind(payload),
            None => {}
        }
    }
}

impl Drop for Released {
    #[inline]
    fn drop(&mut self) {
        if !self.0.is_null() {
            self.free_all();
        }
    }
}
