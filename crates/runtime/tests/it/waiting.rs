//! Blocking and awaiting, for a message or for the end of a process.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Wake, Waker};
use std::thread;
use std::time::Duration;

use runtime::clock::Instant;
use runtime::{Address, RuntimeOptions};

use crate::actors::{ROUTES, SIZES, next_number, of_words};
use crate::support::with_runtime;

/// Counts its wakes, and unparks the thread that made it.
struct Task(AtomicUsize, thread::Thread);

impl Wake for Task {
    fn wake(self: Arc<Task>) {
        self.0.fetch_add(1, Relaxed);
        self.1.unpark();
    }
}

impl Task {
    fn new() -> Arc<Task> {
        Arc::new(Task(AtomicUsize::new(0), thread::current()))
    }

    fn finishes(self: &Arc<Task>, future: &mut (impl Future + Send + Unpin)) -> bool {
        Pin::new(future).poll(&mut Context::from_waker(&self.clone().into())).is_ready()
    }
}

#[test]
fn a_cancelled_wait_removes_nothing_and_every_route_wakes_the_task() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        let (mut sender, mut receiver, task) = (runtime.spawn()?, runtime.spawn()?, Task::new());
        for (serial, route) in ROUTES.into_iter().enumerate() {
            assert!(!task.finishes(&mut receiver.ready()));
            route.send(&mut sender, &mut receiver, |heap| heap.term((serial,)))?;
            assert_eq!(task.0.load(Relaxed), serial + 1);
            assert!(task.finishes(&mut receiver.ready()) && task.finishes(&mut receiver.ready()));
            assert_eq!(next_number(&mut receiver)?, Some(serial));
        }
        Ok(())
    });
}

#[test]
fn resuming_is_a_safepoint_and_a_send_never_collects_the_receiver() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        for blocking in [false, true] {
            let (mut sender, mut receiver) = (runtime.spawn()?, runtime.spawn()?);
            for route in ROUTES.into_iter().rev().flat_map(|route| [route; 5]) {
                route.send(&mut sender, &mut receiver, |heap| of_words(heap, 0, 100))?;
            }
            assert!(receiver.wants_collection());
            assert_eq!(receiver.stats().heap.minor_collections, 0);
            assert!(if blocking {
                receiver.wait(None)
            } else {
                Task::new().finishes(&mut receiver.ready())
            });
            assert_eq!(receiver.stats().heap.minor_collections, 1);
        }
        Ok(())
    });
}

#[test]
fn a_wait_behind_skipped_messages_times_out() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        let mut process = runtime.spawn()?;
        process.enter(|scope| {
            scope.send_to(scope.pid(), (1,))?;
            scope.mailbox().select(|_| None::<()>)
        })?;
        let (started, timeout) = (Instant::now(), Duration::from_millis(5));
        assert!(!process.wait(timeout) && started.elapsed() >= timeout);
        process.enter(|scope| scope.mailbox().rewind());
        assert!(process.wait(Duration::ZERO));
        Ok(())
    });
}

#[test]
fn senders_on_threads_keep_their_order_and_lose_no_wake_up() {
    const EACH: usize = if cfg!(termheap_slow) { 150 } else { 3000 };
    for blocking in [false, true] {
        with_runtime(RuntimeOptions::default(), |runtime| {
            let (mut receiver, task) = (runtime.spawn()?, Task::new());
            let address = &receiver.address();
            thread::scope(|threads| {
                for index in 0..3 {
                    let mut sender = runtime.spawn()?;
                    threads.spawn(move || {
                        for (count, &words) in (0..EACH).zip(SIZES.iter().cycle()) {
                            let serial = count * 3 + index;
                            sender
                                .enter(|scope| scope.send(address, of_words(scope, serial, words)))
                                .unwrap();
                            sender.safepoint();
                        }
                    });
                }
                let mut next = [0; 3];
                while next != [EACH; 3] {
                    while !(blocking && receiver.wait(None) || task.finishes(&mut receiver.ready()))
                    {
                        thread::park();
                    }
                    let serial = next_number(&mut receiver)?.unwrap();
                    assert_eq!(serial / 3, next[serial % 3]);
                    next[serial % 3] += 1;
                }
                Ok(())
            })
        });
    }
}

#[test]
fn a_waker_may_send_to_the_mailbox_that_woke_it() {
    struct Sends(Address, runtime::MessageBuffer);
    impl Wake for Sends {
        fn wake(self: Arc<Sends>) {
            self.0.send_buffer(self.1.clone()).unwrap();
        }
    }
    with_runtime(RuntimeOptions::default(), |runtime| {
        for route in ROUTES {
            let (mut sender, mut receiver) = (runtime.spawn()?, runtime.spawn()?);
            let sends = Sends(receiver.address(), runtime.message(|heap| heap.term((2,)))?);
            let waker = Waker::from(Arc::new(sends));
            assert!(receiver.poll_ready(&mut Context::from_waker(&waker)).is_pending());
            route.send(&mut sender, &mut receiver, |heap| heap.term((1,)))?;
            assert_eq!(
                [next_number(&mut receiver)?, next_number(&mut receiver)?],
                [Some(1), Some(2)]
            );
        }
        Ok(())
    });
}

#[test]
fn whoever_awaits_an_end_finds_the_memory_returned() {
    struct Checks(runtime::Runtime, AtomicUsize);
    impl Wake for Checks {
        fn wake(self: Arc<Checks>) {
            self.1.store(self.0.memory_bytes(), Relaxed);
        }
    }
    with_runtime(RuntimeOptions::default(), |runtime| {
        let mut process = runtime.spawn()?;
        process.enter(|scope| scope.send_to(scope.pid(), scope.binary(&[0; 500])))?;
        let (mut ended, checks) =
            (process.address().ended(), Arc::new(Checks(runtime.clone(), 1.into())));
        let waker = Waker::from(checks.clone());
        assert!(Pin::new(&mut ended).poll(&mut Context::from_waker(&waker)).is_pending());
        drop(process);
        assert_eq!(checks.1.load(Relaxed), 0);
        assert!(Task::new().finishes(&mut ended));
        Ok(())
    });
}
