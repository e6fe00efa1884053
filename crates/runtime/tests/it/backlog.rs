//! Mailboxes with many messages: their limits, their figures, markers, and the memory they give back.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, Wake, Waker};

use runtime::{Error, Limit, Process, ProcessOptions, Result, RuntimeOptions, SendOptions};

use crate::actors::{ROUTES, limit_of, next_number, number, of_words};
use crate::support::with_runtime;

/// What a small message counts for.
const SMALL_BYTES: usize = 16 * size_of::<usize>();

#[derive(Default)]
struct Task(AtomicUsize);

impl Wake for Task {
    fn wake(self: Arc<Task>) {
        self.0.fetch_add(1, Relaxed);
    }
}

impl Task {
    fn poll<F: Future + Unpin>(self: &Arc<Task>, future: &mut F) -> Poll<F::Output> {
        Pin::new(future).poll(&mut Context::from_waker(&Waker::from(self.clone())))
    }
}

fn fill(process: &mut Process, messages: usize) -> Result<()> {
    let address = process.address();
    let message = process.runtime().message(|heap| heap.term((0,)))?;
    (0..messages).try_for_each(|_| Ok(address.send_buffer(message.clone())?))
}

#[test]
fn binaries_for_a_sleeping_process_stop_at_its_mailboxs_limit() {
    for route in ROUTES {
        with_runtime(RuntimeOptions::default().max_memory_bytes(64 << 20), |runtime| {
            let limits = ProcessOptions::default().max_mailbox_bytes(1 << 20);
            let (mut sender, mut sleeper) = (runtime.spawn()?, runtime.spawn_with(limits)?);
            let mut send = |to: &mut _| {
                route.send(&mut sender, to, |heap| heap.term((7, heap.binary(&[0; 100_000]))))
            };
            let sent = (0..1500).take_while(|_| send(&mut sleeper).is_ok()).count();
            assert_eq!((sent, limit_of(send(&mut sleeper))), (10, Some(Limit::MailboxBytes)));
            let backlog = sleeper.address().backlog();
            assert!(backlog.messages == 10 && (1_000_000..1_010_000).contains(&backlog.bytes));

            // A message counts until it is removed, and a signal passes the limit.
            sleeper.enter(|scope| scope.mailbox().select(|_| None::<()>))?;
            assert_eq!(sleeper.address().backlog(), backlog);
            let signal = runtime.message(|heap| heap.term((7, heap.binary(&[0; 100_000]))))?;
            sleeper.address().send_buffer_with(signal, SendOptions::default().signal())?;
            sleeper.enter(|scope| scope.mailbox().rewind());
            for fits in [false, true] {
                assert_eq!(
                    (next_number(&mut sleeper), send(&mut sleeper).is_ok()),
                    (Ok(Some(7)), fits)
                );
            }
            while next_number(&mut sleeper)?.is_some() {}
            assert_eq!(sleeper.address().backlog(), Default::default());
            Ok(())
        });
    }
}

#[test]
fn a_buffer_counts_once_in_a_message() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        for buffers in [1, 8, 20] {
            let receiver = runtime.spawn()?;
            let words = runtime.spawn()?.enter(|scope| {
                let wholes =
                    Result::<Vec<_>>::from_iter((0..buffers).map(|_| scope.binary(&[0; 50_000])))?;
                let slices =
                    (0..100).map(|index| scope.slice_bits(wholes[index % buffers], index * 8, 800));
                scope.send_with(
                    &receiver.address(),
                    scope.list_from_iter(slices),
                    Default::default(),
                )
            })?;
            let own = receiver.address().backlog().bytes - buffers * 50_000;
            assert!((0..=SMALL_BYTES).contains(&(own - words * size_of::<usize>())));
        }
        Ok(())
    });
}

#[test]
fn senders_that_wait_for_room_are_woken_one_by_one() {
    let limits = ProcessOptions::default();
    for limits in [limits.max_messages(2), limits.max_mailbox_bytes(2 * SMALL_BYTES)] {
        with_runtime(RuntimeOptions::default(), |runtime| {
            let mut process = runtime.spawn_with(limits)?;
            let (address, tasks) = (process.address(), [(); 4].map(|()| Arc::<Task>::default()));
            let wakes = || tasks.each_ref().map(|task| task.0.load(Relaxed));
            let mut send = || process.enter(|scope| scope.send(&address, (0,)));
            assert_eq!(tasks[0].poll(&mut address.room(0)), Poll::Ready(Ok(())));
            send().and(send())?;
            let [mut first, mut second, mut third, mut last] = [(); 4].map(|()| address.room(0));
            for (task, room) in tasks.iter().zip([&mut first, &mut second, &mut third, &mut last]) {
                assert!(task.poll(room).is_pending());
            }
            next_number(&mut process)?;
            assert_eq!(wakes(), [1, 0, 0, 0]);
            // One that is cancelled passes its turn on, as does one that finds the room.
            drop(first);
            assert_eq!(wakes(), [1, 1, 0, 0]);
            assert_eq!(tasks[1].poll(&mut second), Poll::Ready(Ok(())));
            process.enter(|scope| scope.send(&address, (0,)))?;
            assert!(tasks[2].poll(&mut third).is_pending());
            assert_eq!(wakes(), [1, 1, 1, 0]);
            drop(process);
            assert_eq!(wakes(), [1, 1, 2, 1]);
            assert_eq!(tasks[3].poll(&mut last), Poll::Ready(Err(Error::ProcessEnded)));
            Ok(())
        });
    }
}

#[test]
fn nobody_waits_for_more_room_than_a_mailbox_has() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        let process = runtime.spawn_with(ProcessOptions::default().max_mailbox_bytes(1000))?;
        let never = Error::LimitExceeded { limit: Limit::MailboxBytes, asked: 1001, allowed: 1000 };
        assert_eq!(
            Arc::<Task>::default().poll(&mut process.address().room(1001)),
            Poll::Ready(Err(never))
        );
        Ok(())
    });
}

#[test]
fn nested_calls_look_at_nothing_that_came_before_their_markers() {
    const QUEUED: usize = if cfg!(termheap_slow) { 2000 } else { 100_000 };
    with_runtime(RuntimeOptions::default(), |runtime| {
        // The backlog would not fit this budget.
        let mut process = runtime.spawn_with(ProcessOptions::default().max_heap_bytes(8000))?;
        fill(&mut process, QUEUED)?;
        let mut looked_at = 0;
        for _ in 0..300 {
            process.enter(|scope| {
                let mailbox = scope.mailbox();
                let ask = |tag| {
                    mailbox.mark().and_then(|marker| {
                        scope.send_to(scope.pid(), (tag,)).map(|()| (marker, tag))
                    })
                };
                for (marker, tag) in [ask(1)?, ask(2)?, ask(3)?].into_iter().rev() {
                    mailbox.seek(marker)?;
                    let reply = mailbox.select(|message| {
                        looked_at += 1;
                        (number(message) == tag).then_some(())
                    })?;
                    assert_eq!(reply, Some(()));
                }
                Result::<()>::Ok(())
            })?;
            process.safepoint();
        }
        assert_eq!((looked_at, process.stats().messages), (900, QUEUED));
        let marker = runtime.spawn()?.enter(|scope| scope.mailbox().mark())?;
        assert_eq!(process.enter(|scope| scope.mailbox().seek(marker)), Err(Error::WrongOwner));
        Ok(())
    });
}

#[test]
fn a_drained_mailbox_gives_its_memory_back() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        let mut process = runtime.spawn()?;
        let (address, before) = (process.address(), runtime.memory_bytes());
        process.enter(|scope| (0..20_000).try_for_each(|serial| scope.send(&address, serial)))?;
        process.enter(|scope| {
            scope.mailbox().select(|_| None::<()>).map(|_| scope.mailbox().rewind())
        })?;
        assert!(runtime.memory_bytes() > before + 20_000 * size_of::<usize>());
        process.enter_with_retry(|scope| {
            (0..20_000).try_for_each(|_| scope.mailbox().receive().map(drop))
        })?;
        assert!(runtime.memory_bytes() < before + 2000);
        Ok(())
    });
}

#[test]
fn an_envelope_is_posted_with_no_allocation() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        for (tag_words, last_words) in [(2, 2), (600, 2), (2, 600)] {
            let mut process = runtime.spawn()?;
            let mut envelope = process.enter(|scope| {
                scope
                    .envelope(&scope.address(), (of_words(scope, 1, tag_words), runtime::Term::NIL))
            })?;
            let last = runtime.message(|heap| {
                heap.term((of_words(heap, 2, last_words), heap.binary(&[3; 100])))
            })?;
            let (posted, allocations) = testkit::count_allocations(|| {
                envelope.set_last(&last)?;
                assert!(envelope.set_last(&last).is_err());
                envelope.post().map(drop).map_err(Error::from)
            });
            assert_eq!((posted, allocations), (Ok(()), 0));
            process.enter(|scope| {
                let expected = scope.term((of_words(scope, 1, tag_words), &last))?;
                scope.mailbox().peek().map(|message| assert_eq!(message, Some(expected)))
            })?;
            process.collect().and_then(|_| process.verify())?;
        }
        Ok(())
    });
}
