//! An area with a bit for each of its words.

use heap_blocks::AllocError;
use term_abi::{Word, word};

use crate::bitmap::Bitmap;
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
    bits: Bitmap,
}

impl<'a> Marked<'a> {
    /// With no bit set.
    pub(super) fn new(words: &'a [Word]) -> Result<Marked<'a>, AllocError> {
        Ok(Marked { words, bits: Bitmap::new(words.len())? })
    }

    pub(super) fn is_marked(&self, index: usize) -> bool {
        self.bits.get(index)
    }

    pub(super) fn mark(&mut self, index: usize) {
        self.bits.fill(index..index + 1, true);
    }
}

impl Spanned for Marked<'_> {
    fn span(&self) -> Span {
        Span::of(self.words)
    }
}
