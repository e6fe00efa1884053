//! An area with a bit for each of its words.

use heap_blocks::AllocError;
use term_abi::{Word, word};

use crate::error::Corruption;
use crate::span::{Span, Spanned};

pub(super) const OUTSIDE: &str = "a pointer outside the heap";
pub(super) const INTERIOR: &str = "a pointer that is not to the start of a cell";

pub(super) fn is_pointer(term: Word) -> bool {
    word::is_list(term) || word::is_boxed(term)
}

/// The index of the word that `term` points to in an area that holds its address.
pub(super) fn index_in(area: &[Word], term: Word) -> Result<usize, Corruption> {
    let offset = word::cell(term).addr() - area.as_ptr().addr();
    Corruption::unless(offset.is_multiple_of(word::BYTES), "a misaligned pointer", term)?;
    Ok(offset / word::BYTES)
}

pub(super) struct Marked<'a> {
    pub(super) words: &'a [Word],
    bits: Vec<u64>,
}

impl<'a> Marked<'a> {
    /// With no bit set.
    pub(super) fn new(words: &'a [Word]) -> Result<Marked<'a>, AllocError> {
        let mut bits = Vec::new();
        bits.try_reserve_exact(words.len().div_ceil(64))?;
        bits.resize(words.len().div_ceil(64), 0);
        Ok(Marked { words, bits })
    }

    pub(super) fn is_marked(&self, index: usize) -> bool {
        self.bits[index / 64] >> (index % 64) & 1 == 1
    }

    pub(super) fn mark(&mut self, index: usize) {
        self.bits[index / 64] |= 1 << (index % 64);
    }
}

impl Spanned for Marked<'_> {
    fn span(&self) -> Span {
        Span::of(self.words)
    }
}
