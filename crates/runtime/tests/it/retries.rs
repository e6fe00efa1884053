//! What a retried section and a re-entrant select leave in the mailbox.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use runtime::{Error, Process, ProcessOptions, Result, RuntimeOptions};
use testkit::model::{Program, run_mailbox};
use testkit::{check, fail_each_allocation};

use crate::actors::{ROUTES, SIZES, number, of_words};
use crate::support::{in_every_mode, with_runtime};

fn fill(process: &mut Process, numbers: impl IntoIterator<Item = usize>) -> Result<()> {
    let send = |scope: &runtime::Scope<'_>, number| scope.send_to(scope.pid(), (number,));
    process.enter(|scope| numbers.into_iter().try_for_each(|number| send(scope, number)))
}

fn drain(process: &mut Process) -> Vec<usize> {
    process.enter(|scope| {
        scope.mailbox().rewind();
        std::iter::from_fn(|| scope.mailbox().receive().unwrap().map(number)).collect()
    })
}

#[test]
fn a_mailbox_keeps_to_its_model() {
    fn property(Program(bytes): Program) {
        run_mailbox(&bytes);
    }
    check(150, if cfg!(termheap_slow) { 200 } else { 700 }, property as fn(_));
}

#[test]
fn a_worker_that_receives_and_then_allocates_loses_no_message() {
    const MESSAGES: usize = if cfg!(termheap_slow) { 30 } else { 250 };
    for route in ROUTES {
        with_runtime(RuntimeOptions::default(), |runtime| {
            let mut worker =
                runtime.spawn_with(ProcessOptions::default().max_heap_bytes(256 << 10))?;
            let (mut sender, mut runs) = (runtime.spawn()?, 0);
            for serial in 0..MESSAGES {
                route.send(&mut sender, &mut worker, |heap| {
                    of_words(heap, serial, SIZES[serial % 3])
                })?;
            }
            for serial in 0..MESSAGES {
                let received = worker.enter_with_retry(|scope| {
                    runs += 1;
                    let message = scope.mailbox().receive()?;
                    scope.binary(&[0; 25_000]).map(|_| message.map(number))
                });
                assert_eq!(received, Ok(Some(serial)));
            }
            assert!(runs > MESSAGES + MESSAGES / 20 && !worker.has_message());
            Ok(())
        });
    }
}

#[test]
fn only_a_lack_of_memory_puts_back_and_only_since_the_last_commit() {
    let cases = [
        (Error::OutOfMemory, false, vec![0, 1, 2, 3, 4]),
        (Error::OutOfMemory, true, vec![0, 1, 2]),
        (Error::NoSuchKey, false, vec![1, 2, 3]),
    ];
    in_every_mode(|runtime| {
        for (error, commits, left) in cases.clone() {
            let (mut process, mut wanted) = (runtime.spawn()?, [4, 3].into_iter());
            fill(&mut process, 0..5)?;
            let failed = process.enter_with_retry(|scope| {
                let wanted = wanted.next();
                scope
                    .mailbox()
                    .select(|message| (Some(number(message)) == wanted).then_some(()))?;
                if commits {
                    scope.mailbox().commit();
                }
                assert_eq!(scope.mailbox().receive()?.map(number), Some(0));
                Err::<(), _>(error)
            });
            assert_eq!((failed, process.address().backlog().messages), (Err(error), left.len()));
            assert_eq!(drain(&mut process), left);
        }
        Ok(())
    });
}

#[test]
fn a_panic_ends_the_attempt() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        let mut process = runtime.spawn()?;
        fill(&mut process, 0..3)?;
        let section = |scope: &runtime::Scope<'_>| -> Result<()> {
            scope.mailbox().receive()?;
            resume_unwind(Box::new(()))
        };
        assert!(catch_unwind(AssertUnwindSafe(|| process.enter_with_retry(section))).is_err());
        assert_eq!(drain(&mut process), [1, 2]);
        assert_eq!(process.collect()?.map(|stats| stats.live_words), Some(0));
        Ok(())
    });
}

#[test]
fn no_refused_allocation_loses_a_message() {
    let setup = || {
        let mut process = runtime::Runtime::new(Default::default()).unwrap().spawn().unwrap();
        fill(&mut process, 0..20).map(|()| process).unwrap()
    };
    let take_ten = |process: &mut Process| {
        process.enter_with_retry(|scope| {
            scope.mailbox().mark()?;
            (0..10).try_for_each(|_| scope.mailbox().receive().map(drop))?;
            of_words(scope, 0, 5000).map(drop)
        })
    };
    let refusals = fail_each_allocation(setup, take_ten, |mut process, outcome, _| {
        assert_eq!(drain(&mut process), Vec::from_iter(if outcome.is_ok() { 10 } else { 0 }..20));
    });
    assert!(refusals > 3);
}

#[test]
fn select_takes_out_what_it_accepted_whatever_its_closure_did() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        for (outer, inner, left) in
            [(1, 2, vec![0]), (1, 0, vec![0, 2]), (0, 1, vec![2]), (1, 1, vec![0, 2])]
        {
            let mut process = runtime.spawn()?;
            fill(&mut process, 0..3)?;
            let selected = process.enter(|scope| {
                let is = |wanted| move |message| (number(message) == wanted).then_some(());
                scope.mailbox().select(|message| {
                    is(outer)(message).map(|()| scope.mailbox().select(is(inner)))
                })
            });
            // The inner select starts at the cursor, which is past the older messages.
            assert_eq!(selected, Ok(Some(Ok((inner >= outer).then_some(())))));
            assert_eq!(drain(&mut process), left);
        }
        Ok(())
    });
}

#[test]
fn discard_takes_only_a_message_that_was_refused() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        let mut process = runtime.spawn_with(ProcessOptions::default().max_heap_bytes(16_000))?;
        for (serial, words) in [(0, 2), (1, 9000), (2, 2)] {
            process
                .address()
                .send_buffer(runtime.message(|heap| of_words(heap, serial, words))?)?;
        }
        process.enter(|scope| {
            let mailbox = scope.mailbox();
            assert!(!mailbox.discard() && mailbox.peek().is_ok() && !mailbox.discard());
            mailbox.skip();
            assert!(!mailbox.discard() && mailbox.peek().is_err());
            assert!(mailbox.discard() && !mailbox.discard());
        });
        assert_eq!(drain(&mut process), [0, 2]);
        Ok(())
    });
}
