//! Budgets, the stack limit and the runtime's limit.

use std::thread;
use std::time::Duration;

use runtime::{
    Error, Limit, Process, ProcessOptions, Result, Runtime, RuntimeOptions, Scope, Term,
};
use testkit::retained_bytes;

use crate::actors::{ROUTES, Route, SIZES, limit_of, next_number, number, of_words};
use crate::support::with_runtime;

const BUDGET: usize = 65_536;
const WORD: usize = size_of::<usize>();
const GARBAGE: usize = if cfg!(termheap_slow) { 1 << 20 } else { 64 << 20 };

fn budgeted(runtime: &Runtime) -> Result<Process> {
    runtime.spawn_with(ProcessOptions::default().max_heap_bytes(BUDGET))
}

/// Runs `test` on a process with a budget, and on one alone under a runtime limit of that size.
fn under_either_limit(test: impl Fn(&mut Process, Limit) -> Result<()>) {
    with_runtime(RuntimeOptions::default(), |runtime| test(&mut budgeted(runtime)?, Limit::Heap));
    let options = RuntimeOptions::default().max_memory_bytes(BUDGET);
    with_runtime(options, |runtime| test(&mut runtime.spawn()?, Limit::Memory));
}

/// Puts `term` on the list in the first register.
fn keep<'h>(scope: &Scope<'h>, term: Term<'h>) -> Result<()> {
    let kept = scope.registers().get(0).unwrap_or(Term::NIL);
    scope.registers().store([scope.cons(term, kept)?]);
    Ok(())
}

/// Keeps terms of ten words until that fails, and returns the error and the bytes kept.
fn hoard(process: &mut Process) -> (Error, usize) {
    let mut kept = 0;
    loop {
        match process.enter_with_retry(|scope| keep(scope, of_words(scope, 0, 8)?)) {
            Ok(()) => kept += 10 * WORD,
            Err(error) => return (error, kept),
        }
        process.safepoint();
    }
}

/// Makes `bytes` of garbage, in the heap and in binaries, with no second try.
fn churn(process: &mut Process, bytes: usize) -> Result<()> {
    (0..bytes / 1024).try_for_each(|round| {
        process.enter(|scope| match round % 200 < 100 {
            true => of_words(scope, 0, 1024 / WORD).map(drop),
            false => scope.binary(&[0; 1024]).map(drop),
        })?;
        process.safepoint();
        Ok(())
    })
}

#[test]
fn garbage_never_exhausts_a_limit() {
    under_either_limit(|process, _| {
        churn(process, GARBAGE)?;
        process.enter(|scope| keep(scope, of_words(scope, 0, BUDGET / 8 / WORD)?))?;
        process.safepoint();
        churn(process, GARBAGE / 16)?;
        assert!(process.runtime().memory_bytes() <= BUDGET);
        Ok(())
    });
}

#[test]
fn sections_that_take_under_a_quarter_of_what_is_left_never_fail() {
    fn property(steps: Vec<(u8, u8)>) {
        under_either_limit(|process, _| {
            let mut live = 0;
            for &(kind, size) in &steps {
                let bytes = (BUDGET - live) / 4 * usize::from(size) / 256 / WORD * WORD;
                if bytes < 200 {
                    continue;
                }
                process.enter(|scope| {
                    let term = match kind % 2 {
                        0 => of_words(scope, 0, bytes / WORD - 2)?,
                        _ => scope.binary(&vec![0; bytes - 11 * WORD])?,
                    };
                    match kind / 2 % 16 {
                        // What is left is known only after a sweep.
                        0 => {
                            scope.registers().store([Term::NIL]);
                            scope.request_full_sweep();
                            live = 0;
                        }
                        1..4 => {
                            keep(scope, term)?;
                            live += bytes;
                        }
                        _ => {}
                    }
                    Result::<()>::Ok(())
                })?;
                process.safepoint();
            }
            Ok(())
        });
    }
    testkit::check(200, 200, property as fn(_));
}

#[test]
fn a_hoarder_fails_when_its_live_data_fills_the_limit_and_can_recover() {
    under_either_limit(|process, limit| {
        let (error, kept) = hoard(process);
        assert!(
            matches!(error, Error::LimitExceeded { limit: which, asked, allowed: BUDGET } if which == limit && asked > BUDGET)
        );
        assert!((BUDGET - 40 * WORD..=BUDGET).contains(&kept), "{kept}");
        process.verify()?;
        process.enter(|scope| scope.registers().store([Term::NIL]));
        process.safepoint();
        churn(process, 4 * BUDGET)
    });
}

#[test]
fn a_consumer_acknowledges_a_backlog_far_larger_than_its_budget() {
    const MESSAGES: usize = if cfg!(termheap_slow) { 600 } else { 3000 };
    with_runtime(RuntimeOptions::default(), |runtime| {
        for (route, words) in ROUTES.into_iter().flat_map(|route| [(route, 40), (route, 600)]) {
            let (mut producer, mut consumer) = (runtime.spawn()?, budgeted(runtime)?);
            for serial in 0..MESSAGES {
                route.send(&mut producer, &mut consumer, |heap| of_words(heap, serial, words))?;
            }
            for serial in 0..MESSAGES {
                assert!(consumer.wait(None));
                consumer.enter(|scope| {
                    let serial = number(scope.mailbox().receive()?.unwrap());
                    scope.send_to(producer.pid(), of_words(scope, serial, 100))
                })?;
                assert!(consumer.stats().heap.charged_bytes <= BUDGET);
                assert_eq!(next_number(&mut producer)?, Some(serial));
            }
        }
        Ok(())
    });
}

#[test]
fn a_message_over_the_budget_stays_queued_and_only_the_receiver_hears_of_it() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        for (route, binary) in ROUTES.into_iter().flat_map(|route| [(route, false), (route, true)])
        {
            let (mut sender, mut receiver) = (runtime.spawn()?, budgeted(runtime)?);
            route.send(&mut sender, &mut receiver, |heap| match binary {
                true => heap.term((1, heap.binary(&[0; BUDGET]))),
                false => of_words(heap, 1, BUDGET / WORD + 1),
            })?;
            route.send(&mut sender, &mut receiver, |heap| heap.term((2,)))?;
            assert_eq!(limit_of(next_number(&mut receiver)), Some(Limit::Heap));
            assert_eq!(receiver.stats().messages, 2);
            receiver.set_max_heap_bytes(2 * BUDGET);
            assert_eq!(
                [next_number(&mut receiver)?, next_number(&mut receiver)?],
                [Some(1), Some(2)]
            );
        }
        Ok(())
    });
}

#[test]
fn a_receiver_can_drain_the_messages_that_fill_the_runtime() {
    for (route, words) in ROUTES.into_iter().flat_map(|route| SIZES.map(|words| (route, words))) {
        with_runtime(RuntimeOptions::default().max_memory_bytes(BUDGET), |runtime| {
            let (mut sender, mut receiver) = (runtime.spawn()?, runtime.spawn()?);
            let root = sender.enter(|scope| scope.root(of_words(scope, 7, words)))?;
            let mut send = || {
                sender.enter(|scope| match route {
                    Route::Direct => scope.deliver(&mut receiver, scope.get(&root)),
                    Route::Buffer => {
                        Ok(receiver.address().send_buffer(scope.message(scope.get(&root))?)?)
                    }
                    _ => scope.send(&receiver.address(), scope.get(&root)),
                })
            };
            let sent = (0..BUDGET).take_while(|_| send().is_ok()).count();
            assert_eq!(limit_of(send()), Some(Limit::Memory));
            let _rest =
                heap_blocks::Charge::new(runtime.account(), BUDGET - runtime.memory_bytes())?;
            for _ in 0..sent {
                let received =
                    receiver.enter_with_retry(|scope| Ok(scope.mailbox().receive()?.map(number)));
                assert_eq!(received, Ok(Some(7)), "{route:?}, {words} words");
                assert!(runtime.memory_bytes() <= BUDGET);
            }
            Ok(())
        });
    }
}

#[test]
fn hoarding_waiting_and_deep_recursion_work_under_message_load() {
    const MESSAGES: usize = if cfg!(termheap_slow) { 500 } else { 5000 };
    with_runtime(RuntimeOptions::default(), |runtime| {
        let (mut producer, mut process) = (runtime.spawn()?, budgeted(runtime)?);
        let address = process.address();
        thread::scope(|threads| {
            threads.spawn(move || {
                for (serial, &words) in (0..MESSAGES).zip(SIZES.iter().cycle()) {
                    producer
                        .enter(|scope| scope.send(&address, of_words(scope, serial, words)))
                        .unwrap();
                    producer.safepoint();
                }
            });
            // Each message adds a frame, and every tenth a cell that stays.
            for serial in 0..MESSAGES {
                while !process.wait(Duration::from_micros(50)) {}
                process.enter(|scope| {
                    let received = number(scope.mailbox().receive()?.unwrap());
                    let kept = if serial % 10 == 0 { scope.term((received,))? } else { Term::NIL };
                    scope.stack().push([kept], [received])
                })?;
            }
            Result::<()>::Ok(())
        })?;
        assert!(!process.wait(Duration::from_millis(1)));
        process.enter(|scope| {
            (0..MESSAGES).rev().try_for_each(|serial| {
                let ([kept], [received]) = scope.stack().pop()?;
                assert!(received == serial && (serial % 10 != 0 || number(kept) == serial));
                Ok(())
            })
        })
    });
}

#[test]
fn the_stack_has_a_limit_of_its_own_and_counts_in_the_runtime() {
    let own = RuntimeOptions::default()
        .process(ProcessOptions::default().max_heap_bytes(1024).max_stack_bytes(BUDGET));
    for (options, limit) in
        [(own, Limit::Stack), (RuntimeOptions::default().max_memory_bytes(BUDGET), Limit::Memory)]
    {
        with_runtime(options, |runtime| {
            runtime.spawn()?.enter(|scope| {
                let push = || scope.stack().push([Term::NIL], []);
                assert_eq!(
                    (0..BUDGET).take_while(|_| push().is_ok()).count(),
                    BUDGET / WORD / 2 - 1
                );
                assert_eq!((limit_of(push()), runtime.memory_bytes()), (Some(limit), BUDGET));
                Ok(())
            })
        });
    }
}

#[test]
fn a_greedy_process_fails_alone() {
    with_runtime(RuntimeOptions::default().max_memory_bytes(4 * BUDGET), |runtime| {
        let (mut greedy, mut modest) = (budgeted(runtime)?, runtime.spawn()?);
        assert_eq!(limit_of::<()>(Err(hoard(&mut greedy).0)), Some(Limit::Heap));
        churn(&mut modest, 16 * BUDGET)
    });
}

#[test]
fn processes_under_a_shared_limit_all_churn_while_their_live_data_fits() {
    with_runtime(RuntimeOptions::default().max_memory_bytes(16 * BUDGET), |runtime| {
        let mut processes = (0..8).map(|_| runtime.spawn()).collect::<Result<Vec<_>>>()?;
        for round in 0..GARBAGE / 16 / 8 / 4096 {
            for process in &mut processes {
                if round < 16 {
                    process
                        .enter_with_retry(|scope| keep(scope, of_words(scope, 0, 4096 / WORD)?))?;
                }
                for _ in 0..4 {
                    process.enter_with_retry(|scope| of_words(scope, 0, 1024 / WORD).map(drop))?;
                    process.safepoint();
                }
                assert!(runtime.memory_bytes() <= 16 * BUDGET);
            }
        }
        Ok(())
    });
}

#[test]
fn the_runtime_counts_each_buffer_once_and_returns_to_its_start() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        let (mut sender, mut receiver) = (runtime.spawn()?, runtime.spawn()?);
        assert_eq!(runtime.memory_bytes(), 0);
        let binary = runtime.binary_from_vec(vec![0; 1 << 20])?;
        for route in ROUTES.repeat(25) {
            route.send(&mut sender, &mut receiver, |heap| {
                heap.slice(heap.term(&binary)?, 1, 1000)
            })?;
        }
        receiver.enter(|scope| scope.mailbox().select(|_| None::<()>))?;
        assert_eq!(receiver.stats().heap.off_heap_bytes, 1 << 20);
        assert_eq!(runtime.memory_bytes() >> 19, 2);
        let before = runtime.memory_bytes();
        let roots =
            receiver.enter(|scope| (0..100).map(|_| scope.root(0)).collect::<Result<Vec<_>>>())?;
        assert!(runtime.memory_bytes() >= before + roots.len() * WORD);
        drop((sender, receiver, binary));
        assert_eq!(runtime.memory_bytes(), 0);
        Ok(())
    });
}

#[test]
fn a_budget_that_is_not_tight_changes_no_collection() {
    let history = |budget: Option<usize>| -> Result<_> {
        let options = ProcessOptions::default().max_heap_bytes(budget);
        let mut process = Runtime::new(RuntimeOptions::default())?.spawn_with(options)?;
        for _ in 0..100 {
            process.enter(|scope| keep(scope, of_words(scope, 0, 100)?))?;
            churn(&mut process, 20 * 1024)?;
        }
        let stats = process.stats().heap;
        Ok((stats.minor_collections, stats.full_collections, stats.charged_bytes))
    };
    assert_eq!(history(Some(16 << 20)).unwrap(), history(None).unwrap());
}

#[test]
fn an_idle_process_is_small() {
    // With this many, the table of pids has just doubled.
    const PROCESSES: usize = 1800;
    with_runtime(RuntimeOptions::default(), |runtime| {
        let mut processes = Vec::with_capacity(PROCESSES);
        let (spawned, idle) = retained_bytes(|| {
            (0..PROCESSES).try_for_each(|index| {
                let mut process = runtime.spawn()?;
                process.enter(|scope| {
                    scope
                        .term((true, index, index + 1))
                        .map(|state| scope.registers().store([state]))
                })?;
                processes.push(process);
                Result::<()>::Ok(())
            })
        });
        let (hibernated, change) = retained_bytes(|| {
            processes.iter_mut().try_for_each(|process| process.hibernate().map(drop))
        });
        let each =
            [idle, idle + change].map(|bytes| bytes as usize / PROCESSES + size_of::<Process>());
        assert!(each[0] <= 3072 && each[1] <= 1280, "{each:?}");
        spawned.and(hibernated)
    });
}
