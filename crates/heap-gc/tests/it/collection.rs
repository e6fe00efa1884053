//! What a collection moves, and which kind a safepoint chooses.

use heap_blocks::{cached_bytes, trim_caches};
use heap_gc::CollectionKind::{Full, Minor};
use heap_gc::{AreaKind, HeapError, Stress, Sweep, Trigger};
use term_abi::layout::map_node;
use term_abi::{Kind, word};

use crate::graph::Graph;
use crate::rig::{Rig, literal, load};

#[test]
fn a_safepoint_collects_only_when_that_is_wanted() {
    let mut rig = Rig::new();
    rig.keep(233);
    assert_eq!(rig.safepoint(), None);
    rig.blob(2);
    let stats = rig.sweep(Sweep::Wanted);
    assert_eq!(
        (stats.trigger, stats.words_before, stats.live_words),
        (Trigger::BlockFull, 235, 233)
    );
    assert_eq!(rig.safepoint(), None);
    assert_eq!(rig.minor().trigger, Trigger::Requested);
    rig.request_full_sweep();
    assert_eq!(rig.sweep(Sweep::Wanted).kind, Full);
    assert_eq!(rig.full().trigger, Trigger::Explicit);
    assert_eq!((rig.stats().minor_collections, rig.stats().full_collections), (2, 2));
}

#[test]
fn sharing_is_kept_and_literals_stay() {
    let mut rig = Rig::new();
    let list = rig.root(|rig| rig.cons(literal(), word::NIL));
    rig.root(|rig| (0..64).fold(list, |inner, _| rig.tuple(&[inner, inner])));
    rig.roots.extend([list, literal()]);
    let before = Graph::of(&rig.roots);
    for collect in [Rig::minor, Rig::minor, Rig::full] {
        assert_eq!(collect(&mut rig).live_words, 2 + 64 * 3);
        assert!(Graph::of(&rig.roots).same_shape(&before));
    }
}

#[test]
fn cells_of_every_small_size_are_copied_whole() {
    let mut rig = Rig::new();
    rig.root(|rig| rig.cell(Kind::Map, &[]));
    for arity in 1..20 {
        rig.root(|rig| rig.tuple(&Vec::from_iter((0..arity).map(word::small))));
    }
    let before = Graph::of(&rig.roots);
    assert_eq!(rig.full().live_words, (1..=20).sum());
    assert!(Graph::of(&rig.roots).same_shape(&before));
}

#[test]
fn live_registers_and_the_failure_word_are_roots() {
    let mut rig = Rig::new();
    let terms = [2, 4, 8].map(|words| rig.blob(words));
    // SAFETY: all three are terms of the heap.
    let frame = unsafe { rig.frame_state_mut() };
    [frame.x[0], frame.x[1], frame.failure] = terms;
    frame.live = 1;
    assert_eq!(rig.full().live_words, 10);
    assert_eq!(rig.frame_state().x[1], terms[1]);
}

#[test]
fn a_cell_is_promoted_by_its_second_minor_collection_and_then_stays() {
    let mut rig = Rig::new();
    rig.keep(10);
    rig.keep(7);
    let first = rig.minor();
    assert_eq!((first.promoted_words, first.old_words), (0, 0));
    rig.roots.pop();
    let mature = rig.roots[0];
    rig.root(|rig| rig.tuple(&[mature]));
    let second = rig.minor();
    assert_eq!((second.promoted_words, second.old_words, second.live_words), (10, 34, 12));
    let old = rig.roots[0];
    assert_eq!(rig.area_of(old), Some(AreaKind::Old));
    assert_eq!(rig.area_of(rig.roots[1]), Some(AreaKind::Young));
    assert_eq!((rig.minor().promoted_words, rig.roots[0], load(rig.roots[1], 1)), (2, old, old));

    rig.roots.clear();
    assert_eq!(rig.minor().live_words, 12);
    assert_eq!((rig.full().live_words, rig.stats().old_words), (0, 0));
}

#[test]
fn a_full_sweep_leaves_everything_mature_in_one_block() {
    let mut rig = Rig::new();
    for _ in 0..2 {
        rig.keep(100);
        rig.minor();
    }
    rig.keep(1000);
    rig.full();
    let areas: Vec<_> = rig.areas().map(|(kind, words)| (kind, words.len())).collect();
    assert_eq!(areas, [(AreaKind::Young, 1200)]);
    assert_eq!(rig.minor().promoted_words, 1200);
}

#[test]
fn an_old_area_without_room_for_the_mature_words_makes_a_full_sweep() {
    for (mature, kind) in [(10, Minor), (11, Full)] {
        let mut rig = Rig::new();
        for words in [10, mature] {
            rig.keep(words);
            rig.minor();
        }
        assert_eq!(rig.next().kind, kind);
    }
}

#[test]
fn a_count_of_minor_collections_makes_a_full_sweep() {
    for (count, kinds) in [(0, [Full; 6]), (2, [Minor, Minor, Full, Minor, Minor, Full])] {
        let mut rig = Rig::with(|options| options.fullsweep_after = Some(count));
        rig.keep(2);
        assert_eq!([(); 6].map(|()| rig.next().kind), kinds);
    }
}

#[test]
fn stress_mode_collects_at_every_safepoint_and_bypasses_the_caches() {
    let modes = [
        (Stress::Minor, [Minor; 4]),
        (Stress::Full, [Full; 4]),
        (Stress::Alternating, [Minor, Full, Minor, Full]),
    ];
    for (mode, kinds) in modes {
        trim_caches();
        let mut rig = Rig::with(|options| options.stress = Some(mode));
        rig.keep(10_000);
        rig.binary(1024);
        assert_eq!([(); 4].map(|()| rig.safepoint().unwrap().kind), kinds);
        drop(rig);
        assert_eq!(cached_bytes(), 0);
    }
}

#[test]
fn stress_mode_reports_a_term_that_was_not_rooted() {
    let mut rig = Rig::with(|options| options.stress = Some(Stress::Minor));
    let forgotten = rig.blob(2);
    rig.safepoint();
    rig.root(|rig| rig.cons(forgotten, word::NIL));
    let unchanged = rig.fingerprint();
    let Err(HeapError::Corrupt(corruption)) = rig.collect(Sweep::Wanted) else { panic!() };
    assert_eq!((corruption.word, rig.fingerprint()), (forgotten, unchanged));
}

#[test]
fn clearing_edit_tokens_reaches_every_area_and_keeps_the_leaf_bit() {
    let mut rig = Rig::new();
    let leaf = |rig: &mut Rig| rig.cell(Kind::MapNode, &[1, 0b111, word::OK, word::OK]);
    let stub = |rig: &mut Rig| {
        let leaf = leaf(rig);
        rig.cell(Kind::TreeMap, &[1, 0b110, leaf])
    };
    rig.root(stub);
    rig.minor();
    rig.minor();
    rig.root(stub);
    rig.blob(220);
    rig.root(stub);
    let source = rig.binary(1);
    let in_use = rig.cell(Kind::MatchCell, &[0, 0, 0, 9, source]);
    rig.clear_edit_tokens();
    for &stub in &rig.roots {
        let edits = [stub, load(stub, 3)].map(|cell| load(cell, map_node::EDIT));
        assert_eq!(edits, [0, map_node::LEAF_BIT]);
    }
    assert_eq!(load(in_use, term_abi::layout::match_cell::LIMIT), 9);
}

#[test]
fn any_depth_is_collected_verified_and_copied_on_a_small_stack() {
    const DEPTH: usize = if cfg!(termheap_slow) { 20_000 } else { 200_000 };
    let deep = || {
        let (mut rig, mut other) = (Rig::new(), Rig::new());
        rig.root(|rig| (0..DEPTH).fold(word::NIL, |inner, _| rig.cons(inner, literal())));
        for collect in [Rig::minor, Rig::minor, Rig::full] {
            assert_eq!(collect(&mut rig).live_words, 2 * DEPTH);
        }
        for sharing in [heap_gc::Sharing::Flatten, heap_gc::Sharing::Keep] {
            let (_, words) = other.copy(&rig.source().sharing(sharing), rig.roots[0]).unwrap();
            assert_eq!(words, 2 * DEPTH);
        }
    };
    std::thread::Builder::new().stack_size(64 << 10).spawn(deep).unwrap().join().unwrap();
}

#[test]
fn stress_mode_poisons_each_area_that_it_frees() {
    for area in [AreaKind::Young, AreaKind::Fragment, AreaKind::Old] {
        let mut rig = Rig::with(|options| options.stress = Some(Stress::Minor));
        rig.keep(3);
        if area == AreaKind::Old {
            rig.minor();
            rig.minor();
        }
        let term = if area == AreaKind::Fragment { rig.blob(5000) } else { rig.roots[0] };
        assert_eq!(rig.area_of(term), Some(area));
        // SAFETY: the word is a header.
        let header = unsafe { testkit::last_contents(word::cell(term), || _ = rig.full()) };
        assert_eq!(header, Some(usize::from_ne_bytes([0xde; _])));
    }
}

#[test]
#[cfg(debug_assertions)]
#[should_panic = "old_pointer_to_young"]
fn a_debug_build_finds_an_old_cell_that_points_to_a_young_one() {
    let mut rig = Rig::new();
    rig.keep(3);
    rig.minor();
    let newer = rig.blob(3);
    crate::rig::store(rig.roots[0], 1, newer);
    rig.request_collection();
    rig.safepoint();
}

#[test]
fn a_later_request_for_any_collection_does_not_weaken_one_for_a_full_one() {
    let mut rig = Rig::new();
    rig.keep(2);
    rig.request_full_sweep();
    rig.request_collection();
    assert_eq!(rig.sweep(Sweep::Wanted).kind, Full);
}
