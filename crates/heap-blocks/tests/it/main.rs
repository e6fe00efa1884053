//! Tests of the memory primitives, through their public API.

#![cfg(not(loom))]

mod account;
mod buffers;
#[cfg(not(termheap_no_cache))]
mod caches;
mod exhaustion;
#[cfg(target_os = "linux")]
mod mappings;
mod shared;
mod thread_end;
mod threads;
mod watch;
mod work_stack;

const WORD: usize = size_of::<usize>();
