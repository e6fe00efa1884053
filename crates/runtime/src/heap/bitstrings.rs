//! Binaries and other bitstrings.

use heap_blocks::Limit;
use off_heap::{Bits, MAX_BYTES};
use term_abi::{Kind, Word, layout::sub_binary, word};

use crate::error::{Error, Result};
use crate::heap::Heap;
use crate::term::Term;
use crate::term::match_cell::MatchCell;

const SUB_BINARY: Word = word::header(Kind::SubBinary, sub_binary::WORDS - 1);
const NOT_BITS: Error = Error::expected("a bitstring");

#[inline]
pub(crate) fn bits_of(bytes: &[u8]) -> Result<Bits<'_>> {
    Bits::new(bytes).ok_or_else(|| Limit::BinaryBytes.exceeded(bytes.len(), MAX_BYTES).into())
}

impl<'h> Heap<'h> {
    /// A binary with a copy of `bytes`. [`Binary`](crate::Binary) takes bytes with no copy.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors), also for more bytes than a bitstring can have.
    #[inline]
    pub fn binary(&self, bytes: &[u8]) -> Result<Term<'h>> {
        self.bitstring(&[bits_of(bytes)?])
    }

    /// A bitstring with a copy of `parts`, joined.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// let byte = runtime::Bits::from(&[0xff]);
    /// assert_eq!(scope.bitstring(&[byte, byte.slice(0, 2).unwrap()])?.to_string(), "<<255,3:2>>");
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors), also for more bytes than a bitstring can have.
    #[inline]
    pub fn bitstring(&self, parts: &[Bits<'_>]) -> Result<Term<'h>> {
        // SAFETY: copying bits runs no other code, and the result is a cell that this heap has just made.
        unsafe { Ok(Term::from_word(self.gc_mut().bitstring(parts)?)) }
    }

    /// The `len` bytes from byte `offset` of a bitstring. More than 64 share its buffer; fewer are
    /// copied, so that they do not keep it alive.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// let line = scope.binary(b"GET /index")?;
    /// assert_eq!(scope.slice(line, 4, 6)?.to(), Ok("/index"));
    /// assert!(scope.slice(line, 4, 7).is_err());
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// `WrongType` if the term is no bitstring, `OutOfRange` if the part does not lie in it, or a
    /// [memory error](crate::Error#memory-errors).
    #[inline]
    pub fn slice(&self, bitstring: Term<'h>, offset: usize, len: usize) -> Result<Term<'h>> {
        let bytes = bitstring.as_bits().ok_or(NOT_BITS)?.bit_len() / 8;
        let end = offset.saturating_add(len);
        if end > bytes {
            return Err(Error::OutOfRange { index: end - 1, len: bytes });
        }
        self.slice_bits(bitstring, offset * 8, len * 8)
    }

    /// [`slice`](Self::slice), counting in bits.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// assert_eq!(scope.slice_bits(scope.binary(&[0b0010_1000])?, 2, 3)?.to_string(), "<<5:3>>");
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// `WrongType` if the term is no bitstring, `OutOfRange` if the part does not lie in it, or a
    /// [memory error](crate::Error#memory-errors).
    #[inline]
    pub fn slice_bits(&self, bitstring: Term<'h>, offset: usize, len: usize) -> Result<Term<'h>> {
        let bits = bitstring.as_bits().ok_or(NOT_BITS)?.bit_len();
        let outside = || Error::OutOfRange { index: offset.saturating_add(len) - 1, len: bits };
        // SAFETY: the term is a bitstring of this heap, and so is the result.
        unsafe {
            let slice = self.gc_mut().slice_bits(bitstring.to_word(), offset, len)?;
            Ok(Term::from_word(slice.ok_or_else(outside)?))
        }
    }

    /// A bitstring followed by `bytes`. Appending to the result of the last append takes amortised
    /// constant time for each byte. No existing bitstring changes.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// let short = scope.binary(b"ab")?;
    /// let long = scope.append(short, b"cd")?;
    /// assert_eq!((short.to()?, long.to()?), ("ab", "abcd"));
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// `WrongType` if the term is no bitstring. A [memory error](crate::Error#memory-errors), also
    /// for more bytes than a bitstring can have.
    #[inline]
    pub fn append(&self, bitstring: Term<'h>, bytes: &[u8]) -> Result<Term<'h>> {
        self.append_bits(bitstring, bits_of(bytes)?)
    }

    /// [`append`](Self::append) for any number of bits.
    ///
    /// # Errors
    /// `WrongType` if the term is no bitstring. A [memory error](crate::Error#memory-errors), also
    /// for more bytes than a bitstring can have.
    #[inline]
    pub fn append_bits(&self, bitstring: Term<'h>, bits: Bits<'_>) -> Result<Term<'h>> {
        // The last append gave a `sub_binary`, so one comparison mostly settles it.
        if bitstring.header() != Some(SUB_BINARY) {
            std::hint::cold_path();
            if !bitstring.is_bitstring() {
                return Err(NOT_BITS);
            }
        }
        // SAFETY: the term is a bitstring of this heap, and so is the result.
        unsafe { Ok(Term::from_word(self.gc_mut().append(bitstring.to_word(), bits)?)) }
    }

    /// A match cell at the start of a bitstring.
    ///
    /// # Errors
    /// `WrongType` if the term is no bitstring, or a [memory error](crate::Error#memory-errors).
    #[inline]
    pub fn match_cell(&self, bitstring: Term<'h>) -> Result<MatchCell<'h>> {
        let limit = bitstring.as_bits().ok_or(NOT_BITS)?.bit_len() + 1;
        let slots = [0, 0, 0, limit, bitstring.to_word()];
        // SAFETY: these are the number 0, a position within the limit, and a bitstring of this heap.
        let cell = unsafe { self.boxed(Kind::MatchCell, slots, std::iter::empty()) }?;
        cell.as_match_cell().ok_or(NOT_BITS)
    }

    /// The term as a match cell, if it is one that this heap made.
    #[inline(always)]
    pub fn as_match_cell(&self, term: Term<'h>) -> Option<MatchCell<'h>> {
        term.as_match_cell()
    }
}
