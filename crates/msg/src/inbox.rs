//! The side of a mailbox that senders share.
//!
//! Senders push arrivals on a stack with one compare-and-swap, and the receiver takes the whole
//! stack at once. Only the receiver takes arrivals off, or leaves a mark there.
//!
//! No wake-up is lost: the receiver marks an empty stack and starts to wait under one lock, and
//! whoever replaces the mark takes that lock next. Wakers are cloned, woken and dropped, and
//! messages copied and freed, only outside the lock.

#[cfg(loom)]
use loom::sync::{Condvar, Mutex, MutexGuard, atomic::AtomicPtr, atomic::AtomicU32};
use std::panic::{self, AssertUnwindSafe};
use std::sync::PoisonError;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
#[cfg(not(loom))]
use std::sync::{Condvar, Mutex, MutexGuard, atomic::AtomicPtr, atomic::AtomicU32};
use std::task::{Poll, Waker};
use std::time::{Duration, Instant};
use std::{fmt, mem, ptr, thread};

use hashbrown::HashMap;
use heap_blocks::{Account, AllocError, Limit, discard_panic, try_box};

use crate::Delivery;
use crate::arrival::{Arrival, Node};
use crate::queue::Queue;

const EMPTY: *mut Node = ptr::null_mut();
/// Empty, and the next sender must wake the receiver's task.
const POLLED: *mut Node = ptr::without_provenance_mut(1);
/// Empty, and the next sender must wake the receiver's thread too.
const BLOCKED: *mut Node = ptr::without_provenance_mut(2);
const CLOSED: *mut Node = ptr::without_provenance_mut(3);
/// Closed, and the messages have been freed. This is set under the lock.
const ENDED: *mut Node = ptr::without_provenance_mut(4);

const NO_LIMIT: u32 = u32::MAX;

/// The arrival that a value of [`Inbox::newest`] names, or null.
#[inline]
fn arrival_in(newest: *mut Node) -> *mut Node {
    if newest.addr() > ENDED.addr() { newest } else { EMPTY }
}

/// Wakes every task, even if some wakers panic. The first panic then goes on.
fn wake_all(wakers: impl Iterator<Item = Waker>) {
    let wake = |waker: Waker| panic::catch_unwind(AssertUnwindSafe(|| waker.wake())).err();
    let mut panics = wakers.filter_map(wake);
    let first_panic = if thread::panicking() { None } else { panics.next() };
    panics.for_each(discard_panic);
    if let Some(payload) = first_panic {
        panic::resume_unwind(payload);
    }
}

pub(crate) struct Inbox {
    /// A mark, or an arrival that links to the one before it.
    newest: AtomicPtr<Node>,
    limit: u32,
    /// Under a limit: the messages sent, or being sent, and not removed.
    unremoved: AtomicU32,
    pub(crate) account: Account,
    sleepers: Mutex<Sleepers>,
    arrived: Condvar,
}

#[derive(Debug, Default)]
struct Sleepers {
    receiver: Option<Waker>,
    watchers: Option<Box<Watchers>>,
}

/// The tasks that wait for the mailbox to end.
#[derive(Debug, Default)]
struct Watchers {
    wakers: HashMap<u64, Waker>,
    last_key: u64,
}

/// A derived one would run the caller's writer under the lock.
impl fmt::Debug for Inbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inbox").field("closed", &self.is_closed()).finish_non_exhaustive()
    }
}

impl Inbox {
    #[inline]
    pub(crate) fn new(account: &Account, limit: Option<usize>) -> Inbox {
        Inbox {
            newest: AtomicPtr::new(EMPTY),
            limit: limit.and_then(|limit| limit.try_into().ok()).unwrap_or(NO_LIMIT),
            unremoved: AtomicU32::new(0),
            account: account.clone(),
            sleepers: Mutex::new(Sleepers::default()),
            arrived: Condvar::new(),
        }
    }

    fn lock(&self) -> MutexGuard<'_, Sleepers> {
        self.sleepers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Counts a message that is about to be sent, unless the limit refuses it.
    #[inline]
    pub(crate) fn count_in(&self, delivery: Delivery) -> Result<(), AllocError> {
        if self.limit == NO_LIMIT {
            return Ok(());
        }
        let most = if delivery == Delivery::Signal { u32::MAX } else { self.limit };
        match self
            .unremoved
            .fetch_update(Relaxed, Relaxed, |count| (count < most).then(|| count + 1))
        {
            Ok(_) => Ok(()),
            Err(count) => {
                Err(Limit::Mailbox.exceeded((count as usize).saturating_add(1), most as usize))
            }
        }
    }

    #[inline]
    pub(crate) fn count_out(&self) {
        if self.limit != NO_LIMIT {
            self.unremoved.fetch_sub(1, Relaxed);
        }
    }

    /// Queues an arrival and wakes the receiver. A closed inbox gives it back.
    #[inline]
    pub(crate) fn push(&self, mut arrival: Arrival) -> Result<(), Arrival> {
        // The swap below also succeeds if the newest arrival was freed and another took its address,
        // so the receiver follows each link by its address alone.
        arrival.as_ptr().expose_provenance();
        let mut newest = self.newest.load(Relaxed);
        while newest != CLOSED && newest != ENDED {
            arrival.set_next(arrival_in(newest));
            match self.newest.compare_exchange(newest, arrival.as_ptr(), Release, Relaxed) {
                Ok(replaced) => {
                    if replaced == POLLED || replaced == BLOCKED {
                        self.wake(replaced);
                    }
                    return Ok(());
                }
                Err(current) => newest = current,
            }
        }
        Err(arrival)
    }

    #[inline(never)]
    fn wake(&self, mark: *mut Node) {
        let receiver = self.lock().receiver.take();
        if mark == BLOCKED {
            self.arrived.notify_one();
        }
        if let Some(receiver) = receiver {
            receiver.wake();
        }
    }

    /// Wakes a task that polled the mailbox, for a message that went straight into its heap.
    #[inline]
    pub(crate) fn wake_receiver(&self) {
        let mark = self.newest.load(Relaxed);
        if (mark == POLLED || mark == BLOCKED)
            && self.newest.compare_exchange(mark, EMPTY, Relaxed, Relaxed).is_ok()
        {
            self.wake(POLLED);
        }
    }

    /// Moves all arrivals to the end of `queue`. Only the receiver calls this.
    #[inline]
    pub(crate) fn fetch(&self, queue: &mut Queue) {
        if !arrival_in(self.newest.load(Relaxed)).is_null() {
            // SAFETY: senders leave only arrivals there, and the swap takes them over.
            unsafe { queue.append_reversed(self.newest.swap(EMPTY, Acquire)) };
        }
    }

    /// Leaves `mark`, unless there is an arrival. The caller holds the lock.
    fn start_waiting(&self, mark: *mut Node) -> bool {
        let newest = self.newest.load(Relaxed);
        arrival_in(newest).is_null()
            && self.newest.compare_exchange(newest, mark, Relaxed, Relaxed).is_ok()
    }

    /// Ready if there is an arrival; otherwise the next one wakes `waker`.
    pub(crate) fn poll_arrival(&self, waker: &Waker) -> Poll<()> {
        let mut waker = Some(waker.clone());
        let mut sleepers = self.lock();
        let waiting = self.start_waiting(POLLED);
        if waiting {
            mem::swap(&mut sleepers.receiver, &mut waker);
        }
        drop(sleepers);
        if waiting { Poll::Pending } else { Poll::Ready(()) }
    }

    /// Blocks until there is an arrival, for up to `timeout`.
    pub(crate) fn wait_for_arrival(&self, timeout: Option<Duration>) {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let mut sleepers = self.lock();
        while self.start_waiting(BLOCKED) {
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            sleepers = match left {
                Some(Duration::ZERO) => break,
                Some(left) => {
                    let woken = self.arrived.wait_timeout(sleepers, left);
                    woken.unwrap_or_else(PoisonError::into_inner).0
                }
                None => self.arrived.wait(sleepers).unwrap_or_else(PoisonError::into_inner),
            };
        }
    }

    pub(crate) fn is_closed(&self) -> bool {
        [CLOSED, ENDED].contains(&self.newest.load(Acquire))
    }

    /// Refuses all later messages, frees `pending` and those that wait, and wakes the watchers.
    pub(crate) fn close(&self, pending: &mut Queue) {
        struct End<'a>(&'a Inbox);
        impl Drop for End<'_> {
            fn drop(&mut self) {
                let mut guard = self.0.lock();
                self.0.newest.store(ENDED, Release);
                let sleepers = mem::take(&mut *guard);
                drop(guard);
                let watchers =
                    sleepers.watchers.into_iter().flat_map(|all| all.wakers.into_values());
                wake_all(watchers.chain(sleepers.receiver));
            }
        }
        // SAFETY: the swap takes the arrivals over.
        unsafe { pending.append_reversed(arrival_in(self.newest.swap(CLOSED, AcqRel))) };
        // The watchers hear of the end even if freeing a message panics.
        let _end = End(self);
        pending.clear(&self.account);
    }

    /// Ready once ended; until then `waker` is kept under `key`, which is set if it is 0.
    pub(crate) fn watch(&self, key: &mut u64, waker: &Waker) -> Poll<()> {
        let mut spare = Some(waker.clone());
        let mut sleepers = self.lock();
        if self.newest.load(Relaxed) == ENDED {
            drop(sleepers);
            return Poll::Ready(());
        }
        if sleepers.watchers.is_none() {
            sleepers.watchers = try_box(Watchers::default()).ok();
        }
        let watchers = sleepers.watchers.as_mut();
        let room = watchers.and_then(|all| all.wakers.try_reserve(1).ok().map(|()| all));
        let registered = room.is_some();
        if let Some(watchers) = room {
            if *key == 0 {
                watchers.last_key += 1;
                *key = watchers.last_key;
            }
            spare = spare.and_then(|waker| watchers.wakers.insert(*key, waker));
        }
        drop(sleepers);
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
