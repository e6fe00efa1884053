//! How real heaps grow and shrink. The arithmetic alone is tested beside it.

use heap_gc::{Sweep, heap_size};
use term_abi::word;
use testkit::count_allocations;

use crate::rig::Rig;

/// An empty heap whose block has `words`, a heap size, and whose minimum is the default.
fn with_block(words: usize) -> Rig {
    let mut rig = Rig::with(|options| options.min_heap_words = words);
    rig.blob(2);
    rig.change(|options| options.min_heap_words = 233);
    rig
}

/// Allocates `conses` with a safepoint after each. Returns the words that collections copied and
/// the roots that they visited.
fn churn(rig: &mut Rig, conses: usize, mut each: impl FnMut(&mut Rig, usize)) -> usize {
    let mut work = 0;
    for _ in 0..conses {
        let cons = rig.cons(word::NIL, rig.roots.first().copied().unwrap_or(word::NIL));
        each(rig, cons);
        if let Some(stats) = rig.safepoint() {
            let young = rig.areas().find(|(kind, _)| *kind == heap_gc::AreaKind::Young);
            work += stats.promoted_words + young.map_or(0, |area| area.1.len()) + rig.roots.len();
        }
    }
    work
}

#[test]
fn a_full_sweep_keeps_the_used_words_and_the_roots_under_three_quarters() {
    for (roots, block) in [(1, 987), (2, 1598)] {
        let mut rig = Rig::new();
        rig.keep(739);
        rig.roots.resize(roots, word::NIL);
        assert_eq!(rig.full().block_words, block);
    }
}

#[test]
fn a_full_sweep_shrinks_a_block_that_is_under_a_quarter_live() {
    for (live, block) in [(1000, 1598), (1100, 4185)] {
        let mut rig = Rig::new();
        rig.keep(live);
        rig.blob(3000 - live);
        assert_eq!(rig.full().block_words, block);
        assert_eq!(rig.account().used_bytes(), block * word::BYTES);
    }
}

#[test]
fn survivors_are_copied_again_only_out_of_a_large_and_mostly_empty_allocation() {
    for (garbage, live, blocks) in [(1900, 10, 1), (5000, 2000, 1), (5000, 10, 2)] {
        heap_blocks::trim_caches();
        let mut rig = Rig::new();
        rig.keep(live);
        rig.blob(garbage);
        assert_eq!(count_allocations(|| rig.collect(Sweep::Full)).1, blocks);
        assert_eq!((rig.used_words(), rig.verify()), (live, Ok(())));
    }
}

#[test]
fn a_minor_collection_keeps_a_small_block_and_shrinks_a_large_empty_one() {
    for (block, live, after) in [(6772, 500, 6772), (46_422, 12_000, 46_422), (46_422, 500, 1598)] {
        let mut rig = with_block(block);
        rig.keep(live);
        assert_eq!(rig.minor().block_words, after);
    }
}

#[test]
fn fragments_of_a_quarter_of_the_block_make_it_grow() {
    for (overflow, after) in [(1600, 6772), (1700, 10_958), (20_000, 28_690)] {
        let mut rig = with_block(6772);
        rig.blob(6770);
        rig.blob(overflow);
        assert_eq!(rig.minor().block_words, after);
    }
}

#[test]
fn the_block_is_at_least_an_eighth_of_the_old_area() {
    let mut rig = Rig::new();
    rig.keep(40_000);
    rig.minor();
    let stats = rig.minor();
    assert_eq!((stats.old_words, stats.block_words), (80_000, heap_size(10_000)));
}

#[test]
fn a_new_minimum_takes_effect_at_the_next_collection() {
    for collect in [Rig::minor, Rig::full] {
        let mut rig = with_block(233);
        rig.change(|options| options.min_heap_words = 20_000);
        assert_eq!((rig.stats().block_words, rig.wants_collection()), (233, false));
        assert_eq!(collect(&mut rig).block_words, 28_690);
        assert_eq!(collect(&mut rig).block_words, 28_690);
    }
}

#[test]
fn hibernation_leaves_exactly_the_live_words() {
    for live in [0, 5, 3000] {
        let mut rig = Rig::new();
        rig.root(|rig| rig.list(live));
        rig.blob(500);
        let words = 2 * live as usize;
        assert_eq!(rig.sweep(Sweep::Hibernate).block_words, words);
        assert_eq!(rig.account().used_bytes(), words * word::BYTES);
        rig.keep(3);
        let stats = rig.next();
        assert!(stats.live_words == words + 3 && stats.block_words >= 233);
    }
}

#[test]
fn room_for_received_words_is_given_back_when_they_die() {
    let (mut sender, mut rig) = (Rig::new(), Rig::new());
    let message = sender.list(100);
    for _ in 0..50 {
        (0..100).for_each(|_| _ = rig.copy(&sender.source(), message).unwrap());
        assert_eq!(rig.safepoint().unwrap().block_words, 233);
    }
}

#[test]
fn a_busy_heap_grows_until_collections_are_rare_and_then_stops() {
    let mut rig = Rig::new();
    churn(&mut rig, 20_000, |_, _| {});
    let (block, collections) = (rig.stats().block_words, rig.collections());
    churn(&mut rig, 100_000, |_, _| {});
    assert_eq!(rig.stats().block_words, block);
    assert!(rig.collections() - collections < 200);
}

#[test]
fn work_per_allocated_word_is_bounded_with_a_deep_stack_or_a_growing_list() {
    const CONSES: usize = 200_000;
    let mut deep = Rig::new();
    deep.roots = vec![word::NIL; 50_000];
    assert!(churn(&mut deep, CONSES, |_, _| {}) < 4 * 2 * CONSES);
    let mut growing = Rig::new();
    growing.roots.push(word::NIL);
    assert!(churn(&mut growing, CONSES, |rig, cons| rig.roots[0] = cons) < 8 * 2 * CONSES);
}

#[test]
fn a_minor_collection_obtains_no_room_for_old_or_mature_words() {
    let mut rig = Rig::new();
    rig.keep(400_000);
    (0..3).for_each(|_| _ = rig.minor());
    rig.keep(80_000);
    for promoted in [0, 80_000] {
        let (block, freed) = (rig.stats().block_words, heap_blocks::trim_caches);
        freed();
        let (stats, grown) = testkit::retained_bytes(|| (rig.minor(), freed()).0);
        assert_eq!((stats.promoted_words, stats.block_words), (promoted, block));
        assert!(grown <= 0, "{grown}");
    }
}
