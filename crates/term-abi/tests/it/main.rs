//! Tests of the representation. They expect the same values on every host.

mod literal_faults;
mod literals;
mod snapshots;
mod walker;
mod words;

#[global_allocator]
static ALLOCATOR: testkit::FailingAllocator = testkit::FailingAllocator;
