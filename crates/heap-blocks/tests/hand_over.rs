//! Small blocks that one thread frees and another takes, for the thread sanitizer.
//!
//! It is a program of its own because the list that threads hand over is one for the whole program.

#![cfg(not(any(termheap_no_cache, loom)))]

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use heap_blocks::small;
use testkit::{FailingAllocator, count_allocations};

#[global_allocator]
static ALLOCATOR: FailingAllocator = FailingAllocator;

/// The blocks in a full list.
const LIST: usize = 2048;

/// Takes `count` blocks, writes every word of them and frees them. Gives how many were not new.
fn churn(count: usize) -> usize {
    let mut blocks = Vec::with_capacity(count);
    let take = || blocks.extend((0..count).map(|_| small::allocate().unwrap()));
    let ((), new) = count_allocations(take);
    for block in blocks {
        // SAFETY: `allocate` gave this thread that many words, and the loop consumes the only pointer.
        unsafe {
            block.write_bytes(0xa5, small::WORDS);
            small::free(block);
        }
    }
    count - new as usize
}

/// The turns are relaxed, so only the hand-over itself orders one thread's writes before the other's.
#[test]
fn a_list_goes_back_and_forth_between_two_running_threads() {
    const TURNS: usize = 6;
    let turn = AtomicUsize::new(0);
    let wait_for = |number| {
        while turn.load(Relaxed) < number {
            thread::yield_now();
        }
    };
    let play = |first: usize| {
        let turns = (first..TURNS).step_by(2).map(|number| {
            wait_for(number);
            // Enough to empty its own list, ask for the other thread's, and hand one over in turn.
            let reused = churn(5 * LIST);
            turn.store(number + 1, Relaxed);
            reused
        });
        let reused = Vec::from_iter(turns);
        // A thread's end frees what it handed over.
        wait_for(TURNS);
        reused
    };
    let (even, odd) = thread::scope(|threads| {
        let odd = threads.spawn(|| play(1));
        (play(0), odd.join().unwrap())
    });
    // A thread has its own list from its second turn, and the other's in every turn but the very first.
    assert_eq!((even, odd), (vec![0, 2 * LIST, 2 * LIST], vec![LIST, 2 * LIST, 2 * LIST]));
}
