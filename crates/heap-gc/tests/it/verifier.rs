//! The verifier on damaged heaps.

use heap_gc::{HeapError, Roots};
use off_heap::Bits;
use term_abi::layout::{refc_binary as refc, sub_binary};
use term_abi::{Kind, Word, word};

use crate::admission::everywhere;
use crate::graph::{Graph, cell_words};
use crate::rig::{DEFINITION, Rig, TestHost, literal, load, store};

fn cause(rig: &mut Rig) -> &'static str {
    match rig.verify() {
        Err(HeapError::Corrupt(corruption)) => corruption.cause,
        other => other.map(|()| "nothing").unwrap(),
    }
}

/// Checks what the verifier says while one word of a cell is changed.
#[track_caller]
fn finds(rig: &mut Rig, (term, index): (Word, usize), value: Word, expected: &str) {
    assert_eq!(cause(rig), "nothing");
    let was = store(term, index, value);
    let found = cause(rig);
    store(term, index, was);
    assert!(found.contains(expected), "{found}");
}

#[test]
fn a_slot_must_name_the_start_of_a_readable_term() {
    let (mut rig, mut other) = (Rig::new(), Rig::new());
    let (target, node) = (rig.blob(3), rig.cell(Kind::MapNode, &[1, 1, word::OK, word::OK]));
    let filler = word::boxed(rig.reserve(1).unwrap().as_ptr());
    let holder = rig.blob(2);
    let damage = [
        (other.blob(2), "outside the heap"),
        (target + word::BYTES, "not to the start"),
        (literal() + word::BYTES, "not to the start"),
        (target ^ 3, "tag does not suit"),
        (node, "cell that is no term"),
        (filler, "cell that is no term"),
        (word::atom(100), "another runtime"),
        (0, "word that is no term"),
    ];
    for (value, expected) in damage {
        finds(&mut rig, (holder, 1), value, expected);
        rig.roots = vec![value];
        assert_ne!(cause(&mut rig), "nothing");
        rig.roots.clear();
    }
}

#[test]
fn registers_the_failure_word_and_the_top_are_checked() {
    type Damage = fn(&mut term_abi::FrameState);
    let damage: [(Damage, &str); 4] = [
        (|frame| (frame.x[0], frame.live) = (2, 1), "outside the heap"),
        (|frame| frame.failure = 2, "outside the heap"),
        (|frame| frame.live = 17, "too many live registers"),
        (|frame| frame.heap_top = frame.heap_limit.wrapping_add(1), "top outside"),
    ];
    for (damage, expected) in damage {
        let mut rig = Rig::new();
        rig.blob(2);
        // SAFETY: the heap is only verified and dropped.
        damage(unsafe { rig.frame_state_mut() });
        assert!(cause(&mut rig).contains(expected));
    }
}

#[test]
fn a_root_may_be_a_node_only_if_its_owner_says_so() {
    struct Builder(Word);
    // SAFETY: there is one slot.
    unsafe impl Roots for Builder {
        fn slots(&self) -> usize {
            1
        }
        fn visit(&mut self, mut visitor: impl FnMut(&mut Word)) {
            visitor(&mut self.0);
        }
        fn may_be_node(&self, root: Word) -> bool {
            root == self.0
        }
    }
    let mut rig = Rig::new();
    let node = rig.root(|rig| rig.cell(Kind::MapNode, &[1, 1, word::OK, word::OK]));
    assert_eq!(cause(&mut rig), "a root that is a map node");
    assert_eq!((*rig).verify(&mut Builder(node), &TestHost), Ok(()));
}

#[test]
fn headers_and_contents_must_be_in_their_one_form() {
    let mut rig = Rig::new();
    let float = rig.cell(Kind::Float, &[0; 8 / word::BYTES]);
    let bignum = rig.cell(Kind::Bignum, &[0, word::MAX_SMALL as usize + 1]);
    let long = rig.cell(Kind::Bignum, &[0, 0, 1]);
    let bits = rig.bitstring(&[Bits::from(&[0]).slice(0, 3).unwrap()]).unwrap();
    let fun = rig.cell(Kind::FunClosure, &[DEFINITION]);
    let pid = rig.cell(Kind::External, &[0, word::OK, 1, 2, 3]);
    let damage = [
        ((float, 8 / word::BYTES), Word::MAX),
        ((bignum, 1), 1),
        ((bignum, 1), 2),
        ((bignum, 2), word::MAX_SMALL as usize),
        ((long, 3), 0),
        ((bits, 1), 0),
        ((bits, 1), usize::MAX),
        ((bits, 2), 0x10usize.to_le()),
        ((bits, 2), 0x100usize.to_le()),
        ((fun, 1), DEFINITION + 8),
        ((pid, 1), 3),
        ((pid, 2), word::NIL),
    ];
    for (slot, value) in damage {
        finds(&mut rig, slot, value, "contents");
    }
    finds(&mut rig, (fun, 0), 31 << word::KIND_SHIFT, "no known kind");
    finds(&mut rig, (pid, 0), word::header(Kind::Map, 5), "size");
    finds(&mut rig, (pid, 0), word::header(Kind::Tuple, 6), "passes the end");
}

#[test]
fn the_children_of_a_tree_must_be_nodes() {
    let mut rig = Rig::new();
    let (tuple, leaf) = (rig.blob(2), rig.cell(Kind::MapNode, &[1, 1, word::OK, word::OK]));
    let branch = rig.cell(Kind::MapNode, &[1, 0, word::OK, leaf]);
    let stub = rig.cell(Kind::TreeMap, &[1, 0, branch]);
    finds(&mut rig, (stub, 3), tuple, "child is no node");
    finds(&mut rig, (branch, 4), word::NIL, "child is no node");
    finds(&mut rig, (branch, 3), leaf, "no term");
}

#[test]
fn no_cell_may_point_to_a_younger_generation() {
    let mut rig = everywhere();
    let [old, mature, young, fragment, adopted, pinned] = rig.roots[..] else { panic!() };
    for newer in [young, fragment, adopted] {
        finds(&mut rig, (old, 3), newer, "an old cell that points to a young one");
        finds(&mut rig, (mature, 0), newer, "a mature cell that points to a newer one");
    }
    finds(&mut rig, (old, 3), mature, "an old cell that points to a young one");
    finds(&mut rig, (old, 3), pinned, "nothing");
    finds(&mut rig, (mature, 0), old, "nothing");
}

#[test]
fn views_the_off_heap_list_and_the_charges_must_match() {
    let mut rig = Rig::new();
    let (first, handle, last) = (rig.binary(100), rig.resource((), 10), rig.binary(200));
    let (slice, tuple) = (rig.slice(first, 8, 600).unwrap(), rig.blob(9));
    let address = |term| word::cell(term).addr();
    let damage = [
        ((first, refc::BITS), 801, "contents"),
        ((first, refc::BITS), 512, "contents"),
        ((first, refc::APPEND_LIMIT), 808, "contents"),
        ((slice, sub_binary::OFFSET), 201, "contents"),
        ((slice, sub_binary::OFFSET), usize::MAX, "contents"),
        ((slice, sub_binary::ORIGINAL), slice, "contents"),
        ((last, refc::LINK), 0, "not on the off-heap list"),
        ((last, refc::LINK), address(last), "wrong cell"),
        ((last, refc::LINK), address(tuple), "wrong cell"),
        ((last, refc::LINK), 0x100, "outside the heap"),
        ((last, refc::LINK), usize::MAX, "misaligned"),
        ((first, refc::OWNER), 0x100, "charges"),
        ((first, refc::OWNER), load(last, refc::OWNER), "charges"),
        ((first, refc::FIRST_BYTE), 0x100, "charges"),
        ((handle, refc::OWNER + 1), 11, "charges"),
        ((handle, 1), 2, "charges"),
    ];
    for (slot, value, expected) in damage {
        finds(&mut rig, slot, value, expected);
    }
}

#[test]
fn no_single_damaged_word_makes_the_verifier_fault_or_pass_a_wild_pointer() {
    let mut rig = everywhere();
    let binary = load(rig.roots[0], 1);
    rig.root(|rig| rig.slice(binary, 8, 600).unwrap());
    rig.root(|rig| rig.resource((), 10));
    let cells = Graph::of(&rig.roots).cells;
    let headers = Kind::ALL.iter().flat_map(|&kind| [3, 8].map(|count| word::header(kind, count)));
    let values: Vec<Word> = headers.chain([0, 0x101, 0x102, usize::MAX, usize::MAX - 3]).collect();
    for &term in cells.iter().filter(|&&term| rig.owns(term)).collect::<Vec<_>>() {
        let first_traced = if word::is_list(term) { 0 } else { 1 + word::untraced(load(term, 0)) };
        for index in 0..cell_words(term).min(10) {
            for value in values.iter().copied().chain([term, load(term, index) ^ 1]) {
                let was = store(term, index, value);
                let found = cause(&mut rig);
                store(term, index, was);
                let wild = index >= first_traced && (value == 0x101 || value == 0x102);
                assert!(!wild || found != "nothing");
            }
        }
    }
}
