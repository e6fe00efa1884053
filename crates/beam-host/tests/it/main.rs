//! Tests of `termheap-exec`, as a user runs it, with no OTP. `cargo xtask beams` rebuilds their modules.

mod memory;
mod program;
mod snapshot;
mod usage;
