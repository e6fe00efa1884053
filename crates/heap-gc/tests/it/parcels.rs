//! Terms outside any heap: copied in, adopted or pinned.

use std::sync::Arc;

use heap_blocks::{Account, Shared};
use heap_gc::CollectionKind::Full;
use heap_gc::{AreaKind, Parcel, Sharing, Sweep, Trigger};
use term_abi::Word;
use term_abi::word::{self, BYTES};

use crate::graph::digest;
use crate::rig::{Rig, literal, load};

/// A parcel of what `make` builds in a heap that then ends.
pub(crate) fn parcel(account: &Account, make: impl FnOnce(&mut Rig) -> Word) -> Parcel {
    let mut rig = Rig::charging(account);
    let term = make(&mut rig);
    rig.parcel(term, Sharing::Flatten).unwrap()
}

/// 100 words, with a buffer of 1,000 bytes.
pub(crate) fn mixed(rig: &mut Rig) -> Word {
    let elements = [rig.binary(1000), rig.blob(87), literal()];
    rig.tuple(&elements)
}

#[test]
fn a_parcel_has_exactly_its_size_and_can_be_copied_in_again_and_again() {
    let mut rig = Rig::new();
    let account = rig.account().clone();
    let parcel = parcel(&account, mixed);
    assert_eq!((parcel.as_words().len(), account.used_bytes()), (100, 100 * BYTES + 1000));
    let expected = digest(parcel.root());
    (0..3).for_each(|_| _ = rig.root(|rig| rig.unpack(&parcel).unwrap()));
    drop(parcel);
    assert_eq!(rig.full().live_words, 300);
    assert!(rig.roots.iter().all(|&copy| digest(copy) == expected));
    drop(rig);
    assert_eq!(account.used_bytes(), 0);
}

#[test]
fn adoption_takes_over_the_block_its_buffers_and_its_charge() {
    let mut rig = Rig::new();
    rig.blob(2);
    let mut parcel = parcel(rig.account(), mixed);
    let (root, charged) = (parcel.root(), rig.account().used_bytes());
    assert_eq!(rig.root(|rig| rig.adopt(&mut parcel).unwrap()), root);
    assert_eq!(
        (parcel.root(), parcel.as_words().len(), rig.adopt(&mut parcel)),
        (word::NIL, 0, None)
    );
    drop(parcel);
    assert_eq!((rig.account().used_bytes(), rig.stats().charged_bytes), (charged, charged));
    assert_eq!((rig.area_of(root), rig.verify()), (Some(AreaKind::Adopted), Ok(())));
    let expected = digest(root);
    assert_eq!((rig.minor().fragments_merged, digest(rig.roots[0])), (1, expected));
}

#[test]
fn adoption_is_declined_without_a_block_without_room_or_by_another_account() {
    let with_block = |mut rig: Rig| {
        rig.blob(2);
        rig
    };
    let large_buffer = |rig: &mut Rig| rig.binary(2000 * BYTES);
    let large_tuple = |rig: &mut Rig| rig.blob(2000);
    let cases = [
        (Rig::new(), mixed as fn(&mut Rig) -> Word, true),
        (with_block(Rig::new()), mixed, false),
        (with_block(Rig::budgeted(900)), mixed, true),
        (with_block(Rig::budgeted(2000)), large_buffer, true),
        (with_block(Rig::budgeted(2000)), large_tuple, true),
    ];
    for (mut rig, make, same_account) in cases {
        let account =
            if same_account { rig.account().clone() } else { Account::new(None).unwrap() };
        let mut parcel = parcel(&account, make);
        let unchanged = (rig.fingerprint(), digest(parcel.root()));
        assert_eq!(rig.adopt(&mut parcel), None);
        assert_eq!((rig.fingerprint(), digest(parcel.root())), unchanged);
        drop((parcel, rig));
        assert_eq!(account.used_bytes(), 0);
    }
}

#[test]
fn a_heap_with_no_block_can_take_over_a_parcel_as_its_block() {
    let mut rig = Rig::new();
    let mut parcel = parcel(rig.account(), mixed);
    let (expected, charged) = (digest(parcel.root()), rig.account().used_bytes());
    // SAFETY: all rigs have one host.
    let root = rig.root(|rig| unsafe { rig.take_over(&mut parcel) }.unwrap());
    assert_eq!((rig.area_of(root), rig.account().used_bytes()), (Some(AreaKind::Young), charged));
    rig.keep(2);
    assert_eq!((rig.verify(), rig.minor().live_words), (Ok(()), 102));
    assert_eq!(digest(rig.roots[0]), expected);
}

#[test]
fn adopted_words_ask_for_a_collection_at_the_size_of_the_block_and_do_not_grow_it() {
    let mut rig = Rig::new();
    rig.blob(2);
    for _ in 0..10 {
        let wanted = [100, 132, 2].map(|words| {
            let mut parcel = parcel(rig.account(), |rig| rig.blob(words));
            rig.adopt(&mut parcel).unwrap();
            rig.wants_collection()
        });
        assert_eq!(wanted, [false, false, true]);
        let stats = rig.sweep(Sweep::Wanted);
        assert_eq!((stats.trigger, stats.block_words), (Trigger::Messages, 233));
    }
}

#[test]
fn a_pin_lasts_until_a_full_sweep_finds_no_pointer_into_its_parcel() {
    let (mut rig, value) = (Rig::new(), Arc::new(()));
    let make = |rig: &mut Rig| {
        let handle = rig.resource(value.clone(), 0);
        rig.tuple(&[handle])
    };
    let parcels = [(); 5].map(|()| Shared::new(parcel(rig.account(), make)).unwrap());
    for parcel in &parcels {
        assert_eq!([(); 2].map(|()| rig.pin(parcel)), [Ok(parcel.root()); 2]);
    }
    let inside = load(parcels[2].root(), 1);
    drop(parcels);
    rig.root(|rig| rig.tuple(&[inside]));
    rig.minor();
    rig.minor();
    assert_eq!(Arc::strong_count(&value), 6);
    assert_eq!((rig.full().live_words, Arc::strong_count(&value)), (2, 2));
    assert!(load(rig.roots[0], 1) == inside && !rig.owns(inside));
    drop(rig);
    assert_eq!(Arc::strong_count(&value), 1);
}

#[test]
fn a_copy_that_leaves_a_heap_copies_what_it_has_pinned() {
    let (mut from, mut to) = (Rig::new(), Rig::new());
    let pinned = Shared::new(parcel(from.account(), mixed)).unwrap();
    let term = from.pin(&pinned).unwrap();
    let (copy, words) = to.copy(&from.source(), term).unwrap();
    drop((from, pinned));
    assert_eq!((words, to.owns(copy), to.verify()), (100, true, Ok(())));
}

#[test]
fn retired_parcels_press_a_heap_that_allocates_nothing_to_let_go() {
    let mut rig = Rig::new();
    let (account, mut full_sweeps) = (rig.account().clone(), 0);
    for _ in 0..200 {
        let value = Shared::new(parcel(&account, |rig| rig.blob(5000))).unwrap();
        rig.pin(&value).unwrap();
        value.retire();
        full_sweeps += usize::from(rig.safepoint().is_some_and(|stats| stats.kind == Full));
        assert!(account.used_bytes() < 3 * 46_422 * BYTES);
    }
    assert!((5..20).contains(&full_sweeps));
}

#[test]
fn a_pinned_term_larger_than_the_heap_is_sized_without_a_table() {
    let mut rig = Rig::new();
    let pinned = Shared::new(parcel(rig.account(), |rig| rig.list(2000))).unwrap();
    let term = rig.pin(&pinned).unwrap();
    let (copy, allocations) = testkit::count_allocations(|| rig.parcel(term, Sharing::Flatten));
    assert_eq!((copy.unwrap().as_words().len(), allocations), (4000, 1));
}

#[test]
fn each_pin_counts_as_a_root_in_sizing() {
    let mut rig = Rig::new();
    let parcels = Vec::from_iter(
        (0..300).map(|_| Shared::new(parcel(rig.account(), |rig| rig.list(1))).unwrap()),
    );
    parcels.iter().for_each(|parcel| _ = rig.pin(parcel).unwrap());
    rig.keep(2);
    assert_eq!(rig.minor().block_words, 610);
}

#[test]
fn a_parcel_is_not_adopted_if_its_words_and_its_buffer_fit_the_budget_only_one_at_a_time() {
    for (budget, is_adopted) in [(2000, false), (3000, true)] {
        let mut rig = Rig::budgeted(budget);
        rig.blob(2);
        let mut parcel = parcel(rig.account(), |rig| {
            let elements = [rig.binary(1200 * BYTES), rig.blob(1200)];
            rig.tuple(&elements)
        });
        assert_eq!(rig.adopt(&mut parcel).is_some(), is_adopted);
        assert!(rig.stats().charged_bytes <= budget * BYTES);
    }
}
