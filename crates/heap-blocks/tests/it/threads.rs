//! What threads keep apart: lanes, an account's counts and the owners of a shared value.

use std::sync::{Arc, Barrier};
use std::thread;

use heap_blocks::{Account, Charge, LANES, Spread, lane};

/// More than there are lanes.
const THREADS: usize = LANES + 6;

/// Runs `each` on `count` threads that are all alive together.
fn together<R: Send>(count: usize, each: impl Fn() -> R + Sync) -> Vec<R> {
    let barrier = Barrier::new(count);
    thread::scope(|threads| {
        let spawned = Vec::from_iter((0..count).map(|_| {
            let small = thread::Builder::new().stack_size(256 << 10);
            small.spawn_scoped(threads, || (each(), barrier.wait()).0).unwrap()
        }));
        spawned.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

/// One test, because another's threads would take the lanes.
#[test]
fn counts_are_exact_with_more_threads_than_lanes_and_lanes_are_used_again() {
    let (account, value) = (Account::new(None).unwrap(), Arc::new(()));
    let shared = Spread::new(value.clone()).unwrap();
    let mut kept = together(THREADS, || {
        (0..200).for_each(|bytes| drop((Charge::new(&account, bytes), shared.clone())));
        (Charge::new(&account, 7).unwrap(), shared.clone())
    });
    assert_eq!(account.used_bytes(), 7 * THREADS);
    assert!(kept.iter().all(|(_, clone)| Spread::ptr_eq(clone, &shared)));
    assert!(!Spread::ptr_eq(&shared, &Spread::new(Arc::new(())).unwrap()));
    drop(shared);
    kept.truncate(1);
    assert_eq!((account.used_bytes(), Arc::strong_count(&value)), (7, 2));
    drop(kept);
    assert_eq!((account.used_bytes(), Arc::strong_count(&value)), (0, 1));

    let mut lanes = together(LANES / 2, lane);
    lanes.sort_unstable();
    lanes.dedup();
    assert_eq!(lanes.len(), LANES / 2);
}
