//! Dead binaries cause collections, and live ones survive them.

use std::sync::Arc;

use runtime::{ProcessOptions, Result, Runtime, RuntimeOptions, Scope, Term};

use super::{MB, bytes, held};
use crate::support::with_runtime;

/// The most memory that the runtime holds while a process makes `count` binaries, keeping the last.
fn peak(
    runtime: &Runtime,
    count: usize,
    make: impl for<'h> Fn(&Scope<'h>) -> Result<Term<'h>>,
) -> Result<usize> {
    let (mut process, mut peak) = (runtime.spawn()?, 0);
    for _ in 0..count {
        process.enter(|scope| make(scope).map(|binary| scope.registers().store([binary])))?;
        peak = peak.max(runtime.memory_bytes());
        process.safepoint();
    }
    Ok(peak)
}

#[test]
fn dropping_ten_gigabytes_of_binaries_takes_flat_memory() {
    // Under an emulator or a sanitizer, a hundredth of that.
    let count = if cfg!(termheap_slow) { 1600 } else { 160 << 10 };
    with_runtime(RuntimeOptions::default(), |runtime| {
        let data = vec![1; 64 << 10];
        let peak = peak(runtime, count, |scope| scope.binary(&data))?;
        assert!(peak < 2 * MB, "{peak}");
        Ok(())
    });
}

#[test]
fn the_hosts_bytes_count_as_pressure_too() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        let owner = Arc::<[u8]>::from(vec![0; 16 * MB]);
        let wrap = || runtime.binary_from_owner(owner.clone());
        let peak = peak(runtime, 200, |scope| scope.term(wrap()?))?;
        assert!((16 * MB..8 * 16 * MB).contains(&peak), "{peak}");
        assert_eq!(Arc::strong_count(&owner), 1);
        Ok(())
    });
}

#[test]
fn dead_binaries_do_not_exhaust_a_budget() {
    let process = ProcessOptions::default().max_heap_bytes(100_000);
    with_runtime(RuntimeOptions::default().process(process), |runtime| {
        assert!(peak(runtime, 2000, |scope| scope.binary(&[1; 5000]))? < 110_000);
        Ok(())
    });
}

#[test]
fn seventy_two_megabytes_of_live_binaries_stay_whole_among_dead_ones() {
    const SIZE: usize = 36 << 10;
    let count = if cfg!(termheap_slow) { 200 } else { 2048 };
    let content = |n: usize| (n as u32).to_le_bytes().repeat(SIZE / 4);
    with_runtime(RuntimeOptions::default(), |runtime| {
        let mut process = runtime.spawn()?;
        let list = process.enter(|scope| scope.root(Term::NIL))?;
        for n in (0..count).rev() {
            process.enter(|scope| {
                scope.binary(&[0xff; SIZE])?;
                scope.set(&list, scope.cons(scope.binary(&content(n))?, scope.get(&list)?))
            })?;
            process.safepoint();
        }
        let stats = process.stats().heap;
        assert!(stats.minor_collections + stats.full_collections < 100, "{stats:?}");
        process.collect()?;
        assert_eq!(held(&process), count * SIZE);
        process.enter(|scope| {
            assert!(scope.get(&list)?.elements().map(bytes).eq((0..count).map(content)));
            Ok(())
        })
    });
}

#[test]
fn unread_binaries_go_with_their_receiver() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        let start = runtime.memory_bytes();
        let (mut sender, receiver) = (runtime.spawn()?, runtime.spawn()?);
        sender.enter(|scope| {
            (0..10).try_for_each(|_| scope.send_to(receiver.pid(), "x".repeat(10_000)))
        })?;
        drop(sender);
        assert!(runtime.memory_bytes() > start + 100_000);
        drop(receiver);
        assert_eq!(runtime.memory_bytes(), start);
        Ok(())
    });
}
