//! A charge that its account also counts apart, as that of a buffer.

use crate::account::{Account, Ledger};
use crate::error::AllocError;
use crate::tally::Direction;

/// A [`Charge`](crate::Charge) that counts in [`Account::buffer_bytes`] too.
///
/// ```
/// let account = heap_blocks::Account::new(None)?;
/// let _charge = heap_blocks::BufferCharge::new(&account, 100)?;
/// assert_eq!((account.used_bytes(), account.buffer_bytes()), (100, 100));
/// # Ok::<(), heap_blocks::AllocError>(())
/// ```
#[doc(hidden)] // For the workspace's own crates.
#[derive(Debug)]
pub struct BufferCharge {
    account: Account,
    bytes: usize,
}

impl BufferCharge {
    /// Charges `bytes`.
    ///
    /// # Errors
    /// If that passes the limit.
    #[inline]
    pub fn new(account: &Account, bytes: usize) -> Result<BufferCharge, AllocError> {
        add(account, bytes)?;
        Ok(BufferCharge { account: account.clone(), bytes })
    }

    /// The account that is charged.
    #[inline]
    pub fn account(&self) -> &Account {
        &self.account
    }

    /// Changes the charge to `bytes`.
    ///
    /// # Errors
    /// If it grows past the limit.
    #[inline]
    pub fn resize(&mut self, bytes: usize) -> Result<(), AllocError> {
        match bytes.checked_sub(self.bytes) {
            Some(more) => add(&self.account, more).map(|()| self.bytes = bytes)?,
            None => self.shrink_to(bytes),
        }
        Ok(())
    }

    /// Lowers the charge to `bytes`, if it is more.
    #[inline]
    pub fn shrink_to(&mut self, bytes: usize) {
        let less = self.bytes.saturating_sub(bytes);
        if self.account.limit_bytes().is_some() {
            self.account.release(less);
        }
        self.account.tally().record(Direction::BufferTaken, less);
        self.bytes -= less;
    }
}

/// With no limit the tally is the account, so counting a buffer apart costs nothing.
#[inline]
fn add(account: &Account, bytes: usize) -> Result<(), AllocError> {
    if account.limit_bytes().is_some() {
        account.charge(bytes)?;
    }
    account.tally().record(Direction::BufferAdded, bytes);
    Ok(())
}

impl Drop for BufferCharge {
    #[inline]
    fn drop(&mut self) {
        self.shrink_to(0);
    }
}
