//! What a table is charged, its limits, and a host allocator that fails.

use runtime::{Error, Heap, Limit, Result, Runtime, RuntimeOptions, Term};
use term_table::{CounterUpdate, Table, TableKind, TableOptions};
use testkit::{fail_each_allocation, retained_bytes};

use crate::{KINDS, printed, table, table_with};

#[test]
fn the_charge_is_what_the_allocator_gave_within_a_factor_of_two() {
    for (kind, keys) in KINDS.into_iter().flat_map(|kind| [(kind, 1800), (kind, 900)]) {
        let (table, process) = table(kind);
        let runtime = process.runtime();
        runtime::trim_caches();
        let (empty, mut held) = (runtime.memory_bytes(), 0);
        let mut change = |change: &dyn Fn(&Heap<'_>) -> Result<()>| {
            let ((), more) = retained_bytes(|| {
                runtime.message(|heap| change(heap).and(Ok(Term::NIL))).unwrap();
                runtime::trim_caches();
            });
            held += more;
            let (charged, held) = (runtime.memory_bytes() - empty, held.max(0) as usize);
            assert!(
                held < 2 * charged + 2000 && charged < 2 * held + 2000,
                "{kind:?}: {charged} for {held}"
            );
            assert!(charged.abs_diff(table.bytes()) < 1000, "{charged} for {}", table.bytes());
        };
        change(&|heap| (0..1800).try_for_each(|row| table.insert(heap, (row % keys, row))));
        change(&|heap| table.next_key(heap, None).map(drop));
        for keys in [300..1800u16, 40..300, 0..40] {
            change(&|_| keys.clone().try_for_each(|key| table.delete(key.into()).map(drop)));
        }
        drop(table);
        assert!(runtime.memory_bytes() < empty);
    }
}

#[test]
fn a_limit_counts_binaries_and_refuses_whole_operations() -> Result<()> {
    for kind in KINDS {
        let options = TableOptions::default().kind(kind).max_bytes(45_000);
        let (table, mut process) = table_with(RuntimeOptions::default(), options);
        process.enter(|scope| -> Result<()> {
            let large = scope.binary(&[7; 10_000])?;
            table.insert_all(scope, [(1, Term::NIL), (2, large), (3, large)])?;
            let before = (printed(&table), table.bytes());
            let refused = table
                .insert_all(scope, [(2, Term::OK), (1, large), (4, large), (5, large), (6, large)]);
            assert!(matches!(
                refused,
                Err(Error::LimitExceeded { limit: Limit::Rows, allowed: 45_000, .. })
            ));
            assert_eq!((printed(&table), table.bytes()), before);
            table.insert(scope, (4, large))?;

            let start = |term: Term<'_>| term.as_bits().unwrap().as_bytes().unwrap().as_ptr();
            let [_, copy] = table.get(scope, 4)?.unwrap().as_array().unwrap();
            assert_eq!(start(copy), start(large));
            Ok(())
        })?;
    }
    Ok(())
}

#[test]
fn rows_count_towards_the_runtimes_limit() {
    let runtime = RuntimeOptions::default().max_memory_bytes(100_000);
    let (table, mut process) = table_with(runtime, TableOptions::default());
    let refusal =
        (0..).find_map(|key| process.enter_with_retry(|scope| table.insert(scope, (key,))).err());
    assert!(matches!(refusal, Some(Error::LimitExceeded { limit: Limit::Memory, .. })));
    assert!((50_000..100_000).contains(&table.bytes()));
}

/// So deep that hashing and comparing it allocate.
fn deep<'h>(heap: &Heap<'h>) -> Result<Term<'h>> {
    (0..80).try_fold(Term::NIL, |inner, _| heap.term((inner, [0])))
}

#[test]
fn an_operation_that_lacks_memory_changes_nothing() {
    type Operation = for<'h> fn(&Table, &Heap<'h>) -> Result<()>;
    let operations: [Operation; 12] = [
        |table, heap| table.insert(heap, (100, 0)),
        |table, heap| table.insert(heap, (deep(heap), 1)),
        |table, heap| table.insert_new(heap, (-1, 0)).map(drop),
        |table, heap| table.insert_all(heap, [1, 70, 1, 71].map(|key| (key, 9))),
        |table, heap| table.delete_row(heap.term((1, 0))?).map(drop),
        |table, heap| table.take(heap, deep(heap)).map(drop),
        |table, heap| table.lookup_element(heap, deep(heap), 0).map(drop),
        |table, heap| table.to_list(heap).map(drop),
        |table, _| table.rows().try_for_each(|row| row.map(drop)),
        |table, heap| table.update_element(heap, 1, 1, 0.5, None).map(drop),
        |table, heap| {
            table.update_counter(heap, 1, CounterUpdate::new(1, u128::MAX), None).map(drop)
        },
        |table, heap| {
            table
                .update_counters(heap, 99, [CounterUpdate::new(1, 1)], Some(heap.term((0, 0))?))
                .map(drop)
        },
    ];
    for kind in KINDS {
        let is_set = matches!(kind, TableKind::Set | TableKind::OrderedSet);
        for (number, operation) in
            operations.into_iter().enumerate().take(if is_set { 12 } else { 9 })
        {
            // The next key splits the root of a tree, and that of the order of hashes.
            let setup = || {
                let (table, mut process) = table(kind);
                let fill = |heap: &Heap<'_>| {
                    table.insert_all(heap, (0..30).map(|key| (key, 0)).chain([(1, 1)]))?;
                    table.insert(heap, (deep(heap), 0))?;
                    if number % 2 == 1 { table.next_key(heap, None).map(drop) } else { Ok(()) }
                };
                process.enter(|scope| fill(scope)).unwrap();
                process.collect().unwrap();
                (table, process)
            };
            let state = |table: &Table| (printed(table), table.len(), table.bytes());
            let (before, (table, mut process)) = (state(&setup().0), setup());
            process.enter(|scope| operation(&table, scope)).unwrap();
            let after = state(&table);
            let refusals = fail_each_allocation(
                setup,
                |(table, process)| process.enter(|scope| operation(table, scope)),
                |(table, mut process), outcome, refused| {
                    assert!(outcome.is_ok() || refused && outcome == Err(Error::OutOfMemory));
                    assert_eq!(
                        &state(&table),
                        if outcome.is_ok() { &after } else { &before },
                        "{kind:?} {number}"
                    );
                    process.verify().unwrap();
                },
            );
            assert!(refusals > 0, "{kind:?} {number}");
        }
    }
    let runtime = Runtime::new(RuntimeOptions::default()).unwrap();
    let create = |_: &mut ()| Table::new(&runtime, TableOptions::default());
    fail_each_allocation(|| (), create, |(), table, refused| assert_eq!(table.is_err(), refused));
}

/// What `work` leaves allocated, beside the thread's caches.
fn left_by(work: impl FnOnce()) -> isize {
    runtime::trim_caches();
    let work = || {
        work();
        runtime::trim_caches();
    };
    retained_bytes(work).1
}

/// Runs `work` on a heap that ends with it.
fn on_a_heap(runtime: &Runtime, work: impl FnOnce(&Heap<'_>) -> Result<()>) {
    runtime.message(|heap| work(heap).and(Ok(Term::NIL))).unwrap();
}

#[test]
fn bytes_are_right_again_after_they_have_been_more_than_a_word_can_count() -> Result<()> {
    let (table, mut process) = table(TableKind::Set);
    let huge = process.runtime().resource((), usize::MAX / 16)?;
    process.enter(|scope| {
        let huge = scope.term(&huge)?;
        table.insert(scope, (0, huge))?;
        let one = table.bytes();
        (1..40).try_for_each(|key| table.insert(scope, (key, huge)))?;
        assert_eq!(table.bytes(), usize::MAX);
        (1..40u8).try_for_each(|key| table.delete(key.into()).map(drop))?;
        assert_eq!(table.bytes(), one);
        Ok(())
    })
}

#[test]
fn a_refused_insertion_leaves_no_room_behind_in_a_bag() {
    let options = TableOptions::default().kind(TableKind::DuplicateBag).max_bytes(40_000);
    let (table, process) = table_with(RuntimeOptions::default(), options);
    on_a_heap(process.runtime(), |heap| table.insert_all(heap, (0..20).map(|key| (key,))));
    let left = left_by(|| {
        on_a_heap(process.runtime(), |heap| {
            (0..20).for_each(|key| assert!(table.insert_all(heap, [(key,); 500]).is_err()));
            Ok(())
        })
    });
    assert!(left < table.bytes() as isize, "{left} for {}", table.bytes());
}

#[test]
fn dropped_tables_leave_nothing_behind_while_one_stays() {
    let (_stays, process) = table(TableKind::Set);
    let new = |_| Table::new(process.runtime(), TableOptions::default()).unwrap();
    let left = left_by(|| drop(Vec::from_iter((0..500).map(new))));
    assert!(left < 1000, "{left}");
}

#[test]
fn keys_that_come_and_go_leave_nothing_behind() {
    const ROUND: u16 = if cfg!(termheap_slow) { 200 } else { 1000 };
    for kind in KINDS {
        let (table, process) = table(kind);
        let churn = |round: u16| {
            on_a_heap(process.runtime(), |heap| {
                (round * ROUND..(round + 1) * ROUND).try_for_each(|key| {
                    table.insert_all(heap, [(key, 0), (key, 1)])?;
                    table.next_key(heap, None)?;
                    table.delete(key.wrapping_sub(10).into()).map(drop)
                })
            })
        };
        churn(0);
        let left = left_by(|| (1..3).for_each(churn));
        assert!(left < 2000, "{kind:?}: {left}");
    }
}
