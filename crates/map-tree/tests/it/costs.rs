//! Particular sizes, and what operations cost.

use map_tree::{Editor, Map, Tokens};
use term_abi::word::{self, MAX_SMALL, MIN_SMALL, small};

use crate::host::{Host, evens, key};

#[test]
fn every_size_builds_in_one_allocation() {
    let host = Host::default();
    for len in (0..300).chain([4095, 4096, 4097]) {
        let ((map, model), allocations, _) = host.cost(|| host.build(&evens(len)));
        assert_eq!(allocations, 1);
        host.check(map, &model);
    }
}

#[test]
fn sorted_input_takes_one_comparison_an_entry_and_no_scratch() {
    let host = Host::default();
    let mut entries: Vec<_> = (-1000..0).map(|n| [host.boxed(n), small(n)]).collect();
    // SAFETY: the host frees nothing.
    unsafe { Map::from_entries(&mut entries, &mut [], &host, &mut &host) }.unwrap();
    assert_eq!(host.comparisons.get(), 999);
}

/// A network that sorts every run of zeros and ones sorts anything.
#[test]
fn a_few_entries_sort_in_any_order() {
    let host = Host::default();
    for (len, bits) in (0..=8).flat_map(|len| (0..1 << len).map(move |bits| (len, bits))) {
        let entries: Vec<_> =
            (0..len).map(|n| [small((bits >> n & 1) * 8 + n), small(n)]).collect();
        let (map, model) = host.build(&entries);
        host.check(map, &model);
    }
}

#[test]
fn duplicates_collapse_to_the_last() {
    let host = Host::default();
    let pairs: Vec<_> = (0..40).map(|n| [small(n % 2), small(n)]).collect();
    host.check(
        host.build(&pairs).0,
        &[(key(small(0)), small(38)), (key(small(1)), small(39))].into(),
    );
    let equal: Vec<_> = (0..6).map(|n| [host.boxed(34), small(n)]).collect();
    host.check(host.build(&equal).0, &[(key(host.boxed(34)), small(5))].into());
}

#[test]
fn each_key_of_a_three_level_tree_changes_in_one_allocation() {
    let host = Host::default();
    let heap = &mut &host;
    // Full nodes split, and half-full ones join. The second tree gets those by growing in order.
    let (full, model) = host.build(&evens(if cfg!(termheap_slow) { 272 } else { 512 }));
    let mut sparse = host.build(&[]).0;
    // SAFETY: the host frees nothing.
    unsafe {
        for (word, value) in full.entries(0..usize::MAX).rev() {
            sparse = sparse.insert(word, value, &host, heap).unwrap();
        }
        for map in [full, sparse] {
            for (word, _) in map.entries(0..usize::MAX) {
                let odd = small(word::small_value(word) - 1);
                let ([updated, inserted, removed], allocations, words) = host.cost(|| {
                    [
                        map.update(word, word::NIL, &host, heap).unwrap().unwrap(),
                        map.insert(odd, word::NIL, &host, heap).unwrap(),
                        map.remove(word, &host, heap).unwrap().unwrap(),
                    ]
                });
                assert!(allocations == 3 && words < 450, "{allocations} for {words} words");
                let mut model = model.clone();
                let old = model.insert(key(word), word::NIL).unwrap();
                host.check(updated, &model);
                model.remove(&key(word));
                host.check(removed, &model);
                model.extend([(key(word), old), (key(odd), word::NIL)]);
                host.check(inserted, &model);
            }
            host.check(map, &model);
        }
    }
}

#[test]
fn a_four_level_tree_grows_and_drains() {
    let host = Host::default();
    let (heap, tokens) = (&mut &host, &mut Tokens::new());
    let (mut map, mut model) = host.build(&[]);
    for (adding, step) in [(true, 1237), (false, 1), (true, 4999), (false, 2311)] {
        for n in 0..5000 {
            let word = small(n * step % 5000);
            // SAFETY: only the newest map is used.
            unsafe {
                if adding {
                    map = map.insert_owned(word, word, tokens, &host, heap).unwrap();
                    model.insert(key(word), word);
                } else {
                    map = map.remove_owned(word, tokens, &host, heap).unwrap().unwrap();
                    model.remove(&key(word));
                }
            }
            if n % 499 == 0 || model.len() < 40 {
                host.check(map, &model);
                tokens.expire_all();
            }
        }
    }
    assert_eq!(host.comparisons.get(), 0, "small integers are compared as words");
}

#[test]
fn the_extreme_small_integers_are_found() {
    let host = Host::default();
    let numbers = (0..40).flat_map(|n| [MIN_SMALL + n, n - 20, MAX_SMALL - n]);
    let entries: Vec<_> = numbers.map(|n| [small(n), small(!n)]).collect();
    let (map, model) = host.build(&entries);
    host.check(map, &model);
    for [word, value] in entries {
        // SAFETY: the host frees nothing.
        assert_eq!(unsafe { map.get(word, &host) }, Ok(Some(value)));
    }
}

#[test]
fn a_fold_over_every_key_copies_each_node_once() {
    let host = Host::default();
    let entries: Vec<_> = (0..2000).map(|n| [host.boxed(n), small(n)]).collect();
    let ((map, model), _, size) = host.cost(|| host.build(&entries));
    // SAFETY: the host frees nothing.
    let (folded, _, words) = host.cost(|| unsafe {
        let mut builder = Editor::begin(map, &mut Tokens::new());
        for (word, value) in map.entries(0..usize::MAX) {
            assert_eq!(builder.update(word, word::NIL, &host, &mut &host), Ok(Some(value)));
        }
        builder.finish(&mut &host).unwrap()
    });
    assert_eq!(words, size);
    host.check(map, &model);
    host.check(folded, &model.into_keys().map(|key| (key, word::NIL)).collect());
}

#[test]
fn several_keys_of_a_flat_map_change_in_one_allocation() {
    let host = Host::default();
    let (map, mut model) = host.build(&evens(32));
    let updates = [[small(62), small(1)], [small(0), small(2)], [small(62), small(3)]];
    // SAFETY: the host frees nothing.
    let run = || unsafe { map.update_many(&updates, &mut Tokens::new(), &host, &mut &host) };
    let (updated, allocations, words) = host.cost(run);
    assert_eq!((allocations, words), (1, 65));
    model.extend([(key(small(0)), small(2)), (key(small(62)), small(3))]);
    host.check(updated.unwrap().unwrap(), &model);
    // SAFETY: the host frees nothing.
    let repeated =
        unsafe { map.update_many(&updates.repeat(20), &mut Tokens::new(), &host, &mut &host) };
    host.check(repeated.unwrap().unwrap(), &model);
}

#[test]
fn maps_of_like_size_merge_with_no_waste_and_a_small_one_shares_the_large() {
    let host = Host::default();
    let (large, model) = host.build(&evens(2000));
    for (len, most_allocations, most_words) in [(1500, 220, 7100), (2, 3, 300)] {
        let thirds: Vec<_> = (0..len).map(|n| [small(3 * n), word::NIL]).collect();
        let (other, other_model) = host.build(&thirds);
        // SAFETY: the host frees nothing.
        let run = || unsafe { large.merge(other, &mut Tokens::new(), &host, &mut &host) };
        let (merged, allocations, words) = host.cost(run);
        assert!(allocations <= most_allocations && words <= most_words, "{allocations}, {words}");
        host.check(merged.unwrap(), &model.clone().into_iter().chain(other_model).collect());
    }
}

#[test]
fn a_map_and_its_update_are_read_side_by_side_in_few_steps() {
    let (host, entries) = (Host::default(), evens(5000));
    let (map, _) = host.build(&entries);
    for &[key, value] in entries.iter().step_by(97) {
        // SAFETY: the maps and the key are the host's, which outlives the iterators.
        let (mut old, mut new) = unsafe {
            let updated = map.update(key, word::NIL, &host, &mut &host).unwrap().unwrap();
            (map.entries(0..usize::MAX), updated.entries(0..usize::MAX))
        };
        let mut steps: Vec<_> = std::iter::from_fn(|| {
            old.skip_shared(&mut new);
            old.next().zip(new.next())
        })
        .collect();
        assert!(steps.len() < 70, "{}", steps.len());
        steps.retain(|(old, new)| old != new);
        assert_eq!(steps, [((key, value), (key, word::NIL))]);
    }
}
