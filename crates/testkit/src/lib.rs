//! What Termheap's own tests share.

mod failing;
#[cfg(doctest)]
mod manual;
mod property;

pub use failing::{FailingAllocator, count_allocations, fail_each_allocation, retained_bytes};
pub use property::{below, check};
