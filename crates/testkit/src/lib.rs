//! What Termheap's own tests share.

#![cfg_attr(target_family = "wasm", feature(test))]

mod failing;
#[cfg(doctest)]
mod manual;
#[cfg(feature = "model")]
pub mod model;
mod property;
#[cfg(target_family = "wasm")]
pub mod wasm;

pub use failing::{
    FailingAllocator, count_allocations, fail_each_allocation, last_contents, peak_bytes,
    retained_bytes,
};
pub use property::{below, check};
