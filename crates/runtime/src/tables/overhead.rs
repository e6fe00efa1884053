//! Charges for the runtime's own bookkeeping: the entries of its tables, and its processes' fixed parts.
//!
//! A first portion of each is part of the runtime's fixed size and is not charged. So a runtime with
//! a few atoms and idle processes has 0 bytes in use, and fits any limit.

use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use heap_blocks::units::Bytes;
use heap_blocks::{Account, Charge, Ledger, lane};

use crate::error::Result;
use crate::tables::locked;

const FREE_TABLE_BYTES: Bytes = Bytes(64 << 10);
const FREE_PROCESSES: usize = 16;
const STRIPES: usize = 8;

/// What an entry of a hash table takes, given that a table is on average under two thirds full.
pub(crate) const fn hashed<Entry>() -> usize {
    2 * (size_of::<Entry>() + 1)
}

/// The bytes of the entries of all the runtime's tables, and of the atoms among them.
pub(crate) struct Overhead(Mutex<(Bytes, Charge)>, AtomicUsize);

impl Overhead {
    pub(crate) fn new(account: &Account) -> Overhead {
        Overhead(Mutex::new((Bytes(0), Charge::empty(account))), AtomicUsize::new(0))
    }

    /// Notes that `bytes` which have been paid were for an atom.
    pub(crate) fn count_atom(&self, bytes: Bytes) {
        self.1.fetch_add(bytes.0, Relaxed);
    }

    /// The bytes of the atoms, those of the other entries, and those of both that are not charged.
    pub(crate) fn bytes(&self) -> [Bytes; 3] {
        let (atoms, total) = (Bytes(self.1.load(Relaxed)), locked(self.0.lock()).0);
        [atoms, total - atoms, total.min(FREE_TABLE_BYTES)]
    }

    /// Charges `bytes` for what `add` adds, unless either fails.
    pub(crate) fn paying<R>(&self, bytes: Bytes, add: impl FnOnce() -> Result<R>) -> Result<R> {
        {
            let (total, charge) = &mut *locked(self.0.lock());
            charge.resize((*total + bytes - FREE_TABLE_BYTES).0)?;
            *total += bytes;
        }
        add().inspect_err(|_| self.release(bytes))
    }

    pub(crate) fn release(&self, bytes: Bytes) {
        let (total, charge) = &mut *locked(self.0.lock());
        *total -= bytes;
        charge.force_resize((*total - FREE_TABLE_BYTES).0);
    }
}

/// A count on cache lines of its own.
#[derive(Default)]
#[repr(align(128))]
struct Stripe(AtomicUsize);

/// How many processes are free of charge, counted apart for the threads that spawned them.
#[derive(Default)]
pub(crate) struct Seats([Stripe; STRIPES]);

/// How a process has paid for its fixed part.
#[derive(Clone, Copy)]
pub(crate) enum Seat {
    Free { stripe: u8 },
    Charged,
}

impl Seats {
    pub(crate) fn free(&self) -> usize {
        self.0.iter().map(|stripe| stripe.0.load(Relaxed)).sum()
    }

    #[inline]
    pub(crate) fn take(&self, account: &Account, bytes: Bytes) -> Result<Seat> {
        let stripe = lane() % STRIPES;
        let one_more = |taken| (taken < FREE_PROCESSES).then_some(taken + 1);
        if self.0[stripe].0.fetch_update(Relaxed, Relaxed, one_more).is_ok() {
            return Ok(Seat::Free { stripe: stripe as u8 });
        }
        account.charge(bytes.0)?;
        Ok(Seat::Charged)
    }

    #[inline]
    pub(crate) fn leave(&self, seat: Seat, account: &Account, bytes: Bytes) {
        match seat {
            Seat::Free { stripe } => _ = self.0[usize::from(stripe)].0.fetch_sub(1, Relaxed),
            Seat::Charged => account.release(bytes.0),
        }
    }
}
