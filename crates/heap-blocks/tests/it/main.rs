//! Tests of the memory primitives, through their public API.

#![cfg(not(loom))]

mod account;
mod buffers;
#[cfg(not(termheap_no_cache))]
mod caches;
mod exhaustion;
mod shared;
mod thread_end;
mod watch;
mod work_stack;

const WORD: usize = size_of::<usize>();
