//! The stack that replaces recursion in walks over terms.
//!
//! Invariant: the first `min(len, N)` inline slots are written, and `spilled` holds the rest.

use std::fmt;
use std::mem::MaybeUninit;

use crate::AllocError;

/// A stack whose first `N` items need no allocation, and whose growth beyond them can fail.
pub struct WorkStack<T: Copy, const N: usize> {
    inline: [MaybeUninit<T>; N],
    len: usize,
    spilled: Vec<T>,
}

impl<T: Copy, const N: usize> WorkStack<T, N> {
    /// An empty stack.
    #[inline]
    pub const fn new() -> Self {
        WorkStack { inline: [const { MaybeUninit::uninit() }; N], len: 0, spilled: Vec::new() }
    }

    /// Puts `item` on top.
    #[inline]
    pub fn push(&mut self, item: T) -> Result<(), AllocError> {
        match self.inline.get_mut(self.len) {
            Some(slot) => *slot = MaybeUninit::new(item),
            None => self.spill(item)?,
        }
        self.len += 1;
        Ok(())
    }

    #[cold]
    fn spill(&mut self, item: T) -> Result<(), AllocError> {
        self.spilled.try_reserve(1)?;
        self.spilled.push(item);
        Ok(())
    }

    /// The top item, where it is.
    #[inline]
    pub fn top_mut(&mut self) -> Option<&mut T> {
        match self.inline.get_mut(self.len.checked_sub(1)?) {
            // SAFETY: this slot is below the length, so it is written.
            Some(slot) => Some(unsafe { slot.assume_init_mut() }),
            None => self.spilled.last_mut(),
        }
    }

    /// Takes the top item.
    #[inline]
    pub fn pop(&mut self) -> Option<T> {
        let top = if self.len > N { self.spilled.pop() } else { self.top_mut().copied() }?;
        self.len -= 1;
        Some(top)
    }
}

impl<T: Copy, const N: usize> Default for WorkStack<T, N> {
    fn default() -> Self {
        WorkStack::new()
    }
}

impl<T: Copy, const N: usize> fmt::Debug for WorkStack<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "WorkStack({} items)", self.len)
    }
}
