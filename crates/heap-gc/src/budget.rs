//! What a heap may still take. The account's limit acts as a budget of what the heap has plus what
//! is free in the account.

use heap_blocks::{AllocError, Limit};
use term_abi::word;

use crate::Heap;

impl Heap {
    /// What counts against the budget: the capacity of all areas, and the buffers held.
    #[inline]
    pub(crate) fn charged_bytes(&self) -> usize {
        self.charge.bytes().saturating_add(self.off_heap.held_bytes())
    }

    /// What the heap's own budget has left, if it has one.
    #[inline]
    fn budget_left(&self) -> Option<usize> {
        (self.budget != usize::MAX).then(|| self.budget.saturating_sub(self.charged_bytes()))
    }

    /// The bytes that the heap could still take, if anything limits it.
    #[inline]
    pub(crate) fn free_bytes(&self) -> Option<usize> {
        match (self.budget_left(), self.account().free_bytes()) {
            (Some(own), Some(shared)) => Some(own.min(shared)),
            (own, shared) => own.or(shared),
        }
    }

    #[inline]
    pub(crate) fn free_words(&self) -> Option<usize> {
        self.free_bytes().map(|bytes| bytes / word::BYTES)
    }

    /// The words that the areas may come to together, after the buffers, if anything limits them.
    pub(crate) fn area_budget_words(&self) -> Option<usize> {
        let own =
            self.budget_left().map(|_| self.budget.saturating_sub(self.off_heap.held_bytes()));
        let shared =
            self.account().free_bytes().map(|free| free.saturating_add(self.charge.bytes()));
        own.into_iter().chain(shared).min().map(|bytes| bytes / word::BYTES)
    }

    /// Whether a quarter of the budget is charged. Collections are then full sweeps.
    #[inline]
    pub fn is_tight(&self) -> bool {
        self.free_bytes().is_some_and(|free| self.charged_bytes().saturating_mul(3) >= free)
    }

    /// Refuses `bytes` more if the heap's own budget lacks them.
    #[inline]
    pub(crate) fn check_budget(&self, bytes: usize) -> Result<(), AllocError> {
        Limit::Heap.check(self.charged_bytes().saturating_add(bytes), self.budget)
    }

    /// The most words that one allocation could take within the limits.
    #[inline]
    pub(crate) fn room_words(&self) -> usize {
        self.free_words().map_or(usize::MAX, |free| {
            let areas = self.own_fragments().last().into_iter().chain([&self.young]);
            areas.map(|area| area.capacity - self.words_of(area).len()).fold(free, usize::max)
        })
    }

    /// Fails as an allocation of `words` would for a limit, without making one. A caller that
    /// gathers a term's parts elsewhere first uses this to stop early.
    pub fn check_room(&mut self, words: usize) -> Result<(), AllocError> {
        if words > self.room_words() { Err(self.refused(self.refusal(words))) } else { Ok(()) }
    }

    /// The error for a request of `words` that was more than [`free_words`](Self::free_words).
    pub(crate) fn refusal(&self, words: usize) -> AllocError {
        let bytes = words.saturating_mul(word::BYTES);
        self.check_budget(bytes)
            .err()
            .unwrap_or_else(|| crate::copy::refusal(self.account(), words))
    }

    /// Asks for a full sweep, so that the caller can try again after a safepoint.
    #[cold]
    pub(crate) fn refused(&mut self, error: AllocError) -> AllocError {
        self.request_full_sweep();
        error
    }
}
