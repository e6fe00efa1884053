//! The side of a mailbox that senders share.
//!
//! A receiver finds the queue empty and registers to be woken under one lock, and a sender adds to
//! it and takes the registration under the same lock, so no wake-up is lost. Wakers are cloned,
//! woken and dropped, and messages copied and freed, only outside the lock.

#[cfg(loom)]
use loom::sync::{Condvar, Mutex, MutexGuard, atomic::AtomicUsize};
use std::mem;
use std::sync::PoisonError;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
#[cfg(not(loom))]
use std::sync::{Condvar, Mutex, MutexGuard, atomic::AtomicUsize};
use std::task::{Poll, Waker};
use std::time::{Duration, Instant};

use hashbrown::HashMap;
use heap_blocks::{Account, AllocError, Limit, try_box};

use crate::Delivery;
use crate::arrival::{Arrival, Queue};

#[derive(Debug)]
pub(crate) struct Inbox {
    state: Mutex<State>,
    arrived: Condvar,
    /// Set while `state` may hold a receiver's waker. Only the mailbox's owner uses it.
    polled: AtomicBool,
    /// The messages sent, or being sent, and not removed.
    unremoved: AtomicUsize,
    limit: usize,
    pub(crate) account: Account,
}

#[derive(Debug, Default)]
struct State {
    queue: Queue,
    receiver: Option<Waker>,
    watchers: Option<Box<Watchers>>,
    blocked: bool,
    closed: bool,
}

/// The tasks that wait for the mailbox to close.
#[derive(Debug, Default)]
struct Watchers {
    wakers: HashMap<u64, Waker>,
    last_key: u64,
}

impl Inbox {
    #[inline]
    pub(crate) fn new(account: &Account, limit: Option<usize>) -> Inbox {
        Inbox {
            state: Mutex::new(State::default()),
            arrived: Condvar::new(),
            polled: AtomicBool::new(false),
            unremoved: AtomicUsize::new(0),
            limit: limit.unwrap_or(usize::MAX),
            account: account.clone(),
        }
    }

    #[inline]
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Counts a message that is about to be sent, unless the limit refuses it.
    #[inline]
    pub(crate) fn count_in(&self, delivery: Delivery) -> Result<(), AllocError> {
        if delivery == Delivery::Signal || self.limit == usize::MAX {
            self.unremoved.fetch_add(1, Relaxed);
            return Ok(());
        }
        match self
            .unremoved
            .fetch_update(Relaxed, Relaxed, |count| (count < self.limit).then(|| count + 1))
        {
            Ok(_) => Ok(()),
            Err(count) => Err(Limit::Mailbox.exceeded(count + 1, self.limit)),
        }
    }

    #[inline]
    pub(crate) fn count_out(&self) {
        self.unremoved.fetch_sub(1, Relaxed);
    }

    #[inline]
    pub(crate) fn unremoved(&self) -> usize {
        self.unremoved.load(Relaxed)
    }

    /// Queues an arrival and wakes the receiver. A closed inbox gives it back.
    #[inline]
    pub(crate) fn push(&self, arrival: Arrival) -> Result<(), Arrival> {
        let mut state = self.lock();
        if state.closed {
            return Err(arrival);
        }
        state.queue.push(arrival);
        let (receiver, blocked) = (state.receiver.take(), mem::take(&mut state.blocked));
        drop(state);
        if blocked {
            self.arrived.notify_one();
        }
        if let Some(receiver) = receiver {
            receiver.wake();
        }
        Ok(())
    }

    /// Wakes a task that polled the mailbox, for a message that went straight into its heap.
    #[inline]
    pub(crate) fn wake_receiver(&self) {
        if self.polled.load(Relaxed) {
            self.polled.store(false, Relaxed);
            let receiver = self.lock().receiver.take();
            receiver.into_iter().for_each(Waker::wake);
        }
    }

    #[inline]
    pub(crate) fn take_all(&self) -> Queue {
        mem::take(&mut self.lock().queue)
    }

    /// Takes all arrivals; if there are none, `waker` is woken by the next.
    pub(crate) fn take_all_or_register(&self, waker: &Waker) -> Queue {
        let mut waker = Some(waker.clone());
        let mut state = self.lock();
        if state.queue.is_empty() {
            mem::swap(&mut state.receiver, &mut waker);
            self.polled.store(true, Relaxed);
        }
        let queue = mem::take(&mut state.queue);
        drop(state);
        queue
    }

    /// Takes all arrivals, waiting for the first for up to `timeout`.
    pub(crate) fn take_all_blocking(&self, timeout: Option<Duration>) -> Queue {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let mut state = self.lock();
        while state.queue.is_empty() {
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            state.blocked = left != Some(Duration::ZERO);
            state = match left {
                Some(Duration::ZERO) => break,
                Some(left) => {
                    self.arrived.wait_timeout(state, left).unwrap_or_else(PoisonError::into_inner).0
                }
                None => self.arrived.wait(state).unwrap_or_else(PoisonError::into_inner),
            };
        }
        mem::take(&mut state.queue)
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.lock().closed
    }

    /// Refuses all later messages, frees those that wait, and wakes the watchers.
    pub(crate) fn close(&self) {
        struct Wake(Option<Box<Watchers>>);
        impl Drop for Wake {
            fn drop(&mut self) {
                self.0
                    .take()
                    .into_iter()
                    .flat_map(|all| all.wakers.into_values())
                    .for_each(Waker::wake);
            }
        }
        let closed = State { closed: true, ..State::default() };
        let mut state = mem::replace(&mut *self.lock(), closed);
        // The watchers hear of the end even if freeing a message panics.
        let _wake = Wake(state.watchers.take());
        state.queue.clear(&self.account);
    }

    /// Ready once closed; until then `waker` is kept under `key`, which is set if it is 0.
    pub(crate) fn watch(&self, key: &mut u64, waker: &Waker) -> Poll<()> {
        let mut spare = Some(waker.clone());
        let mut state = self.lock();
        if state.closed {
            drop(state);
            return Poll::Ready(());
        }
        if state.watchers.is_none() {
            state.watchers = try_box(Watchers::default()).ok();
        }
        let watchers = state.watchers.as_mut();
        let room = watchers.and_then(|all| all.wakers.try_reserve(1).ok().map(|()| all));
        let registered = room.is_some();
        if let Some(watchers) = room {
            if *key == 0 {
                watchers.last_key += 1;
                *key = watchers.last_key;
            }
            spare = spare.and_then(|waker| watchers.wakers.insert(*key, waker));
        }
        drop(state);
        drop(spare);
        if !registered {
            // With no memory to wait in, the task polls again.
            waker.wake_by_ref();
        }
        Poll::Pending
    }

    pub(crate) fn unwatch(&self, key: u64) {
        let waker = self.lock().watchers.as_mut().and_then(|all| all.wakers.remove(&key));
        drop(waker);
    }
}
