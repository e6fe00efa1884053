//! Flat and sharing copies between heaps.

use heap_blocks::{Account, AllocError, Limit};
use heap_gc::{DEFAULT_MAX_COPY_WORDS, Sharing};
use term_abi::layout::map_node;
use term_abi::{Kind, Word, word};
use testkit::count_allocations;

use crate::graph::{Graph, digest};
use crate::rig::{Rig, literal, load};

/// `levels` of `{T, T}`.
fn doubled(rig: &mut Rig, levels: usize) -> Word {
    (0..levels).fold(word::NIL, |inner, _| rig.tuple(&[inner, inner]))
}

fn limit_of<T>(result: Result<T, AllocError>) -> Option<(Limit, usize)> {
    let Err(AllocError::LimitExceeded { limit, asked, allowed }) = result else { return None };
    assert!(asked > allowed);
    Some((limit, allowed))
}

#[test]
fn a_flat_copy_repeats_shared_cells_and_the_other_kind_keeps_them() {
    for levels in [1, 3, 9, 10, if cfg!(termheap_slow) { 11 } else { 16 }] {
        let (mut from, mut to) = (Rig::new(), Rig::new());
        let term = doubled(&mut from, levels);
        let (flat, flat_words) = to.copy(&from.source(), term).unwrap();
        let (kept, kept_words) = to.copy(&from.source().sharing(Sharing::Keep), term).unwrap();
        assert_eq!((flat_words, kept_words), (3 * ((1 << levels) - 1), 3 * levels));
        assert_eq!(to.used_words(), flat_words + kept_words);
        assert!(Graph::of(&[kept]).same_shape(&Graph::of(&[term])));
        let expected = digest(term);
        drop(from);
        assert_eq!((digest(flat), to.verify()), (expected, Ok(())));
    }
}

#[test]
fn an_exponential_copy_is_refused_at_once() {
    let (mut from, mut to) = (Rig::new(), Rig::new());
    let term = doubled(&mut from, 100);
    let too_large = Some((Limit::MessageWords, DEFAULT_MAX_COPY_WORDS));
    assert_eq!(limit_of(to.copy(&from.source(), term)), too_large);
    assert!(!to.wants_collection(), "no collection would help");
    let unlimited = from.source().max_words(usize::MAX);
    assert_eq!(to.copy(&unlimited, term), Err(AllocError::OutOfMemory));
    assert_eq!(to.account().used_bytes(), 0);
}

#[test]
fn a_copy_may_have_exactly_the_most_words() {
    let mut from = Rig::new();
    let (list, tree) = (from.list(2000), doubled(&mut from, 12));
    let cases = [
        (list, Sharing::Flatten, 4000),
        (tree, Sharing::Flatten, 12_285),
        (tree, Sharing::Keep, 36),
    ];
    for (term, sharing, words) in cases {
        let copy = |most| Rig::new().copy(&from.source().sharing(sharing).max_words(most), term);
        assert_eq!(copy(words).unwrap().1, words);
        assert_eq!(limit_of(copy(words - 1)), Some((Limit::MessageWords, words - 1)));
    }
}

#[test]
fn sizing_stops_when_it_passes_the_room() {
    let (mut from, mut to) = (Rig::new(), Rig::budgeted(100));
    let list = from.list(10_000);
    let refusal = Limit::Heap.exceeded(102 * word::BYTES, 100 * word::BYTES);
    assert_eq!(to.copy(&from.source(), list), Err(refusal));
    let account = Account::new(Some(100 * word::BYTES)).unwrap();
    // SAFETY: the list is a term of the source.
    let plan = unsafe { from.source().plan(list, &account) };
    assert_eq!(plan.err(), Some(Limit::Memory.exceeded(102 * word::BYTES, 100 * word::BYTES)));
}

#[test]
fn immediates_and_literals_are_not_copied() {
    let (mut from, mut to) = (Rig::new(), Rig::new());
    let holder = from.tuple(&[literal()]);
    for source in [from.source(), from.source().sharing(Sharing::Keep)] {
        for term in [word::OK, literal()] {
            assert_eq!(to.copy(&source, term), Ok((term, 0)));
        }
        let (copy, words) = to.copy(&source, holder).unwrap();
        assert_eq!((load(copy, 1), words), (literal(), 2));
    }
}

#[test]
fn a_small_copy_or_a_long_list_makes_no_host_allocation() {
    let (mut from, mut to) = (Rig::new(), Rig::with(|options| options.min_heap_words = 30_000));
    to.blob(2);
    let long = (0..5000).fold(word::NIL, |tail, _| {
        let head = from.tuple(&[word::OK]);
        from.cons(head, tail)
    });
    for term in [doubled(&mut from, 8), long] {
        assert_eq!(count_allocations(|| to.copy(&from.source(), term).unwrap()).1, 0);
    }
}

#[test]
fn a_copy_clears_edit_tokens() {
    let (mut from, mut to) = (Rig::new(), Rig::new());
    let leaf = from.cell(Kind::MapNode, &[1, 0b111, word::OK, word::OK]);
    let stub = from.cell(Kind::TreeMap, &[1, 0b110, leaf]);
    let (copy, _) = to.copy(&from.source(), stub).unwrap();
    let edits = |stub| [stub, load(stub, 3)].map(|cell| load(cell, map_node::EDIT));
    assert_eq!((edits(copy), edits(stub)), ([0, map_node::LEAF_BIT], [0b110, 0b111]));
}

#[test]
fn a_copy_whose_buffers_do_not_fit_changes_neither_heap() {
    for before in [0, 5, 116] {
        let (mut from, mut to) = (Rig::new(), Rig::budgeted(1000));
        to.list(before);
        let binaries = [100, 1000 * word::BYTES].map(|bytes| from.binary(bytes));
        let term = from.tuple(&binaries);
        let unchanged = (from.fingerprint(), to.fingerprint());
        assert_eq!(
            limit_of(to.copy(&from.source(), term)),
            Some((Limit::Heap, 1000 * word::BYTES))
        );
        assert_eq!((from.fingerprint(), to.fingerprint()), unchanged);
        let account = from.account().clone();
        drop(from);
        assert_eq!((account.used_bytes(), to.verify()), (0, Ok(())));
    }
}
