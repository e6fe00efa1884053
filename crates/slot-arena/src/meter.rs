//! Counts a heap's bytes, charges them to its account, and knows when a collection is due.
//!
//! Invariant: the charge is `chunk_bytes`, plus what the objects own, plus `credit`.

use heap_blocks::{Account, AllocError, Charge, Limit};

use crate::Trigger;
use crate::policy::{MIN_THRESHOLD_BYTES, next_threshold};

/// Owned bytes are charged this much ahead, so that few allocations touch the shared account.
const CREDIT_BYTES: usize = 16 << 10;
/// No allocations add up to more, whatever a wrong `Trace` claims.
const MAX_OWNED_BYTES: usize = isize::MAX as usize;

pub(crate) struct Meter {
    charge: Charge,
    /// The bytes of all slots, used or free.
    chunk_bytes: usize,
    credit: usize,
    /// The bytes of the objects not yet freed.
    bytes: usize,
    threshold: usize,
    /// A collection is due, for `trigger`, once `bytes` reaches this.
    due_at: usize,
    trigger: Trigger,
    stress: bool,
    /// A second limit, and how much of it something else has taken.
    budget: Option<(usize, usize)>,
}

impl Meter {
    pub(crate) fn new(account: &Account, stress: bool) -> Meter {
        let mut meter = Meter {
            charge: Charge::empty(account),
            chunk_bytes: 0,
            credit: 0,
            bytes: 0,
            threshold: MIN_THRESHOLD_BYTES,
            due_at: 0,
            trigger: Trigger::Bytes,
            stress,
            budget: None,
        };
        meter.restart(0, 0, 0);
        meter
    }

    pub(crate) fn charge(&self) -> &Charge {
        &self.charge
    }

    pub(crate) fn set_budget(&mut self, budget: Option<(usize, usize)>) {
        self.budget = budget;
        self.heed_limit();
    }

    /// What can still be charged, if anything limits it.
    pub(crate) fn free_bytes(&self) -> Option<usize> {
        let own = |(max, taken): (usize, _)| {
            max.saturating_sub(taken).saturating_sub(self.charge.bytes())
        };
        self.budget.map(own).into_iter().chain(self.charge.account().free_bytes()).min()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(crate) fn threshold(&self) -> usize {
        self.threshold
    }

    #[inline]
    pub(crate) fn due(&self) -> Option<Trigger> {
        (self.bytes >= self.due_at).then_some(self.trigger)
    }

    /// Makes a collection due. The first reason stands, but a routine one yields to a request.
    pub(crate) fn request(&mut self, trigger: Trigger) {
        let routine = |due| matches!(due, Trigger::Bytes | Trigger::Slots);
        if self.due().is_none_or(|due| routine(due) && trigger == Trigger::Requested) {
            (self.due_at, self.trigger) = (0, trigger);
        }
    }

    /// Puts off a collection that could not run until the heap has grown by an eighth.
    pub(crate) fn excuse(&mut self) {
        if !self.stress {
            (self.due_at, self.trigger) =
                (self.bytes.saturating_add(self.bytes / 8 + 1), Trigger::Bytes);
        }
    }

    #[inline]
    pub(crate) fn has_credit(&self, owned_bytes: usize) -> bool {
        owned_bytes <= self.credit
    }

    /// Charges ahead so that `owned_bytes` can be spent.
    #[inline]
    pub(crate) fn ensure_credit(&mut self, owned_bytes: usize) -> Result<(), AllocError> {
        if self.has_credit(owned_bytes) { Ok(()) } else { self.buy_credit(owned_bytes) }
    }

    #[cold]
    fn buy_credit(&mut self, owned_bytes: usize) -> Result<(), AllocError> {
        let missing = owned_bytes - self.credit;
        let spare = self.free_bytes().unwrap_or(usize::MAX);
        let bought = missing.saturating_add(CREDIT_BYTES.min(spare.saturating_sub(missing) / 8));
        self.add_charge(bought)?;
        self.credit += bought;
        Ok(())
    }

    /// Counts new bytes, for whose owned part there is credit.
    #[inline]
    pub(crate) fn spend(&mut self, slot_bytes: usize, owned_bytes: usize) {
        self.credit -= owned_bytes;
        self.bytes += slot_bytes + owned_bytes;
    }

    /// Charges a chunk, and takes the charge back if `allocate` fails.
    pub(crate) fn add_chunk(
        &mut self,
        bytes: usize,
        allocate: impl FnOnce() -> Result<(), AllocError>,
    ) -> Result<(), AllocError> {
        let before = self.charge.bytes();
        self.add_charge(bytes)?;
        allocate().inspect_err(|_| self.charge.force_resize(before))?;
        self.chunk_bytes += bytes;
        Ok(())
    }

    /// Counts an arena that took `before` bytes at `after`.
    pub(crate) fn replace_chunks(&mut self, before: usize, after: usize) {
        self.chunk_bytes = self.chunk_bytes - before + after;
        self.charge.force_resize(self.charge.bytes() - before + after);
    }

    fn add_charge(&mut self, bytes: usize) -> Result<(), AllocError> {
        let total = self.charge.bytes().saturating_add(bytes);
        let limit = self.charge.account().limit_bytes().unwrap_or(usize::MAX);
        if total > MAX_OWNED_BYTES && total <= limit {
            return Err(AllocError::OutOfMemory);
        }
        self.heed_limit();
        if let Some((max, taken)) = self.budget {
            Limit::Heap.check(total.saturating_add(taken), max)?;
        }
        self.charge.resize(total)
    }

    /// Brings the next collection forward so that garbage cannot exhaust the account.
    fn heed_limit(&mut self) {
        let Some(free) = self.free_bytes() else { return };
        let due_at = self.bytes.saturating_add(free / 2 + 1);
        if due_at < self.due_at {
            (self.due_at, self.trigger) = (due_at, Trigger::Limit);
        }
    }

    /// Starts from what a collection counted. Growth in place has happened already, so it is
    /// charged even above the limit.
    pub(crate) fn restart(&mut self, slot_bytes: usize, owned_bytes: usize, root_bytes: usize) {
        let owned_bytes = owned_bytes.min(MAX_OWNED_BYTES.saturating_sub(self.chunk_bytes));
        self.charge.force_resize(self.chunk_bytes + owned_bytes);
        self.credit = 0;
        self.bytes = slot_bytes + owned_bytes;
        self.threshold = next_threshold(self.threshold, self.bytes, root_bytes);
        (self.due_at, self.trigger) =
            if self.stress { (0, Trigger::Stress) } else { (self.threshold, Trigger::Bytes) };
        self.heed_limit();
    }
}
