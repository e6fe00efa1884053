//! Appending in place.
//!
//! Invariant: at most one cell has a non-zero append limit for a buffer, it lies in a process's
//! own heap, and no view reaches past its append end. So the bits written here are in no view.

use heap_blocks::units::{BitCount, Bytes};
use term_abi::Word;
use term_abi::layout::refc_binary as refc;

use crate::bits::{Bits, MAX_BYTES};
use crate::buffer::{DOUBLES_TO, RESERVES_FROM, Trim};
use crate::cell;
use crate::owning::Owning;

/// An append that fits the spare room of a buffer and has only to be written.
#[derive(Debug)]
pub struct Append<'a> {
    original: *mut Word,
    offset: usize,
    end: usize,
    /// Read with the other slots, so that no load has to wait behind the allocation's store.
    first_byte: Word,
    more: Bits<'a>,
}

impl<'a> Append<'a> {
    /// The capacity to give an append's result of `bytes` bytes when it needs more: the next power
    /// of two from 256 bytes to 256 KB, then a fifth more, and from 2 MB an eighth more.
    ///
    /// ```
    /// assert_eq!([100, 1024, 1_000_000].map(off_heap::Append::capacity_for), [256, 2048, 1_200_000]);
    /// ```
    pub fn capacity_for(bytes: usize) -> usize {
        let roomy = match Bytes(bytes) {
            small if small < DOUBLES_TO => Bytes((bytes + 1).next_power_of_two()),
            medium if medium < RESERVES_FROM => medium + medium / 5,
            large => large + large / 8,
        };
        roomy.0.clamp(256, MAX_BYTES).max(bytes)
    }

    /// Plans to add `more` to `bitstring` in place. `None` means that it must be copied.
    ///
    /// # Safety
    /// `bitstring` is a well-formed bitstring that the calling thread's heap may read.
    #[inline]
    pub unsafe fn plan(bitstring: Word, more: Bits<'a>) -> Option<Append<'a>> {
        // SAFETY: the bitstring's cells are readable, and the view of them ends with this call.
        let (original, offset, len) = unsafe { cell::shared_view(bitstring) }?;
        let end = offset.0 + len.0;
        // A cell with no right has an end of 0, where no view over 64 bytes ends.
        if end != original.get(refc::APPEND_END)
            || more.bit_len() > original.get(refc::APPEND_LIMIT) - end
        {
            return None;
        }
        // Any other owner may be reading the partial last byte on another thread.
        let writable = end.is_multiple_of(8) || original.buffer().owners() == 1;
        let (first_byte, original) = (original.get(refc::FIRST_BYTE), original.as_ptr());
        writable.then_some(Append { original, offset: offset.0, end, first_byte, more })
    }

    /// Writes the bits, and at `cell` a `sub_binary` of the result.
    ///
    /// # Safety
    /// `cell` has room for one in the heap of the bitstring. Since [`plan`](Self::plan), nothing
    /// has moved, copied or appended to that bitstring's cells.
    #[inline]
    pub unsafe fn write(self, cell: *mut Word) -> Word {
        let end = self.end + self.more.bit_len();
        // SAFETY: `plan` found room after the end of every view, `more` included.
        unsafe {
            self.more.write(std::ptr::with_exposed_provenance_mut(self.first_byte), self.end);
            Owning::at(self.original).set_append_end(BitCount(end));
            cell::write_sub_binary(cell, self.original, self.offset, end - self.offset)
        }
    }
}

/// The cell that may append to `bitstring`, and where.
///
/// # Safety
/// `bitstring` is one, and its cells stay where they are for `'a`.
pub(crate) unsafe fn at_end<'a>(bitstring: Word) -> Option<(Owning<'a>, BitCount)> {
    // SAFETY: the result borrows the cells for no longer than they stay.
    let (original, offset, len) = unsafe { cell::shared_view(bitstring) }?;
    (original.append_end()? == offset + len).then_some((original, offset + len))
}

/// Gives back the spare room of a cell that may append, if `trim` says so. Returns the size that it had.
///
/// # Safety
/// Unless `trim` is `Nothing`, no view of the cell's bytes is in use.
#[inline]
pub(crate) unsafe fn trim(cell: Owning<'_>, trim: Trim) -> Bytes {
    let size = cell.size();
    if let Some(end) = cell.append_end()
        && let Some(spare) = cell.buffer().spare_room()
        && spare.is_roomy(end)
        // SAFETY: appends have written all up to `end`, and no view reaches further or is in use.
        && unsafe { spare.trim(end, trim) }
    {
        cell.follow_buffer();
    }
    size
}
