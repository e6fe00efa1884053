//! Blocking, polling, and waiting for a mailbox to end.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Wake, Waker};
use std::thread;
use std::time::Duration;

use heap_blocks::clock::Instant;
use heap_gc::Sweep;
use msg::{Address, Ended};
use term_abi::word;
use testkit::fail_each_allocation;

use crate::peer::{Peer, SIZES};

/// Counts its wakes. Waking or dropping it takes the mailbox's lock, so neither may happen under it.
struct Task(AtomicUsize, Address);

impl Wake for Task {
    fn wake(self: Arc<Task>) {
        self.take_the_lock();
        self.0.fetch_add(1, Relaxed);
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.take_the_lock();
    }
}

impl Task {
    fn new(peer: &Peer) -> Arc<Task> {
        Arc::new(Task(AtomicUsize::new(0), peer.address()))
    }

    fn take_the_lock(&self) {
        _ = Pin::new(&mut self.1.ended()).poll(&mut Context::from_waker(Waker::noop()));
    }

    fn wakes(&self) -> usize {
        self.0.load(Relaxed)
    }

    fn is_ready(self: &Arc<Task>, peer: &mut Peer) -> bool {
        peer.mailbox.poll_ready(&mut Context::from_waker(&Waker::from(self.clone()))).is_ready()
    }

    fn has_ended(self: &Arc<Task>, ended: &mut Ended) -> bool {
        Pin::new(ended).poll(&mut Context::from_waker(&Waker::from(self.clone()))).is_ready()
    }
}

#[test]
fn a_message_wakes_the_task_that_polled_last_however_it_is_sent() {
    for directly in [false, true] {
        let (sender, mut receiver, _) = Peer::pair();
        let task = Task::new(&receiver);
        for round in 1..=2 {
            assert!(!Task::new(&receiver).is_ready(&mut receiver));
            assert!(!task.is_ready(&mut receiver));
            for _ in 0..2 {
                match directly {
                    true => sender.deliver(&mut receiver, word::OK).unwrap(),
                    false => sender.send(&receiver.address(), word::OK).unwrap(),
                };
            }
            assert_eq!(task.wakes(), round);
            for _ in 0..2 {
                assert!(task.is_ready(&mut receiver) && task.is_ready(&mut receiver));
                assert_eq!(receiver.peek(), Ok(Some(word::OK)));
                receiver.mailbox.skip();
            }
        }
    }
}

#[test]
fn a_wait_times_out_when_all_messages_were_skipped() {
    let (sender, mut receiver, _) = Peer::pair();
    sender.send(&receiver.address(), word::OK).unwrap();
    assert!(receiver.mailbox.wait(Some(Duration::ZERO)) && receiver.mailbox.wait(None));
    receiver.peek().unwrap();
    receiver.mailbox.skip();
    for timeout in [Duration::ZERO, Duration::from_millis(5)] {
        let started = Instant::now();
        assert!(!receiver.mailbox.wait(Some(timeout)));
        assert!(started.elapsed() >= timeout);
    }
}

#[test]
fn a_blocked_receiver_gets_each_senders_messages_in_order() {
    const EACH: isize = if cfg!(termheap_slow) { 200 } else { 2000 };
    let (_, mut receiver, account) = Peer::pair();
    thread::scope(|scope| {
        for index in 0..3 {
            let (mut sender, address) = (Peer::new(&account, None), receiver.address());
            scope.spawn(move || {
                thread::sleep(Duration::from_millis(2));
                for (count, &words) in (0..EACH).zip(SIZES.iter().cycle()) {
                    let message = sender.message(count * 3 + index, words);
                    sender.send(&address, message).unwrap();
                    sender.collect(Sweep::Wanted);
                }
            });
        }
        let mut next = [0; 3];
        while next != [EACH; 3] {
            assert!(receiver.mailbox.wait(Some(Duration::MAX)));
            for number in receiver.drain() {
                assert_eq!(number / 3, next[number as usize % 3]);
                next[number as usize % 3] += 1;
            }
            receiver.collect(Sweep::Wanted);
        }
    });
    assert!(receiver.mailbox.is_empty());
}

#[test]
fn the_end_wakes_every_watcher_that_was_not_cancelled() {
    let (_, receiver, _) = Peer::pair();
    let address = receiver.address();
    let tasks = [(); 4].map(|()| Task::new(&receiver));
    let [mut first, mut moved, mut cancelled] = [(); 3].map(|()| address.ended());
    assert!(!tasks[0].has_ended(&mut first) && !tasks[1].has_ended(&mut cancelled));
    assert!(!tasks[2].has_ended(&mut moved) && !tasks[3].has_ended(&mut moved));
    drop(cancelled);
    assert_eq!(tasks.each_ref().map(Arc::strong_count), [2, 1, 1, 2]);
    drop(receiver);
    assert_eq!(tasks.each_ref().map(|task| task.wakes()), [1, 0, 0, 1]);
    assert!(tasks[0].has_ended(&mut first) && tasks[0].has_ended(&mut address.ended()));
}

#[test]
fn a_watcher_with_no_memory_to_wait_in_polls_again() {
    let setup = || {
        let (_, receiver, _) = Peer::pair();
        (Task::new(&receiver), receiver.address().ended(), receiver)
    };
    let refusals = fail_each_allocation(
        setup,
        |(task, ended, _)| task.has_ended(ended),
        |(task, ..), ready, refused| assert!(!ready && (task.wakes() == 1) == refused),
    );
    assert_eq!(refusals, 2);
}
