//! How a heap is limited and checked.

use heap_blocks::Account;

/// The settings of one heap.
///
/// ```
/// use slot_arena::{Account, Heap, Options};
///
/// let account = Account::new(Some(64 << 20))?;
/// let heap = Heap::with_options(Options::new().account(&account).stress(true))?;
/// assert!(heap.wants_collection());
/// # Ok::<(), slot_arena::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(crate) account: Option<Account>,
    pub(crate) stress: bool,
}

impl Options {
    /// No limit and no stress mode.
    pub fn new() -> Options {
        Options::default()
    }

    /// Charges the heap to `account`, whose limit it shares with all else that is charged there.
    #[must_use]
    pub fn account(mut self, account: &Account) -> Options {
        self.account = Some(account.clone());
        self
    }

    /// Collects at every safepoint, so that a forgotten root shows at once as a stale handle.
    #[must_use]
    pub fn stress(mut self, stress: bool) -> Options {
        self.stress = stress;
        self
    }
}
