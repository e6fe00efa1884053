//! Makes the cells that own buffers, and keeps the off-heap list and its charges in step.

use heap_blocks::units::{BitCount, Bytes, Words};
use heap_blocks::{Account, AllocError, Limit};
use off_heap::{Append, Bits, Buffer, Chain, MAX_BYTES, cell};
use term_abi::Word;
use term_abi::layout::{refc_binary, sub_binary};

use crate::areas::Memory;
use crate::sizing;
use crate::state::Heap;

const OWNING_CELL: Words = Words(refc_binary::WORDS);

/// `cell::write_joined` or `cell::write_appended`.
type WriteJoined = unsafe fn(
    *mut Word,
    &[Bits<'_>],
    usize,
    bool,
    &Account,
    &mut Chain,
) -> Result<Word, AllocError>;

#[inline]
fn length(parts: &[Bits<'_>]) -> BitCount {
    parts.iter().map(|part| BitCount(part.bit_len())).sum()
}

impl Heap {
    /// A copy of `parts`, joined: in the heap up to 64 bytes, and otherwise in a new buffer.
    ///
    /// The result is a term of this heap.
    ///
    /// # Errors
    /// As for [`allocate`](Self::allocate), and `LimitExceeded` for more bytes than a bitstring can
    /// have.
    #[inline]
    pub fn bitstring(&mut self, parts: &[Bits<'_>]) -> Result<Word, AllocError> {
        let bits = length(parts);
        match cell::heap_binary_words(bits.0) {
            Some(words) => {
                // SAFETY: the cell has its size, and is written at once.
                Ok(unsafe { cell::write_heap_binary(self.allocate(words)?.as_ptr(), parts) })
            }
            None => self.joined(parts, bits.bytes(), Bytes(0), cell::write_joined),
        }
    }

    /// `parts` in a new buffer of their `size`, and of `spare` more if that can be had.
    fn joined(
        &mut self,
        parts: &[Bits<'_>],
        size: Bytes,
        spare: Bytes,
        write: WriteJoined,
    ) -> Result<Word, AllocError> {
        Limit::BinaryBytes.check(size.0, MAX_BYTES)?;
        self.parts().room().check(size).map_err(|error| self.change().refused(error))?;
        let cached = self.parts().areas.memory() == Memory::Cached;
        // SAFETY: either function writes one whole owning cell on the chain, or fails and writes nothing.
        unsafe {
            self.place(OWNING_CELL, |at, chain, heap| {
                let account = heap.areas.account();
                let mut write = |size: Bytes| write(at, parts, size.0, cached, account, chain);
                if spare == Bytes(0) || heap.room().check(size + spare).is_err() {
                    return write(size);
                }
                write(size + spare).or_else(|error| {
                    let may_fit = sizing::may_fit_without(spare.whole_words(), error);
                    if may_fit { write(size) } else { Err(error) }
                })
            })
        }
    }

    /// The `len` bits from `offset` in `buffer`, shared if they are over 64 bytes and else copied.
    ///
    /// # Errors
    /// As for [`allocate`](Self::allocate).
    ///
    /// # Safety
    /// The range is one that [`off_heap::cell::view`] allows.
    pub unsafe fn share(
        &mut self,
        buffer: &Buffer,
        offset: usize,
        len: usize,
    ) -> Result<Word, AllocError> {
        // SAFETY: the range is written in the buffer, and `write_binary` writes one whole owning cell.
        unsafe {
            if cell::heap_binary_words(len).is_some() {
                return self.bitstring(&[cell::view(buffer, offset, len)]);
            }
            self.place(OWNING_CELL, |at, chain, _| {
                Ok(cell::write_binary(at, buffer.clone(), offset, len, chain))
            })
        }
    }

    /// A reference that holds the resource in `buffer`, which [`Buffer::from_value`] made. Any other has the number 0.
    ///
    /// # Errors
    /// As for [`allocate`](Self::allocate).
    pub fn handle(&mut self, buffer: &Buffer) -> Result<Word, AllocError> {
        // SAFETY: `write_handle` writes one whole owning cell.
        unsafe {
            self.place(OWNING_CELL, |at, chain, _| {
                Ok(cell::write_handle(at, buffer.clone(), chain))
            })
        }
    }

    /// The `len` bits from `offset` in `bitstring`, or `None` if they are not all in it. Up to 64
    /// bytes are copied, so that they keep no buffer alive.
    ///
    /// # Errors
    /// As for [`allocate`](Self::allocate).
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
    /// ```
    /// # let account = heap_blocks::Account::new(None)?;
    /// # let mut heap = heap_gc::Heap::new(&account, Default::default());
    /// let bits = |bytes| off_heap::Bits::new(bytes).unwrap();
    /// let first = heap.bitstring(&[bits(b"one")])?;
    /// // SAFETY: both are bitstrings of this heap.
    /// unsafe {
    ///     let both = heap.append(first, bits(b"two"))?;
    ///     assert_eq!([first, both].map(|term| off_heap::cell::bits(term)), [bits(b"one"), bits(b"onetwo")]);
    /// }
    /// # Ok::<(), heap_gc::HeapError>(())
    /// ```
    ///
    /// # Errors
    /// As for [`allocate`](Self::allocate), and `LimitExceeded` for more bytes than a bitstring can
    /// have.
    ///
    /// # Safety
    /// `bitstring` is a bitstring of this heap.
    #[inline]
    pub unsafe fn append(&mut self, bitstring: Word, more: Bits<'_>) -> Result<Word, AllocError> {
        // SAFETY: only an allocation, which moves nothing, comes between the plan and the write.
        unsafe {
            match Append::plan(bitstring, more) {
                Some(append) => Ok(append.write(self.allocate(sub_binary::WORDS)?.as_ptr())),
                None => self.append_slowly(bitstring, &more),
            }
        }
    }

    /// # Safety
    /// As for [`append`](Self::append).
    #[cold]
    #[inline(never)]
    unsafe fn append_slowly(
        &mut self,
        bitstring: Word,
        more: &Bits<'_>,
    ) -> Result<Word, AllocError> {
        // SAFETY: growing moves no byte, and nor does the allocation between the plan and the write.
        let parts = unsafe {
            let grown = {
                let parts = &mut *self.change();
                parts
                    .external
                    .grow(bitstring, *more, parts.room())
                    .map_err(|error| parts.refused(error))?
            };
            if let Some(append) = grown.then(|| Append::plan(bitstring, *more)).flatten() {
                return Ok(append.write(self.allocate(sub_binary::WORDS)?.as_ptr()));
            }
            [cell::bits(bitstring), *more]
        };
        if cell::heap_binary_words(length(&parts).0).is_some() {
            return self.bitstring(&parts);
        }
        let size = length(&parts).bytes();
        self.joined(&parts, size, Bytes(Append::capacity_for(size.0)) - size, cell::write_appended)
    }
}
