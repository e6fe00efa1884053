//! Maps through the safe API, and the owned updates beneath it.

mod failures;
mod keys;
mod model;
mod shapes;
mod sharing;
mod unchanged;

use std::hash::{BuildHasher, RandomState};
use std::ops::Bound::{Excluded, Included, Unbounded};

use runtime::{Error, Heap, Kind, Map, Result, RuntimeOptions, Scope, Shape, Term};

use crate::support::with_runtime;

fn in_scope(scenario: impl for<'h> FnOnce(&Scope<'h>) -> Result<()>) {
    with_runtime(RuntimeOptions::default(), |runtime| runtime.spawn()?.enter(scenario));
}

/// `#{0 => 0, 2 => 1, 4 => 2, ...}`.
fn evens<'h>(heap: &Heap<'h>, len: i16) -> Result<Map<'h>> {
    heap.map_from_iter((0..len).map(|n| (2 * n, n)))
}

fn used_words(scope: &Scope<'_>) -> usize {
    scope.stats().heap.used_words
}

#[test]
fn duplicate_keys_leave_the_last_value() {
    in_scope(|scope| {
        let two = scope.map_from_iter((0..40).map(|n| (n % 2, n)))?;
        assert_eq!(two, scope.map_from_iter([(0, 38), (1, 39)])?);
        let one = scope.map_from_iter((0..6).map(|n| ((3, 4), n)))?;
        assert_eq!(one.to_string(), "#{{3,4} => 5}");
        Ok(())
    });
}

#[test]
fn keys_match_exactly_and_values_compare_by_number() {
    in_scope(|scope| {
        let (a, one, float) = (scope.atom("a")?, scope.integer(1)?, scope.float(1.0)?);
        let single = |entry| scope.map(&[entry]).map(Term::from);
        assert!(single([one, a])?.arithmetic_cmp(single([float, a])?)?.is_ne());
        assert!(single([a, one])?.arithmetic_cmp(single([a, float])?)?.is_eq());
        assert_ne!(single([a, one])?, single([a, float])?);
        assert_eq!(scope.map(&[[one, a]])?.get(float)?, None);

        let keys =
            [scope.float(0.0)?, one, scope.float(-1.0)?, scope.integer(0)?, scope.float(-0.0)?];
        let map = scope.map(&keys.map(|key| [key, a]))?;
        let keys = scope.list_from_iter(map.iter().map(|(key, _)| key))?;
        assert_eq!(keys.to_string(), "[0,1,-1.0,-0.0,0.0]");
        Ok(())
    });
}

#[test]
fn bitstring_keys_order_bit_by_bit_in_any_form() {
    in_scope(|scope| {
        let mut keys = Vec::new();
        for (at, byte) in [(0, 0), (0, 1), (0, 255), (3, 128), (7, 1), (8, 128), (63, 1), (69, 1)] {
            let mut bytes = [0; 70];
            bytes[at] = byte;
            for len in [0, 1, 8, 31, 32, 33, 63, 64, 65, 128, 511, 512, 513, 560] {
                keys.push(scope.slice_bits(scope.binary(&bytes)?, 0, len)?);
            }
        }
        let map = scope.map_from_iter(keys.iter().map(|key| (key, key)))?;
        assert!(keys.iter().all(|&key| map.get(key) == Ok(Some(key))));
        keys.sort_by_key(|key| key.as_bits());
        keys.dedup_by_key(|key| key.as_bits());
        assert!(map.iter().map(|(key, _)| key).eq(keys));
        Ok(())
    });
}

#[test]
fn maps_as_keys_order_by_the_spelling_of_their_atoms() {
    in_scope(|scope| {
        let (zz, aa) = (scope.atom("zz")?, scope.atom("aa")?);
        let first = scope.map_from_iter([(aa, 1), (zz, 2)])?;
        let second = scope.map_from_iter([(zz, 1), (aa, 2)])?;
        let outer = scope.map_from_iter([(second, 2), (first, 1)])?;
        assert_eq!(outer.entry_at(0), Some((first.into(), 1u8.into())));
        Ok(())
    });
}

#[test]
fn a_three_level_tree_equals_a_fresh_one_after_any_single_change() {
    in_scope(|scope| {
        let (map, hasher) = (evens(scope, 300)?, RandomState::new());
        for n in (0..300i16).step_by(if cfg!(termheap_slow) { 7 } else { 1 }) {
            let key = Term::from(2 * n);
            let removed = map.remove(scope, key)?;
            let fresh = scope.map_from_iter(map.iter().filter(|entry| entry.0 != key))?;
            assert_eq!((removed, hasher.hash_one(removed)), (fresh, hasher.hash_one(fresh)));
            let changed = map.update(scope, key, Term::NIL)?;
            assert_eq!(changed, removed.insert(scope, key, Term::NIL)?);
            assert!(changed > map && map.get(key)? == Some(n.into()));
        }
        Ok(())
    });
}

#[test]
fn a_map_is_flat_up_to_32_entries_in_both_directions() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        let mut process = runtime.spawn()?;
        let root = process.enter(|scope| scope.root(evens(scope, 32)?))?;
        for (grow, expected) in [(true, Kind::TreeMap), (false, Kind::Map)] {
            process.enter(|scope| {
                let map: Map = scope.get(&root)?.to()?;
                scope.set(&root, if grow { map.insert(scope, 1, 1) } else { map.remove(scope, 0) })
            })?;
            process.collect()?;
            let mut terms = Vec::new();
            process.for_each_cell(|cell| {
                terms.extend(cell.term.map(|_| cell.shape));
                Result::<()>::Ok(())
            })?;
            assert_eq!(terms, [Shape::Boxed(expected)]);
        }
        Ok(())
    });
}

#[test]
fn ranges_by_key_and_by_position() {
    in_scope(|scope| {
        for len in [0, 20, 300] {
            let map = evens(scope, len)?;
            let all: Vec<_> = map.iter().collect();
            let edges = [-1, 0, 7, 8, 38, 598, 600i16].map(Term::from);
            let bounds =
                || edges.iter().flat_map(|&key| [Included(key), Excluded(key)]).chain([Unbounded]);
            for range in bounds().flat_map(|from| bounds().map(move |to| (from, to))) {
                let inside =
                    all.iter().filter(|(key, _)| std::ops::RangeBounds::contains(&range, key));
                assert!(map.range(range)?.rev().eq(inside.rev().copied()), "{range:?}");
            }
            assert!(map.iter_at(5..=17).eq(all.iter().copied().take(18).skip(5)));
            assert_eq!(map.iter_at(..=usize::MAX).len(), all.len());
            assert_eq!(map.iter_at((Excluded(usize::MAX), Unbounded)).len(), 0);
            assert_eq!(map.iter().nth(250), all.get(250).copied());
            assert_eq!(map.entry_at(usize::MAX), None);
        }
        Ok(())
    });
}

#[test]
fn updating_an_absent_key_is_an_error_that_allocates_nothing() {
    in_scope(|scope| {
        for len in [5, 300] {
            let (map, [present, absent]) = (evens(scope, len)?, [2u8, 3].map(Term::from));
            let before = used_words(scope);
            assert_eq!(map.update(scope, absent, 0), Err(Error::NoSuchKey));
            let both = [[present, Term::NIL], [absent, Term::NIL]];
            assert_eq!(map.update_many(scope, &both), Err(Error::NoSuchKey));
            assert_eq!(map.builder(scope).update(absent, 0), Err(Error::NoSuchKey));
            assert_eq!(map.remove(scope, absent)?, map);
            assert_eq!(used_words(scope), before);
        }
        Ok(())
    });
}

#[test]
fn a_key_of_another_process_or_runtime_can_be_looked_up() {
    in_scope(|scope| {
        let entry =
            |n| Ok::<_, Error>([scope.term((scope.atom("shared_key")?, n))?, scope.term(n)?]);
        let map = scope.map(&(0..100).map(entry).collect::<Result<Vec<_>>>()?)?;
        let other = runtime::Runtime::new(RuntimeOptions::default())?;
        let key = other.message(|heap| heap.term((heap.atom("shared_key")?, 70)))?;
        assert_eq!(key.read(|key| map.get(key))?, Some(70u8.into()));
        Ok(())
    });
}
