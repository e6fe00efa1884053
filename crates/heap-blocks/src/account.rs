//! A count of bytes in use, shared between threads, with an optional limit.
//!
//! Only [`Ledger::force_charge`] takes the count over the limit. The count orders no other
//! memory, so all its operations are relaxed.

#[cfg(loom)]
use loom::sync::atomic::AtomicUsize;
#[cfg(not(loom))]
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crossbeam_utils::CachePadded;

use crate::{AllocError, Limit, Shared};

/// A shared count of bytes in use. Clones name the same account, and compare equal.
#[derive(Clone, Debug)]
pub struct Account(Shared<Totals>);

#[derive(Debug)]
struct Totals {
    limit: Option<usize>,
    used: CachePadded<AtomicUsize>,
}

impl Account {
    /// An account with nothing charged.
    pub fn new(limit_bytes: Option<usize>) -> Result<Account, AllocError> {
        let used = CachePadded::new(AtomicUsize::new(0));
        Ok(Account(Shared::new(Totals { limit: limit_bytes, used })?))
    }

    /// The limit, if there is one.
    #[inline]
    pub fn limit_bytes(&self) -> Option<usize> {
        self.0.limit
    }

    /// What is charged now.
    #[inline]
    pub fn used_bytes(&self) -> usize {
        self.0.used.load(Relaxed)
    }

    /// What can still be charged, if there is a limit.
    #[inline]
    pub fn free_bytes(&self) -> Option<usize> {
        self.0.limit.map(|limit| limit.saturating_sub(self.used_bytes()))
    }
}

/// Changes to an [`Account`] that the caller must balance, for memory that has no room for a
/// [`Charge`]. Releasing what was never charged makes the account's figures and its limit wrong.
pub trait Ledger: sealed::Sealed {
    /// Adds `bytes` unless that passes the limit.
    fn charge(&self, bytes: usize) -> Result<(), AllocError>;

    /// Adds `bytes` whatever the limit.
    fn force_charge(&self, bytes: usize);

    /// Takes off `bytes` that were charged earlier.
    fn release(&self, bytes: usize);
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::Account {}
}

impl Ledger for Account {
    #[inline]
    fn charge(&self, bytes: usize) -> Result<(), AllocError> {
        let Some(limit) = self.0.limit.filter(|_| bytes > 0) else {
            self.force_charge(bytes);
            return Ok(());
        };
        let add = |used: usize| used.checked_add(bytes).filter(|&total| total <= limit);
        match self.0.used.fetch_update(Relaxed, Relaxed, add) {
            Ok(_) => Ok(()),
            Err(used) => Err(Limit::Memory.exceeded(used.saturating_add(bytes), limit)),
        }
    }

    #[inline]
    fn force_charge(&self, bytes: usize) {
        self.0.used.fetch_add(bytes, Relaxed);
    }

    #[inline]
    fn release(&self, bytes: usize) {
        self.0.used.fetch_sub(bytes, Relaxed);
    }
}

impl PartialEq for Account {
    #[inline]
    fn eq(&self, other: &Account) -> bool {
        Shared::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Account {}

/// Bytes charged to an account until this is dropped.
#[derive(Debug)]
pub struct Charge {
    account: Account,
    bytes: usize,
}

impl Charge {
    /// Charges `bytes`, unless that passes the limit.
    #[inline]
    pub fn new(account: &Account, bytes: usize) -> Result<Charge, AllocError> {
        account.charge(bytes)?;
        Ok(Charge { account: account.clone(), bytes })
    }

    /// A charge of no bytes, to be resized later.
    #[inline]
    pub fn empty(account: &Account) -> Charge {
        Charge { account: account.clone(), bytes: 0 }
    }

    /// The account that is charged.
    #[inline]
    pub fn account(&self) -> &Account {
        &self.account
    }

    /// The bytes charged.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Changes the charge to `bytes`, unless it grows past the limit.
    #[inline]
    pub fn resize(&mut self, bytes: usize) -> Result<(), AllocError> {
        if bytes > self.bytes {
            self.account.charge(bytes - self.bytes)?;
            self.bytes = bytes;
        } else {
            self.force_resize(bytes);
        }
        Ok(())
    }

    /// Takes over the bytes of `other`, which is left with none.
    #[inline]
    pub fn absorb(&mut self, other: &mut Charge) {
        if self.account == other.account {
            self.bytes = self.bytes.wrapping_add(std::mem::take(&mut other.bytes));
        } else {
            self.force_resize(self.bytes.saturating_add(other.bytes));
            other.force_resize(0);
        }
    }

    /// Changes the charge to `bytes` whatever the limit.
    #[inline]
    pub fn force_resize(&mut self, bytes: usize) {
        if bytes > self.bytes {
            self.account.force_charge(bytes - self.bytes);
        } else if bytes < self.bytes {
            self.account.release(self.bytes - bytes);
        }
        self.bytes = bytes;
    }
}

impl Drop for Charge {
    #[inline]
    fn drop(&mut self) {
        self.force_resize(0);
    }
}
