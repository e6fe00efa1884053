//! How the stack grows and shrinks.

use std::mem;
use std::sync::atomic::Ordering::Relaxed;

use heap_blocks::units::Words;
use heap_blocks::{Block, Ledger, Limit};
use term_abi::{Word, word};

use super::stack_memory::INLINE_WORDS;
use crate::error::{Error, Result};
use crate::process::scope::Scope;

/// Collections leave a stack of up to this many words as it is.
const SMALL_WORDS: usize = 4096;

/// What a stack is first charged for.
const FIRST_WORDS: usize = 64;

impl Scope<'_> {
    /// Makes the stack empty and inline, with no room. The scope is at its final address.
    #[inline]
    pub(super) fn anchor_stack(&self) {
        let base = self.stack.inline_base();
        // SAFETY: the base is the last inline word, and with all three pointers there no frame exists.
        unsafe {
            base.write(0);
            let frame = &mut *self.frame();
            (frame.stack_limit, frame.stack_top, frame.stack_base) = (base, base, base);
        }
    }

    /// Moves the frames to `new`, if there is one, and makes the last `capacity` words the stack.
    fn place_stack(&self, new: Option<Block>, capacity: usize) {
        let (used, words) =
            (self.stack_words(), new.as_ref().map_or(self.stack.words(), Block::words));
        assert!(used < capacity && capacity <= words);
        // SAFETY: the memory has `capacity` words, which hold the frames and the base. Slots are read
        // by value, except in a walk, during which no caller gets here.
        unsafe {
            let frame = &mut *self.frame();
            if let Some(new) = &new {
                let base = new.as_ptr().add(words - 1);
                base.sub(used).copy_from_nonoverlapping(frame.stack_top, used + 1);
                (frame.stack_top, frame.stack_base) = (base.sub(used), base);
            }
            frame.stack_limit = frame.stack_base.sub(capacity - 1);
        }
        if let Some(new) = new {
            self.stack.block.with(|block| mem::replace(block, new)).free();
        }
    }

    #[inline]
    pub(crate) fn seal_stack(&self, is_sealed: bool) {
        self.stack_is_lent.set(is_sealed);
    }

    /// The words of all frames.
    #[inline]
    pub(super) fn stack_words(&self) -> usize {
        self.read_frame(|frame| frame.stack_base.addr() - frame.stack_top.addr()) / word::BYTES
    }

    /// The words that can be pushed before the stack must grow.
    pub(crate) fn stack_room(&self) -> usize {
        self.read_frame(|frame| frame.stack_top.addr() - frame.stack_limit.addr()) / word::BYTES
    }

    pub(super) fn stack_capacity_words(&self) -> usize {
        self.stack.charged.get().0
    }

    #[inline]
    pub(super) fn lower_stack_charge(&self, capacity: Words) {
        let excess = self.stack.charged.get() - capacity;
        if excess > Words(0) {
            self.core().account.release(excess.bytes().0);
            self.set_stack_charge(capacity);
        }
    }

    #[inline]
    fn set_stack_charge(&self, capacity: Words) {
        self.stack.charged.set(capacity);
        self.board.stack_bytes.store(capacity.bytes().0, Relaxed);
    }

    /// Makes room for `words` more, and returns the top. The stack doubles if its limits allow, and
    /// otherwise takes just those words. Its block doubles either way, so copying stays amortised.
    #[cold]
    #[inline(never)]
    pub(crate) fn grow_stack(&self, words: usize) -> Result<*mut Word> {
        if self.stack_is_lent.get() {
            return Err(Error::WrongFrame);
        }
        let (needed, most) =
            (words.saturating_add(1 + self.stack_words()), self.stack.max_words.get());
        if needed > most {
            let bytes = |words: usize| words.saturating_mul(word::BYTES);
            return Err(Limit::Stack.exceeded(bytes(needed), bytes(most)).into());
        }
        let charged = self.stack_capacity_words();
        let doubled = if needed <= charged { charged } else { charged.saturating_mul(2) };
        let roomy = doubled.max(FIRST_WORDS).max(needed).min(most);
        let resize = |capacity| self.resize_stack(needed, capacity, roomy);
        let grown = resize(roomy).or_else(|_| resize(needed));
        grown.map_err(|error| self.refused(error))?;
        self.stack.idle.set(Words(0));
        Ok(self.read_frame(|frame| frame.stack_top))
    }

    /// Charges `capacity` words, which are `needed` or more. If the memory is too small, the
    /// frames move to a block of `allocation` words, which is at least as many.
    fn resize_stack(&self, needed: usize, capacity: usize, allocation: usize) -> Result<()> {
        let before = self.stack.charged.get();
        self.core().account.charge((Words(capacity) - before).bytes().0)?;
        self.set_stack_charge(Words(capacity).max(before));
        let capacity = if needed <= INLINE_WORDS && self.stack.words() == INLINE_WORDS {
            capacity.min(INLINE_WORDS)
        } else {
            capacity
        };
        let new = (capacity > self.stack.words()).then(|| Block::new(allocation)).transpose();
        let new = new.inspect_err(|_| self.lower_stack_charge(before))?;
        self.place_stack(new, capacity);
        Ok(())
    }

    /// Stops charging for the room that is not in use, and frees a block that is mostly such room.
    pub(super) fn release_stack(&self) {
        self.shrink_stack(0);
    }

    /// Leaves room for `spare` words, which is no more than there is.
    fn shrink_stack(&self, spare: usize) {
        if self.stack_is_lent.get() {
            return;
        }
        let capacity = if self.stack_words() == 0 { 0 } else { self.stack_words() + 1 + spare };
        self.lower_stack_charge(Words(capacity));
        if capacity == 0 {
            self.anchor_stack();
            return self.stack.block.with(mem::take).free();
        }
        // Without memory for a smaller block, the larger one will do.
        let enough = capacity.max(INLINE_WORDS);
        let smaller = (self.stack.words() / 2 > enough).then(|| Block::exact(enough).ok());
        self.place_stack(smaller.flatten(), capacity);
    }

    /// Whether the stack is large and under a quarter of it is in use.
    #[inline]
    pub(super) fn stack_is_slack(&self) -> bool {
        let words = self.stack.words();
        words > SMALL_WORDS && words / 4 > self.stack_words()
    }

    /// Counts what a collection has freed. A stack that stays slack while the process allocates as
    /// much as its size shrinks to twice its frames, so growing again is paid for.
    pub(super) fn age_stack(&self, freed: Words) {
        let idle = self.stack.idle.get().0.saturating_add(freed.0);
        let is_due = idle >= self.stack.words();
        self.stack.idle.set(Words(if is_due { 0 } else { idle }));
        if is_due {
            self.shrink_stack(self.stack_words().min(self.stack_room()));
        }
    }

    pub(super) fn limit_stack(&self, max_bytes: Option<usize>) {
        self.stack.max_words.set(max_bytes.unwrap_or(usize::MAX) / word::BYTES);
        if self.stack_capacity_words() > self.stack.max_words.get() {
            self.release_stack();
        }
    }
}
