//! Cached memory really goes back to the allocator.

use std::cell::Cell;
use std::thread;

use heap_blocks::{Block, ByteBuffer, cached_bytes, trim_caches};

use crate::WORD;
use crate::watch::{CACHED_BLOCK, LATE_BLOCK, TRIMMED_BLOCK, Watch};

/// How many of one dropped block stay allocated.
const KEPT: isize = if cfg!(termheap_no_cache) { 0 } else { 1 };

fn block(watch: &Watch) -> Block {
    Block::new(watch.bytes / WORD).unwrap()
}

#[test]
fn a_thread_frees_its_caches_when_it_ends() {
    let live_before_the_end = thread::spawn(|| {
        drop(block(&CACHED_BLOCK));
        CACHED_BLOCK.live()
    });
    assert_eq!(live_before_the_end.join().unwrap(), KEPT);
    assert_eq!(CACHED_BLOCK.live(), 0);
}

#[test]
fn trimming_frees_both_caches() {
    trim_caches();
    drop((block(&TRIMMED_BLOCK), ByteBuffer::with_capacity(256).unwrap()));
    assert_eq!(TRIMMED_BLOCK.live(), KEPT);
    trim_caches();
    assert_eq!((TRIMMED_BLOCK.live(), cached_bytes()), (0, 0));
}

#[test]
fn a_block_that_a_thread_local_drops_is_freed() {
    struct Holder(#[expect(dead_code, reason = "only dropped")] Block);

    impl Drop for Holder {
        fn drop(&mut self) {
            drop((block(&LATE_BLOCK), ByteBuffer::with_capacity(256).unwrap()));
        }
    }

    thread_local!(static HELD: Cell<Option<Holder>> = const { Cell::new(None) });

    // The order of first use decides whether the caches are destroyed before or after `HELD`.
    for held_first in [true, false] {
        let thread = thread::spawn(move || {
            if held_first {
                HELD.set(None);
            }
            let holder = Holder(block(&LATE_BLOCK));
            HELD.set(Some(holder));
            LATE_BLOCK.live()
        });
        assert_eq!(thread.join().unwrap(), 1);
        assert_eq!(LATE_BLOCK.live(), 0);
    }
}
