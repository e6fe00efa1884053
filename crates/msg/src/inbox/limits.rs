//! Counting messages in and out, against the mailbox's limits.
//!
//! The counts wrap, and order no other memory. A small message changes only the number of messages,
//! so it costs its sender one atomic operation, and with no limit its receiver none.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::task::{Poll, Waker};

use heap_blocks::{AllocError, Limit, try_box};

use super::sync::atomic::AtomicBool;
use super::{Inbox, Sleepers, Ticket};
use crate::arrival::node_bytes;
use crate::weight::Weight;
use crate::{Delivery, SendError, Wakeup};

/// The messages that have been sent to a mailbox and not removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Backlog {
    /// How many there are.
    pub messages: usize,
    /// What they keep alive. Each counts its own memory, which is 16 words at least, and each buffer
    /// that it names.
    pub bytes: usize,
}

pub(super) struct Limits {
    messages: usize,
    bytes: Option<usize>,
    /// A sender may be waiting for room. It is written under the lock.
    crowded: AtomicBool,
}

impl Limits {
    #[inline]
    pub(super) fn new(
        messages: Option<usize>,
        bytes: Option<usize>,
    ) -> Result<Option<Box<Limits>>, AllocError> {
        let limits = |_| {
            let (messages, crowded) = (messages.unwrap_or(usize::MAX), AtomicBool::new(false));
            try_box(Limits { messages, bytes, crowded })
        };
        messages.or(bytes).map(limits).transpose()
    }

    /// Refuses one more message of `weight` behind `backlog`.
    fn check(&self, backlog: Backlog, weight: Weight) -> Result<(), AllocError> {
        Limit::Mailbox.check(backlog.messages.saturating_add(1), self.messages)?;
        let bytes = backlog.bytes.saturating_add(weight.bytes());
        self.bytes.map_or(Ok(()), |most| Limit::MailboxBytes.check(bytes, most))
    }
}

impl Inbox {
    #[inline]
    pub(crate) fn is_limited(&self) -> bool {
        self.limits.is_some()
    }

    #[inline(always)]
    fn limits_for(&self, delivery: Delivery) -> Option<&Limits> {
        self.limits.as_deref().filter(|_| delivery == Delivery::Message)
    }

    pub(crate) fn backlog(&self) -> Backlog {
        if self.is_closed() { Backlog::default() } else { self.unremoved() }
    }

    fn unremoved(&self) -> Backlog {
        // This is read first, so that it is never ahead of `sent`.
        let removed = self.removed.load(Acquire);
        let messages = self.sent.load(Relaxed).wrapping_sub(removed);
        let excess = self.excess.load(Relaxed).try_into().unwrap_or(usize::MAX);
        Backlog {
            messages,
            bytes: messages.saturating_mul(Weight::LEAST.bytes()).saturating_add(excess),
        }
    }

    /// A mailbox that was full when it closed is reported as closed.
    fn refusal(&self, full: AllocError) -> SendError {
        if self.is_closed() { SendError::Closed } else { full.into() }
    }

    /// Refuses, before anything is copied, a message of `words` that could not be counted in now.
    #[inline(always)]
    pub(crate) fn expect_room(&self, words: usize, delivery: Delivery) -> Result<(), SendError> {
        self.limits_for(delivery).map_or(Ok(()), |limits| self.foresee(limits, words))
    }

    #[inline(never)]
    fn foresee(&self, limits: &Limits, words: usize) -> Result<(), SendError> {
        limits
            .check(self.unremoved(), Weight::new(node_bytes(words)))
            .map_err(|full| self.refusal(full))
    }

    #[inline(always)]
    pub(crate) fn count_in(&self, weight: Weight, delivery: Delivery) -> Result<(), SendError> {
        if let Some(limits) = self.limits_for(delivery) {
            return self.admit(limits, weight).map_err(|full| self.refusal(full));
        }
        self.sent.fetch_add(1, Relaxed);
        self.add_excess(weight);
        Ok(())
    }

    #[inline(always)]
    fn add_excess(&self, weight: Weight) {
        if weight != Weight::LEAST {
            self.excess.fetch_add(weight.excess(), Relaxed);
        }
    }

    #[inline(never)]
    fn admit(&self, limits: &Limits, weight: Weight) -> Result<(), AllocError> {
        // The bytes are in two counts, so under a limit on them senders take turns.
        let turn = limits.bytes.map(|_| self.lock());
        if turn.is_some() {
            limits.check(self.unremoved(), weight)?;
        }
        let one_more = |count: usize| (count < limits.messages).then(|| count + 1);
        let counted = self.sent.fetch_update(Relaxed, Relaxed, one_more);
        counted
            .map_err(|count| Limit::Mailbox.exceeded(count.saturating_add(1), limits.messages))?;
        self.add_excess(weight);
        Ok(())
    }

    /// Only the receiver calls this, with its own copy of [`is_limited`](Self::is_limited).
    #[inline(always)]
    pub(crate) fn count_out(&self, weight: Weight, limited: bool) {
        if weight != Weight::LEAST {
            self.excess.fetch_sub(weight.excess(), Relaxed);
        }
        if limited {
            self.sent.fetch_sub(1, AcqRel);
        } else {
            self.removed.store(self.removed.load(Relaxed).wrapping_add(1), Release);
        }
    }

    /// Ready once a message of `weight` would be admitted; until then `waker` waits in line.
    pub(crate) fn poll_room(
        &self,
        weight: Weight,
        ticket: &mut Option<Ticket>,
        waker: &Waker,
    ) -> Poll<Result<(), SendError>> {
        let open = || if self.is_closed() { Err(SendError::Closed) } else { Ok(()) };
        let Some(limits) = &self.limits else { return Poll::Ready(open()) };
        limits.check(Backlog::default(), weight).map_err(|full| self.refusal(full))?;
        self.poll_among_others(ticket, Some(weight), waker, || {
            limits.crowded.store(true, Relaxed);
            // Either the check below sees a removal, or whoever does that sees the flag.
            self.sent.fetch_add(0, AcqRel);
            Some(open())
                .filter(|open| open.is_err() || limits.check(self.unremoved(), weight).is_ok())
        })
    }

    /// The sender that is first in line, if there is room for it now. Call it after a removal.
    #[inline(never)]
    pub(crate) fn offer_room(&self) -> Wakeup {
        let is_crowded = self.limits.as_ref().is_some_and(|limits| limits.crowded.load(Relaxed));
        if is_crowded { self.next_in_line(&mut self.lock()) } else { Wakeup::default() }
    }

    pub(super) fn next_in_line(&self, sleepers: &mut Sleepers) -> Wakeup {
        let Some(limits) = &self.limits else { return Wakeup::default() };
        let first = sleepers.others.first_in_line();
        limits.crowded.store(first.is_some(), Relaxed);
        let fits = first.is_some_and(|weight| limits.check(self.unremoved(), weight).is_ok());
        Wakeup(if fits { sleepers.others.serve_first() } else { None })
    }
}
