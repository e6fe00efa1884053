//! Memory that is no longer needed comes back, and a process that cannot get any fails promptly.

use runtime::{Limit, Process, ProcessOptions, Result, Scope, Term};

use crate::actors::limit_of;
use crate::support::with_runtime;

const MB: usize = 1 << 20;
const WORD: usize = size_of::<usize>();

/// Puts `term` on the list in the first register.
fn keep<'h>(scope: &Scope<'h>, term: Term<'h>) -> Result<()> {
    let kept = scope.registers().get(0).unwrap_or(Term::NIL);
    scope.registers().set(0, scope.cons(term, kept)?)
}

/// Makes `bytes` of garbage in the heap, in pieces of `words`.
fn churn(process: &mut Process, bytes: usize, words: usize) -> Result<()> {
    (0..bytes / WORD / words).try_for_each(|_| {
        process.enter(|scope| runtime::raw::reserve(scope, words).map(drop))?;
        process.safepoint();
        Ok(())
    })
}

/// Appends `piece` to the binary in the first register until that has `bytes`.
fn grow(process: &mut Process, bytes: usize, piece: usize) -> Result<()> {
    let piece = vec![7; piece];
    process.enter(|scope| scope.registers().set(0, scope.binary(&[])?))?;
    (0..bytes / piece.len()).try_for_each(|_| {
        process.safepoint();
        process.enter_with_retry(|scope| {
            scope.registers().set(0, scope.append(scope.registers().get(0)?, &piece)?)
        })
    })
}

#[test]
fn appending_to_a_large_binary_leaves_at_most_a_fifth_spare() {
    with_runtime(Default::default(), |runtime| {
        let mut process = runtime.spawn()?;
        process.enter(|scope| {
            scope.registers().set(0, scope.append(scope.binary(&vec![0; 16 * MB])?, &[1])?)
        })?;
        process.collect()?;
        assert!(runtime.memory_bytes() < 16 * MB * 121 / 100, "{}", runtime.memory_bytes());
        Ok(())
    });
}

#[test]
fn a_finished_binary_gives_its_spare_room_back() {
    with_runtime(Default::default(), |runtime| {
        let mut process = runtime.spawn()?;
        grow(&mut process, MB + 1024, 1024)?;
        (0..2).try_for_each(|_| process.collect().map(drop))?;
        assert!(process.stats().heap.off_heap_bytes < MB + 8192, "{:?}", process.stats());
        Ok(())
    });
}

/// Only a buffer that the library maps itself grows with no second copy.
#[cfg(all(target_os = "linux", not(termheap_no_cache)))]
#[test]
fn a_binary_can_grow_to_most_of_the_budget() {
    with_runtime(Default::default(), |runtime| {
        let mut process = runtime.spawn_with(ProcessOptions::default().max_heap_bytes(10 * MB))?;
        grow(&mut process, 9 * MB, 64 << 10)
    });
}

#[test]
fn dead_old_data_goes_after_allocation_in_proportion_to_it() {
    const HELD: usize = 2 * MB;
    for in_binaries in [false, true] {
        with_runtime(Default::default(), |runtime| {
            let mut process = runtime.spawn()?;
            for _ in 0..HELD / 8192 {
                process.enter(|scope| match in_binaries {
                    true => keep(scope, scope.binary(&[0; 8192])?),
                    false => keep(scope, scope.tuple(&[Term::OK; 8192 / WORD])?),
                })?;
                process.safepoint();
            }
            for _ in 0..3 {
                process.enter(|scope| scope.request_collection());
                process.safepoint();
            }
            process.enter(|scope| scope.registers().store([]));
            assert!(runtime.memory_bytes() > HELD);
            churn(&mut process, 32 * HELD, 200)?;
            assert!(runtime.memory_bytes() < HELD / 4, "{:?}", process.stats());
            Ok(())
        });
    }
}

#[test]
fn a_drained_mailbox_gives_its_table_back() {
    with_runtime(Default::default(), |runtime| {
        let mut process = runtime.spawn()?;
        process.enter(|scope| -> Result<()> {
            (0..10_000).try_for_each(|number| scope.send_to(scope.pid(), number))?;
            scope.mailbox().select(|_| None::<()>)?;
            scope.mailbox().rewind();
            while scope.mailbox().receive()?.is_some() {}
            Ok(())
        })?;
        process.collect()?;
        assert_eq!(runtime.memory_bytes(), 0);
        Ok(())
    });
}

#[test]
fn sharing_a_large_binary_does_not_let_each_holder_keep_more_garbage() {
    let peak_beside = |bytes: usize| {
        let mut peak = 0;
        with_runtime(Default::default(), |runtime| {
            let (shared, garbage) = (runtime.binary_from_vec(vec![0; bytes])?, vec![0; 60_000]);
            let mut holders = (0..20).map(|_| runtime.spawn()).collect::<Result<Vec<_>>>()?;
            for holder in &mut holders {
                holder.enter(|scope| scope.registers().set(0, scope.term(&shared)?))?;
            }
            for step in 0..2000 {
                holders[step % 20].enter(|scope| scope.binary(&garbage).map(drop))?;
                peak = peak.max(runtime.memory_bytes() - bytes);
                holders[step % 20].safepoint();
            }
            Ok(())
        });
        peak
    };
    // Between them, the holders may keep about as much garbage as the binary's size.
    assert!(peak_beside(8 * MB) < peak_beside(100) + 16 * MB);
}

#[test]
fn a_process_that_frees_next_to_nothing_fails_if_it_is_set_to() {
    const WORDS: usize = 20_000;
    with_runtime(Default::default(), |runtime| {
        let options = ProcessOptions::default().max_heap_bytes(WORDS * WORD).max_live_percent(98);
        let mut process = runtime.spawn_with(options)?;
        process.enter(|scope| scope.registers().set(0, scope.tuple(&[Term::OK; WORDS - 50])?))?;
        assert_eq!(limit_of(churn(&mut process, 1000 * WORD, 2)), Some(Limit::LiveData));
        let stats = process.stats().heap;
        assert!(stats.minor_collections + stats.full_collections < 10, "{stats:?}");

        process.set_max_live_percent(None);
        process.collect()?;
        churn(&mut process, 1000 * WORD, 2)
    });
}

/// Runs itself again, in a program whose addresses are limited.
#[test]
#[cfg(all(target_os = "linux", not(termheap_slow)))]
fn when_the_system_refuses_memory_a_growing_list_fails_promptly() {
    const LIMITED: &str = "RUNTIME_TEST_IS_LIMITED";
    if std::env::var_os(LIMITED).is_none() {
        let mut child = std::process::Command::new("sh");
        child.args(["-c", r#"ulimit -v 200000 && exec "$0" when_the_system_refuses"#]);
        let child = child.arg(std::env::current_exe().unwrap()).env(LIMITED, "1");
        let report = String::from_utf8(child.output().unwrap().stdout).unwrap();
        return assert!(report.contains("ok. 1 passed"), "{report}");
    }
    with_runtime(Default::default(), |runtime| {
        let (mut process, mut safepoints) = (runtime.spawn()?, 0);
        let error = loop {
            let step = process.enter(|scope| keep(scope, scope.tuple(&[Term::OK; 200])?));
            if let Err(error) = step {
                break error;
            }
            safepoints += usize::from(process.wants_collection());
            process.safepoint();
        };
        assert_eq!(error, runtime::Error::OutOfMemory);
        assert!(safepoints < 200 && process.stats().heap.fragments < 100, "{safepoints}");
        Ok(())
    });
}
