//! An update that fails, wherever it does, leaves its source as it was.

use runtime::{Error, Heap, Map, Process, Result, Root, Runtime, RuntimeOptions, Scope, Term, raw};
use testkit::fail_each_allocation;

use crate::support::with_runtime;

/// A key so deep that comparing it with another needs memory for a work stack.
fn deep<'h>(heap: &Heap<'h>, number: i32) -> Result<Term<'h>> {
    (0..20).try_fold(heap.term(number)?, |inner, _| heap.term((inner, 0.5)))
}

fn source<'h>(heap: &Heap<'h>, len: i32) -> Result<Map<'h>> {
    heap.map_from_iter((0..len).map(|n| (deep(heap, 2 * n), n)))
}

/// A process with a full block, and a root of a map, a key that it has and one that it lacks.
fn full_process(runtime: &Runtime, len: i32) -> Result<(Process, Root)> {
    let mut process = runtime.spawn()?;
    let root =
        process.enter(|scope| scope.root((source(scope, len), deep(scope, 2), deep(scope, 3))))?;
    process.hibernate()?;
    Ok((process, root))
}

type Change = for<'h> fn(&Scope<'h>, Map<'h>, Term<'h>, Term<'h>) -> Result<Map<'h>>;

/// Each change, what it adds to the length, and whether it is one allocation in the heap.
const CHANGES: [(Change, i32, bool); 9] = [
    (|scope, map, _, absent| map.insert(scope, absent, 0), 1, true),
    (|scope, map, present, _| map.update(scope, present, 0), 0, true),
    (|scope, map, present, _| map.remove(scope, present), -1, true),
    (|scope, map, present, _| map.update_many(scope, &[[present; 2]; 2]), 0, false),
    (|scope, map, present, _| map.merge(scope, map.update(scope, present, 0)?), 0, false),
    (|scope, map, _, absent| map.merge(scope, scope.map(&[[absent; 2]])?), 1, false),
    // SAFETY: the source is read again only after a failure.
    (|scope, map, _, absent| unsafe { raw::insert_owned(scope, map, absent, absent) }, 1, true),
    // SAFETY: the source is read again only after a failure.
    (|scope, map, present, _| unsafe { raw::update_owned(scope, map, present, present) }, 0, true),
    // SAFETY: the source is read again only after a failure.
    (|scope, map, present, _| unsafe { raw::remove_owned(scope, map, present) }, -1, true),
];

fn apply(process: &mut Process, root: &Root, change: Change) -> Result<i32> {
    process.enter(|scope| {
        let (map, present, absent) = scope.get(root)?.to()?;
        Ok(change(scope, map, present, absent)?.len() as i32)
    })
}

fn check_source(process: &mut Process, root: &Root, len: i32) -> Result<()> {
    process.verify()?;
    process.enter(|scope| {
        assert_eq!(scope.get(root)?.to::<(Map, Term, Term)>()?.0, source(scope, len)?);
        Ok(())
    })
}

#[test]
fn each_host_allocation_of_each_update_fails_in_turn() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        for (len, (change, gain, single)) in [33, 4, 32, 48]
            .into_iter()
            .take(if cfg!(termheap_slow) { 1 } else { 4 })
            .flat_map(|len| CHANGES.map(|change| (len, change)))
        {
            let refusals = fail_each_allocation(
                || {
                    let (process, root) = full_process(runtime, len).unwrap();
                    (process.stats().heap.used_words, process, root)
                },
                |(_, process, root)| apply(process, root, change),
                |(words, mut process, root), outcome, refused| {
                    assert_eq!(
                        outcome,
                        if refused { Err(Error::OutOfMemory) } else { Ok(len + gain) }
                    );
                    if refused {
                        assert!(!single || process.stats().heap.used_words == words);
                        check_source(&mut process, &root, len).unwrap();
                    }
                },
            );
            assert!(refusals > 0);
        }
        Ok(())
    });
}

#[test]
fn an_update_over_the_budget_succeeds_once_there_is_room() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        for (change, gain, _) in CHANGES {
            let (mut process, root) = full_process(runtime, 100)?;
            let before = process.stats().heap;
            process.set_max_heap_bytes(before.charged_bytes);
            let refused = apply(&mut process, &root, change);
            assert!(matches!(refused, Err(Error::LimitExceeded { .. })), "{refused:?}");
            assert_eq!(process.stats().heap, before);
            process.set_max_heap_bytes(None);
            check_source(&mut process, &root, 100)?;
            assert_eq!(apply(&mut process, &root, change), Ok(100 + gain));
        }
        Ok(())
    });
}

#[test]
fn a_builder_carries_on_after_each_failure() {
    /// Repeats a step once: only one allocation of a run is refused.
    fn twice<T>(mut step: impl FnMut() -> Result<T>) -> T {
        step().or_else(|_| step()).unwrap()
    }
    with_runtime(RuntimeOptions::default(), |runtime| {
        let refusals = fail_each_allocation(
            || full_process(runtime, 33).unwrap(),
            |(process, root)| {
                process.enter(|scope| {
                    let (map, present, absent) =
                        scope.get(root).unwrap().to::<(Map, Term, Term)>().unwrap();
                    let mut builder = map.builder(scope);
                    let old =
                        [twice(|| builder.remove(present)), twice(|| builder.insert(absent, 0))];
                    assert_eq!(old, [Some(1u8.into()), None]);
                    (0..40).for_each(|n| _ = twice(|| builder.insert(n, n)));
                    let parked = builder.park(scope).or_else(|refused| refused.value.park(scope));
                    let finished = parked.unwrap().resume(scope).unwrap().finish();
                    finished.or_else(|refused| refused.value.finish()).unwrap().len()
                })
            },
            |(mut process, root), len, _| {
                assert_eq!(len, 73);
                check_source(&mut process, &root, 33).unwrap();
            },
        );
        assert!(refusals > 0);
        Ok(())
    });
}
