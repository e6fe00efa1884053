//! The numbers of references, which are unique in the program and never reused.
//!
//! Each thread takes them in runs, so making a reference writes nothing that another thread reads.

use std::cell::Cell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

const RUN: u64 = 1024;

static NEXT_RUN: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// A multiple of `RUN` is never issued, and says that the thread's run is used up.
    static NEXT: Cell<u64> = const { Cell::new(0) };
}

/// A number that no reference has had. Those of one thread increase.
#[inline]
pub(crate) fn next_reference() -> u64 {
    let mut number = NEXT.get();
    if number.is_multiple_of(RUN) {
        number = NEXT_RUN.fetch_add(RUN, Relaxed) + 1;
    }
    NEXT.set(number + 1);
    number
}
