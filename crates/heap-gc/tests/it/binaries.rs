//! Binaries and handles in a heap: their forms, their charges and the pressure that they cause.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use heap_gc::CollectionKind::{Full, Minor};
use heap_gc::{Sweep, Trigger};
use off_heap::{Bits, Buffer};
use term_abi::{Kind, Word, word};

use crate::rig::{Rig, bits, load};

const FIRST_LIMIT_BYTES: usize = 46_422 * word::BYTES;

fn kind(term: Word) -> Kind {
    word::kind(load(term, 0)).unwrap()
}

fn held(rig: &Rig) -> usize {
    rig.stats().off_heap_bytes
}

#[test]
fn a_binary_needs_a_buffer_from_65_bytes() {
    let mut rig = Rig::new();
    assert_eq!((kind(rig.binary(64)), held(&rig)), (Kind::HeapBinary, 0));
    assert_eq!((kind(rig.binary(65)), held(&rig)), (Kind::RefcBinary, 65));
    let buffer = Buffer::from_vec(vec![1; 100], rig.account()).unwrap();
    // SAFETY: both ranges lie in the buffer.
    let shared = [512, 513].map(|len| unsafe { rig.share(&buffer, 3, len) }.unwrap());
    assert_eq!((shared.map(kind), held(&rig)), ([Kind::HeapBinary, Kind::RefcBinary], 165));
}

#[test]
fn only_a_slice_over_64_bytes_keeps_its_buffer() {
    for (len, form, kept) in [(512, Kind::HeapBinary, 0), (513, Kind::SubBinary, 1000)] {
        let mut rig = Rig::new();
        let whole = rig.binary(1000);
        let outer = rig.slice(whole, 8, 4000).unwrap();
        assert_eq!(kind(rig.root(|rig| rig.slice(outer, 8, len).unwrap())), form);
        assert_eq!(rig.slice(outer, usize::MAX, 2), None);
        rig.minor();
        assert_eq!((held(&rig), bits(rig.roots[0]).bytes().next()), (kept, Some(7)));
    }
}

#[test]
fn a_buffer_is_charged_once_to_each_heap_and_once_to_the_account() {
    let mut sender = Rig::new();
    let account = sender.account().clone();
    let mut receiver = Rig::charging(&account);
    let whole = sender.binary(100_000);
    for index in 0..10 {
        let slice = sender.slice(whole, index * 800, 800).unwrap();
        let (copy, words) = receiver.copy(&sender.source(), slice).unwrap();
        assert_eq!((kind(copy), words), (Kind::RefcBinary, 9));
        assert_eq!(
            bits(copy).as_bytes().unwrap().as_ptr(),
            bits(slice).as_bytes().unwrap().as_ptr()
        );
    }
    assert_eq!((held(&sender), held(&receiver)), (100_000, 100_000));
    assert_eq!(account.used_bytes(), 100_000 + 2 * 233 * word::BYTES);
    assert_eq!(receiver.holdings().unwrap()[0].viewed_bytes, 1000);
    drop((sender, receiver));
    assert_eq!(account.used_bytes(), 0);
}

#[test]
fn appending_copies_only_when_the_capacity_doubles_even_across_collections() {
    let mut rig = Rig::new();
    rig.root(|rig| rig.binary(64));
    let mut capacities = Vec::new();
    for step in 0..5000 {
        let (last, before) = (rig.roots[0], held(&rig));
        rig.roots[0] = rig.append(last, Bits::from(&[7])).unwrap();
        capacities.extend(Some(held(&rig) - before).filter(|&added| added > 0));
        if step % 100 == 0 {
            rig.next();
        }
    }
    assert_eq!(capacities, [256, 512, 1024, 2048, 4096, 8192]);
    assert_eq!(bits(rig.roots[0]), Bits::from(&[7; 5064]));
}

#[test]
fn an_append_does_without_spare_room_that_a_budget_refuses() {
    let mut rig = Rig::with(|options| options.max_heap_bytes = Some(233 * word::BYTES + 25_000));
    let base = rig.root(|rig| rig.binary(10_000));
    rig.append(base, Bits::from(&[7])).unwrap();
    assert_eq!(held(&rig), 20_001);
    assert_eq!(rig.safepoint().unwrap().trigger, Trigger::OffHeap);
}

#[test]
fn reaching_the_off_heap_limit_runs_a_minor_collection() {
    let mut rig = Rig::new();
    rig.resource((), FIRST_LIMIT_BYTES - word::BYTES);
    assert!(!rig.wants_collection());
    rig.resource((), word::BYTES);
    let stats = rig.sweep(Sweep::Wanted);
    assert_eq!((stats.kind, stats.trigger, stats.off_heap_words), (Minor, Trigger::OffHeap, 0));
}

#[test]
fn the_off_heap_limit_follows_the_survivors_and_the_live_words() {
    for (live, more) in [(2, 50_000), (70_000, 70_009)] {
        let mut rig = Rig::new();
        rig.keep(live);
        rig.root(|rig| rig.resource((), 50_000 * word::BYTES));
        rig.full();
        rig.resource((), (more - 1) * word::BYTES);
        assert!(!rig.wants_collection());
        rig.resource((), word::BYTES);
        assert!(rig.wants_collection());
    }
}

#[test]
fn pressure_that_a_minor_collection_barely_relieved_makes_the_next_one_full() {
    for also_requested in [false, true] {
        let press = |rig: &mut Rig| {
            rig.resource((), held(rig) - word::BYTES);
            rig.root(|rig| rig.resource((), word::BYTES));
            if also_requested { rig.next() } else { rig.sweep(Sweep::Wanted) }
        };
        let mut rig = Rig::new();
        rig.keep(100);
        rig.root(|rig| rig.resource((), FIRST_LIMIT_BYTES));
        rig.full();
        assert_eq!(press(&mut rig).kind, Minor);
        rig.roots.clear();
        assert_eq!(rig.minor().off_heap_words, 46_422);
        let stats = press(&mut rig);
        assert_eq!((stats.kind, stats.off_heap_words), (Full, 1));
    }
}

#[test]
fn buffers_that_die_old_are_swept_although_minor_collections_keep_raising_the_limit() {
    let mut rig = Rig::new();
    rig.keep(10_000);
    rig.full();
    rig.roots.push(word::NIL);
    for _ in 0..300 {
        rig.roots[1] = rig.resource((), FIRST_LIMIT_BYTES / 10);
        rig.next();
        rig.next();
        assert!(held(&rig) < 3 * FIRST_LIMIT_BYTES);
    }
    assert!(rig.stats().full_collections < 20);
}

#[test]
fn a_value_is_dropped_by_the_collection_that_finds_it_dead_or_with_the_heap() {
    let (mut rig, value) = (Rig::new(), Arc::new(()));
    (0..3).for_each(|_| _ = rig.root(|rig| rig.resource(value.clone(), 0)));
    rig.minor();
    rig.roots.pop();
    rig.minor();
    assert_eq!(Arc::strong_count(&value), 3);
    rig.roots.pop();
    rig.minor();
    assert_eq!(Arc::strong_count(&value), 3, "a minor collection leaves old cells alone");
    rig.full();
    assert_eq!(Arc::strong_count(&value), 2);
    drop(rig);
    assert_eq!(Arc::strong_count(&value), 1);
}

#[test]
fn a_drop_that_panics_leaves_the_heap_whole() {
    struct Panics;
    impl Drop for Panics {
        fn drop(&mut self) {
            panic!("in a resource");
        }
    }
    let mut rig = Rig::new();
    let account = rig.account().clone();
    rig.root(|rig| rig.resource(Panics, 500));
    (0..2).for_each(|_| _ = rig.resource(Panics, 100));
    assert!(catch_unwind(AssertUnwindSafe(|| rig.full())).is_err());
    assert_eq!((rig.verify(), account.used_bytes()), (Ok(()), 233 * word::BYTES + 500));
    assert!(catch_unwind(AssertUnwindSafe(|| drop(rig))).is_err());
    assert_eq!(account.used_bytes(), 0);
}

#[test]
fn a_minor_collection_never_visits_a_million_old_binaries() {
    let (mut rig, count) = (Rig::new(), if cfg!(termheap_slow) { 5000 } else { 1_000_000 });
    let buffer = off_heap::Buffer::from_vec(vec![0; 100], rig.account()).unwrap();
    rig.roots.push(term_abi::word::NIL);
    for _ in 0..count {
        // SAFETY: the view is the whole buffer.
        let binary = unsafe { rig.share(&buffer, 0, 800) }.unwrap();
        rig.roots[0] = rig.cons(binary, rig.roots[0]);
    }
    rig.minor();
    assert_eq!(rig.minor().promoted_words, 11 * count);
    // A sweep that visited them would reverse their chain.
    let cells = |rig: &Rig| rig.areas().next().map(|(_, words)| words.to_vec());
    let before = cells(&rig);
    assert_eq!(rig.minor().promoted_words, 0);
    assert!(cells(&rig) == before);
}
