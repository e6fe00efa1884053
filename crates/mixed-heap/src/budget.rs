//! One budget for both heaps. Each counts what the other has as taken.
//!
//! The process knows the objects' charge at all times. The objects learn the terms' just before they
//! ask for more, which is once in many allocations.

use runtime::Result;
use runtime::raw::outside;

use crate::fields::Store;

impl Store {
    /// Tells the process what the objects have. Only the first call needs memory.
    pub(crate) fn charge_process(&self, terms: &runtime::Heap<'_>) -> Result<()> {
        outside::charge(terms, self.heap.stats().charged_bytes.saturating_add(size_of::<Store>()))
    }

    /// Tells each heap what the other has.
    pub(crate) fn share_budget(&mut self, terms: &runtime::Heap<'_>) -> Result<()> {
        self.charge_process(terms)?;
        let own = self.heap.stats().charged_bytes;
        let (max, charged) = outside::budget(terms).unzip();
        self.heap.set_budget(max, charged.unwrap_or(0).saturating_sub(own));
        Ok(())
    }

    /// Runs something that may add to the objects' charge.
    #[cold]
    #[inline(never)]
    pub(crate) fn grow<R>(
        &mut self,
        terms: &runtime::Heap<'_>,
        grow: impl FnOnce(&mut slot_arena::Heap) -> Result<R, slot_arena::Error>,
    ) -> Result<R> {
        self.share_budget(terms)?;
        let outcome = grow(&mut self.heap);
        self.was_refused |= outcome.is_err();
        self.share_budget(terms)?;
        Ok(outcome?)
    }
}
