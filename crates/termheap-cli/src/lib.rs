//! What the programs `termheap` and `termheap-exec` share: flags, exit codes, output files, and the
//! recording of collections. It serves those two alone, and changes with them.

#![forbid(unsafe_code)]

pub mod failure;
pub mod memory;
pub mod output;
pub mod record;
pub mod size;
pub mod terminal;
