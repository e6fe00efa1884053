//! A position in a bitstring that advances in place.
//!
//! Invariant: only the heap that made a match cell has one whose limit is not 0, because a copy
//! clears it. So no other thread can reach a position that changes. Opening one takes its heap, so nor can
//! a walk over the cells, which lends their words.

use std::cell::Cell;
use std::fmt;

use off_heap::Bits;
use term_abi::layout::match_cell::{LIMIT, POSITION, SOURCE, WORDS};
use term_abi::{Kind, Word, word};

use crate::error::{Error, Result};
use crate::term::Term;

const HEADER: Word = word::header(Kind::MatchCell, WORDS - 1);

/// A bitstring and a position in it, which every holder of the term sees advance. See
/// [`Heap::match_cell`](crate::Heap::match_cell).
///
/// It survives collections wherever terms do. To everything else it is the reference with the
/// number 0, and a copy of it in a message, a literal or another heap is only that.
///
/// ```
/// let mut process = runtime::Runtime::new(Default::default())?.spawn()?;
/// let root = process.enter(|scope| -> runtime::Result<_> {
///     let cell = scope.match_cell(scope.binary(b"abc")?)?;
///     assert!(cell.advance(8));
///     scope.root(cell)
/// })?;
/// process.collect()?;
/// let left = process.enter(|scope| Some(scope.as_match_cell(scope.get(&root).ok()?)?.remaining()));
/// assert_eq!(left, Some(16));
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct MatchCell<'h> {
    term: Term<'h>,
    position: &'h Cell<Word>,
    source: Term<'h>,
    bits: Bits<'h>,
}

impl<'h> Term<'h> {
    /// The caller has the term's heap.
    #[inline(always)]
    pub(crate) fn as_match_cell(self) -> Option<MatchCell<'h>> {
        if self.header()? != HEADER {
            return None;
        }
        let cell = word::boxed_cell(self.0);
        // SAFETY: that header is followed by these slots. The position is borrowed only in a cell
        // that is no copy, which is of this thread's heap and stays where it is for `'h`.
        let (position, source) = unsafe {
            if *cell.add(LIMIT) == 0 {
                return None;
            }
            (&*cell.add(POSITION).cast::<Cell<Word>>(), Term::from_word(*cell.add(SOURCE)))
        };
        Some(MatchCell { term: self, position, source, bits: source.as_bits()? })
    }
}

impl<'h> MatchCell<'h> {
    /// The bitstring.
    #[inline(always)]
    pub fn source(self) -> Term<'h> {
        self.source
    }

    /// All the bits of the bitstring, before the position too.
    #[inline(always)]
    pub fn bits(self) -> Bits<'h> {
        self.bits
    }

    /// The bits before the position.
    #[inline(always)]
    pub fn position(self) -> usize {
        self.position.get()
    }

    /// The bits after the position.
    #[inline(always)]
    pub fn remaining(self) -> usize {
        self.bits.bit_len() - self.position()
    }

    /// Moves on by this many bits, if there are so many left.
    #[inline(always)]
    pub fn advance(self, bits: usize) -> bool {
        let fits = bits <= self.remaining();
        if fits {
            self.position.set(self.position() + bits);
        }
        fits
    }

    /// Moves to any position up to the end, as a match does that tries its next clause.
    ///
    /// # Errors
    /// `OutOfRange` for a position past the end.
    #[inline]
    pub fn set_position(self, position: usize) -> Result<()> {
        Error::check_index(position, self.bits.bit_len() + 1)?;
        self.position.set(position);
        Ok(())
    }
}

impl<'h> From<MatchCell<'h>> for Term<'h> {
    #[inline(always)]
    fn from(cell: MatchCell<'h>) -> Term<'h> {
        cell.term
    }
}

impl fmt::Debug for MatchCell<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "MatchCell({} of {} bits)", self.position(), self.bits.bit_len())
    }
}
