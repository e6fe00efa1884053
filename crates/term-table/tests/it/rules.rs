//! What each operation gives and refuses at its edges.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use runtime::{Error, Result, Term};
use term_table::{CounterUpdate, Table, TableKind};

use crate::{KINDS, parse, printed, table};

#[test]
fn a_bad_row_or_update_changes_nothing() -> Result<()> {
    let (set, mut process) = table(TableKind::Set);
    process.enter(|scope| {
        set.insert(scope, parse(scope, "{k,1,a}"))?;
        let (key, step) = (scope.atom("k")?, CounterUpdate::new);
        let wrong = |outcome: Result<()>| assert!(matches!(outcome, Err(Error::WrongType { .. })));
        wrong(set.insert(scope, [1]));
        wrong(set.update_element(scope, key, 1, 5, Some(key)).map(drop));
        wrong(set.insert_all(scope, parse(scope, "[{j},x]").elements()));
        wrong(set.update_element(scope, key, 0, 5, None).map(drop));
        wrong(set.update_counters(scope, key, [step(1, 1), step(2, 1)], None).map(drop));
        wrong(set.update_counter(scope, key, CounterUpdate::new(1, 1.0), None).map(drop));
        wrong(set.update_counter(scope, 0, step(2, 1), set.get(scope, key)?).map(drop));
        assert_eq!(
            set.insert(scope, Term::EMPTY_TUPLE),
            Err(Error::OutOfRange { index: 0, len: 0 })
        );
        let beyond = Error::OutOfRange { index: 3, len: 3 };
        assert_eq!(set.lookup_element(scope, key, 3), Err(beyond));
        assert_eq!(set.update_elements(scope, key, &[(1, key), (3, key)], None), Err(beyond));
        assert!(!set.insert_all_new(scope, parse(scope, "[{j},{k}]").elements())?);
        assert!(!set.replace(scope, parse(scope, "{k,1.0,a}"), (key, 2))?);
        assert_eq!(printed(&set), ["{k,1,a}"]);

        assert!(set.replace(scope, parse(scope, "{k,1,a}"), (key, 2))?);
        assert_eq!(printed(&set), ["{k,2}"]);
        Ok(())
    })
}

#[test]
fn a_bag_takes_no_update_and_gives_an_element_of_each_row() -> Result<()> {
    let (bag, mut process) = table(TableKind::DuplicateBag);
    process.enter(|scope| {
        bag.insert_all(scope, [(1, [2]), (1, [3]), (1, [2]), (4, [5])])?;
        assert!(bag.update_element(scope, 1, 1, 0, None).is_err());
        assert_eq!(bag.lookup_element(scope, 1, 1)?, Some(parse(scope, "[[2],[3],[2]]")));
        assert_eq!(bag.lookup_element(scope, 4, 1)?, Some(parse(scope, "[[5]]")));
        assert_eq!(bag.rows_of(1u8.into())?.len(), 3);
        Ok(())
    })
}

#[test]
fn a_counter_wraps_and_has_any_size() -> Result<()> {
    let (set, mut process) = table(TableKind::Set);
    process.enter(|scope| {
        let huge = parse(scope, &format!("16#{}", "f".repeat(64)));
        let negated = parse(scope, &format!("-{huge}"));
        let [one, zero, minus] = [1i8, 0, -1].map(Term::from);
        let step = |increment| CounterUpdate::new(1, increment);
        let steps = [
            step(huge),
            step(one),
            step(negated),
            step(negated),
            step(minus).wrapping(zero, one),
            step(zero).wrapping(one, huge),
        ];
        let values = set.update_counters(scope, 0, steps, Some(scope.term((0, 0))?))?;
        let (over, under) = (format!("16#1{}", "0".repeat(64)), format!("-16#{}e", "f".repeat(63)));
        assert_eq!(values, Some(parse(scope, &format!("[{huge},{over},1,{under},1,1]"))));
        Ok(())
    })
}

#[test]
fn one_element_is_copied_alone_and_a_counter_is_stepped_in_place() -> Result<()> {
    let (set, mut process) = table(TableKind::Set);
    process.enter(|scope| set.insert(scope, (1, 0, (2, 3), scope.list_from_iter(0..10_000))))?;
    process.collect()?;
    process.enter(|scope| -> Result<()> {
        assert_eq!(set.lookup_element(scope, 1, 2)?.map(|pair| pair.to()), Some(Ok((2, 3))));
        let step = || set.update_counter(scope, 1, CounterUpdate::new(1, 5), None);
        assert_eq!(testkit::count_allocations(step), (Ok(Some(5u8.into())), 0));
        Ok(())
    })?;
    assert_eq!(process.stats().heap.used_words, 3);
    process.verify()
}

#[test]
fn a_row_that_is_being_read_does_not_change() -> Result<()> {
    let (set, mut process) = table(TableKind::Set);
    process.enter(|scope| {
        set.insert(scope, (1, 0))?;
        let read = set.read(1u8.into(), |row| {
            set.update_counter(scope, 1, CounterUpdate::new(1, 1), None)?;
            assert_eq!(printed(&set), ["{1,1}"]);
            set.clear();
            row.to::<(u8, u8)>()
        });
        assert_eq!(read, Ok(Some(Ok((1, 0)))));
        Ok(())
    })
}

#[test]
fn another_runtimes_heap_is_refused() {
    let ((set, mut own), (_, mut other)) = (table(TableKind::Set), table(TableKind::Set));
    own.enter(|scope| set.insert(scope, (1, scope.atom("own")))).unwrap();
    other.enter(|scope| {
        assert_eq!(set.insert(scope, (2,)), Err(Error::WrongOwner));
        assert_eq!(
            set.update_element(scope, 1, 1, scope.atom("other"), None),
            Err(Error::WrongOwner)
        );
        assert_eq!(set.lookup_element(scope, 1, 1), Err(Error::WrongOwner));
        assert_eq!(set.take(scope, 1), Err(Error::WrongOwner));
    });
    assert_eq!(printed(&set), ["{1,own}"]);
}

#[test]
fn a_resource_may_use_the_table_as_it_is_dropped() -> Result<()> {
    struct Meddler(Table, Arc<AtomicUsize>);
    impl Drop for Meddler {
        fn drop(&mut self) {
            self.0.clear();
            self.1.fetch_add(1, Relaxed);
        }
    }
    type Removal = fn(&Table, &runtime::Heap<'_>) -> Result<()>;
    let removals: [Removal; 5] = [
        |table, _| table.delete(1u8.into()).map(drop),
        |table, _| {
            table.clear();
            Ok(())
        },
        |table, heap| table.insert(heap, (1,)),
        |table, heap| table.insert_all(heap, [(1,), (2,)]),
        |table, heap| table.take(heap, 1).map(drop),
    ];
    for (kind, removal) in
        KINDS[..2].iter().flat_map(|&kind| removals.map(|removal| (kind, removal)))
    {
        let ((table, mut process), dropped) = (table(kind), Arc::default());
        let resource =
            process.runtime().resource(Meddler(table.clone(), Arc::clone(&dropped)), 0)?;
        process.enter(|scope| table.insert(scope, (1, &resource)))?;
        drop(resource);
        process.collect()?;
        assert_eq!(dropped.load(Relaxed), 0);
        process.enter(|scope| removal(&table, scope))?;
        process.collect()?;
        assert_eq!(dropped.load(Relaxed), 1);
    }
    Ok(())
}

#[test]
fn a_row_of_the_same_size_replaces_another_without_changing_what_a_reader_holds() {
    for kind in [TableKind::Set, TableKind::OrderedSet] {
        let (table, mut process) = table(kind);
        process.enter(|scope| {
            table.insert(scope, parse(scope, "{k,[1,2]}")).unwrap();
            let (held, bytes) = (table.rows().next().unwrap().unwrap(), table.bytes());
            for text in ["{k,[3,4]}", "{k,{a,b,c}}", "{k,[[5]]}"] {
                table.insert(scope, parse(scope, text)).unwrap();
                assert_eq!(table.to_list(scope).unwrap().to_string(), format!("[{text}]"));
                assert_eq!(table.bytes(), bytes);
            }
            assert_eq!(held.read(|row| row.to_string()), "{k,[1,2]}");
        });
    }
}
