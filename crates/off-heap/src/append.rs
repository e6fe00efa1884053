//! Appending in place.
//!
//! Invariant: at most one cell has a non-zero append limit for a buffer, it lies in a process's
//! own heap, and no view reaches past its append end. So the bits written here are in no view.

use term_abi::Word;
use term_abi::layout::refc_binary as refc;
use term_abi::word;

use crate::{Bits, MAX_BYTES, cell};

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
    /// The capacity to give an append's result of `bytes` bytes when it needs a new buffer: the
    /// next power of two above it, from 256 up to [`MAX_BYTES`].
    pub fn capacity_for(bytes: usize) -> usize {
        let doubled = bytes.saturating_add(1).checked_next_power_of_two();
        doubled.unwrap_or(MAX_BYTES).clamp(256, MAX_BYTES).max(bytes)
    }

    /// Plans to add `more` to `bitstring` in place. `None` means that it must be copied.
    ///
    /// # Safety
    /// `bitstring` is a well-formed bitstring that the calling thread's heap may read.
    #[inline]
    pub unsafe fn plan(bitstring: Word, more: Bits<'a>) -> Option<Append<'a>> {
        let view = word::boxed_cell(bitstring);
        // SAFETY: both kinds of view have these slots, and `original` is an owning cell.
        unsafe {
            let original = cell::original(bitstring)?;
            let offset = *view.add(refc::OFFSET);
            let end = offset + *view.add(refc::BITS);
            // A cell with no right has an end of 0, where no view over 64 bytes ends.
            if end != *original.add(refc::APPEND_END)
                || more.bit_len() > *original.add(refc::APPEND_LIMIT) - end
            {
                return None;
            }
            // Any other owner may be reading the partial last byte on another thread.
            let writable = end.is_multiple_of(8) || cell::owned(original).is_unique();
            let first_byte = *original.add(refc::FIRST_BYTE);
            writable.then_some(Append { original, offset, end, first_byte, more })
        }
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
            self.original.add(refc::APPEND_END).write(end);
            cell::write_sub_binary(cell, self.original, self.offset, end - self.offset)
        }
    }
}
