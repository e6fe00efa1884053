//! Figures and requests from other threads.

use std::pin::Pin;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::thread;
use std::time::Duration;

use runtime::{Error, Process, Result, RootPlace, Runtime};

use crate::support::{in_every_mode, with_runtime};

const WORD: usize = size_of::<usize>();

fn assert_published(process: &Process) {
    let (info, stats) = (process.address().info().unwrap(), process.stats());
    let heap = stats.heap;
    assert_eq!(info.heap_bytes, (heap.block_words + heap.old_words + heap.fragment_words) * WORD);
    assert_eq!(info.stack_bytes, stats.stack_capacity_words * WORD);
    assert_eq!(
        (info.binary_bytes, info.side_table_bytes),
        (heap.off_heap_bytes, stats.table_bytes)
    );
    assert_eq!((info.messages, info.mailbox_bytes), (stats.messages, stats.mailbox_bytes));
    assert_eq!(info.collections, heap.minor_collections + heap.full_collections);
    assert_eq!(info.collection_time, heap.collection_time);
}

#[test]
fn figures_are_current_after_a_collection_and_when_a_wait_begins() {
    in_every_mode(|runtime| {
        let mut process = runtime.spawn()?;
        let ways: [fn(&mut Process); 4] = [
            |process| _ = process.wait(Duration::ZERO),
            |process| _ = process.poll_ready(&mut Context::from_waker(Waker::noop())),
            |process| _ = process.collect(),
            |process| _ = process.hibernate(),
        ];
        for (round, publish) in ways.into_iter().enumerate() {
            process.enter(|scope| {
                scope.dictionary().put(round, (scope.binary(&[0; 3000]), [round; 500]))?;
                scope.stack().push_frame(100, 0)
            })?;
            publish(&mut process);
            assert_published(&process);
        }
        Ok(())
    });
}

#[test]
fn the_list_has_each_living_process_once_with_its_label() {
    with_runtime(Default::default(), |runtime| {
        let mut all = (0..300).map(|_| runtime.spawn()).collect::<Result<Vec<_>>>()?;
        all.iter().try_for_each(|it| it.address().set_label(&it.pid().to_string()))?;
        let ended = all[1].address();
        all.retain(|it| it.pid().number() % 3 != ended.pid().number() % 3);
        let mut listed: Vec<_> =
            runtime.processes()?.into_iter().map(|it| (it.pid, it.label)).collect();
        listed.sort();
        assert_eq!(
            listed,
            all.iter().map(|it| (it.pid(), it.pid().to_string())).collect::<Vec<_>>()
        );
        assert_eq!(ended.set_label("late"), Err(Error::ProcessEnded));
        assert_eq!(ended.info(), Err(Error::ProcessEnded));
        assert_eq!(ended.inspect(|_| ()).err(), Some(Error::ProcessEnded));
        Ok(())
    });
}

#[test]
fn a_blocked_process_answers_and_waits_on() -> Result<()> {
    let runtime = Runtime::new(Default::default())?;
    for timeout in [None, Some(Duration::from_secs(600))] {
        let mut process = runtime.spawn()?;
        let (address, waiter) = (process.address(), thread::spawn(move || process.wait(timeout)));
        for _ in 0..100 {
            let (sender, answer) = mpsc::channel();
            address.inspect(move |_| _ = sender.send(thread::current().id()))?;
            assert_eq!(answer.recv(), Ok(waiter.thread().id()));
        }
        address.send_buffer(runtime.message(|heap| heap.term(1))?)?;
        assert!(waiter.join().unwrap());
    }
    Ok(())
}

#[test]
fn requests_do_not_put_off_a_timeout() -> Result<()> {
    let mut process = Runtime::new(Default::default())?.spawn()?;
    let address = process.address();
    let waiter = thread::spawn(move || process.wait(Duration::from_millis(20)));
    while address.inspect(|_| ()).is_ok() {
        thread::sleep(Duration::from_millis(1));
    }
    assert!(!waiter.join().unwrap());
    Ok(())
}

#[derive(Default)]
struct Count(AtomicUsize);

impl Wake for Count {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, SeqCst);
    }
}

#[test]
fn a_pending_task_is_woken_answers_and_stays_pending() -> Result<()> {
    let runtime = Runtime::new(Default::default())?;
    let (mut process, wakes) = (runtime.spawn()?, Arc::new(Count::default()));
    let (address, waker) = (process.address(), Waker::from(wakes.clone()));
    let mut ready = process.ready();
    let mut poll = || Pin::new(&mut ready).poll(&mut Context::from_waker(&waker));
    assert_eq!(poll(), Poll::Pending);
    let (sender, message) = (address.clone(), runtime.message(|heap| heap.term(1))?);
    address.inspect(move |process| {
        sender.send_buffer(message).unwrap();
        // Looking at the mailbox takes the message from the inbox, which must not lose its wake-up.
        process.for_each_root(|_, _| ());
    })?;
    assert_eq!(wakes.0.load(SeqCst), 1);
    assert_eq!((poll(), wakes.0.load(SeqCst)), (Poll::Pending, 2));
    assert_eq!(poll(), Poll::Ready(()));
    Ok(())
}

#[test]
fn requests_run_in_order_unless_they_are_cancelled_and_a_panic_stays_in_its_own() -> Result<()> {
    let mut process = Runtime::new(Default::default())?.spawn()?;
    let (address, (sender, done)) = (process.address(), mpsc::channel());
    let ask = |number: u32| {
        let sender = sender.clone();
        address.inspect(move |_| _ = sender.send(number))
    };
    let (first, second) = (ask(1)?, ask(2)?);
    address.inspect(|_| panic!("an inspector's fault"))?;
    ask(3)?;
    assert!(second.cancel());
    process.safepoint();
    assert!(!first.cancel());
    ask(4)?;
    drop((process, sender));
    assert_eq!(done.iter().collect::<Vec<_>>(), [1, 3]);
    Ok(())
}

#[test]
fn an_inspection_leaves_the_cursor_and_priority_messages_alone() {
    in_every_mode(|runtime| {
        let mut process = runtime.spawn()?;
        process.enter(|scope| {
            scope.send_to(scope.pid(), [1])?;
            scope.mailbox().peek()?;
            let mut urgent = scope.envelope(&scope.address(), [2])?;
            urgent.set_priority(true)?;
            urgent.post().map(drop).map_err(Error::from)
        })?;
        let mut inspection = process.inspect();
        inspection.for_each_root(|_, _| ());
        inspection.holdings().and(inspection.collect())?;
        let removed = process.enter(|scope| scope.mailbox().remove().map(|it| it.to_string()));
        assert_eq!(removed.as_deref(), Some("[1]"));
        Ok(())
    });
}

#[test]
fn messages_are_given_with_their_places_wherever_they_wait() {
    with_runtime(Default::default(), |runtime| {
        let mut process = runtime.spawn()?;
        process.enter(|scope| {
            let send = |numbers: std::ops::Range<isize>| {
                numbers.into_iter().try_for_each(|number| scope.send(&scope.address(), number))
            };
            send(0..3)?;
            scope.mailbox().peek()?;
            scope.mailbox().mark()?;
            send(3..6)?;
            assert_eq!(scope.mailbox().len(), 6);
            send(6..9)
        })?;
        let mut seen = Vec::new();
        process.inspect().for_each_root(|place, word| match place {
            RootPlace::Message { index, .. } => {
                seen.push((index, term_abi::word::small_value(word)))
            }
            _ => panic!("{place:?}"),
        });
        seen.sort();
        assert_eq!(seen, (0..9).zip(0..).collect::<Vec<_>>());
        Ok(())
    });
}

#[test]
fn a_request_without_memory_is_refused_and_leaves_the_process_as_it_was() {
    let runtime = Runtime::new(Default::default()).unwrap();
    let refusals = testkit::fail_each_allocation(
        || runtime.spawn().unwrap(),
        |process| {
            let address = process.address();
            address.set_label("worker").and_then(|()| address.inspect(|_| ()))?;
            runtime.processes().map(|all| all.len())
        },
        |mut process, listed, refused| {
            assert_eq!(listed, if refused { Err(Error::OutOfMemory) } else { Ok(1) });
            process.safepoint();
        },
    );
    assert!(refusals >= 4);
}
