//! The tables beside the heaps: their limits, their upkeep, and the end of a runtime.

use std::collections::HashSet;
use std::sync::Arc;
use std::thread;

use runtime::{Limit, Process, ProcessOptions, Reference, Result, Root, RuntimeOptions, Term};
use testkit::{count_allocations, retained_bytes};

use crate::actors::limit_of;
use crate::support::{in_every_mode, with_runtime};

const LIMIT: usize = 256 << 10;

fn roots_until_refused(process: &mut Process) -> (Vec<Root>, Option<Limit>) {
    process.enter(|scope| {
        let roots = std::iter::from_fn(|| scope.root(1).ok()).take(LIMIT).collect();
        (roots, limit_of(scope.root(1)))
    })
}

#[test]
fn roots_count_against_the_limit_on_tables_and_not_against_the_budget() {
    with_runtime(Default::default(), |runtime| {
        let options = ProcessOptions::default().max_heap_bytes(1024).max_table_bytes(LIMIT);
        let mut process = runtime.spawn_with(options)?;
        let (roots, refusal) = roots_until_refused(&mut process);
        assert_eq!(refusal, Some(Limit::Tables));
        assert!((LIMIT * 3 / 4..=LIMIT).contains(&process.stats().table_bytes));
        assert_eq!(runtime.memory_bytes(), process.stats().table_bytes);

        process.set_max_table_bytes(None);
        process.enter(|scope| scope.root(1))?;
        process.set_max_table_bytes(0);
        drop(roots);
        process.collect()?;
        assert!(process.stats().table_bytes < 1000);
        process.hibernate()?;
        assert_eq!((process.stats().table_bytes, runtime.memory_bytes()), (0, 0));
        Ok(())
    });
}

#[test]
fn at_the_limit_a_new_root_takes_the_place_of_any_dropped_one_and_seldom_scans() {
    with_runtime(RuntimeOptions::default().max_memory_bytes(LIMIT), |runtime| {
        let mut process = runtime.spawn()?;
        let (mut roots, refusal) = roots_until_refused(&mut process);
        assert_eq!(refusal, Some(Limit::Memory));
        let (len, mut scans) = (roots.len(), 0);
        for step in 0..2 * len {
            roots.swap_remove(step * 7919 % len);
            // Only a scan of the table frees the slots of dropped roots.
            let (root, bytes) = retained_bytes(|| process.enter(|scope| scope.root(step)));
            scans += usize::from(bytes <= 0);
            roots.push(root?);
        }
        assert!((1..=8).contains(&scans), "{scans}");
        let (refused, allocations) = count_allocations(|| process.enter(|scope| scope.root(1)));
        assert_eq!((limit_of(refused), allocations), (Some(Limit::Memory), 0));
        Ok(())
    });
}

#[test]
fn persistent_terms_are_listed_and_sized() {
    in_every_mode(|runtime| {
        let mut process = runtime.spawn()?;
        let listed = process.enter(|scope| {
            let terms = scope.persistent_terms();
            assert_eq!((terms.is_empty(), terms.bytes(), terms.to_list()?), (true, 0, Term::NIL));
            terms.put([1], 1)?;
            terms.put([2], [0; 100])?;
            let (small, large) = (terms.bytes_of([1])?.unwrap(), terms.bytes_of([2])?.unwrap());
            assert_eq!(large - small, 200 * size_of::<usize>());
            assert_eq!((terms.len(), terms.bytes(), terms.bytes_of(3)?), (2, small + large, None));
            scope.root(terms.to_list()?)
        })?;
        runtime.clear_persistent_terms();
        process.collect()?;
        process.enter(|scope| {
            let mut listed: Vec<_> = scope.get(&listed)?.elements().collect();
            listed.sort();
            assert_eq!(listed, [scope.term(([1], 1))?, scope.term(([2], [0; 100]))?]);
            assert!(scope.persistent_terms().is_empty());
            Ok(())
        })
    });
}

#[test]
fn of_the_threads_that_put_a_new_key_exactly_one_succeeds() {
    with_runtime(Default::default(), |runtime| {
        let racer = |number: usize| {
            runtime.spawn()?.enter(|scope| {
                (0..200).try_fold(0, |won, key| -> Result<usize> {
                    let stored = scope.persistent_terms().put_new(key, [number])?;
                    assert_eq!(
                        scope.persistent_terms().get(key)? == Some(scope.term([number])?),
                        stored
                    );
                    Ok(won + usize::from(stored))
                })
            })
        };
        let won = thread::scope(|threads| {
            [0, 1, 2]
                .map(|number| threads.spawn(move || racer(number)))
                .map(|racer| racer.join().unwrap())
        });
        assert_eq!(won.into_iter().sum::<Result<usize>>(), Ok(200));
        Ok(())
    });
}

#[test]
fn erasing_persistent_terms_gives_their_table_back() {
    with_runtime(Default::default(), |runtime| {
        runtime.spawn()?.enter(|scope| {
            let (outcome, bytes) = retained_bytes(|| {
                (0..5000).try_for_each(|key| scope.persistent_terms().put(key, 1))?;
                assert!(runtime.memory_bytes() > 5000 * 50);
                (1..5000).try_for_each(|key| scope.persistent_terms().erase(key).map(drop))
            });
            assert!(bytes < 4000 && runtime.memory_bytes() < 1000, "{bytes}");
            outcome
        })
    });
}

#[test]
fn clearing_persistent_terms_ends_a_runtime_that_one_of_them_holds() {
    let alive = Arc::new(());
    with_runtime(Default::default(), |runtime| {
        runtime.spawn()?.enter(|scope| {
            let resource = runtime.resource((scope.address(), alive.clone()), 0)?;
            scope.persistent_terms().put(1, resource)
        })?;
        assert_eq!(Arc::strong_count(&alive), 2);
        runtime.clear_persistent_terms();
        Ok(())
    });
    assert_eq!(Arc::strong_count(&alive), 1);
}

#[test]
fn references_of_several_threads_differ_and_increase_on_each() {
    with_runtime(Default::default(), |runtime| {
        let numbers = || -> Result<Vec<u64>> {
            runtime.spawn()?.enter(|scope| {
                (0..3000)
                    .map(|_| Ok(scope.new_reference()?.to::<Reference<'_>>()?.number()))
                    .collect()
            })
        };
        let (ours, theirs) = thread::scope(|threads| {
            let other = threads.spawn(numbers);
            (numbers(), other.join().unwrap())
        });
        let (ours, theirs) = (ours?, theirs?);
        assert!(ours.is_sorted() && theirs.is_sorted());
        assert_eq!(ours.iter().chain(&theirs).collect::<HashSet<_>>().len(), 6000);
        Ok(())
    });
}
