//! Who is charged for a shared buffer, and what a process is said to hold.

use runtime::{Limit, Process, ProcessOptions, Resource, Result, Term};

use crate::actors::limit_of;
use crate::support::with_runtime;

const MB: usize = 1_000_000;

/// The capacity and the bytes in view of each holding.
fn holdings(process: &Process) -> Result<Vec<(usize, usize)>> {
    Ok(process.holdings()?.iter().map(|held| (held.capacity_bytes, held.viewed_bytes)).collect())
}

#[test]
fn small_processes_share_what_is_charged_to_the_runtime_alone() {
    let options = ProcessOptions::default().max_heap_bytes(256 << 10);
    with_runtime(Default::default(), |runtime| {
        let (binary, resource) = (runtime.binary_from_vec(vec![0; MB])?, runtime.resource((), MB)?);
        let mut sender = runtime.spawn()?;
        let mut share = |part: usize| -> Result<Process> {
            let mut actor = runtime.spawn_with(options)?;
            sender.enter(|scope| {
                let whole = scope.term(&binary)?;
                let parts = [whole, scope.slice(whole, 5, 100)?, scope.term(&resource)?];
                scope.send_to(actor.pid(), parts[part])
            })?;
            actor.enter(|scope| scope.mailbox().receive().map(|term| scope.set_suspended(term)))?;
            actor.collect().map(|_| actor)
        };
        (0..3).for_each(|part| assert_eq!(limit_of(share(part)), Some(Limit::Heap)));

        binary.charge_runtime_alone();
        Resource::charge_runtime_alone(&resource);
        let actors = (0..90).map(|actor| share(actor % 3)).collect::<Result<Vec<_>>>()?;
        assert!(actors.iter().all(|actor| actor.stats().heap.off_heap_bytes >= MB));
        assert!((2 * MB..3 * MB).contains(&runtime.memory_bytes()));
        Ok(())
    });
}

#[test]
fn the_bytes_in_view_are_the_union_of_the_live_slices() {
    with_runtime(Default::default(), |runtime| {
        let mut process = runtime.spawn()?;
        let overlapping = process.enter(|scope| {
            let whole = scope.binary(&vec![0; MB])?;
            scope.stack().push([scope.slice(whole, 1000, 100)?], [])?;
            scope.root([scope.slice(whole, 1050, 100)?, scope.slice(whole, 5000, 70)?])
        })?;
        assert_eq!(holdings(&process)?, [(MB, 220)]);
        drop(overlapping);
        assert_eq!(holdings(&process)?, [(MB, 100)]);
        process.collect()?;
        assert_eq!(holdings(&process)?, [(MB, 100)]);
        Ok(())
    });
}

#[test]
fn unread_messages_and_replaced_persistent_terms_are_holdings() {
    with_runtime(Default::default(), |runtime| {
        let (mut writer, mut reader) = (runtime.spawn()?, runtime.spawn()?);
        writer.enter(|scope| scope.send_to(reader.pid(), scope.binary(&vec![0; MB])))?;
        assert_eq!(holdings(&reader)?, [(MB, MB)]);
        assert!((MB..MB + 1000).contains(&reader.stats().mailbox_bytes));

        let size = 10_000 * size_of::<usize>();
        for _ in 0..5 {
            writer.enter(|scope| scope.persistent_terms().put(1, [0; 5000]))?;
            reader.enter(|scope| {
                scope.stack().push([scope.persistent_terms().get(1)?.unwrap()], [])
            })?;
        }
        assert_eq!(holdings(&reader)?[1..], [(size, size); 5]);
        assert_eq!(reader.stats().heap.pinned_bytes, 5 * size);
        Ok(())
    });
}

#[test]
fn pins_count_against_the_limit_on_tables_until_a_collection_drops_them() {
    const LIMIT: usize = 8192;
    with_runtime(Default::default(), |runtime| {
        let mut process = runtime.spawn_with(ProcessOptions::default().max_table_bytes(LIMIT))?;
        process.enter(|scope| {
            let terms = scope.persistent_terms();
            (0..1000).try_for_each(|key| terms.put(key, [Term::OK]))?;
            let read_all = (0..1000).try_for_each(|key| terms.get(key).map(drop));
            assert_eq!(limit_of(read_all), Some(Limit::Tables));
            assert!((LIMIT..=2 * LIMIT).contains(&scope.stats().table_bytes));
            Result::<()>::Ok(())
        })?;
        for key in 0..1000 {
            process.enter_with_retry(|scope| scope.persistent_terms().get(key).map(drop))?;
        }
        process.collect()?;
        assert_eq!(process.stats().table_bytes, 0);
        Ok(())
    });
}
