//! Each operation with each of its host allocations refused.

use heap_blocks::{AllocError, Shared, trim_caches};
use heap_gc::{HeapError, Parcel, Sharing, Stress, Sweep};
use off_heap::Bits;
use term_abi::{Word, word};
use testkit::fail_each_allocation;

use crate::graph::Graph;
use crate::parcels::{mixed, parcel};
use crate::rig::{Rig, TestHost};

/// A heap with mature cells, a full block and a buffer.
fn crowded() -> Rig {
    let mut rig = Rig::new();
    rig.root(mixed);
    rig.minor();
    rig.blob(rig.stats().block_words - 100);
    trim_caches();
    rig
}

/// A term whose copies need a work stack, a memo table and a larger table of buffers.
fn awkward(rig: &mut Rig) -> Word {
    let binaries = [(); 8].map(|()| rig.binary(100));
    let leaf = rig.tuple(&binaries);
    let deep = (0..40).fold(leaf, |inner, _| rig.tuple(&[inner, word::NIL]));
    (0..4).fold(deep, |inner, _| rig.tuple(&[inner, inner]))
}

/// Checks that `operation` fails exactly when an allocation is refused, and then changes nothing.
fn is_atomic<S, T>(
    extra: impl Fn(&mut Rig) -> S,
    operation: impl Fn(&mut Rig, &mut S) -> Result<T, AllocError>,
) {
    for make in [Rig::new, crowded] {
        let setup = || {
            let mut rig = make();
            (extra(&mut rig), rig.fingerprint(), rig)
        };
        let refusals = fail_each_allocation(
            setup,
            |(state, _, rig)| operation(rig, state).map(drop),
            |(state, unchanged, mut rig), result, refused| {
                assert_eq!(result.err(), refused.then_some(AllocError::OutOfMemory));
                assert!(!refused || rig.fingerprint() == unchanged);
                rig.verify().unwrap();
                let account = rig.account().clone();
                drop((state, rig));
                assert_eq!(account.used_bytes(), 0);
            },
        );
        assert!(refusals > 0);
    }
}

#[test]
fn constructors_are_atomic() {
    is_atomic(|_| (), |rig, ()| rig.reserve(10));
    is_atomic(|_| (), |rig, ()| rig.bitstring(&[Bits::from(&[1; 10])]));
    is_atomic(|_| (), |rig, ()| rig.bitstring(&[Bits::from(&[1; 100])]));
    is_atomic(|rig| rig.binary(100), |rig, base| rig.append(*base, Bits::from(&[1])));
}

#[test]
fn copies_are_atomic() {
    let source = |to: &mut Rig| {
        let mut from = Rig::charging(to.account());
        (awkward(&mut from), from)
    };
    for sharing in [Sharing::Flatten, Sharing::Keep] {
        is_atomic(source, |to, (term, from)| to.copy(&from.source().sharing(sharing), *term));
        is_atomic(source, |_, (term, from)| from.parcel(*term, sharing));
    }
    is_atomic(|to| parcel(to.account(), awkward), |to, parcel| to.unpack(parcel));
}

#[test]
fn adopting_and_pinning_are_atomic() {
    let beside_a_block = |rig: &mut Rig| {
        rig.blob(2);
        parcel(rig.account(), awkward)
    };
    is_atomic(beside_a_block, |rig, parcel| rig.adopt(parcel).ok_or(AllocError::OutOfMemory));
    let shared = |rig: &mut Rig| Shared::new(parcel(rig.account(), mixed)).unwrap();
    is_atomic(shared, |rig, parcel: &mut Shared<Parcel>| rig.pin(parcel));
}

#[test]
fn checks_report_exhaustion() {
    let exhausted = |error| match error {
        HeapError::Alloc(error) => error,
        other => panic!("{other}"),
    };
    is_atomic(|rig| rig.root(awkward), |rig, _| rig.verify().map_err(exhausted));
    is_atomic(awkward, |rig, term| rig.admit_exactly(*term, &TestHost).map_err(exhausted));
    is_atomic(awkward, |rig, _| rig.holdings());
    is_atomic(awkward, |rig, term| rig.live_holdings(&mut [*term][..], []));
}

#[test]
fn a_collection_either_fails_with_the_heap_untouched_or_completes() {
    for sweep in [Sweep::Wanted, Sweep::Full, Sweep::Hibernate] {
        for stress in [None, Some(Stress::Minor)] {
            let setup = || {
                let mut rig = crowded();
                rig.change(|options| options.stress = stress);
                // A dead message makes the block worth leaving again.
                let message = parcel(rig.account(), |rig| rig.blob(20_000));
                rig.unpack(&message).unwrap();
                drop(message);
                trim_caches();
                (rig.fingerprint(), Graph::of(&rig.roots), rig)
            };
            let mut failures = 0;
            let refusals = fail_each_allocation(
                setup,
                |(_, _, rig)| rig.collect(sweep),
                |(unchanged, graph, mut rig), result, _| {
                    rig.verify().unwrap();
                    if result.is_err() {
                        assert_eq!(result, Err(AllocError::OutOfMemory.into()));
                        assert_eq!(rig.fingerprint(), unchanged);
                        failures += 1;
                        rig.blob(1000);
                        rig.sweep(sweep);
                    }
                    assert!(Graph::of(&rig.roots).same_shape(&graph));
                    assert_eq!(rig.used_words(), 100);
                },
            );
            assert_eq!(failures, if sweep == Sweep::Wanted { 2 } else { 1 });
            assert!(refusals > failures);
        }
    }
}
