//! Frees buffers that have lost their last owner, at a moment when host code may run.
//!
//! Invariant: a header on a list or on the thread's queue has no owner and is on no other list.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::panic::{self, AssertUnwindSafe};
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::Ordering::Relaxed;
use std::{mem, thread};

use heap_blocks::discard_panic;

use super::{Buffer, Content, Header};

thread_local! {
    // Neither has a destructor, so both work while the thread is ending.
    static QUEUE: Cell<*mut Header> = const { Cell::new(null_mut()) };
    static DRAINING: Cell<bool> = const { Cell::new(false) };
}

/// A buffer whose count has reached 0, which only this can reach. The registry cannot revive it.
pub(super) struct Unowned(pub(super) ManuallyDrop<Buffer>);

impl Unowned {
    /// Whether freeing it runs no host code.
    fn is_plain(&self) -> bool {
        matches!(self.0.header().content, Content::Bytes { .. } | Content::Vec { .. })
    }

    fn free(self) {
        if let Content::Resource { number, registry, .. } = &self.0.header().content {
            registry.remove(*number, self.0.0);
        }
        // SAFETY: the header is a leaked box with no owner. The registry reads a count only under
        // its lock, so now that the entry has gone nothing else can reach it.
        drop(unsafe { Box::from_raw(self.0.0.as_ptr()) });
    }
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

    #[inline]
    pub(super) fn push(&mut self, buffer: Unowned) {
        buffer.0.header().next.store(self.0, Relaxed);
        self.0 = buffer.0.0.as_ptr();
    }

    fn pop(&mut self) -> Option<Unowned> {
        let buffer = ManuallyDrop::new(Buffer(NonNull::new(self.0)?));
        self.0 = buffer.header().next.load(Relaxed);
        Some(Unowned(buffer))
    }

    #[inline(never)]
    fn free_all(&mut self) {
        if DRAINING.replace(true) {
            // A value's `Drop` is running further up this stack: leave ours to its loop, but for
            // plain bytes, which run no host code and could pile up meanwhile.
            let mut queue = Released(QUEUE.get());
            while let Some(buffer) = self.pop() {
                if buffer.is_plain() { buffer.free() } else { queue.push(buffer) }
            }
            return QUEUE.set(mem::replace(&mut queue.0, null_mut()));
        }
        let mut first_panic = None;
        while let Some(buffer) = self.pop() {
            if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(|| buffer.free())) {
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
