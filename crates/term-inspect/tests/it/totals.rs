//! Each kind of memory shows in its own category, and all add up.

use std::any::Any;

use runtime::{Charge, Runtime, RuntimeOptions};
use term_inspect::{Inspector, Result, Totals};
use term_table::Table;

use crate::support::{LARGE, WORD, process_with};

const MUCH: usize = 100_000;
const ITEMS: usize = MUCH / (2 * WORD);

fn totals(runtime: &Runtime) -> Totals {
    let totals = Inspector::new(runtime).totals().unwrap();
    let sum: usize = totals.categories().map(|(_, bytes)| bytes).sum();
    assert_eq!(sum, runtime.memory_bytes() + totals.uncharged);
    // Nothing is counted twice, so the remainder is only what is free of charge.
    assert!(totals.uncharged - totals.caches <= runtime.shared_bytes().uncharged);
    totals
}

fn in_process(
    runtime: &Runtime,
    fill: impl for<'h> FnOnce(&runtime::Scope<'h>) -> runtime::Result<()>,
) -> Box<dyn Any> {
    let mut process = process_with(runtime, fill);
    process.collect().unwrap();
    Box::new(process)
}

fn in_table(runtime: &Runtime) -> Box<dyn Any> {
    let table = Table::new(runtime, Default::default()).unwrap();
    process_with(runtime, |scope| {
        table.insert_all(scope, (0..2000).map(|key| (key, [key; 4])))?;
        table.insert_all(scope, (0..1000).map(|key| (key, key)))?;
        (0..500).try_for_each(|key| table.take(scope, key).map(drop))
    });
    Box::new(table)
}

type Case = (&'static str, fn(&Runtime) -> Box<dyn Any>);

const CASES: [Case; 11] = [
    ("heaps", |it| in_process(it, |s| s.dictionary().put(1, s.list_from_iter(0..ITEMS)).map(drop))),
    ("stacks", |it| in_process(it, |s| s.stack().push_frame(0, (MUCH / WORD) as u16))),
    ("binaries", |it| Box::new(it.binary_from_vec(LARGE.to_vec()).unwrap())),
    ("binaries", |it| {
        in_process(it, |s| {
            let large = s.binary(LARGE)?;
            (0..5).try_for_each(|_| s.send(&s.address(), large))
        })
    }),
    ("messages", |it| in_process(it, |s| (0..2000).try_for_each(|n| s.send(&s.address(), (n, n))))),
    ("tables", in_table),
    ("literals", |it| in_process(it, |s| s.literal(s.list_from_iter(0..ITEMS)).map(drop))),
    ("persistent_terms", |it| {
        in_process(it, |s| s.persistent_terms().put(1, s.list_from_iter(0..ITEMS)))
    }),
    ("atoms", |it| Box::new((0..1000).map(|n| it.atom(&format!("{n:>50}"))).collect::<Vec<_>>())),
    ("side_tables", |it| {
        in_process(it, |s| (0..8000).try_for_each(|n| s.dictionary().put(n, n).map(drop)))
    }),
    ("other", |it| Box::new(Charge::new(it.account(), MUCH).unwrap())),
];

#[test]
fn each_kind_of_memory_is_in_its_category_alone() -> Result<()> {
    for limit in [None, Some(1 << 30)] {
        for (category, hold) in CASES {
            let runtime = Runtime::new(RuntimeOptions::default().max_memory_bytes(limit))?;
            let held = hold(&runtime);
            let totals = totals(&runtime);
            let large = |&(name, bytes): &(&str, usize)| name != "caches" && bytes >= MUCH;
            let names: Vec<_> = totals.categories().filter(large).map(|(name, _)| name).collect();
            // A heap is sized for its roots too.
            let has_roots = matches!(category, "stacks" | "side_tables") && names[0] == "heaps";
            assert_eq!(names[usize::from(has_roots)..], [category], "{totals:?}");
            assert_eq!(totals.other, if category == "other" { MUCH } else { 0 }, "{totals:?}");
            drop(held);
            assert_eq!((self::totals(&runtime).binaries, self::totals(&runtime).tables), (0, 0));
        }
    }
    Ok(())
}

#[test]
#[cfg(not(termheap_no_cache))]
fn the_blocks_that_another_thread_keeps_are_caches() {
    let runtime = crate::support::runtime();
    drop(in_process(&runtime, |s| s.dictionary().put(1, s.list_from_iter(0..ITEMS)).map(drop)));
    let seen = std::thread::scope(|threads| threads.spawn(|| totals(&runtime)).join().unwrap());
    assert!(seen.caches >= MUCH && seen.memory_bytes == 0, "{seen:?}");
}
