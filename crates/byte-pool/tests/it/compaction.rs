//! What each back end does with bodies at a collection.

use byte_pool::{Backend, Pool};

use crate::pools;

#[test]
fn a_shared_body_is_moved_once_and_freed_once() {
    let mut pool = Pool::new(Backend::Compacting).unwrap();
    pool.string([1; 5000]).unwrap();
    let whole = pool.string([2; 1000]).unwrap();
    let parts: Vec<_> = (0..100).map(|start| pool.substring(whole, start..).unwrap()).collect();
    assert_eq!(pool.collect(&parts).moved_bytes, Some(1000));
    let ends = parts.iter().map(|&part| pool.bytes(part).unwrap().as_ptr_range().end);
    assert_eq!(ends.collect::<std::collections::HashSet<_>>().len(), 1);
    let stats = pool.collect(&());
    assert_eq!((stats.heap.freed_objects, stats.moved_bytes), (101, Some(0)));
}

#[test]
fn a_full_block_asks_for_a_collection_and_a_block_is_added_if_little_is_freed() {
    for (keeps, blocks) in [(false, 1), (true, 2)] {
        let mut pool = Pool::new(Backend::Compacting).unwrap();
        let mut strings = vec![];
        while !pool.wants_collection() {
            assert!(pool.stats().blocks < 2);
            strings.push(pool.string([7; 100_000]).unwrap());
        }
        assert_eq!(pool.stats().blocks, 2);
        strings.retain(|_| keeps);
        let moved = pool.safepoint(&strings).unwrap().moved_bytes;
        assert_eq!((moved, pool.stats().blocks), (Some(strings.len() * 100_000), 1));
        pool.string([7; 100_000]).unwrap();
        assert_eq!(pool.stats().blocks, blocks);
        assert!(!pool.wants_collection());
    }
}

#[test]
fn churning_headers_does_not_move_a_large_string() {
    let mut pool = Pool::new(Backend::Compacting).unwrap();
    let large = pool.string(vec![7; 4 << 20]).unwrap();
    while pool.heap().stats().collections < 10 {
        pool.copy(large).unwrap();
        pool.safepoint(&large);
    }
    assert_eq!(pool.stats().compactions, 0);
}

#[test]
fn a_system_body_stays_where_it_is_and_is_freed_by_the_sweep() {
    let mut pool = Pool::new(Backend::System).unwrap();
    pool.string([1; 100_000]).unwrap();
    let kept = pool.string("kept").unwrap();
    let start = pool.bytes(kept).unwrap().as_ptr();
    assert_eq!(pool.collect(&kept).moved_bytes, None);
    assert_eq!(pool.bytes(kept).unwrap().as_ptr(), start);
    assert!(pool.stats().charged_bytes < 10_000);
}

#[test]
fn a_steady_live_set_stays_in_bounded_memory() {
    for mut pool in pools() {
        let mut live = [None; 100];
        for step in 0..if cfg!(termheap_slow) { 20_000 } else { 200_000 } {
            live[step % 100] = Some(pool.string([step as u8; 2000]).unwrap());
            assert!(pool.heap().account().used_bytes() < 2_500_000);
            pool.safepoint(&live);
        }
    }
}

#[test]
fn the_last_of_many_strings_keeps_neither_their_slots_nor_their_bytes() {
    for mut pool in pools() {
        let all = Vec::from_iter((0..120_000).map(|_| pool.string([7; 30]).unwrap()));
        let last = all[all.len() - 1];
        pool.collect(&all);
        // Only objects are made from here on, so no block fills.
        let collections = pool.heap().stats().collections;
        while pool.heap().stats().collections == collections {
            pool.alloc(Vec::<u8>::with_capacity(100_000)).unwrap();
            pool.safepoint(&last);
        }
        assert!(pool.stats().charged_bytes < 2_500_000, "{pool:?}");
        pool.append(last, "!").unwrap();
        assert_eq!(pool.bytes(last).unwrap(), [&[7; 30][..], b"!"].concat());
    }
}

#[test]
fn many_roots_space_out_the_compactions() {
    let mut pool = Pool::new(Backend::Compacting).unwrap();
    let roots = vec![pool.string("shared").unwrap(); 200_000];
    for _ in 0..500 {
        pool.string([7; 10_000]).unwrap();
        pool.safepoint(&roots);
    }
    assert!((1..=3).contains(&pool.stats().compactions), "{pool:?}");
}
