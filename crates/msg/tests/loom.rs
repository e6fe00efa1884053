//! Interleavings of senders with a receiver. Loom reports a lost wake-up as a deadlock.
//!
//! Run with `RUSTFLAGS="--cfg loom" cargo test -p msg --test loom`.

#![cfg(loom)]

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use heap_blocks::{Account, AllocError};
use heap_gc::{Heap, HeapOptions, Source};
use loom::sync::{Condvar, Mutex};
use loom::thread::{self, JoinHandle};
use msg::{Delivery, Mailbox, SendError};
use term_abi::word;

struct Receiver {
    heap: Heap,
    mailbox: Mailbox,
}

impl Receiver {
    fn new(max_messages: Option<usize>) -> Receiver {
        let account = Account::new(None).unwrap();
        let heap = Heap::new(&account, HeapOptions::default());
        Receiver { heap, mailbox: Mailbox::new(&account, max_messages).unwrap() }
    }

    /// Sends `numbers` from a new thread, up to the first error.
    fn sender(&self, numbers: &'static [isize]) -> JoinHandle<Result<(), SendError>> {
        let address = self.mailbox.address().clone();
        thread::spawn(move || {
            let heap = Heap::new(address.account(), HeapOptions::default());
            numbers.iter().try_for_each(|&number| {
                let source = Source::new(&heap, &());
                // SAFETY: a small integer is a term of any heap.
                unsafe { address.send(&source, word::small(number), Delivery::Message) }.map(drop)
            })
        })
    }

    fn take(&mut self) -> Option<isize> {
        // SAFETY: this is the mailbox's heap, and every host is `()`.
        unsafe { self.mailbox.peek(&mut self.heap) }.unwrap()?;
        self.mailbox.remove().map(word::small_value)
    }

    fn wait_and_take(&mut self) -> isize {
        assert!(self.mailbox.wait(None));
        self.take().unwrap()
    }
}

#[derive(Default)]
struct Parker {
    woken: Mutex<bool>,
    changed: Condvar,
}

impl Wake for Parker {
    fn wake(self: Arc<Parker>) {
        *self.woken.lock().unwrap() = true;
        self.changed.notify_one();
    }
}

/// Polls again only after a wake.
fn block_on(mut poll: impl FnMut(&mut Context<'_>) -> Poll<()>) {
    let parker = Arc::new(Parker::default());
    while poll(&mut Context::from_waker(&Waker::from(parker.clone()))).is_pending() {
        let mut woken = parker.woken.lock().unwrap();
        while !std::mem::take(&mut *woken) {
            woken = parker.changed.wait(woken).unwrap();
        }
    }
}

/// For a scenario with too many interleavings to try them all.
fn bounded_model(preemptions: usize, scenario: fn()) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(preemptions);
    builder.check(scenario);
}

#[test]
fn each_senders_order_is_kept() {
    bounded_model(1, || {
        let mut receiver = Receiver::new(None);
        let senders = [receiver.sender(&[1, 2]), receiver.sender(&[-1])];
        let received = [(); 3].map(|()| receiver.wait_and_take());
        let by_sender: (Vec<isize>, Vec<isize>) = received.iter().partition(|&&n| n > 0);
        assert_eq!(by_sender, (vec![1, 2], vec![-1]));
        assert_eq!(senders.map(|sender| sender.join().unwrap()), [Ok(()); 2]);
        assert!(receiver.mailbox.is_empty());
    });
}

#[test]
fn a_blocked_receiver_is_woken() {
    loom::model(|| {
        let mut receiver = Receiver::new(None);
        let sender = receiver.sender(&[1, 2]);
        assert_eq!([(); 2].map(|()| receiver.wait_and_take()), [1, 2]);
        sender.join().unwrap().unwrap();
    });
}

#[test]
fn a_polling_receiver_is_woken() {
    bounded_model(4, || {
        let mut receiver = Receiver::new(None);
        let sender = receiver.sender(&[1, 2]);
        for number in [1, 2] {
            block_on(|context| receiver.mailbox.poll_ready(context));
            assert_eq!(receiver.take(), Some(number));
        }
        sender.join().unwrap().unwrap();
    });
}

#[test]
fn a_send_that_races_with_the_end_is_refused_or_freed() {
    loom::model(|| {
        let mut receiver = Receiver::new(None);
        let account = receiver.heap.account().clone();
        let sender = receiver.sender(&[1, 2]);
        assert!(matches!(receiver.take(), None | Some(1)));
        drop(receiver);
        assert!(matches!(sender.join().unwrap(), Ok(()) | Err(SendError::Closed)));
        assert_eq!(account.used_bytes(), 0);
    });
}

#[test]
fn a_watcher_hears_of_the_end() {
    loom::model(|| {
        let receiver = Receiver::new(None);
        let address = receiver.mailbox.address().clone();
        let ending = thread::spawn(move || drop(receiver));
        let mut ended = address.ended();
        block_on(|context| Pin::new(&mut ended).poll(context));
        assert!(address.is_closed());
        ending.join().unwrap();
    });
}

#[test]
fn one_of_two_senders_gets_the_last_place() {
    bounded_model(4, || {
        let mut receiver = Receiver::new(Some(1));
        let senders = [receiver.sender(&[0]), receiver.sender(&[1])];
        let outcomes = senders.map(|sender| sender.join().unwrap());
        let winner = receiver.take().unwrap() as usize;
        assert_eq!((outcomes[winner], receiver.take()), (Ok(()), None));
        let refusal = outcomes[1 - winner];
        assert!(matches!(refusal, Err(SendError::Alloc(AllocError::LimitExceeded { .. }))));
    });
}

#[test]
fn a_sender_that_waits_for_room_is_woken() {
    bounded_model(3, || {
        let mut receiver = Receiver::new(Some(1));
        receiver.sender(&[1]).join().unwrap().unwrap();
        let mut room = receiver.mailbox.address().room(0);
        let waiting = thread::spawn(move || {
            block_on(|context| Pin::new(&mut room).poll(context).map(Result::unwrap))
        });
        assert_eq!(receiver.take(), Some(1));
        drop(receiver.mailbox.offer_room());
        waiting.join().unwrap();
    });
}

#[test]
fn an_interruption_ends_the_present_or_the_next_wait() {
    for blocks in [false, true] {
        loom::model(move || {
            let mut receiver = Receiver::new(None);
            let address = receiver.mailbox.address().clone();
            let interrupting = thread::spawn(move || drop(address.interrupt()));
            match blocks {
                true => assert!(!receiver.mailbox.wait(None)),
                false => block_on(|context| receiver.mailbox.poll_ready(context)),
            }
            interrupting.join().unwrap();
        });
    }
}
