//! What the programs `termheap` and `termheap-exec` share: flags, exit codes, output files, and the
//! recording of collections. It serves those two alone and changes with them, so it has no API.

#![forbid(unsafe_code)]

// All of it is for the workspace's own crates.
#[doc(hidden)]
pub mod failure;
#[doc(hidden)]
pub mod memory;
#[doc(hidden)]
pub mod output;
#[doc(hidden)]
pub mod record;
#[doc(hidden)]
pub mod size;
#[doc(hidden)]
pub mod terminal;
