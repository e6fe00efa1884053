//! How the stack grows and shrinks.

use heap_blocks::{Block, Limit};
use term_abi::{FrameState, Word, word};

use super::stack_memory::INLINE_WORDS;
use crate::error::Result;
use crate::process::scope::Scope;

/// Moves the frames to `new`, which replaces `block`. The caller then sets `stack_limit`.
///
/// # Safety
/// `new` has room for the frames and the base, and for the inline words.
unsafe fn relocate(frame: &mut FrameState, block: &mut Block, new: Block) {
    // SAFETY: the caller's promise, and the invariant.
    unsafe {
        let used = frame.stack_base.offset_from_unsigned(frame.stack_top);
        let base = new.as_ptr().add(new.words() - 1);
        base.sub(used).copy_from_nonoverlapping(frame.stack_top, used + 1);
        (frame.stack_top, frame.stack_base) = (base.sub(used), base);
    }
    std::mem::replace(block, new).free();
}

impl Scope<'_> {
    /// Makes the stack empty, inline and uncharged.
    ///
    /// # Safety
    /// The scope is at its final address, and the stack has no block and no charge.
    #[inline]
    pub(super) unsafe fn anchor_stack(&self) {
        // SAFETY: the base is the last inline word.
        unsafe {
            let base = self.stack.inline.get().cast::<Word>().add(INLINE_WORDS - 1);
            base.write(0);
            let frame = &mut *self.frame();
            (frame.stack_limit, frame.stack_top, frame.stack_base) = (base, base, base);
        }
    }

    /// The words of all frames.
    #[inline]
    pub(super) fn stack_words(&self) -> usize {
        // SAFETY: both pointers are in one allocation.
        unsafe { (*self.frame()).stack_base.offset_from_unsigned((*self.frame()).stack_top) }
    }

    pub(super) fn stack_capacity_words(&self) -> usize {
        // SAFETY: the borrow ends at once.
        unsafe { &*self.stack.owned.get() }.1.bytes() / word::BYTES
    }

    /// Makes room for `words` more, and returns the top. The stack doubles if its limits allow, and
    /// otherwise takes just those words. Its block doubles either way, so copying stays amortised.
    #[cold]
    #[inline(never)]
    pub(crate) fn grow_stack(&self, words: usize) -> Result<*mut Word> {
        let (needed, most) =
            (words.saturating_add(1 + self.stack_words()), self.stack.max_words.get());
        if needed > most {
            let bytes = |words: usize| words.saturating_mul(word::BYTES);
            return Err(Limit::Stack.exceeded(bytes(needed), bytes(most)).into());
        }
        let doubled = self.stack_capacity_words().saturating_mul(2).max(INLINE_WORDS).max(needed);
        let roomy = doubled.min(most);
        let grown = self.resize_stack(roomy, roomy).or_else(|_| self.resize_stack(needed, roomy));
        grown.map_err(|error| self.refused(error))?;
        // SAFETY: the frame state is only read.
        Ok(unsafe { (*self.frame()).stack_top })
    }

    /// Charges `capacity` words, which hold the frames and the base. If the memory is too small, the
    /// frames move to a block of `allocation` words, which is at least as many.
    fn resize_stack(&self, capacity: usize, allocation: usize) -> Result<()> {
        // SAFETY: nothing else runs during the borrows. A new block has room for the frames and the base.
        unsafe {
            let ((block, charge), frame) = (&mut *self.stack.owned.get(), &mut *self.frame());
            let before = charge.bytes();
            charge.resize(capacity * word::BYTES)?;
            if capacity > block.words().max(INLINE_WORDS) {
                let new = Block::new(allocation).inspect_err(|_| charge.force_resize(before))?;
                relocate(frame, block, new);
            }
            frame.stack_limit = frame.stack_base.sub(capacity - 1);
        }
        Ok(())
    }

    /// Stops charging for the room that is not in use, and frees a block that is mostly such room.
    pub(super) fn release_stack(&self) {
        let used = self.stack_words();
        // SAFETY: nothing else runs during the borrow. An empty stack needs no block.
        unsafe {
            let (block, charge) = &mut *self.stack.owned.get();
            if used > 0 {
                charge.force_resize((used + 1) * word::BYTES);
                let enough = INLINE_WORDS.max(used + 1);
                if block.words() / 4 > enough
                    && let Ok(new) = Block::new(enough)
                {
                    relocate(&mut *self.frame(), block, new);
                }
                (*self.frame()).stack_limit = (*self.frame()).stack_top;
            } else {
                charge.force_resize(0);
                std::mem::take(block).free();
                self.anchor_stack();
            }
        }
    }

    pub(super) fn limit_stack(&self, max_bytes: Option<usize>) {
        self.stack.max_words.set(max_bytes.unwrap_or(usize::MAX) / word::BYTES);
        if self.stack_capacity_words() > self.stack.max_words.get() {
            self.release_stack();
        }
    }
}
