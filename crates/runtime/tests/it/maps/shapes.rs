//! Maps that share their keys.

use std::hash::{BuildHasher, RandomState};

use runtime::{Error, Heap, Map, Result, Runtime, RuntimeOptions, SharedKeys, Term};

use super::in_scope;
use crate::support::{in_every_mode, with_runtime};

fn keys<'h>(heap: &Heap<'h>, len: usize) -> Result<Vec<Term<'h>>> {
    let key = |n: usize| match n * 7 % len {
        n if n % 2 == 0 => heap.atom(&format!("key_{n}")),
        n => heap.term(format!("key_{n}").as_str()),
    };
    (0..len).map(key).collect()
}

#[test]
fn a_shaped_map_is_like_the_flat_one_in_every_way() {
    in_every_mode(|runtime| {
        let mut process = runtime.spawn()?;
        for len in [0, 1, 6, 32] {
            let root = process.enter(|scope| {
                let (keys, values) = (keys(scope, len)?, (0..len).map(|n| scope.term((n,))));
                let values = values.collect::<Result<Vec<_>>>()?;
                let shaped = scope.shaped_map(&scope.map_shape(&keys)?, &values)?;
                scope.root((shaped, scope.map_from_iter(keys.iter().zip(&values))?))
            })?;
            process.collect()?;
            process.enter(|scope| {
                let ((shaped, flat), hasher) =
                    (scope.get(&root)?.to::<(Map, Map)>()?, RandomState::new());
                assert!(
                    shaped == flat
                        && shaped.cmp(&flat).is_eq()
                        && shaped.iter().rev().eq(flat.iter().rev())
                );
                assert_eq!(
                    (shaped.to_string(), hasher.hash_one(shaped)),
                    (flat.to_string(), hasher.hash_one(flat))
                );
                for key in keys(scope, len)?.into_iter().chain([Term::OK]) {
                    assert_eq!(
                        (shaped.get(key)?, shaped.position(key)?),
                        (flat.get(key)?, flat.position(key)?)
                    );
                    let changes = |map: Map<'_>| -> Result<String> {
                        let map: Map = scope.admit(Term::from(map).to_word())?.to()?;
                        let mut builder = map.builder(scope);
                        builder.insert(key, 1)?;
                        let (inserted, removed) =
                            (map.insert(scope, key, 1)?, map.remove(scope, key)?);
                        let merged = [map.merge(scope, inserted)?, inserted.merge(scope, map)?];
                        let many = map.update_many(scope, &[[key, key]]);
                        Ok(format!("{:?}", (inserted, removed, merged, many, builder.finish()?)))
                    };
                    assert_eq!(changes(shaped)?, changes(flat)?);
                }
                Result::<()>::Ok(())
            })?;
            process.verify()?;
        }
        Ok(())
    });
}

#[test]
fn fields_are_read_and_updated_in_any_map_that_has_their_keys() {
    in_scope(|scope| {
        let (keys, values) = (keys(scope, 6)?, [0u8, 1, 2, 3, 4, 5].map(Term::from));
        let shape = scope.map_shape(&keys)?;
        let (shaped, flat) =
            (scope.shaped_map(&shape, &values)?, scope.map_from_iter(keys.iter().zip(values))?);
        let large = flat.merge(scope, scope.map_from_iter((0..40).map(|n| (n, n)))?)?;
        for map in [shaped, flat, large] {
            assert!((0..6).all(|field| map.field(scope, &shape, field) == Ok(Some(values[field]))));
            let updated = map.update_fields(
                scope,
                &shape,
                &[(1, Term::OK), (4, Term::NIL), (1, Term::TRUE)],
            )?;
            assert_eq!(
                updated,
                map.insert(scope, keys[1], true)?.insert(scope, keys[4], Term::NIL)?
            );
            let same = map.update_fields(scope, &shape, &[(2, values[2])])?;
            assert_eq!(Term::from(same).to_word(), Term::from(map).to_word());
            let outside = Error::OutOfRange { index: 6, len: 6 };
            assert_eq!(map.field(scope, &shape, 6), Err(outside));
            assert_eq!(map.update_fields(scope, &shape, &[(6, Term::NIL)]), Err(outside));
        }
        let lacking = shaped.remove(scope, keys[0])?;
        assert_eq!(lacking.field(scope, &shape, 0), Ok(None));
        assert_eq!(lacking.update_fields(scope, &shape, &[(0, Term::NIL)]), Err(Error::NoSuchKey));
        Ok(())
    });
}

#[test]
fn wrong_keys_values_and_owners_are_refused() {
    in_scope(|scope| {
        assert!(matches!(
            scope.map_shape(&keys(scope, 33)?),
            Err(Error::LimitExceeded { asked: 33, .. })
        ));
        let twice = [scope.term("a")?, Term::OK, scope.term("a")?];
        let refused = scope.map_shape(&twice).unwrap_err();
        assert_eq!(refused.to_string(), "expected a shape with no key twice");
        let entries = [[twice[0], Term::TRUE], [twice[2], Term::FALSE]];
        assert_eq!(SharedKeys::new().map(scope, &entries)?.to_string(), "#{<<97>> => false}");
        let shape = scope.map_shape(&twice[..2])?;
        assert_eq!(scope.shaped_map(&shape, &twice), Err(Error::WrongLength { expected: 2 }));
        Runtime::new(RuntimeOptions::default())?.spawn()?.enter(|other| {
            assert_eq!(other.shaped_map(&shape, &[Term::NIL; 2]), Err(Error::WrongOwner));
            assert_eq!(other.map(&[])?.field(other, &shape, 0), Err(Error::WrongOwner));
            Ok(())
        })
    });
}

#[test]
fn many_maps_of_the_same_keys_take_only_their_values_also_after_a_send() {
    const MAPS: usize = if cfg!(termheap_slow) { 100 } else { 10_000 };
    for prepared in [true, false] {
        with_runtime(RuntimeOptions::default(), |runtime| {
            let (mut sender, mut receiver) = (runtime.spawn()?, runtime.spawn()?);
            let message = sender.enter(|scope| {
                let keys =
                    (0..20).map(|n| scope.atom(&format!("k{n}"))).collect::<Result<Vec<_>>>()?;
                let (shape, mut shared) = (scope.map_shape(&keys)?, SharedKeys::new());
                let entries: Vec<_> = keys.iter().map(|&key| [key, key]).collect();
                let map = |_| {
                    if prepared {
                        scope.shaped_map(&shape, &keys)
                    } else {
                        shared.map(scope, &entries)
                    }
                };
                let list = scope.list_from_iter((0..MAPS).map(map))?;
                scope.registers().set(0, list)?;
                scope.message(list)
            })?;
            receiver.enter(|scope| scope.registers().set(0, scope.term(&message)?))?;
            for process in [&mut sender, &mut receiver] {
                process.collect()?;
                process.verify()?;
                let words = process.enter(super::used_words);
                assert_eq!(words, (2 + 22) * MAPS + if prepared { 0 } else { 21 });
            }
            Ok(())
        });
    }
}
