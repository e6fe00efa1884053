//! Equality, order and hash of nested terms that differ in few places.

use std::cmp::Ordering::{Equal, Greater, Less};
use std::hash::{BuildHasher, RandomState};

use runtime::{Error, Heap, Result, RuntimeOptions, Term, TermHasher};
use testkit::fail_each_allocation;

use crate::support::with_runtime;

/// Builds a term whose form follows from a seed. Its numbers are made in the order in which they are compared.
struct Nest<'a> {
    random: u32,
    made: usize,
    /// The numbers that are not 0.5, by their places in that order.
    changed: &'a [(usize, f64)],
}

impl Nest<'_> {
    fn term<'h>(&mut self, heap: &Heap<'h>, depth: usize) -> Result<Term<'h>> {
        self.random = self.random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let (form, deep) = ((self.random >> 16) % 7, (self.random >> 28) as usize % 3);
        if depth == 0 {
            self.made += 1;
            let changed = self.changed.iter().find(|(place, _)| *place == self.made);
            return heap.term(changed.map_or(0.5, |&(_, number)| number));
        }
        let inner = |index| self.term(heap, if index == deep { depth - 1 } else { 0 });
        let parts = (0..3).map(inner).collect::<Result<Vec<_>>>()?;
        let map = |len: usize| {
            let value =
                |key: usize| parts.get(key / (len / 3)).filter(|_| key.is_multiple_of(len / 3));
            heap.term(
                heap.map_from_iter((0..len).map(|key| ([key], *value(key).unwrap_or(&Term::OK)))),
            )
        };
        let name = heap.runtime().atom("a")?;
        let fields = [name, heap.runtime().atom("b")?, heap.runtime().atom("c")?];
        match form {
            0 | 1 => heap.tuple(&parts),
            2 => heap.list(&parts),
            3 => heap.list_with_tail(&parts[..2], parts[2]),
            4 => map(3),
            5 => map(33),
            _ => heap.record(heap.runtime().define_record(name, name, true, &fields)?, &parts),
        }
    }
}

/// Deeper than the work stacks hold without memory of their own.
const DEPTH: usize = 40;

fn nest<'h>(heap: &Heap<'h>, seed: u32, changed: &[(usize, f64)]) -> Result<Term<'h>> {
    Nest { random: seed, made: 0, changed }.term(heap, DEPTH)
}

#[test]
fn the_first_difference_decides_wherever_it_lies() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        let (quick, standard) = (TermHasher::new(), RandomState::new());
        for seed in 0..if cfg!(termheap_slow) { 1 } else { 3 } {
            runtime.spawn()?.enter(|scope| {
                let hashes = |term| Ok::<_, Error>((quick.hash(term)?, standard.hash_one(term)));
                let (base, copy) = (nest(scope, seed, &[])?, nest(scope, seed, &[])?);
                assert_eq!((base.try_cmp(copy)?, base.try_eq(copy)?), (Equal, true));
                let expected = hashes(base)?;
                assert_eq!(hashes(copy)?, expected);
                for place in 1..=2 * DEPTH + 1 {
                    let other = nest(scope, seed, &[(place, 1.0), (place + 1, 0.0)])?;
                    assert_eq!(
                        (base.try_cmp(other)?, other.arithmetic_cmp(base)?),
                        (Less, Greater)
                    );
                    let (first, second) = hashes(other)?;
                    assert!(base != other && first != expected.0 && second != expected.1);
                }
                Ok::<_, Error>(())
            })?;
        }
        Ok(())
    });
}

#[test]
fn maps_that_share_most_nodes_differ_by_the_rest() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        runtime.spawn()?.enter(|scope| {
            let base = scope.map_from_iter((0..600).map(|key| (2 * key, 1)))?;
            for key in (0..1200).step_by(2 * 7) {
                let raised = base.update(scope, key, 2)?;
                assert!(base != raised && base < raised.update(scope, 1198, 0)?);
                assert_eq!(base, raised.update(scope, key, 1)?);
                // The shared leaves before this key stand one place later.
                let shifted = base.remove(scope, key)?.insert(scope, -1, 1)?;
                assert!(base != shifted && base > shifted);
                assert_eq!(base, shifted.remove(scope, -1)?.insert(scope, key, 1)?);
            }
            Ok(())
        })
    });
}

#[test]
fn shaped_maps_are_equal_by_keys_and_values() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        runtime.spawn()?.enter(|scope| {
            let shaped = |key: f64, value: f64| {
                let shape = scope.map_shape(&[scope.term(key)?])?;
                scope.shaped_map(&shape, &[scope.term(value)?])
            };
            let (map, hasher) = (shaped(1.0, 2.0)?, TermHasher::new());
            assert!(
                map == shaped(1.0, 2.0)? && map != shaped(1.0, 3.0)? && map != shaped(0.0, 2.0)?
            );
            let flat = scope.map_from_iter([(1.0, 2.0)])?;
            assert_eq!((map, hasher.hash(map.into())?), (flat, hasher.hash(flat.into())?));
            Ok(())
        })
    });
}

#[test]
fn a_refused_allocation_is_an_error_and_leaves_the_dictionary_as_it_was() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        let setup = || {
            let mut process = runtime.spawn().unwrap();
            let fill = process.enter(|scope| {
                let keys = [nest(scope, 1, &[])?, nest(scope, 1, &[(DEPTH, 1.0)])?];
                scope.registers().store(keys);
                (0..2).try_for_each(|key| scope.dictionary().put(key, key).map(drop))?;
                scope.dictionary().put(nest(scope, 1, &[])?, true).map(drop)
            });
            fill.map(|()| process).unwrap()
        };
        let errors = fail_each_allocation(
            setup,
            |process| {
                process.enter(|scope| {
                    let [present, absent] = scope.registers().load()?;
                    assert_eq!(present.try_cmp(absent)?, Less);
                    assert!(scope.dictionary().get(present)?.is_some());
                    scope.dictionary().put(absent, false).map(drop)
                })
            },
            |mut process, outcome, refused| {
                assert_eq!(outcome, if refused { Err(Error::OutOfMemory) } else { Ok(()) });
                process.enter(|scope| {
                    let [present, absent] = scope.registers().load().unwrap();
                    assert_eq!(scope.dictionary().get(present), Ok(Some(Term::TRUE)));
                    assert_eq!(
                        scope.dictionary().get(absent),
                        Ok(outcome.ok().map(|()| Term::FALSE))
                    );
                });
            },
        );
        assert!(errors >= 3, "{errors}");
        Ok(())
    });
}
