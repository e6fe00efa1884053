//! Indexes and directories spare comparisons, and the verifier checks them.

use map_tree::{Map, Tokens};
use term_abi::layout::{indexed_node, tree_map};
use term_abi::word::{self, NIL, small};
use term_abi::{Kind, Word};

use crate::host::{Host, Model, key, slot};

const LEN: usize = 600;

/// Atoms, or boxed keys whose bytes differ within those that count.
fn nth_key(host: &Host, boxed: bool, n: usize) -> Word {
    if boxed { host.boxed((n / 192 * 256 + n % 192) as isize) } else { word::atom(n) }
}

/// The map of the even keys, built at once or one key at a time in no order.
fn evens(host: &Host, boxed: bool, at_once: bool) -> (Map, Model) {
    let entries: Vec<_> = (0..LEN).map(|n| [nth_key(host, boxed, n * 7 % LEN * 2), NIL]).collect();
    let (whole, model) = host.build(&entries);
    // SAFETY: the host frees nothing.
    let add =
        |map: Map, &[key, value]: &[Word; 2]| unsafe { map.insert(key, value, host, &mut &*host) };
    let map =
        if at_once { whole } else { entries.iter().try_fold(host.build(&[]).0, add).unwrap() };
    host.check(map, &model);
    (map, model)
}

/// What the host is asked while each key, present or absent, is looked up.
fn questions(host: &Host, map: Map, boxed: bool) -> (usize, usize) {
    let before = (host.comparisons.get(), host.encodings.get());
    for n in 0..2 * LEN {
        // SAFETY: the host frees nothing.
        let found = unsafe { map.get(nth_key(host, boxed, n), host) };
        assert_eq!(found, Ok((n % 2 == 0).then_some(NIL)));
    }
    (host.comparisons.get() - before.0, host.encodings.get() - before.1)
}

#[test]
fn a_lookup_with_indexes_takes_a_fraction_of_the_comparisons() {
    for (boxed, at_once) in [(true, true), (true, false), (false, false)] {
        let [with, without] = [Host::indexing(), Host::default()]
            .map(|host| questions(&host, evens(&host, boxed, at_once).0, boxed).0);
        assert!(2 * with < without, "{with} against {without}, {boxed} {at_once}");
    }
}

#[test]
fn a_directory_finds_atoms_without_their_names_until_the_keys_change() {
    let host = Host::indexing();
    let (map, _) = evens(&host, false, true);
    let (heap, last) = (&mut &host, word::atom(2 * LEN));
    // SAFETY: the host frees nothing.
    let [updated, longer] = unsafe {
        let other = map.update(word::atom(2), small(1), &host, heap).unwrap().unwrap();
        let updated = other.update_many(&[[word::atom(2), NIL]], &mut Tokens::new(), &host, heap);
        [updated.unwrap().unwrap(), map.insert(last, NIL, &host, heap).unwrap()]
    };
    assert_eq!(questions(&host, map, false), (0, 0));
    assert_eq!(questions(&host, updated, false), (0, 0));
    assert_eq!(questions(&host, longer, false).1, 2 * LEN);
    assert_eq!(host.verify(longer.to_word()), Ok(()));
}

#[test]
fn an_owned_root_gives_up_its_directory_in_place() {
    let (host, tokens) = (Host::indexing(), &mut Tokens::new());
    for adding in [true, false] {
        let (map, mut model) = evens(&host, false, true);
        let (first, other) = (word::atom(0), word::atom(usize::from(adding) + 2));
        // SAFETY: only the newest map is used.
        let map = unsafe {
            let map = map.insert_owned(first, small(1), tokens, &host, &mut &host).unwrap();
            if adding {
                model.insert(key(other), NIL);
                map.insert_owned(other, NIL, tokens, &host, &mut &host).unwrap()
            } else {
                model.remove(&key(other));
                map.remove_owned(other, tokens, &host, &mut &host).unwrap().unwrap()
            }
        };
        model.insert(key(first), small(1));
        host.check(map, &model);
    }
}

#[test]
fn a_tree_of_small_integers_gets_indexes_only_with_other_keys() {
    let host = Host::indexing();
    let (mut map, _) = host.build(&crate::host::evens(100));
    let root_kind = |map: Map| word::kind(slot(slot(map.to_word(), tree_map::ROOT), 0));
    assert_eq!(root_kind(map), Some(Kind::MapNode));
    for n in 0..20 {
        // SAFETY: the host frees nothing.
        map = unsafe { map.insert(word::atom(n), NIL, &host, &mut &host) }.unwrap();
    }
    assert_eq!(root_kind(map), Some(Kind::IndexedNode));
}

#[test]
fn the_verifier_finds_a_wrong_index_or_directory() {
    let host = Host::indexing();
    let map = evens(&host, false, true).0.to_word();
    let root = slot(map, tree_map::ROOT);
    let directory = slot(root, word::count(slot(root, 0)));
    let used = (1..).find(|&at| slot(directory, at) != 0).unwrap();
    for (damage, fault) in [
        ((root, indexed_node::INDEX, 2), "index"),
        ((root, indexed_node::INDEX + 1, 0), "index"),
        ((directory, used, 0), "directory"),
        ((directory, used, Word::MAX), "directory"),
    ] {
        crate::verifier::spoil(&host, map, damage, fault);
    }
}

#[test]
fn a_merge_reads_few_keys() {
    let host = Host::indexing();
    let [(left, mut model), (right, others)] = [0, 1].map(|odd| {
        host.build(&(0..LEN).map(|n| [word::atom(3 * (2 * n + odd)), NIL]).collect::<Vec<_>>())
    });
    let before = host.comparisons.get() + host.encodings.get();
    // SAFETY: the host frees nothing.
    let merged = unsafe { left.merge(right, &mut Tokens::new(), &host, &mut &host) }.unwrap();
    let questions = host.comparisons.get() + host.encodings.get() - before;
    assert!(questions < 2 * LEN, "{questions}");
    model.extend(others);
    host.check(merged, &model);
}
