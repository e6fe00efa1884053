//! Tests of `msg` used alone, on raw words.

#![cfg(not(loom))]

mod backlog;
mod buffers;
mod exhaustion;
mod limits;
mod peer;
mod receiving;
mod waiting;

#[global_allocator]
static ALLOCATOR: testkit::FailingAllocator = testkit::FailingAllocator;
