//! Makes the cells that own buffers, and keeps the off-heap list and its charges in step.

use heap_blocks::{Account, AllocError, Limit};
use off_heap::{Append, Bits, Buffer, Chain, MAX_BYTES, cell};
use term_abi::layout::{refc_binary, sub_binary};
use term_abi::{Word, word};

use crate::{Heap, sizing};

impl Heap {
    /// Fills `words` new words with cells, and lists those that own buffers. A failure leaves the
    /// heap and its charges as they were.
    ///
    /// # Safety
    /// `words` is not 0. Unless it fails, `fill` writes all of them as for
    /// [`allocate`](Self::allocate), with any owning cells on the chain. It does not panic.
    #[inline]
    pub(crate) unsafe fn place(
        &mut self,
        words: usize,
        fill: impl FnOnce(*mut Word, &mut Chain, &Account) -> Result<Word, AllocError>,
    ) -> Result<Word, AllocError> {
        // SAFETY: the words are filled or rolled back below.
        let reservation = unsafe { self.reserve_uninit(words) }?;
        let mut chain = Chain::new();
        let placed = fill(reservation.as_ptr(), &mut chain, self.account()).and_then(|term| {
            if chain.is_empty() { Ok(term) } else { self.attach(&mut chain, 0).map(|()| term) }
        });
        placed.map_err(|error| {
            // Host code runs only when this is dropped, after the heap is whole again.
            let _released = chain.release();
            // SAFETY: the cells were never published.
            unsafe { self.rollback(reservation) };
            self.refused(error)
        })
    }

    /// Lists the cells of `chain`, if the budget has room for their buffers and `beside` more bytes.
    pub(crate) fn attach(&mut self, chain: &mut Chain, beside: usize) -> Result<(), AllocError> {
        let (charged, budget) = (self.charged_bytes().saturating_add(beside), self.budget);
        let held = self.off_heap.held_bytes();
        self.off_heap
            .attach(chain, |added| Limit::Heap.check(charged.saturating_add(added), budget))?;
        if self.off_heap.held_bytes() > held {
            self.notice_pressure();
        }
        Ok(())
    }

    pub(crate) fn notice_pressure(&mut self) {
        if self.off_heap_words() >= self.off_heap_limit {
            self.pressure = true;
            self.refresh_wanted();
        }
    }

    /// A copy of `parts`, joined: in the heap up to 64 bytes, and otherwise in a new buffer.
    ///
    /// The result is a term of this heap.
    #[inline]
    pub fn bitstring(&mut self, parts: &[Bits<'_>]) -> Result<Word, AllocError> {
        let bits = parts.iter().fold(0usize, |bits, part| bits.saturating_add(part.bit_len()));
        match cell::heap_binary_words(bits) {
            Some(words) => {
                // SAFETY: the cell has its size, and is written at once.
                Ok(unsafe { cell::write_heap_binary(self.allocate(words)?.as_ptr(), parts) })
            }
            None => self.joined(parts, bits.div_ceil(8)),
        }
    }

    fn joined(&mut self, parts: &[Bits<'_>], capacity: usize) -> Result<Word, AllocError> {
        Limit::BinaryBytes.check(capacity, MAX_BYTES)?;
        self.check_budget(capacity).map_err(|error| self.refused(error))?;
        let cached = self.stress.is_none();
        // SAFETY: `write_joined` writes one whole owning cell, or fails.
        unsafe {
            self.place(refc_binary::WORDS, |at, chain, account| {
                cell::write_joined(at, parts, capacity, cached, account, chain)
            })
        }
    }

    /// The `len` bits from `offset` in `buffer`, shared if they are over 64 bytes and else copied.
    ///
    /// # Safety
    /// The range is one that [`off_heap::cell::view`] allows.
    pub unsafe fn share(
        &mut self,
        buffer: &Buffer,
        offset: usize,
        len: usize,
    ) -> Result<Word, AllocError> {
        // SAFETY: the caller's promise; `write_binary` writes one whole owning cell.
        unsafe {
            if cell::heap_binary_words(len).is_some() {
                return self.bitstring(&[cell::view(buffer, offset, len)]);
            }
            self.place(refc_binary::WORDS, |at, chain, _| {
                Ok(cell::write_binary(at, buffer.clone(), offset, len, chain))
            })
        }
    }

    /// A handle reference to `buffer`, which [`Buffer::from_value`] made. Any other has the number 0.
    pub fn handle(&mut self, buffer: &Buffer) -> Result<Word, AllocError> {
        // SAFETY: `write_handle` writes one whole owning cell.
        unsafe {
            self.place(refc_binary::WORDS, |at, chain, _| {
                Ok(cell::write_handle(at, buffer.clone(), chain))
            })
        }
    }

    /// The `len` bits from `offset` in `bitstring`, or `None` if they are not all in it. Up to 64
    /// bytes are copied, so that they keep no buffer alive.
    ///
    /// # Safety
    /// `bitstring` is a bitstring of this heap.
    #[inline]
    pub unsafe fn slice_bits(
        &mut self,
        bitstring: Word,
        offset: usize,
        len: usize,
    ) -> Result<Option<Word>, AllocError> {
        // SAFETY: allocation moves nothing, and a range over 64 bytes is in a buffer.
        unsafe {
            let whole = cell::bits(bitstring);
            let Some(part) = whole.slice(offset, len) else { return Ok(None) };
            Ok(Some(if len == whole.bit_len() {
                bitstring
            } else if cell::heap_binary_words(len).is_some() {
                self.bitstring(&[part])?
            } else {
                cell::write_slice(
                    self.allocate(sub_binary::WORDS)?.as_ptr(),
                    bitstring,
                    offset,
                    len,
                )
            }))
        }
    }

    /// `bitstring` followed by `more`, in amortised constant time for each byte added.
    ///
    /// # Safety
    /// `bitstring` is a bitstring of this heap.
    #[inline]
    pub unsafe fn append(&mut self, bitstring: Word, more: Bits<'_>) -> Result<Word, AllocError> {
        // SAFETY: the caller's promise. Only an allocation comes between the plan and the write.
        unsafe {
            match Append::plan(bitstring, more) {
                Some(append) => Ok(append.write(self.allocate(sub_binary::WORDS)?.as_ptr())),
                None => self.append_by_copy(&[cell::bits(bitstring), more]),
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn append_by_copy(&mut self, parts: &[Bits<'_>; 2]) -> Result<Word, AllocError> {
        let bits = parts[0].bit_len().saturating_add(parts[1].bit_len());
        if cell::heap_binary_words(bits).is_some() {
            return self.bitstring(parts);
        }
        let (bytes, full_requested) = (bits.div_ceil(8), self.full_requested);
        let capacity = Append::capacity_for(bytes);
        match self.joined(parts, capacity) {
            Err(error) if sizing::may_fit_without((capacity - bytes) / word::BYTES, error) => {
                // Doing without spare room is no reason to sweep.
                self.full_requested = full_requested;
                self.refresh_wanted();
                self.joined(parts, bytes)
            }
            outcome => outcome,
        }
    }
}
