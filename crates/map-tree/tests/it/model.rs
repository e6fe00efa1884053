//! Random operations against a `BTreeMap`.

use map_tree::{Editor, Map, Tokens};
use quickcheck::{Arbitrary, Gen};
use term_abi::{Word, word::small};
use testkit::{below, check};

use crate::host::{Host, Model, key};

#[derive(Clone, Copy, Debug)]
enum Change {
    Insert,
    Update,
    Remove,
}

/// A run of changes made in one of the ways that the crate offers.
#[derive(Clone, Debug)]
struct Batch {
    way: usize,
    collect: bool,
    keep: bool,
    changes: Vec<(Change, usize)>,
}

impl Arbitrary for Batch {
    fn arbitrary(g: &mut Gen) -> Batch {
        use Change::*;
        let mixes = [[Insert; 3], [Remove; 3], [Insert, Update, Remove], [Update; 3]];
        let (mix, start, step) = (mixes[below(g, 4)], below(g, 600), below(g, 4));
        let change =
            |at| (mix[below(g, 3)], if step == 0 { below(g, 600) } else { start + at * step });
        let changes = (0..1 + start % 70).map(change).collect();
        Batch { way: below(g, 5), collect: below(g, 3) == 0, keep: below(g, 3) == 0, changes }
    }
}

fn apply(model: &mut Model, change: Change, word: Word, value: Word) -> Option<Word> {
    match change {
        Change::Insert => model.insert(key(word), value),
        Change::Update => model.get_mut(&key(word)).map(|old| std::mem::replace(old, value)),
        Change::Remove => model.remove(&key(word)),
    }
}

#[test]
fn every_way_to_change_a_map_matches_the_model_and_spares_older_versions() {
    fn property(family: u8, size: u8, batches: Vec<Batch>) {
        // The host never indexes, always does, or changes its mind at every batch.
        let (host, indexing) = (Host::default(), family / 4 % 4);
        host.indexes.set(indexing > 0);
        let (heap, tokens) = (&mut &host, &mut Tokens::new());
        let (size, span) = [(0, 48), (30, 64), (250, 400), (500, 600)][usize::from(size % 4)];
        let start: Vec<_> = (0..size).map(|n| [host.key(family, n), small(0)]).collect();
        let (mut map, mut model) = host.build(&start);
        let mut versions = Vec::new();
        let mut values = (1..).map(small);
        for batch in batches {
            host.indexes.update(|indexes| indexes != (indexing == 3));
            let changes: Vec<_> = (batch.changes.iter().zip(&mut values))
                .map(|(&(change, n), value)| (change, host.key(family, n % span), value))
                .collect();
            let pairs: Vec<_> = changes.iter().map(|&(_, word, value)| [word, value]).collect();
            if batch.keep && batch.way != 1 {
                versions.push((map, model.clone()));
            }
            // SAFETY: the host frees nothing, and a map that is kept is never consumed.
            unsafe {
                let kept =
                    |map: Map| versions.iter().any(|(old, _)| old.to_word() == map.to_word());
                match batch.way {
                    0 | 1 => {
                        for (change, word, value) in changes {
                            let owned = batch.way == 1 && !kept(map);
                            let new = match (change, owned) {
                                (Change::Insert, false) => {
                                    map.insert(word, value, &host, heap).map(Some)
                                }
                                (Change::Update, false) => map.update(word, value, &host, heap),
                                (Change::Remove, false) => map.remove(word, &host, heap),
                                (Change::Insert, true) => {
                                    map.insert_owned(word, value, tokens, &host, heap).map(Some)
                                }
                                (Change::Update, true) => {
                                    map.update_owned(word, value, tokens, &host, heap)
                                }
                                (Change::Remove, true) => {
                                    map.remove_owned(word, tokens, &host, heap)
                                }
                            };
                            let old = apply(&mut model, change, word, value);
                            let new = new.unwrap();
                            assert_eq!(
                                new.is_some(),
                                old.is_some() || matches!(change, Change::Insert)
                            );
                            map = new.unwrap_or(map);
                        }
                    }
                    2 => {
                        let mut builder = Editor::begin(map, tokens);
                        for (at, (change, word, value)) in changes.into_iter().enumerate() {
                            let old = match change {
                                Change::Insert => builder.insert(word, value, &host, heap),
                                Change::Update => builder.update(word, value, &host, heap),
                                Change::Remove => builder.remove(word, &host, heap),
                            };
                            assert_eq!(old, Ok(apply(&mut model, change, word, value)));
                            assert_eq!(
                                builder.get(word, &host),
                                Ok(model.get(&key(word)).copied())
                            );
                            assert_eq!(builder.len(), model.len());
                            if at % 20 == 19 {
                                builder = Host::park(builder, tokens, batch.collect);
                            }
                        }
                        map = builder.finish(heap).unwrap();
                    }
                    3 => {
                        let (other, other_model) = host.build(&pairs);
                        versions.push((other, other_model.clone()));
                        let (losing, winning) =
                            if batch.collect { (map, other) } else { (other, map) };
                        map = losing.merge(winning, tokens, &host, heap).unwrap();
                        model = if batch.collect {
                            model.into_iter().chain(other_model).collect()
                        } else {
                            other_model.into_iter().chain(model).collect()
                        };
                    }
                    _ => {
                        let present = |pair: &[Word; 2]| model.contains_key(&key(pair[0]));
                        let all = map.update_many(&pairs, tokens, &host, heap).unwrap();
                        assert_eq!(all.is_some(), pairs.iter().all(present));
                        let pairs: Vec<_> = pairs.into_iter().filter(present).collect();
                        map = map.update_many(&pairs, tokens, &host, heap).unwrap().unwrap();
                        model.extend(pairs.iter().map(|&[word, value]| (key(word), value)));
                    }
                }
            }
            if batch.collect {
                tokens.expire_all();
            }
            host.check(map, &model);
        }
        versions.iter().for_each(|(map, model)| host.check(*map, model));
    }
    check(150, 30, property as fn(_, _, _));
}

#[test]
fn building_and_reading_match_the_model() {
    fn property(family: u8, numbers: Vec<u16>, from: u16, len: u8, ends: u64) {
        let host = Host::default();
        host.indexes.set(family >= 64);
        let entry =
            |(at, &n): (usize, &u16)| [host.key(family, usize::from(n) % 700), small(at as isize)];
        let (map, model) = host.build(&numbers.iter().enumerate().map(entry).collect::<Vec<_>>());
        host.check(map, &model);
        let sorted: Vec<_> = model.into_iter().collect();
        let read = |entry: Option<(Word, Word)>| entry.map(|(word, value)| (key(word), value));
        // SAFETY: the host frees nothing.
        unsafe {
            for word in (0..700).map(|n| host.key(family, n)) {
                let rank = sorted.binary_search_by_key(&&key(word), |(key, _)| key);
                assert_eq!(map.position(word, &host), Ok(rank));
                assert_eq!(map.get(word, &host), Ok(rank.ok().map(|at| sorted[at].1)));
            }
            for at in (0..=sorted.len()).chain([usize::MAX]) {
                assert_eq!(read(map.entry_at(at)).as_ref(), sorted.get(at));
            }
            assert!(
                map.entries(0..usize::MAX)
                    .rev()
                    .map(|(_, value)| value)
                    .eq(sorted.iter().rev().map(|entry| entry.1))
            );

            let from = usize::from(from) % (sorted.len() + 3);
            let mut entries = map.entries(from..from + usize::from(len));
            let mut expected = sorted.iter().skip(from).take(len.into()).cloned();
            for step in 0..260 {
                assert_eq!(entries.len(), expected.len());
                match ends.rotate_left(step) % 8 {
                    0 => assert_eq!(
                        read(entries.nth(step as usize % 23)),
                        expected.nth(step as usize % 23)
                    ),
                    1..4 => assert_eq!(read(entries.next_back()), expected.next_back()),
                    _ => assert_eq!(read(entries.next()), expected.next()),
                }
            }
        }
    }
    check(60, 900, property as fn(_, _, _, _, _));
    check(60, 45, property as fn(_, _, _, _, _));
}
