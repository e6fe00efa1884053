//! The arrivals that a receiver has taken from its inbox, oldest first.
//!
//! Invariant: the queue owns a ring of `len` arrivals. Each links to the next newer, and the
//! newest to the oldest.

use std::mem;
use std::ptr::{null_mut, with_exposed_provenance_mut};

use heap_blocks::Account;

use crate::arrival::{Arrival, Node};

/// Dropping a queue leaks its arrivals; [`clear`](Self::clear) it.
#[derive(Debug, Default)]
pub(crate) struct Queue {
    /// Null if there is none.
    newest: *mut Node,
    len: usize,
}

// SAFETY: the queue owns its arrivals, whose contents are `Send`.
unsafe impl Send for Queue {}

impl Queue {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.newest.is_null()
    }

    /// Lends the oldest arrival to `visit`.
    #[inline(always)]
    pub(crate) fn with_oldest<R>(&mut self, visit: impl FnOnce(&mut Arrival) -> R) -> Option<R> {
        // SAFETY: the invariant.
        let oldest = unsafe { Arrival::from_ptr(Arrival::from_ptr(self.newest)?.next()) };
        Some(visit(&mut oldest?))
    }

    /// # Safety
    /// `newest` is null or an arrival, which links to older ones. The caller gives them all up.
    #[inline]
    pub(crate) unsafe fn append_reversed(&mut self, newest: *mut Node) {
        // SAFETY: the caller's promise, and the invariant.
        unsafe {
            let Some(mut last) = Arrival::from_ptr(newest) else { return };
            let (mut rest, mut first) = (newest, null_mut());
            while let Some(mut arrival) = Arrival::from_ptr(rest) {
                rest = with_exposed_provenance_mut(arrival.set_next(first).addr());
                first = arrival.as_ptr();
                self.len += 1;
            }
            let before = Arrival::from_ptr(mem::replace(&mut self.newest, newest));
            last.set_next(before.map_or(first, |mut before| before.set_next(first)));
        }
    }

    #[inline]
    pub(crate) fn pop(&mut self) -> Option<Arrival> {
        // SAFETY: the invariant.
        let mut newest = unsafe { Arrival::from_ptr(self.newest) }?;
        // SAFETY: the invariant; the oldest leaves the ring below.
        let mut oldest = unsafe { Arrival::from_ptr(newest.next()) }?;
        newest.set_next(oldest.next());
        self.len -= 1;
        if self.len == 0 {
            self.newest = null_mut();
        }
        Some(oldest)
    }

    /// Frees every arrival, even if dropping a resource in one panics.
    pub(crate) fn clear(&mut self, account: &Account) {
        struct Rest<'a>(Queue, &'a Account);
        impl Drop for Rest<'_> {
            fn drop(&mut self) {
                while let Some(arrival) = self.0.pop() {
                    arrival.free(self.1);
                }
            }
        }
        let mut rest = Rest(mem::take(self), account);
        while let Some(arrival) = rest.0.pop() {
            arrival.free(account);
        }
    }
}
