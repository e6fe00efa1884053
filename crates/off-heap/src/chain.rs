//! A list of owning cells, linked through their last slot.
//!
//! Invariant: each cell on a chain is readable, holds a count on its buffer and is on no other
//! chain. A collection may have overwritten its header, but no other slot.

use std::mem::{self, ManuallyDrop};
use std::ptr::{self, null_mut};

use term_abi::Word;
use term_abi::layout::refc_binary::{LINK, OWNER};

use crate::{Released, cell};

/// The owning cells of one area. Dropping a chain leaks their counts; [`release`](Self::release) it.
///
/// # Owning cells
/// A cell that is put on a chain must stay where it is until it is released or swept, on whichever
/// chain or [list](crate::OffHeapList) then holds it.
#[derive(Debug)]
pub struct Chain(*mut Word);

// SAFETY: whoever holds the chain holds its cells, and buffers are `Send + Sync`.
unsafe impl Send for Chain {}
// SAFETY: a shared chain only reads its cells.
unsafe impl Sync for Chain {}

impl Chain {
    /// A chain of no cells.
    #[inline]
    pub const fn new() -> Chain {
        Chain(null_mut())
    }

    /// Whether it has no cells.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_null()
    }

    /// The cells, newest first. A cell's link is read only when the next cell is asked for, so a
    /// verifier can check each address before anything is loaded from it.
    pub fn cells(&self) -> impl Iterator<Item = *const Word> + use<'_> {
        let mut last: Option<*const Word> = None;
        std::iter::from_fn(move || {
            // SAFETY: a cell on a chain is readable.
            let link = |cell: *const Word| unsafe { *cell.add(LINK) };
            let next = last.map(link).map_or(self.0.cast_const(), ptr::with_exposed_provenance);
            (!next.is_null()).then(|| *last.insert(next))
        })
    }

    /// The charged bytes of the cells' buffers, counting a buffer once for each of its cells.
    pub fn bytes(&self) -> usize {
        // SAFETY: a cell on a chain is readable.
        self.cells().fold(0, |sum: usize, cell| sum.saturating_add(unsafe { *cell.add(OWNER + 1) }))
    }

    /// Moves all the cells of `other` here.
    pub(crate) fn take_all(&mut self, other: &mut Chain) {
        while let Some(cell) = other.pop() {
            // SAFETY: it has just left its chain.
            unsafe { self.push(cell) };
        }
    }

    /// Empties the chain and gives up its cells' counts. The cells are no longer terms.
    #[inline]
    pub fn release(&mut self) -> Released {
        let mut released = Released::new();
        while let Some(cell) = self.pop() {
            // SAFETY: the cell held a count, and has left the chain.
            ManuallyDrop::into_inner(unsafe { cell::owned(cell) }).release_into(&mut released);
        }
        released
    }

    /// # Safety
    /// `cell` is an owning cell on no chain, and stays where it is while it is on this one.
    #[inline]
    pub(crate) unsafe fn push(&mut self, cell: *mut Word) {
        // SAFETY: the caller's promise.
        unsafe { cell.add(LINK).write(self.0.expose_provenance()) };
        self.0 = cell;
    }

    #[inline]
    pub(crate) fn pop(&mut self) -> Option<*mut Word> {
        if self.is_empty() {
            return None;
        }
        // SAFETY: a cell on a chain is readable.
        let next = ptr::with_exposed_provenance_mut(unsafe { *self.0.add(LINK) });
        Some(mem::replace(&mut self.0, next))
    }
}

impl Default for Chain {
    fn default() -> Chain {
        Chain::new()
    }
}
