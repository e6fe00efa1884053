//! Settings that change while a process runs, and the figures that show them.

use runtime::{CollectionKind, Error, Limit, ProcessOptions, Stress, Term, raw};

use crate::support::with_runtime;

#[test]
fn each_setting_can_change_later() {
    with_runtime(Default::default(), |runtime| {
        let mut process = runtime.spawn()?;
        process.set_max_stack_bytes(1024);
        let pushed = process.enter(|scope| scope.stack().push_frame(1000, 0));
        assert!(matches!(pushed, Err(Error::LimitExceeded { limit: Limit::Stack, .. })));
        process.set_max_stack_bytes(None);
        let shape = process.enter(|scope| {
            scope.stack().push_frame(1000, 2)?;
            scope.stack().set(0, scope.term([1])?).map(|()| scope.stack().frame_shape())
        });
        assert_eq!(shape?, Some((1000, 2)));

        let context = raw::context(&mut process);
        // SAFETY: the process is alive, and nothing else uses it.
        let stack_top = || unsafe { context.as_ref().stack_top };
        let before = stack_top();
        process.set_stress(Stress::Minor);
        process.set_fullsweep_after(2);
        (0..6).for_each(|_| process.safepoint());
        let (stats, last) = (process.stats(), process.collect()?.unwrap());
        assert_eq!((stats.heap.minor_collections, stats.heap.full_collections), (4, 2));
        assert_eq!(
            (last.kind, last.stack_capacity_words),
            (CollectionKind::Full, stats.stack_capacity_words)
        );
        assert_eq!(stack_top(), before);
        Ok(())
    });
}

#[test]
fn a_message_that_can_never_fit_is_discarded_and_the_next_is_received() {
    with_runtime(Default::default(), |runtime| {
        let options = ProcessOptions::default().max_heap_bytes(80_000).max_messages(2);
        let (mut sender, mut receiver) = (runtime.spawn()?, runtime.spawn_with(options)?);
        let address = receiver.address();
        sender.enter(|scope| {
            scope.send(&address, scope.binary(&[0; 100_000])).and(scope.send(&address, 1))
        })?;
        receiver.enter(|scope| {
            assert!(
                scope.mailbox().receive().unwrap_err().is_memory() && scope.mailbox().discard()
            );
            scope.send(&address, 2)?;
            let rest = [(); 3].map(|()| scope.mailbox().receive().unwrap());
            assert_eq!(rest, [Term::small(1), Term::small(2), None]);
            assert!(!scope.mailbox().discard());
            Ok(())
        })
    });
}

#[test]
fn a_process_starts_with_a_small_block_unless_it_or_its_runtime_sets_a_minimum() {
    let (unset, set) = (ProcessOptions::default(), ProcessOptions::default().min_heap_words(233));
    for (for_all, own, first) in [(unset, unset, 51), (unset, set, 233), (set, unset, 233)] {
        with_runtime(runtime::RuntimeOptions::default().process(for_all), |runtime| {
            let mut process = runtime.spawn_with(own)?;
            process.enter(|scope| scope.term([1]).map(drop))?;
            assert_eq!(process.stats().heap.block_words, first);
            assert_eq!(process.collect()?.unwrap().block_words, 233);
            Ok(())
        });
    }
}
