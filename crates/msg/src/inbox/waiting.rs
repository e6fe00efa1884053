//! Falling asleep on an inbox, and being woken.

use std::mem;
use std::sync::PoisonError;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Poll, Waker};
use std::time::Duration;

use heap_blocks::clock::{self, Instant};

use super::sync::atomic::AtomicBool;
use super::{BLOCKED, EMPTY, ENDED, Inbox, POLLED, Ticket, arrival_in};
use crate::Wakeup;
use crate::weight::Weight;

impl Inbox {
    /// What must follow once `mark` has been replaced.
    #[inline(never)]
    pub(super) fn rouse(&self, mark: usize) -> Wakeup {
        let receiver = self.lock().receiver.take();
        if mark == BLOCKED {
            self.arrived.notify_one();
        }
        Wakeup(receiver)
    }

    /// The task that polled the mailbox, for a message that went straight into its heap.
    #[inline]
    pub(crate) fn rouse_task(&self) -> Wakeup {
        let mark = self.newest.load(Relaxed);
        let waits = (mark == POLLED || mark == BLOCKED)
            && self.newest.compare_exchange(mark, EMPTY, Relaxed, Relaxed).is_ok();
        if waits { self.rouse(POLLED) } else { Wakeup::default() }
    }

    pub(crate) fn interrupt(&self) -> Wakeup {
        self.raise(&self.interrupted)
    }

    pub(crate) fn call_for_attention(&self) -> Wakeup {
        self.raise(&self.called)
    }

    /// The lock orders this after all that the callers so far have done.
    pub(crate) fn answer_call(&self) {
        let _sleepers = self.lock();
        self.called.store(false, Relaxed);
    }

    fn raise(&self, flag: &AtomicBool) -> Wakeup {
        let mut sleepers = self.lock();
        flag.store(true, Relaxed);
        let (mark, receiver) = (self.newest.load(Relaxed), sleepers.receiver.take());
        drop(sleepers);
        if mark == BLOCKED {
            self.arrived.notify_one();
        }
        Wakeup(receiver)
    }

    /// Leaves `mark`, unless there is an arrival or an interruption. The caller holds the lock.
    fn start_waiting(&self, mark: usize) -> bool {
        if self.interrupted.load(Relaxed) {
            self.interrupted.store(false, Relaxed);
            return false;
        }
        let newest = self.newest.load(Relaxed);
        arrival_in(newest) == 0
            && self.newest.compare_exchange(newest, mark, Relaxed, Relaxed).is_ok()
    }

    /// Ready if there is an arrival or an interruption; otherwise the next one wakes `waker`.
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

    /// Blocks until there is an arrival or an interruption, for up to `timeout`. A call for attention
    /// ends it early with `false`, and leaves in `timeout` what is left of that.
    pub(crate) fn wait_for_arrival(&self, timeout: &mut Option<Duration>) -> bool {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let mut sleepers = self.lock();
        while self.start_waiting(BLOCKED) {
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            sleepers = match left {
                Some(Duration::ZERO) => break,
                _ if self.called.load(Relaxed) => {
                    *timeout = left;
                    return false;
                }
                Some(left) if clock::IS_ALONE => {
                    clock::pass(left);
                    sleepers
                }
                Some(left) => {
                    let woken = self.arrived.wait_timeout(sleepers, left);
                    woken.unwrap_or_else(PoisonError::into_inner).0
                }
                None => self.arrived.wait(sleepers).unwrap_or_else(PoisonError::into_inner),
            };
        }
        true
    }

    pub(crate) fn poll_end(&self, ticket: &mut Option<Ticket>, waker: &Waker) -> Poll<()> {
        let ended = || (self.newest.load(Relaxed) == ENDED).then_some(());
        self.poll_among_others(ticket, None, waker, ended)
    }

    /// Asks `ready` under the lock. If that gives nothing, `waker` is kept under `ticket`.
    pub(super) fn poll_among_others<R>(
        &self,
        ticket: &mut Option<Ticket>,
        room: Option<Weight>,
        waker: &Waker,
        ready: impl FnOnce() -> Option<R>,
    ) -> Poll<R> {
        let waker = waker.clone();
        let mut sleepers = self.lock();
        if let Some(outcome) = ready() {
            drop(sleepers);
            return Poll::Ready(outcome);
        }
        let kept = sleepers.others.keep(ticket, room, waker);
        drop(sleepers);
        if let Err(waker) = kept {
            // With no memory to wait in, the task polls again.
            waker.wake();
        }
        Poll::Pending
    }

    /// Forgets a future's waker. Room that it was offered, or stood before, goes to the next in line.
    pub(crate) fn stop_waiting(&self, ticket: &mut Option<Ticket>) {
        let Some(ticket) = ticket.take() else { return };
        let mut sleepers = self.lock();
        let gone = (sleepers.others.remove(ticket), self.next_in_line(&mut sleepers));
        drop(sleepers);
        drop(gone);
    }
}
