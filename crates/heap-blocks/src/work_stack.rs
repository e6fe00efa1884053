//! The stack that replaces recursion in walks over terms.
//!
//! Invariant: the first `min(len, N)` inline slots are written, and `spilled` holds the rest.

use std::fmt;
use std::hint::cold_path;
use std::mem::MaybeUninit;

use crate::AllocError;

/// A stack whose first `N` items need no allocation, and whose growth beyond them can fail.
///
/// ```
/// let mut stack = heap_blocks::WorkStack::<char, 2>::new();
/// "abc".chars().try_for_each(|item| stack.push(item))?; // only the third allocates
/// assert_eq!(String::from_iter(std::iter::from_fn(|| stack.pop())), "cba");
/// # Ok::<(), heap_blocks::AllocError>(())
/// ```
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
    ///
    /// # Errors
    /// `OutOfMemory` if the stack must grow and cannot.
    #[inline]
    pub fn push(&mut self, item: T) -> Result<(), AllocError> {
        match self.inline.get_mut(self.len) {
            Some(slot) => *slot = MaybeUninit::new(item),
            // The item is not passed to a call, which would keep it in memory on the quick path too.
            None => self.room_to_spill()?.push(item),
        }
        self.len += 1;
        Ok(())
    }

    #[cold]
    fn room_to_spill(&mut self) -> Result<&mut Vec<T>, AllocError> {
        self.spilled.try_reserve(1)?;
        Ok(&mut self.spilled)
    }

    /// The top item, where it is.
    #[doc(hidden)] // For the workspace's own crates.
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
        self.len = self.len.checked_sub(1)?;
        let Some(slot) = self.inline.get(self.len) else {
            cold_path();
            return self.spilled.pop();
        };
        // SAFETY: this slot was below the length, so it is written.
        Some(unsafe { slot.assume_init() })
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
