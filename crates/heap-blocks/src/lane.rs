//! A small number for each thread, so that what threads write often can be kept apart.
//!
//! Invariant: while a thread's `OWN` is below [`LANES`], that bit of `TAKEN` is set and no other
//! thread has that number.

use std::cell::Cell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// Every [`lane`] is below this.
#[doc(hidden)] // For the workspace's own crates.
pub const LANES: usize = u64::BITS as usize;

/// In `OWN`: the thread has not asked yet.
const UNASKED: usize = usize::MAX;

static TAKEN: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// From `LANES` up, the thread shares the lane of this remainder. It has no destructor, so it
    /// is one load, and can be read while the thread is ending.
    static OWN: Cell<usize> = const { Cell::new(UNASKED) };
    static LEASE: Lease = const { Lease };
}

/// Gives the lane back when its thread ends.
struct Lease;

impl Drop for Lease {
    fn drop(&mut self) {
        let own = OWN.get();
        if own < LANES {
            OWN.set(LANES + own);
            // Whoever takes the lane next sees all that was written in it.
            TAKEN.fetch_and(!(1 << own), Release);
        }
    }
}

/// The calling thread's number, which does not change. Threads that are alive together have
/// different ones, unless there are more than [`LANES`] or one is ending.
#[doc(hidden)] // For the workspace's own crates.
#[inline]
pub fn lane() -> usize {
    if OWN.get() == UNASKED {
        take();
    }
    OWN.get() % LANES
}

/// A number below [`LANES`] only if the thread has called [`lane`], and has that lane to itself.
#[inline(always)]
pub(crate) fn exclusive() -> usize {
    OWN.get()
}

#[cold]
fn take() {
    let with_lowest_free = |taken: u64| (taken != u64::MAX).then(|| taken | (taken + 1));
    let taken = LEASE.try_with(|_| TAKEN.fetch_update(Acquire, Relaxed, with_lowest_free).ok());
    OWN.set(match taken {
        Ok(Some(before)) => before.trailing_ones() as usize,
        // Threads' storage lies a stack apart, and a prime keeps that from giving one remainder.
        _ => LANES + OWN.with(|own| std::ptr::from_ref(own).addr() % 61),
    });
}
