//! The room of a work stack, which starts on the machine's stack so that a small term allocates none.
//!
//! The loops that use it keep the height in a register, and stop to [`grow`](Slots::grow) it.

use std::collections::TryReserveError;

/// An encoder or decoder keeps no more slots than this between terms.
const KEPT_SLOTS: usize = 1 << 14;

pub(super) struct Slots<T, const FEW: usize> {
    few: [T; FEW],
    /// Takes the place of `few` once it has any.
    many: Vec<T>,
}

impl<T: Copy, const FEW: usize> Slots<T, FEW> {
    #[inline(always)]
    pub(super) fn new(filler: T) -> Self {
        Slots { few: [filler; FEW], many: Vec::new() }
    }

    #[inline(always)]
    pub(super) fn all(&mut self) -> &mut [T] {
        if self.many.is_empty() { &mut self.few } else { &mut self.many }
    }

    /// Adds slots, to `least` or more in all, in the memory of `kept` if that has any.
    #[cold]
    pub(super) fn grow<K>(
        &mut self,
        least: usize,
        kept: &mut Vec<K>,
    ) -> Result<(), TryReserveError> {
        let len = self.all().len();
        let len = least.max(len + len / 2 + 2 * FEW);
        let first = if self.many.is_empty() { &self.few[..] } else { &[] };
        if self.many.capacity() == 0 {
            self.many = recycled(std::mem::take(kept));
        }
        self.many.try_reserve_exact(len - self.many.len())?;
        self.many.extend_from_slice(first);
        self.many.resize(len, self.few[0]);
        Ok(())
    }

    /// Leaves the memory in `kept` for the next term, unless it is large.
    #[inline(always)]
    pub(super) fn keep_in<K>(self, kept: &mut Vec<K>) {
        if (1..=KEPT_SLOTS).contains(&self.many.capacity()) {
            *kept = recycled(self.many);
        }
    }
}

/// An empty vector. Collecting reuses the memory, as the two items have the same layout.
fn recycled<A, B>(mut items: Vec<A>) -> Vec<B> {
    items.clear();
    items.into_iter().filter_map(|_| None).collect()
}
