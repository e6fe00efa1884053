//! Tests of signals through the public API. `cargo xtask oracle signals` compares them with OTP's.

#![cfg(not(loom))]

mod aliases;
mod calls;
mod endings;
mod exhaustion;
mod links;
mod steady;
mod support;
mod waiting;

#[global_allocator]
static ALLOCATOR: testkit::FailingAllocator = testkit::FailingAllocator;
