//! The first block, fragments, the window of generated code, and reservations.

use heap_blocks::AllocError;
use heap_gc::{AreaKind, Reservation, Sweep};
use term_abi::word;
use testkit::count_allocations;

use crate::rig::{Rig, load};

fn rollback(rig: &mut Rig, reservation: Reservation) {
    // SAFETY: no test points into a reservation or collects with one open.
    unsafe { rig.rollback(reservation) };
    rig.verify().unwrap();
}

fn window_words(rig: &Rig) -> usize {
    (rig.frame_state().heap_limit.addr() - rig.frame_state().heap_top.addr()) / word::BYTES
}

#[test]
fn a_heap_that_never_allocated_holds_nothing_and_is_not_collected() {
    let account = Rig::new().account().clone();
    let (mut rig, allocations) = count_allocations(|| Rig::charging(&account));
    rig.request_full_sweep();
    for sweep in [Sweep::Wanted, Sweep::Full, Sweep::Hibernate] {
        assert_eq!(rig.collect(sweep), Ok(None));
    }
    assert!(!rig.wants_collection());
    assert_eq!((allocations, account.used_bytes(), rig.collections()), (0, 0, 0));
}

#[test]
fn the_first_block_is_the_minimum_rounded_up_or_the_request() {
    for (minimum, request, block) in [(233, 2, 233), (234, 2, 376), (0, 2, 12), (233, 500, 500)] {
        let mut rig = Rig::with(|options| options.min_heap_words = minimum);
        rig.blob(request);
        assert_eq!((rig.stats().block_words, rig.stats().fragments), (block, 0));
        assert_eq!(rig.account().used_bytes(), block * word::BYTES);
    }
}

#[test]
fn what_does_not_fit_goes_to_fragments_that_double() {
    let mut rig = Rig::new();
    let first = rig.keep(233);
    assert!(!rig.wants_collection());
    let capacities = [2, 231, 2, 231, 2, 2000, 2].map(|words| {
        rig.blob(words);
        rig.stats().fragment_words
    });
    assert_eq!(capacities, [233, 233, 466, 466, 932, 2932, 5864]);
    assert!(rig.wants_collection());
    assert_eq!((rig.area_of(first), load(first, 232)), (Some(AreaKind::Young), word::NIL));
    assert_eq!(rig.account().used_bytes(), (233 + 5864) * word::BYTES);
    assert_eq!(rig.sweep(Sweep::Wanted).fragments_merged, 5);
    assert_eq!((rig.stats().fragments, rig.used_words()), (0, 233));
}

#[test]
fn the_window_moves_to_a_fragment_when_under_64_words_are_free() {
    for (free, window) in [(64, 64), (63, 133)] {
        let mut rig = Rig::new();
        rig.blob(233 - free);
        rig.blob(100);
        assert_eq!(window_words(&rig), window);
    }
}

#[test]
fn words_bumped_by_generated_code_are_part_of_the_heap() {
    for first_words in [2, 233] {
        let mut rig = Rig::new();
        rig.blob(first_words);
        rig.blob(2);
        // SAFETY: a whole cons is written in the window, and the register is made live.
        unsafe {
            let frame = rig.frame_state_mut();
            frame.heap_top.cast::<[usize; 2]>().write([word::OK, word::NIL]);
            (frame.x[0], frame.live) = (word::list(frame.heap_top), 1);
            frame.heap_top = frame.heap_top.add(2);
        }
        assert_eq!((rig.used_words(), rig.verify()), (first_words + 4, Ok(())));
        assert_eq!(rig.minor().live_words, 2);
        assert_eq!(load(rig.frame_state().x[0], 0), word::OK);
    }
}

#[test]
fn a_reservation_reads_as_filler_even_over_used_memory() {
    let mut rig = Rig::new();
    rig.blob(2);
    let dirty = rig.reserve(50).unwrap();
    let start = dirty.as_ptr();
    // SAFETY: the words are the reservation's, and are rolled back at once.
    unsafe { start.write_bytes(0xff, 50) };
    rollback(&mut rig, dirty);
    let clean = rig.reserve(50).unwrap();
    assert_eq!((clean.as_ptr(), clean.words()), (start, 50));
    assert_eq!(rig.areas().next().unwrap().1[2..], [0; 50]);
    assert_eq!(rig.full().live_words, 0);
}

#[test]
fn a_rollback_restores_the_top_and_frees_an_area_that_it_made() {
    for (before, words) in [(0, 0), (0, 10), (0, 1000), (10, 10), (10, 1000), (240, 10)] {
        let mut rig = Rig::new();
        rig.list(before);
        let (unchanged, wanted) = (rig.fingerprint(), rig.wants_collection());
        let reservation = rig.reserve(words).unwrap();
        rollback(&mut rig, reservation);
        assert_eq!((rig.fingerprint(), rig.wants_collection()), (unchanged, wanted));
    }
}

#[test]
fn a_rollback_behind_a_later_allocation_leaves_filler() {
    let mut rig = Rig::new();
    let reservation = rig.reserve(10).unwrap();
    // SAFETY: the words are the reservation's, and are rolled back below.
    unsafe { reservation.as_ptr().write_bytes(0xff, 10) };
    rig.keep(5);
    rollback(&mut rig, reservation);
    assert_eq!(rig.areas().next().unwrap().1[..10], [0; 10]);
    assert_eq!((rig.used_words(), rig.full().live_words), (15, 5));
}

#[test]
fn rolling_back_the_first_block_keeps_later_fragments() {
    let mut rig = Rig::new();
    let reservation = rig.reserve(233).unwrap();
    rig.keep(5);
    rollback(&mut rig, reservation);
    assert_eq!(rig.sweep(Sweep::Wanted).live_words, 5);
}

#[test]
fn a_size_that_no_memory_has_is_an_error_that_changes_nothing() {
    for before in [0, 10] {
        for words in [usize::MAX, usize::MAX / word::BYTES + 1, usize::MAX / word::BYTES] {
            let mut rig = Rig::new();
            rig.list(before);
            let unchanged = rig.fingerprint();
            assert_eq!(rig.reserve(words).err(), Some(AllocError::OutOfMemory));
            assert_eq!((rig.fingerprint(), rig.verify()), (unchanged, Ok(())));
        }
    }
}
