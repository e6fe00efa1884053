//! The stack, registers, roots, dictionary and statistics of a process.

use std::sync::{Arc, Mutex};

use runtime::{
    CollectionKind, Error, Limit, ProcessOptions, Result, RuntimeOptions, Term, Trigger,
};

use crate::support::{in_every_mode, with_runtime};

const WORD: usize = size_of::<usize>();

#[test]
fn frames_are_pushed_replaced_listed_and_cut() {
    in_every_mode(|runtime| {
        let mut process = runtime.spawn()?;
        let catch = process.enter(|scope| -> Result<_> {
            let stack = scope.stack();
            assert_eq!(
                (stack.pop_frame(), stack.pop::<0, 0>()),
                (Err(Error::WrongFrame), Err(Error::WrongFrame))
            );
            // A raw slot may hold what looks like a pointer.
            stack.push([scope.term([1.5])?], [0x1001])?;
            let catch = stack.mark();
            (0..100).try_for_each(|depth| stack.push([scope.term([depth])?, Term::OK], [depth]))?;
            stack.replace_frame(300, 1)?;
            assert_eq!(
                (stack.get(0)?, stack.get(299)?, stack.get_raw(0)?),
                (Term::NIL, Term::NIL, 0)
            );
            assert_eq!(stack.get(300), Err(Error::OutOfRange { index: 300, len: 300 }));
            assert_eq!(stack.set_raw(1, 0), Err(Error::OutOfRange { index: 1, len: 1 }));
            stack.set(299, scope.term([2.5])?)?;
            Ok(catch)
        })?;
        process.safepoint();
        process.collect()?;
        process.enter(|scope| {
            let stack = scope.stack();
            let frames = stack.frames(2)?;
            assert_eq!((frames.len(), frames[0].terms[299]), (2, scope.term([2.5])?));
            assert_eq!(
                (&frames[1].terms[..], &frames[1].raw[..]),
                (&[scope.term([98])?, Term::OK][..], &[98][..])
            );
            assert_eq!(stack.frames(usize::MAX)?.last().map(|frame| frame.mark), Some(catch));
            stack.cut(runtime::StackMark(catch.0 + 1));
            assert_eq!(stack.pop::<2, 0>(), Err(Error::WrongFrame));
            assert_eq!(stack.pop()?, ([scope.term([1.5])?], [0x1001]));
            assert!(stack.is_empty());
            Ok(())
        })
    });
}

#[test]
fn the_stack_is_charged_at_its_first_push_and_doubles_up_to_its_limit() {
    with_runtime(Default::default(), |runtime| {
        let mut process =
            runtime.spawn_with(ProcessOptions::default().max_stack_bytes(300 * WORD))?;
        process.enter(|scope| {
            let mut capacities = vec![runtime.memory_bytes() / WORD];
            let refused = loop {
                match scope.stack().push([Term::OK], []) {
                    Ok(()) => capacities.push(runtime.memory_bytes() / WORD),
                    Err(error) => break error,
                }
            };
            capacities.dedup();
            assert_eq!(capacities, [0, 64, 128, 256, 300]);
            assert_eq!(
                refused,
                Error::LimitExceeded {
                    limit: Limit::Stack,
                    asked: 301 * WORD,
                    allowed: 300 * WORD
                }
            );
            assert!(scope.stack().replace_frame(9, 0).is_err());
            assert_eq!(scope.stack().top(), Ok(([Term::OK], [])));
            scope.stack().cut(runtime::StackMark(0));
        });
        process.hibernate()?;
        assert_eq!(runtime.memory_bytes(), 0);
        Ok(())
    });
}

#[test]
fn near_the_runtime_limit_the_stack_grows_by_one_frame() {
    with_runtime(RuntimeOptions::default().max_memory_bytes(200 * WORD), |runtime| {
        runtime.spawn()?.enter(|scope| {
            (0..70).try_for_each(|_| scope.stack().push([Term::OK], []))?;
            assert_eq!(runtime.memory_bytes(), 141 * WORD);
            Ok(())
        })
    });
}

#[test]
fn a_dead_register_cannot_be_read() {
    in_every_mode(|runtime| {
        let mut process = runtime.spawn()?;
        process.enter(|scope| {
            scope.registers().store([scope.term([1])?, scope.term([2])?]);
            scope.registers().set_live(1)
        })?;
        process.collect()?;
        process.enter(|scope| {
            let registers = scope.registers();
            assert_eq!(registers.get(1), Err(Error::OutOfRange { index: 1, len: 1 }));
            assert!(registers.load::<2>().is_err() && registers.set(16, Term::OK).is_err());
            registers.set(2, Term::OK)?;
            assert_eq!(registers.load()?, [scope.term([1])?, Term::NIL, Term::OK]);
            Ok(())
        })
    });
}

#[test]
fn a_root_holds_its_term_until_it_is_dropped_on_any_thread() {
    with_runtime(Default::default(), |runtime| {
        let mut process = runtime.spawn()?;
        let roots: Result<Vec<_>> =
            process.enter(|scope| (0..1000).map(|n| scope.root([n])).collect());
        let (roots, live) =
            (roots?, |stats: Option<runtime::CollectionStats>| stats.unwrap().live_words);
        assert_eq!(live(process.collect()?), 2000);
        let kept = roots[7].clone();
        std::thread::spawn(move || drop(roots)).join().unwrap();
        assert_eq!(live(process.hibernate()?), 2);
        process.enter(|scope| (0..10_000).try_for_each(|_| scope.root(1).map(drop)))?;
        assert!(runtime.memory_bytes() < 64 * WORD, "dropped roots must not pile up");
        process.enter(|scope| {
            assert_eq!(scope.get(&kept)?, scope.term([7])?);
            scope.set(&kept.clone(), 8)?;
            assert_eq!(scope.get(&kept)?.as_i64(), Some(8));
            Ok(())
        })
    });
}

#[test]
fn the_dictionary_stores_by_exact_equality() {
    with_runtime(Default::default(), |runtime| {
        runtime.spawn()?.enter(|scope| {
            let dictionary = scope.dictionary();
            assert_eq!(
                (dictionary.erase(1)?, dictionary.put(1, true)?, dictionary.put(1.0, false)?),
                (None, None, None)
            );
            assert_eq!(dictionary.put(1, ())?, Some(Term::TRUE));
            assert_eq!(dictionary.erase(1.0)?, Some(Term::FALSE));
            assert_eq!(dictionary.to_map()?.to_string(), "#{1 => {}}");
            dictionary.clear();
            assert_eq!(dictionary.get(1)?, None);
            Ok(())
        })
    });
}

#[test]
fn the_observer_and_the_cell_walk_see_what_happened() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    let options = RuntimeOptions::default().observer(move |pid, stats| {
        log.lock().unwrap().push((pid, stats.kind, stats.trigger, stats.live_words));
    });
    with_runtime(options, |runtime| {
        let mut process = runtime.spawn()?;
        assert_eq!(process.collect()?, None);
        let _root = process.enter(|scope| scope.list_from_iter(0..200).and(scope.root(([1],))))?;
        process.enter(|scope| scope.list_from_iter(0..200).map(drop))?;
        process.safepoint();
        process.safepoint();
        process.collect()?;
        let pid = process.pid();
        let minor = (pid, CollectionKind::Minor, Trigger::BlockFull, 4);
        assert_eq!(
            *seen.lock().unwrap(),
            [minor, (pid, CollectionKind::Full, Trigger::Explicit, 4)]
        );
        let mut cells = Vec::new();
        process.for_each_cell(|cell| {
            cells.push(format!("{} {} {}", cell.index, cell.shape.name(), cell.term.unwrap()));
            Result::<()>::Ok(())
        })?;
        assert_eq!(cells, ["0 tuple {[1]}", "2 cons [1]"]);
        Ok(())
    });
}

#[test]
fn the_least_heap_is_never_below_the_runtimes_and_changes_at_a_collection() {
    with_runtime(
        RuntimeOptions::default().process(ProcessOptions::default().min_heap_words(300)),
        |runtime| {
            let mut process = runtime.spawn_with(ProcessOptions::default().min_heap_words(12))?;
            assert_eq!(process.stats().heap.block_words, 0);
            process.enter(|scope| scope.term([1]).map(drop))?;
            process.set_min_heap_words(1000);
            assert_eq!(process.stats().heap.block_words, 376);
            assert_eq!(process.collect()?.unwrap().block_words, 1598);
            Ok(())
        },
    );
}

#[test]
fn a_panic_in_a_scope_leaves_the_process_whole() {
    with_runtime(Default::default(), |runtime| {
        let mut process = runtime.spawn()?;
        let section = std::panic::AssertUnwindSafe(|| {
            process.enter(|scope| {
                scope.stack().push([scope.term("x".repeat(100)).unwrap()], []).unwrap();
                #[expect(
                    clippy::forget_non_drop,
                    reason = "it must stay harmless if it gains one"
                )]
                std::mem::forget(
                    scope.map_from_iter((0..50).map(|n| (n, n))).unwrap().builder(scope),
                );
                std::panic::resume_unwind(Box::new(()))
            })
        });
        assert!(std::panic::catch_unwind::<_, ()>(section).is_err());
        process.verify()?;
        assert_eq!(process.collect()?.unwrap().off_heap_words, 100usize.div_ceil(WORD));
        Ok(())
    });
}
