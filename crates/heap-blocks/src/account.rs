//! A count of bytes in use, shared between threads, with an optional limit.
//!
//! Only [`Ledger::force_charge`] takes the count over the limit. A limit is exact, so under one all
//! threads change one counter, which orders no other memory. With none, each has its own.

#[cfg(loom)]
use loom::sync::atomic::AtomicUsize;
use std::fmt;
#[cfg(not(loom))]
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crossbeam_utils::CachePadded;

use crate::error::{AllocError, Limit};
use crate::spread::Spread;
use crate::tally::{Direction, Tally};

/// A shared count of bytes in use. Clones name the same account, and compare equal.
///
/// ```
/// use heap_blocks::{Account, Charge};
///
/// let account = Account::new(Some(100))?;
/// let mut charge = Charge::new(&account, 60)?;
/// assert!(charge.resize(101).is_err());
/// assert_eq!(account.free_bytes(), Some(40));
/// # Ok::<(), heap_blocks::AllocError>(())
/// ```
#[derive(Clone)]
pub struct Account(Spread<Totals>);

struct Totals {
    limit: Option<usize>,
    limited: CachePadded<AtomicUsize>,
    unlimited: Tally,
}

impl Account {
    /// An account with nothing charged.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory.
    pub fn new(limit_bytes: Option<usize>) -> Result<Account, AllocError> {
        let (limited, unlimited) = (CachePadded::new(AtomicUsize::new(0)), Tally::new()?);
        Ok(Account(Spread::new(Totals { limit: limit_bytes, limited, unlimited })?))
    }

    /// The limit, if there is one.
    #[inline]
    pub fn limit_bytes(&self) -> Option<usize> {
        self.0.limit
    }

    /// What is charged now. With no limit, it may include bytes that other threads release meanwhile.
    #[inline]
    pub fn used_bytes(&self) -> usize {
        match self.0.limit {
            Some(_) => self.0.limited.load(Relaxed),
            None => self.0.unlimited.count(),
        }
    }

    /// The part of that which is in [`BufferCharge`](crate::BufferCharge)s.
    #[doc(hidden)] // For the workspace's own crates.
    pub fn buffer_bytes(&self) -> usize {
        self.0.unlimited.count_buffers()
    }

    /// Under a limit it counts only buffers.
    #[inline(always)]
    pub(crate) fn tally(&self) -> &Tally {
        &self.0.unlimited
    }

    /// What can still be charged, if there is a limit.
    #[inline]
    pub fn free_bytes(&self) -> Option<usize> {
        self.0.limit.map(|limit| limit.saturating_sub(self.0.limited.load(Relaxed)))
    }
}

/// Changes to an [`Account`] that the caller must balance, for memory that has no room for a
/// [`Charge`]. Releasing what was never charged makes the account's figures and its limit wrong.
///
/// ```
/// use heap_blocks::{Account, Ledger};
///
/// let account = Account::new(Some(100))?;
/// account.charge(80)?;
/// assert!(account.charge(30).is_err());
/// account.release(80);
/// assert_eq!(account.free_bytes(), Some(100));
/// # Ok::<(), heap_blocks::AllocError>(())
/// ```
pub trait Ledger: sealed::Sealed {
    /// Adds `bytes`.
    ///
    /// # Errors
    /// `LimitExceeded` if that would pass the limit. Nothing is then added.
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
        let Some(limit) = self.0.limit else {
            self.0.unlimited.record(Direction::Added, bytes);
            return Ok(());
        };
        let fits = |total: &usize| *total <= limit || bytes == 0;
        let add = |used: usize| used.checked_add(bytes).filter(fits);
        match self.0.limited.fetch_update(Relaxed, Relaxed, add) {
            Ok(_) => Ok(()),
            Err(used) => Err(Limit::Memory.exceeded(used.saturating_add(bytes), limit)),
        }
    }

    #[inline]
    fn force_charge(&self, bytes: usize) {
        match self.0.limit {
            Some(_) => _ = self.0.limited.fetch_add(bytes, Relaxed),
            None => self.0.unlimited.record(Direction::Added, bytes),
        }
    }

    #[inline(always)]
    fn release(&self, bytes: usize) {
        match self.0.limit {
            Some(_) => _ = self.0.limited.fetch_sub(bytes, Relaxed),
            None => self.0.unlimited.record(Direction::Taken, bytes),
        }
    }
}

impl PartialEq for Account {
    #[inline]
    fn eq(&self, other: &Account) -> bool {
        Spread::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Account {}

impl fmt::Debug for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut account = f.debug_struct("Account");
        account.field("limit", &self.0.limit).field("used", &self.used_bytes()).finish()
    }
}

/// Bytes charged to an account until this is dropped.
///
/// ```
/// use heap_blocks::{Account, Charge};
///
/// let account = Account::new(None)?;
/// let (mut whole, mut part) = (Charge::new(&account, 60)?, Charge::new(&account, 40)?);
/// whole.absorb(&mut part);
/// assert_eq!((whole.bytes(), part.bytes(), account.used_bytes()), (100, 0, 100));
/// drop(whole);
/// assert_eq!(account.used_bytes(), 0);
/// # Ok::<(), heap_blocks::AllocError>(())
/// ```
#[derive(Debug)]
pub struct Charge {
    account: Account,
    bytes: usize,
}

impl Charge {
    /// Charges `bytes`.
    ///
    /// # Errors
    /// `LimitExceeded` if that would pass the account's limit.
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

    /// Changes the charge to `bytes`.
    ///
    /// # Errors
    /// `LimitExceeded` if growing would pass the account's limit. The charge is then as it was.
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
