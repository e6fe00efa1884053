//! Tests of `off-heap` used alone, with boxed arrays standing in for a heap.

mod append;
mod bits;
mod buffers;
mod cells;
mod handles;
mod list;

#[global_allocator]
static ALLOCATOR: testkit::FailingAllocator = testkit::FailingAllocator;
