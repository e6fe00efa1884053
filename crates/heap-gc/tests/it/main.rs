//! Tests of `heap-gc` used alone, on raw words.

mod admission;
mod allocation;
mod binaries;
mod budgets;
mod collection;
mod copies;
mod exhaustion;
mod graph;
mod holdings;
mod model;
mod parcels;
mod pauses;
mod pressure;
mod returning;
mod rig;
mod sizing;
mod verifier;

#[global_allocator]
static ALLOCATOR: testkit::FailingAllocator = testkit::FailingAllocator;
