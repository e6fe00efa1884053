//! For code that must go on after the host's has panicked.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Drops a caught panic's payload, which is host code too. If that panics, the new payload is leaked.
pub fn discard_panic(payload: Box<dyn Any + Send>) {
    std::mem::forget(catch_unwind(AssertUnwindSafe(|| drop(payload))));
}
