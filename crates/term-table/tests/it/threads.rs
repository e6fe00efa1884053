//! Readers and writers on several threads.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use runtime::{Result, Scope};
use term_table::CounterUpdate;

use crate::{KINDS, printed, table};

#[test]
fn no_update_is_lost_and_no_reader_sees_half_of_one() {
    const STEPS: i64 = if cfg!(termheap_slow) { 200 } else { 1500 };
    for kind in &KINDS[..2] {
        let ((table, mut process), done) = (table(*kind), AtomicBool::new(false));
        process.enter(|scope| table.insert_all(scope, (0..3).map(|key| (key, 0, 0)))).unwrap();
        let write = |scope: &Scope<'_>, step: i64| -> Result<()> {
            table.update_counter(scope, 0, CounterUpdate::new(1, 1), None)?;
            table.update_counters(
                scope,
                1,
                [CounterUpdate::new(1, 1), CounterUpdate::new(2, -1)],
                None,
            )?;
            table.insert_all(scope, [(10, step), (11, step)])?;
            table.insert(scope, (100 + step % 50,))?;
            table.delete(scope.term(100 + (step + 25) % 50)?).map(drop)
        };
        let read = |scope: &Scope<'_>| -> Result<()> {
            for _ in 0..20 {
                let (_, up, down): (u8, i64, i64) = table.get(scope, 1)?.unwrap().to()?;
                assert_eq!(up, -down);
            }
            let pairs = Vec::from_iter(
                table.to_list(scope)?.elements().flat_map(|row| row.to::<(u8, i64)>()),
            );
            assert!(pairs.is_empty() || pairs[0].1 == pairs[1].1);
            let staying = table
                .rows()
                .filter(|row| row.as_ref().unwrap().read(|row| row.as_array::<3>().is_some()));
            assert_eq!(staying.count(), 3);
            Ok(())
        };
        let runtime = process.runtime();
        thread::scope(|threads| {
            for _ in 0..2 {
                threads.spawn(|| {
                    while !done.load(Relaxed) {
                        runtime.spawn().unwrap().enter(|scope| read(scope)).unwrap();
                    }
                });
            }
            let writer = || {
                (0..STEPS).try_for_each(|step| runtime.spawn()?.enter(|scope| write(scope, step)))
            };
            let outcomes =
                [threads.spawn(writer), threads.spawn(writer)].map(|writer| writer.join());
            done.store(true, Relaxed);
            assert!(outcomes.into_iter().all(|outcome| matches!(outcome, Ok(Ok(())))));
        });
        let (rows, total) = (printed(&table), 2 * STEPS);
        assert!(
            rows.contains(&format!("{{0,{total},0}}"))
                && rows.contains(&format!("{{1,{total},-{total}}}"))
        );
    }
}
