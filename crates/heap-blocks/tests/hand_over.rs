//! Small blocks that one thread frees and another takes, for the thread sanitizer.
//!
//! It is a program of its own because the list that threads hand over is one for the whole program.

#![cfg(not(any(termheap_no_cache, loom)))]

use std::ptr::NonNull;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use heap_blocks::small;
use testkit::{FailingAllocator, count_allocations};

#[global_allocator]
static ALLOCATOR: FailingAllocator = FailingAllocator;

/// The blocks in a full list.
const LIST: usize = 2048;

/// Takes `count` blocks and writes every word of them. Gives how many came from the allocator.
fn take(blocks: &mut Vec<NonNull<usize>>, count: usize) -> u64 {
    let write = |block: &NonNull<usize>| {
        // SAFETY: `allocate` has just given this thread that many words.
        unsafe { block.write_bytes(0xa5, small::WORDS) }
    };
    blocks.reserve(count);
    let new = (0..count).map(|_| small::allocate().unwrap()).inspect(write);
    count_allocations(|| blocks.extend(new)).1
}

fn free(blocks: Vec<NonNull<usize>>) {
    // SAFETY: `take` put each block here once, and the vector is consumed.
    blocks.into_iter().for_each(|block| unsafe { small::free(block) });
}

/// The turns are relaxed, so only the hand-over itself orders one thread's writes before the other's.
///
/// The sanitizer reports a race only while it remembers the earlier access. So handing over is the last
/// thing that the giver does in its turn, and then it sleeps.
#[test]
fn lists_go_from_one_running_thread_to_another() {
    const ROUNDS: usize = 3;
    let turn = AtomicUsize::new(0);
    let wait_for = |number| {
        while turn.load(Relaxed) < number {
            thread::sleep(Duration::from_millis(1));
        }
    };
    let give = || {
        for round in 0..ROUNDS {
            let mut blocks = Vec::new();
            take(&mut blocks, LIST + 1);
            free(blocks);
            turn.store(2 * round + 1, Relaxed);
            wait_for(2 * round + 2);
        }
    };
    // Only a thread that has often found its own list empty takes another's.
    let mut blocks = Vec::new();
    take(&mut blocks, LIST + 1);
    let allocations = thread::scope(|threads| {
        threads.spawn(give);
        Vec::from_iter((0..ROUNDS).map(|round| {
            wait_for(2 * round + 1);
            let allocations = take(&mut blocks, LIST);
            turn.store(2 * round + 2, Relaxed);
            allocations
        }))
    });
    free(blocks);
    assert_eq!(allocations, [0; ROUNDS]);
}
