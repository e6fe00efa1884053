//! Each kind of damage is reported.

use std::collections::HashSet;

use map_tree::verify;
use term_abi::layout::map_node::{COUNT, KEYS};
use term_abi::layout::tree_map::ROOT;
use term_abi::word::{self, NIL, small};
use term_abi::{Kind, Word};

use crate::host::{Host, evens, slot};

/// Asserts that the verifier complains of `fault` while one word is changed.
#[track_caller]
pub(crate) fn spoil(
    host: &Host,
    map: Word,
    (cell, index, value): (Word, usize, Word),
    fault: &str,
) {
    // SAFETY: the slot exists, and only the verifier reads the damage.
    let swap = |value| unsafe { word::boxed_cell(cell).add(index).replace(value) };
    let old = swap(value);
    let verdict = host.verify(map);
    swap(old);
    assert!(verdict.is_err_and(|found| found.contains(fault)), "{verdict:?}");
    assert_eq!(host.verify(map), Ok(()));
}

#[test]
fn damage_to_a_tree() {
    let host = Host::default();
    let map = host.build(&evens(512)).0.to_word();
    let root = slot(map, ROOT);
    let branch = slot(root, KEYS + 2);
    let (leaf, last_leaf) = (slot(branch, KEYS + 17), slot(branch, KEYS + 31));
    let first_of_second = slot(slot(root, KEYS + 3), KEYS + 16);
    for (damage, fault) in [
        ((map, COUNT, 511), "miscounts"),
        ((branch, COUNT, 255), "miscounts"),
        ((map, ROOT, NIL), "consumed"),
        ((map, ROOT, leaf), "miscounts"),
        ((leaf, KEYS + 3, small(0)), "out of order"),
        ((last_leaf, KEYS + 15, small(512)), "out of order"),
        ((leaf, KEYS, small(31)), "first key"),
        ((leaf, 0, word::header(Kind::MapNode, 2 + 14)), "too few"),
        ((branch, KEYS + 17, small(1)), "not a node"),
        ((branch, KEYS + 17, host.boxed(1)), "not a node"),
        ((root, KEYS + 3, first_of_second), "depth"),
        ((branch, KEYS + 31, branch), "too deep"),
    ] {
        spoil(&host, map, damage, fault);
    }
    assert_eq!(host.verify(leaf), Err("a tree is small enough to be flat"));
}

#[test]
fn damage_to_a_flat_map() {
    let host = Host::default();
    let map = host.build(&evens(3)).0.to_word();
    spoil(&host, map, (map, 3, small(0)), "out of order");
    spoil(&host, map, (map, 0, word::header(Kind::Map, 5)), "wrong size");
    spoil(&host, map, (map, 0, word::header(Kind::Tuple, 6)), "not a map");
}

#[test]
fn shared_nodes_are_checked_once() {
    let host = Host::default();
    let old = host.build(&evens(512)).0;
    let mut seen = HashSet::new();
    let mut asked = 0;
    // SAFETY: the host frees nothing.
    unsafe {
        let new = old.insert(small(0), NIL, &host, &mut &host).unwrap();
        for map in [old, new] {
            let mut first_visit = |node| {
                asked += 1;
                seen.insert(node)
            };
            assert_eq!(verify(map.to_word(), &host, &mut first_visit), Ok(Ok(())));
        }
    }
    // 35 nodes, then a new root with 2 children, of which the new one has 16.
    assert_eq!((seen.len(), asked), (35 + 3, 35 + 1 + 2 + 16));
}
