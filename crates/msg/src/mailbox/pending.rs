//! The arrivals that a receiver has taken from its inbox, as a queue of two stacks.

use std::mem;

use crate::arrival::List;

/// Dropping it leaks its arrivals; [`take`](Self::take) them.
#[derive(Debug, Default)]
pub(super) struct Pending {
    /// The oldest is on top.
    pub(super) older: List,
    /// The newest is on top.
    newer: List,
}

impl Pending {
    /// Adds `arrivals`, whose newest is on top, and returns how many they are.
    #[inline]
    pub(super) fn append(&mut self, arrivals: List) -> usize {
        if self.older.is_empty() && self.newer.is_empty() {
            return arrivals.pour_into(&mut self.older);
        }
        self.append_behind_others(arrivals)
    }

    #[inline(never)]
    fn append_behind_others(&mut self, arrivals: List) -> usize {
        let mut oldest_first = List::default();
        arrivals.pour_into(&mut oldest_first);
        oldest_first.pour_into(&mut self.newer)
    }

    /// Whether there is an arrival. If so, the oldest is on top of `older`.
    #[inline(always)]
    pub(super) fn has_oldest(&mut self) -> bool {
        !self.older.is_empty() || !self.newer.is_empty() && self.turn_over()
    }

    #[inline(never)]
    fn turn_over(&mut self) -> bool {
        mem::take(&mut self.newer).pour_into(&mut self.older) > 0
    }

    /// All the arrivals, as two lists in order, each with its oldest on top.
    pub(super) fn take(&mut self) -> [List; 2] {
        let older = mem::take(&mut self.older);
        self.turn_over();
        [older, mem::take(&mut self.older)]
    }

    /// Moves all the arrivals to `other`, in no order.
    #[inline]
    pub(super) fn pour_into(&mut self, other: &mut List) {
        mem::take(&mut self.older).pour_into(other);
        mem::take(&mut self.newer).pour_into(other);
    }

    pub(super) fn lists(&self) -> [&List; 2] {
        [&self.older, &self.newer]
    }
}
