//! When a safepoint collects.

use slot_arena::{Heap, Options, Trigger};

use crate::{Link, chain};

const MB: usize = 1 << 20;

fn trigger(heap: &mut Heap, roots: &impl slot_arena::Trace) -> Option<Trigger> {
    heap.safepoint(roots).map(|stats| stats.trigger)
}

#[test]
fn bytes_ask_at_the_threshold_which_follows_the_live_bytes() {
    let mut heap = Heap::new().unwrap();
    let first = heap.alloc(Vec::<u8>::with_capacity(MB - 1000)).unwrap();
    assert_eq!(trigger(&mut heap, &first), None);
    let second = heap.alloc(Vec::<u8>::with_capacity(1000)).unwrap();
    assert!(heap.contains(first) && heap.wants_collection());
    assert_eq!(trigger(&mut heap, &(first, second)), Some(Trigger::Bytes));

    let live = heap.stats().bytes;
    let mut thresholds = vec![];
    for _ in 0..6 {
        thresholds.push((heap.stats().threshold_bytes as f64 / live as f64 * 100.0).round());
        heap.collect(&(first, second));
    }
    assert_eq!(thresholds, [200.0, 300.0, 450.0, 675.0, 800.0, 800.0]);
    heap.collect(&());
    assert_eq!(heap.stats().threshold_bytes, MB);
}

#[test]
fn growth_in_place_is_noticed() {
    let mut heap = Heap::new().unwrap();
    let list = heap.alloc(Vec::<u8>::new()).unwrap();
    let empty = heap.stats().bytes;
    heap.get_mut(list).unwrap().reserve_exact(5000);
    assert_eq!(heap.collect(&list).live_bytes, empty + 5000);

    heap.charge(MB).unwrap();
    assert_eq!(trigger(&mut heap, &list), Some(Trigger::Bytes));
    assert_eq!(heap.stats().bytes, empty + 5000, "the recount replaces what was announced");
}

/// Allocates until the newest arena has grown by a chunk.
fn outgrow(heap: &mut Heap) {
    let slots = |heap: &Heap| heap.arenas().last().unwrap().slots;
    heap.alloc(0u64).unwrap();
    let before = slots(heap);
    while slots(heap) == before {
        assert!(!heap.wants_collection());
        heap.alloc(0u64).unwrap();
    }
}

#[test]
fn a_full_arena_asks_once_allocations_reach_half_the_live_slots_of_all() {
    let mut heap = Heap::new().unwrap();
    let live = chain(&mut heap, 1000);
    heap.collect(&live);
    loop {
        outgrow(&mut heap);
        let allocations = heap.stats().objects - 1000;
        assert_eq!(heap.wants_collection(), allocations > 500);
        if allocations > 500 {
            break;
        }
    }
    assert_eq!(trigger(&mut heap, &live), Some(Trigger::Slots));
}

#[test]
fn free_slots_are_used_before_the_arena_grows_and_chunks_stay() {
    let mut heap = Heap::new().unwrap();
    let links: Vec<_> = (0..1000).map(|_| heap.alloc(Link(None)).unwrap()).collect();
    let slots = heap.arenas().next().unwrap().slots;
    let kept: Vec<_> = links.iter().step_by(3).collect();
    heap.collect(&kept);
    chain(&mut heap, slots - kept.len());
    let arena = heap.arenas().next().unwrap();
    assert_eq!((arena.type_name, arena.slots, arena.objects), ("it::Link", slots, slots));
}

#[test]
fn a_request_lasts_for_one_safepoint_and_stress_for_all() {
    let mut heap = Heap::new().unwrap();
    heap.request_collection();
    assert_eq!([(); 2].map(|()| trigger(&mut heap, &())), [Some(Trigger::Requested), None]);
    let mut heap = Heap::with_options(Options::new().stress(true)).unwrap();
    assert_eq!([(); 2].map(|()| trigger(&mut heap, &())), [Some(Trigger::Stress); 2]);
    assert_eq!(heap.stats().collections, 2);
}
