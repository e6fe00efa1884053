//! Which raw words a heap accepts as its terms.

use heap_blocks::Shared;
use term_abi::{Kind, Word, word};
use testkit::check;

use crate::graph::Graph;
use crate::parcels::{mixed, parcel};
use crate::rig::{Rig, TestHost, literal};

/// A heap with a root in each kind of area that it may read.
pub(crate) fn everywhere() -> Rig {
    let mut rig = Rig::new();
    rig.root(mixed);
    rig.minor();
    rig.root(|rig| rig.list(3));
    rig.minor();
    rig.root(|rig| rig.list(3));
    rig.keep(300);
    let (mut adopted, pinned) = (parcel(rig.account(), mixed), parcel(rig.account(), mixed));
    rig.root(|rig| rig.adopt(&mut adopted).unwrap());
    rig.root(|rig| rig.pin(&Shared::new(pinned).unwrap()).unwrap());
    rig
}

/// Whether the cheap check and the exact one accept `term`.
fn verdicts(rig: &Rig, term: Word) -> (bool, bool) {
    (rig.admit(term, &TestHost).is_ok(), rig.admit_exactly(term, &TestHost).is_ok())
}

#[test]
fn terms_of_every_area_and_the_hosts_immediates_are_admitted() {
    let rig = everywhere();
    let immediates = [word::NIL, word::EMPTY_TUPLE, word::small(-1)];
    let issued = [word::atom, word::pid, word::port].map(|make| make(99));
    for term in [&Graph::of(&rig.roots).cells[..], &immediates, &issued, &[literal()]].concat() {
        assert_eq!(verdicts(&rig, term), (true, true), "{term:#x}");
    }
}

#[test]
fn foreign_misaligned_and_wrongly_tagged_words_are_refused() {
    let (mut rig, mut other) = (Rig::new(), Rig::new());
    let (tuple, list) = (rig.blob(3), rig.list(1));
    let node = rig.cell(Kind::MapNode, &[1, 1, word::OK, word::OK]);
    let filler = rig.reserve(2).unwrap().as_ptr();
    let top = rig.frame_state().heap_top;
    let mut refused = vec![0, 1, 2, 0x1b, word::header(Kind::Tuple, 1), usize::MAX - 1, node];
    refused.extend([word::atom, word::pid, word::port].map(|make| make(100)));
    refused.extend([tuple ^ 3, list ^ 3, literal() ^ 3, other.blob(2), other.list(1)]);
    refused.extend([word::boxed(filler), word::list(filler), word::boxed(top), word::list(top)]);
    refused.extend((word::BYTES == 8).then_some(tuple + 4));
    for term in refused {
        assert_eq!(verdicts(&rig, term), (false, false), "{term:#x}");
    }
}

#[test]
fn only_the_exact_check_sees_an_interior_pointer_or_a_consumed_map() {
    let mut rig = Rig::new();
    let interior = word::list(word::cell(rig.blob(3)).wrapping_add(1));
    let consumed = rig.cell(Kind::TreeMap, &[0, 0, word::NIL]);
    let holder = rig.cons(word::OK, consumed);
    for term in [interior, consumed, holder] {
        assert_eq!(verdicts(&rig, term), (true, false));
    }
}

#[test]
fn the_exact_check_admits_just_the_cells_among_all_nearby_words() {
    let rig = everywhere();
    let cells = Graph::of(&rig.roots).cells;
    for &root in &rig.roots {
        for term in (root - 100..root + 1000).filter(|&term| !word::is_immediate(term)) {
            assert_eq!(verdicts(&rig, term).1, cells.contains(&term), "{term:#x}");
        }
    }
}

#[test]
fn no_word_is_a_pointer_into_an_empty_heap() {
    fn property(term: Word) {
        assert!(word::is_immediate(term) || verdicts(&Rig::new(), term) == (false, false));
    }
    check(1000, 100, property as fn(_));
}
