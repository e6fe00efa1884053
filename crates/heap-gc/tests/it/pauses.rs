//! Bounded pauses: the work of each collection, the memory, and what may happen during a cycle.

use std::sync::Arc;

use heap_blocks::Shared;
use heap_gc::{CollectionKind, CollectionStats, Stress, Sweep};
use off_heap::Bits;
use term_abi::word::{self, BYTES};
use testkit::fail_each_allocation;

use crate::graph::digest;
use crate::parcels::{mixed, parcel};
use crate::rig::{Rig, TestHost, bits, load};

const YOUNG: usize = 17_731;
const SCALE: usize = if cfg!(termheap_slow) { 1 } else { 4 };

fn bounded() -> Rig {
    Rig::with(|options| options.bounded_pauses = true)
}

/// With steps of the smallest size, and the verifier between any two.
fn stepwise() -> Rig {
    Rig::with(|options| (options.bounded_pauses, options.stress) = (true, Some(Stress::Minor)))
}

fn work(stats: CollectionStats) -> usize {
    stats.copied_words + stats.visited + stats.step_words
}

/// Runs steps until a cycle has ended and given its memory back.
fn finish_cycle(rig: &mut Rig) {
    while rig.collect(Sweep::Step).unwrap().is_some() && rig.is_in_cycle() {}
}

/// Keeps `rows` blobs of several sizes under 512 roots, and replaces each `rounds` times. Gives the
/// most work in one collection, and the most memory for each live word.
fn replace_rows(mut rig: Rig, rows: usize, rounds: usize) -> (usize, f64) {
    let (mut most_work, mut most_bytes) = (0, 0);
    rig.roots = vec![word::NIL; 512];
    for step in 0..512 * (1 + rounds) {
        let slot = step * 7919 % 512;
        rig.roots[slot] = word::NIL;
        for row in 0..rows / 512 {
            let blob = rig.blob([3, 35, 9, 120][(row + step / 512) % 4]);
            rig.roots[slot] = rig.cons(blob, rig.roots[slot]);
            if let Some(stats) = rig.safepoint() {
                most_work = most_work.max(work(stats));
                most_bytes = most_bytes.max(rig.account().used_bytes());
            }
        }
    }
    rig.verify().unwrap();
    (most_work, most_bytes as f64 / (rig.full().live_words * BYTES) as f64)
}

#[test]
fn the_work_of_a_pause_does_not_grow_with_the_heap_and_memory_stays_near_the_live_data() {
    let [(small, _), (large, memory)] =
        [2048, 5120 * SCALE].map(|rows| replace_rows(bounded(), rows, 4));
    assert!(large < 12 * YOUNG && large < 2 * small, "{small} {large}");
    assert!(memory < if SCALE > 1 { 2.2 } else { 3.0 }, "{memory}");
}

#[test]
fn what_a_full_collection_leaves_becomes_old_without_another_copy() {
    let mut rig = bounded();
    let expected = digest(rig.root(mixed));
    rig.keep(10 * YOUNG);
    assert!(rig.full().block_words < 12 * YOUNG);
    let places = rig.roots.clone();
    let stats = rig.minor();
    assert_eq!((stats.promoted_words, stats.copied_words), (10 * YOUNG + 100, 0));
    assert_eq!((&rig.roots, digest(rig.roots[0])), (&places, expected));
    assert!(rig.owns(places[0]) && !rig.may_overwrite(places[0]));
}

#[test]
fn idle_steps_free_dead_cells_buffers_and_pins_and_then_the_chunks() {
    let (mut rig, value) = (bounded(), Arc::new(()));
    rig.keep(3 * YOUNG);
    rig.root(|rig| rig.resource(value.clone(), 0));
    let pinned = Shared::new(parcel(rig.account(), |rig| rig.resource(value.clone(), 0))).unwrap();
    rig.root(|rig| rig.pin(&pinned).unwrap());
    drop(pinned);
    (0..2).for_each(|_| _ = rig.minor());
    (0..2).for_each(|_| finish_cycle(&mut rig));
    assert_eq!((Arc::strong_count(&value), rig.stats().full_collections), (3, 0));
    rig.roots.clear();
    finish_cycle(&mut rig);
    assert_eq!((Arc::strong_count(&value), rig.stats().old_words, rig.verify()), (1, 0, Ok(())));
}

#[test]
fn many_dead_binaries_are_released_over_many_steps() {
    let mut rig = bounded();
    rig.roots.push(word::NIL);
    for _ in 0..15_000 * SCALE {
        let binary = rig.binary(100);
        rig.roots[0] = rig.cons(binary, rig.roots[0]);
        rig.safepoint();
    }
    (0..2).for_each(|_| _ = rig.minor());
    finish_cycle(&mut rig);
    rig.roots.clear();
    while let held @ 1.. = rig.stats().off_heap_bytes {
        rig.collect(Sweep::Step).unwrap();
        assert!(held - rig.stats().off_heap_bytes <= 100 * YOUNG / 3);
    }
}

/// A heap whose roots are old, one step into a cycle that has a long list to mark.
fn marking(make: impl FnOnce(&mut Rig)) -> Rig {
    let mut rig = stepwise();
    make(&mut rig);
    rig.root(|rig| rig.list(40));
    (0..2).for_each(|_| _ = rig.minor());
    finish_cycle(&mut rig);
    rig
}

#[test]
fn a_parcel_that_is_pinned_again_during_a_cycle_stays_pinned() {
    let account = heap_blocks::Account::new(None).unwrap();
    let pinned = Shared::new(parcel(&account, mixed)).unwrap();
    let mut rig = marking(|rig| _ = rig.root(|rig| rig.pin(&pinned).unwrap()));
    rig.roots.remove(0);
    rig.minor();
    rig.root(|rig| rig.pin(&pinned).unwrap());
    finish_cycle(&mut rig);
    assert!(!Shared::is_unique(&pinned));
}

#[test]
fn a_dead_cell_that_is_admitted_during_a_cycle_survives_it_or_is_refused() {
    let mut outcomes = [0; 2];
    for steps in 0..60 {
        let mut rig = marking(|rig| _ = rig.root(mixed));
        let (dead, expected) = (rig.roots[0], digest(rig.roots.remove(0)));
        (0..steps).for_each(|_| _ = rig.minor());
        let is_admitted = rig.admit_exactly(dead, &TestHost).is_ok();
        outcomes[usize::from(is_admitted)] += 1;
        if is_admitted {
            rig.roots.push(dead);
            (0..3).for_each(|_| finish_cycle(&mut rig));
            assert_eq!(digest(rig.roots[1]), expected);
        }
    }
    assert!(outcomes[0] > 0 && outcomes[1] > 1, "{outcomes:?}");
}

#[test]
fn a_dead_pin_that_is_admitted_during_a_cycle_stays_pinned_or_is_refused() {
    let (account, mut refused_while_pinned) = (heap_blocks::Account::new(None).unwrap(), 0);
    // The sweep takes more than three steps, so one of these falls in it.
    for steps in (0..60).step_by(3) {
        let pinned = Shared::new(parcel(&account, mixed)).unwrap();
        let mut rig = marking(|rig| {
            rig.root(|rig| rig.pin(&pinned).unwrap());
            // Sweeping these takes a step each.
            (0..6).for_each(|_| _ = rig.root(|rig| rig.binary(100)));
        });
        let dead = rig.roots.remove(0);
        (0..steps).for_each(|_| _ = rig.minor());
        if rig.admit_exactly(dead, &TestHost).is_ok() {
            rig.roots.push(dead);
            finish_cycle(&mut rig);
            assert!(!Shared::is_unique(&pinned));
        } else {
            refused_while_pinned += usize::from(!Shared::is_unique(&pinned));
        }
    }
    assert!(refused_while_pinned > 0);
}

#[test]
fn an_old_binary_is_appended_to_in_place_at_any_step_of_a_cycle() {
    let mut rig = marking(|rig| {
        let base = rig.binary(100);
        rig.root(|rig| rig.append(base, Bits::from(&[7])).unwrap());
    });
    for len in 102..250 {
        rig.roots[0] = rig.append(rig.roots[0], Bits::from(&[7])).unwrap();
        rig.minor();
        assert!(bits(rig.roots[0]).as_bytes().unwrap() == vec![7; len]);
    }
}

#[test]
fn running_out_of_memory_at_any_point_of_a_cycle_loses_nothing() {
    let setup = || {
        let mut rig = marking(|rig| _ = rig.root(mixed));
        let wide = rig.root(|rig| {
            let lists = [(); 30].map(|()| rig.list(1));
            rig.tuple(&lists)
        });
        (digest(wide), digest(rig.roots[0]), rig)
    };
    let run = |(.., rig): &mut (u64, u64, Rig)| (0..8).for_each(|_| _ = rig.collect(Sweep::Step));
    let check = |(wide, first, mut rig): (u64, u64, Rig), (), _| {
        (0..2).for_each(|_| finish_cycle(&mut rig));
        assert_eq!(
            (digest(rig.roots[2]), digest(rig.roots[0]), rig.verify()),
            (wide, first, Ok(()))
        );
    };
    assert!(fail_each_allocation(setup, run, check) > 20);
}

#[test]
fn the_mode_can_be_switched_either_way_and_a_tight_budget_collects_fully() {
    let mut rig = Rig::new();
    let list = rig.root(|rig| rig.list(YOUNG as isize));
    let first = load(list, 0);
    (0..2).for_each(|_| _ = rig.minor());
    rig.change(|options| options.bounded_pauses = true);
    rig.minor();
    assert!(!rig.may_overwrite(rig.roots[0]));
    rig.change(|options| options.bounded_pauses = false);
    assert_eq!((rig.next().kind, load(rig.roots[0], 0)), (CollectionKind::Full, first));
    rig.change(|options| options.bounded_pauses = true);
    rig.minor();
    rig.change(|options| options.max_heap_bytes = Some(4 * YOUNG * BYTES));
    assert_eq!([(); 2].map(|()| rig.next().kind), [CollectionKind::Full; 2]);
}
