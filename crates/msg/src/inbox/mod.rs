//! The side of a mailbox that senders share.
//!
//! Senders push arrivals on a stack with one compare-and-swap, and the receiver takes the whole
//! stack at once. Only the receiver takes arrivals off, or leaves a mark there.
//!
//! No wake-up is lost: the receiver marks an empty stack and starts to wait under one lock, and
//! whoever replaces the mark takes that lock next. Wakers are cloned, woken and dropped, and
//! messages copied and freed, only outside the lock.

mod limits;
mod waiters;
mod waiting;

#[cfg(loom)]
use loom::sync;
#[cfg(not(loom))]
use std::sync;
use std::sync::PoisonError;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::task::Waker;
use std::{fmt, mem};

use heap_blocks::{Account, AllocError};
pub use limits::Backlog;
use limits::Limits;
use sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use sync::{Condvar, Mutex, MutexGuard};
pub(crate) use waiters::Ticket;
use waiters::Waiters;

use crate::arrival::{Arrival, List};
use crate::{Delivery, SendError, Wakeup};

const EMPTY: usize = 0;
/// Empty, and the next sender must wake the receiver's task.
const POLLED: usize = 1;
/// Empty, and the next sender must wake the receiver's thread too.
const BLOCKED: usize = 2;
const CLOSED: usize = 3;
/// Closed, and the messages have been freed. This is set under the lock.
const ENDED: usize = 4;

/// The address of the arrival that a value of [`Inbox::newest`] names, or 0.
#[inline]
fn arrival_in(newest: usize) -> usize {
    if newest > ENDED { newest } else { 0 }
}

/// What senders use for each message comes first, and what the receiver uses for each comes last, a
/// cache line away.
#[repr(C)]
pub(crate) struct Inbox {
    /// A mark, or the address of an arrival that links to the one before it.
    newest: AtomicUsize,
    /// The messages that have been counted in. Under a limit, a removal is taken off again.
    sent: AtomicUsize,
    limits: Option<Box<Limits>>,
    /// The sum of the unremoved messages' [`excess`](crate::weight::Weight::excess).
    excess: AtomicU64,
    sleepers: Mutex<Sleepers>,
    arrived: Condvar,
    /// The receiver's wait must end, with or without a message. It is written only under the lock.
    interrupted: AtomicBool,
    /// Someone wants the receiver for something other than a message. It is written only under the lock.
    called: AtomicBool,
    pub(crate) account: Account,
    /// With no limit, the messages that have been counted out.
    removed: AtomicUsize,
}

#[derive(Default)]
struct Sleepers {
    receiver: Option<Waker>,
    others: Waiters,
}

/// A derived one would run the caller's writer under the lock.
impl fmt::Debug for Inbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inbox").field("closed", &self.is_closed()).finish_non_exhaustive()
    }
}

impl Inbox {
    #[inline]
    pub(crate) fn new(
        account: &Account,
        max_messages: Option<usize>,
        max_bytes: Option<usize>,
    ) -> Result<Inbox, AllocError> {
        Ok(Inbox {
            newest: AtomicUsize::new(EMPTY),
            sent: AtomicUsize::new(0),
            limits: Limits::new(max_messages, max_bytes)?,
            excess: AtomicU64::new(0),
            sleepers: Mutex::new(Sleepers::default()),
            arrived: Condvar::new(),
            interrupted: AtomicBool::new(false),
            called: AtomicBool::new(false),
            account: account.clone(),
            removed: AtomicUsize::new(0),
        })
    }

    fn lock(&self) -> MutexGuard<'_, Sleepers> {
        self.sleepers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Counts an arrival and queues it. A full or closed inbox gives it back.
    #[inline(always)]
    pub(crate) fn push(
        &self,
        mut arrival: Arrival,
        delivery: Delivery,
    ) -> Result<Wakeup, (SendError, Arrival)> {
        if let Err(error) = self.count_in(arrival.weight(), delivery) {
            return Err((error, arrival));
        }
        let mut newest = self.newest.load(Relaxed);
        while newest != CLOSED && newest != ENDED {
            let own = arrival.link(arrival_in(newest));
            match self.newest.compare_exchange(newest, own, Release, Relaxed) {
                Ok(mark @ (POLLED | BLOCKED)) => return Ok(self.rouse(mark)),
                Ok(_) => return Ok(Wakeup::default()),
                Err(current) => newest = current,
            }
        }
        Err((SendError::Closed, arrival))
    }

    /// Allocates all that [`push_priority`](Self::push_priority) needs.
    pub(crate) fn prepare_for_priority(&self) -> Result<(), AllocError> {
        self.lock().others.allocate()
    }

    /// [`push`](Self::push), to the priority messages, once they have been prepared for.
    pub(crate) fn push_priority(
        &self,
        mut arrival: Arrival,
        delivery: Delivery,
    ) -> Result<Wakeup, (SendError, Arrival)> {
        if let Err(error) = self.count_in(arrival.weight(), delivery) {
            return Err((error, arrival));
        }
        match self.lock().others.priority().filter(|_| !self.is_closed()) {
            Some(priority) => priority.push(arrival),
            None => return Err((SendError::Closed, arrival)),
        }
        Ok(self.interrupt())
    }

    /// The priority messages, newest first, if `reserve` finds room for their number.
    pub(crate) fn take_priority(
        &self,
        reserve: impl FnOnce(usize) -> Result<(), AllocError>,
    ) -> Result<List, AllocError> {
        match self.lock().others.priority().filter(|priority| !priority.is_empty()) {
            Some(priority) => reserve(priority.count()).map(|()| mem::take(priority)),
            None => Ok(List::default()),
        }
    }

    /// All the arrivals, newest first. Only the receiver calls this.
    #[inline]
    pub(crate) fn take(&self) -> List {
        if arrival_in(self.newest.load(Relaxed)) == 0 { List::default() } else { self.swap(EMPTY) }
    }

    #[inline]
    fn swap(&self, mark: usize) -> List {
        // SAFETY: `push` gives up each arrival whose address it leaves here, linked to those before it,
        // and the swap hands that address to this caller alone.
        unsafe { List::from_address(arrival_in(self.newest.swap(mark, AcqRel))) }
    }

    #[inline]
    pub(crate) fn is_closed(&self) -> bool {
        [CLOSED, ENDED].contains(&self.newest.load(Acquire))
    }

    /// Refuses all later messages, frees `unread` and those that wait, and wakes all who wait.
    #[inline]
    pub(crate) fn close(&self, mut unread: List) {
        struct End<'a>(&'a Inbox);
        impl Drop for End<'_> {
            fn drop(&mut self) {
                self.0.end(self.0.lock());
            }
        }
        self.swap(CLOSED).pour_into(&mut unread);
        let mut sleepers = self.lock();
        if let Some(priority) = sleepers.others.priority() {
            mem::take(priority).pour_into(&mut unread);
        }
        if unread.is_empty() {
            return self.end(sleepers);
        }
        drop(sleepers);
        // They hear of the end even if freeing a message panics.
        let _end = End(self);
        unread.clear(&self.account);
    }

    #[inline]
    fn end(&self, mut guard: MutexGuard<'_, Sleepers>) {
        self.newest.store(ENDED, Release);
        let Sleepers { receiver, others } = mem::take(&mut *guard);
        drop(guard);
        if receiver.is_some() || others.is_allocated() {
            others.wake_all(receiver);
        }
    }
}
