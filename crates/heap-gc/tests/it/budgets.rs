//! A heap's own budget, and the limit of its account.

use heap_blocks::{Account, AllocError, Limit};
use heap_gc::CollectionKind::{Full, Minor};
use heap_gc::Sweep;
use off_heap::Bits;
use term_abi::word::{self, BYTES};
use testkit::{below, check};

use crate::rig::Rig;

/// A heap limited to `words` by its own budget, and one limited by its account.
fn both(words: usize) -> [(Rig, Limit); 2] {
    let account = Account::new(Some(words * BYTES)).unwrap();
    [(Rig::budgeted(words), Limit::Heap), (Rig::charging(&account), Limit::Memory)]
}

#[test]
fn a_refusal_names_the_limit_changes_nothing_and_requests_a_full_sweep() {
    for (mut rig, limit) in both(1000) {
        rig.keep(10);
        let unchanged = rig.fingerprint();
        let refusal = limit.exceeded(1001 * BYTES, 1000 * BYTES);
        assert_eq!((rig.check_room(767), rig.wants_collection()), (Ok(()), false));
        assert_eq!(rig.reserve(768).err(), Some(refusal));
        assert_eq!(rig.check_room(768), Err(refusal));
        assert_eq!(rig.bitstring(&[Bits::from(&[0; 768 * BYTES])]), Err(refusal));
        assert_eq!(rig.fingerprint(), unchanged);
        assert_eq!(rig.sweep(Sweep::Wanted).kind, Full);
    }
}

#[test]
fn a_fragment_is_cut_to_what_is_free() {
    for (mut rig, _) in both(1000) {
        let conses = std::iter::from_fn(|| rig.try_cons(word::NIL, word::NIL).ok()).count();
        assert_eq!(rig.stats().charged_bytes, 1000 * BYTES);
        assert!((497..=500).contains(&conses));
    }
}

#[test]
fn a_new_block_takes_at_most_half_of_what_the_live_words_and_buffers_leave() {
    for (mut rig, _) in both(10_000) {
        rig.change(|options| options.min_heap_words = 100_000);
        rig.keep(991);
        assert_eq!(rig.stats().block_words, 991 + 9009 / 2);
        rig.root(|rig| rig.resource((), 2000 * BYTES));
        assert_eq!(rig.full().block_words, 1000 + 7000 / 2);
    }
}

#[test]
fn a_budget_is_tight_once_a_quarter_is_charged() {
    for (buffer_words, kind) in [(2266, Minor), (2267, Full)] {
        for (mut rig, _) in both(10_000) {
            rig.resource((), buffer_words * BYTES);
            assert_eq!(rig.next().kind, kind);
        }
    }
}

#[test]
fn a_minor_collection_that_would_not_fit_is_a_full_sweep() {
    for (mut rig, _) in both(10_000) {
        rig.keep(1800);
        rig.sweep(Sweep::Hibernate);
        rig.blob(500);
        assert_eq!(rig.next().kind, Full);
    }
}

#[test]
fn the_off_heap_limit_is_capped_from_the_start() {
    for (mut rig, _) in both(10_000) {
        rig.resource((), 4999 * BYTES);
        assert!(!rig.wants_collection());
        rig.resource((), BYTES);
        assert!(rig.wants_collection());
    }
}

#[test]
fn a_lowered_budget_is_met_at_the_next_safepoint_unless_the_live_words_pass_it() {
    let mut rig = Rig::new();
    rig.keep(1000);
    rig.blob(5000);
    rig.change(|options| options.max_heap_bytes = Some(1200 * BYTES));
    assert_eq!(rig.sweep(Sweep::Wanted).block_words, 1100);
    rig.change(|options| options.max_heap_bytes = Some(0));
    assert_eq!(rig.sweep(Sweep::Wanted).block_words, 1000);
    assert!(matches!(rig.reserve(1), Err(AllocError::LimitExceeded { allowed: 0, .. })));
}

#[test]
fn a_heap_over_a_shared_limit_does_not_harm_another() {
    let account = Account::new(Some(2000 * BYTES)).unwrap();
    let (mut greedy, mut modest) = (Rig::charging(&account), Rig::charging(&account));
    modest.keep(100);
    while greedy.reserve(1).is_ok() {}
    for _ in 0..1000 {
        modest.cons(word::NIL, word::NIL);
        modest.next();
        assert!(account.used_bytes() <= 2000 * BYTES);
    }
}

#[test]
fn garbage_never_exhausts_a_budget_that_the_live_data_fits() {
    const BUDGET: usize = 40_000;

    #[derive(Clone, Debug)]
    struct Section {
        slot: usize,
        per_mille: usize,
        buffers: bool,
    }

    impl quickcheck::Arbitrary for Section {
        fn arbitrary(generator: &mut quickcheck::Gen) -> Section {
            let [slot, per_mille, buffers] = [12, 1000, 2].map(|bound| below(generator, bound));
            Section { slot, per_mille, buffers: buffers == 1 }
        }
    }

    fn property(sections: Vec<Section>) {
        for (mut rig, _) in both(BUDGET) {
            let mut live = [0; 4];
            rig.roots = vec![word::NIL; 4];
            // The live data that a full sweep last saw is at most the most that there ever was.
            let mut most_live = 0;
            for Section { slot, per_mille, buffers } in &sections {
                let words = 12 + (BUDGET - most_live) / 4 * per_mille / 1100;
                let term = match buffers {
                    true => rig.resource((), (words - 9) * BYTES),
                    false => rig.list(words as isize / 2),
                };
                if *slot < 4 {
                    (rig.roots[*slot], live[*slot]) = (term, words);
                }
                most_live = most_live.max(live.iter().sum());
                rig.safepoint();
                assert!(rig.stats().charged_bytes <= BUDGET * BYTES);
            }
        }
    }
    check(200, 100, property as fn(_));
}
