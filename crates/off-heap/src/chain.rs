//! A list of owning cells, linked through their last slot.
//!
//! Invariant: each cell on a chain is readable, holds a count on its buffer and is on no other
//! chain. A collection may have overwritten its header, but no other slot.

use std::mem::ManuallyDrop;
use std::ptr::{self, null_mut};

use heap_blocks::units::Bytes;
use term_abi::Word;
use term_abi::layout::refc_binary::LINK;

use crate::buffer::Released;
use crate::owning::Owning;

/// The owning cells of one area. Dropping a chain leaks their counts; [`release`](Self::release) it.
///
/// # Owning cells
/// A cell that is put on a chain must stay where it is until it is released or swept, on whichever
/// chain or [list](crate::OffHeapList) then holds it.
///
/// ```
/// use off_heap::{Buffer, Chain, cell};
///
/// let account = heap_blocks::Account::new(None)?;
/// let buffer = Buffer::from_vec(vec![7; 1000], &account).map_err(|(error, _)| error)?;
/// let (mut area, mut chain) = ([0; term_abi::layout::refc_binary::WORDS], Chain::new());
/// // SAFETY: the area has room for the cell, and stays until the chain is released.
/// unsafe { cell::write_binary(area.as_mut_ptr(), buffer, 0, 8000, &mut chain) };
/// assert_eq!((chain.cells().count(), chain.bytes()), (1, 1000));
/// drop(chain.release());
/// assert_eq!(account.used_bytes(), 0);
/// # Ok::<(), heap_blocks::AllocError>(())
/// ```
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
            let next = last.map_or(self.0, |cell| link_of(Chain::member(cell))).cast_const();
            (!next.is_null()).then(|| *last.insert(next))
        })
    }

    pub(crate) fn owning(&self) -> impl Iterator<Item = Owning<'_>> {
        self.cells().map(Chain::member)
    }

    /// Private, and given only addresses that came from a chain's own links.
    #[inline]
    fn member<'a>(cell: *const Word) -> Owning<'a> {
        // SAFETY: `push` links only owning cells, and `# Owning cells` keeps them where they are.
        unsafe { Owning::at(cell) }
    }

    /// The charged bytes of the cells' buffers, counting a buffer once for each of its cells.
    pub fn bytes(&self) -> usize {
        self.owning().map(Owning::size).sum::<Bytes>().0
    }

    /// For each cell, its buffer's [id](crate::Holding::id), which is never 0, and what that takes of
    /// a holder's budget: nothing if it is charged to the account alone.
    #[doc(hidden)] // For the workspace's own crates.
    pub fn buffers(&self) -> impl Iterator<Item = (usize, Bytes)> {
        let is_budgeted = |cell: Owning<'_>| !cell.buffer().is_charged_to_account_alone();
        self.owning().map(move |cell| (cell.id(), cell.size() * usize::from(is_budgeted(cell))))
    }

    /// Empties the chain and gives up its cells' counts. The cells are no longer terms.
    #[inline]
    pub fn release(&mut self) -> Released {
        let mut released = Released::new();
        while let Some(cell) = self.pop() {
            ManuallyDrop::into_inner(cell.buffer()).release_into(&mut released);
        }
        released
    }

    /// The cell is on no chain: it is new, or has just been popped.
    #[inline]
    pub(crate) fn push(&mut self, cell: Owning<'_>) {
        cell.set_link(self.0);
        self.0 = cell.as_ptr();
    }

    /// The caller takes over the cell's count.
    #[inline]
    pub(crate) fn pop<'a>(&mut self) -> Option<Owning<'a>> {
        let cell = (!self.is_empty()).then(|| Chain::member(self.0))?;
        self.0 = link_of(cell);
        Some(cell)
    }
}

#[inline]
fn link_of(cell: Owning<'_>) -> *mut Word {
    ptr::with_exposed_provenance_mut(cell.get(LINK))
}

impl Default for Chain {
    fn default() -> Chain {
        Chain::new()
    }
}
