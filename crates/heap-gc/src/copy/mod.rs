//! Copies of terms: one walk sizes a copy, and a second fills it. Nothing here knows of heaps.

mod cell;
mod fill;
mod leaf;
mod measure;

pub(crate) use cell::copy_cell;
use hashbrown::HashMap;
use heap_blocks::units::Words;
use heap_blocks::{AllocError, try_box};
pub(crate) use measure::each_cell;
use off_heap::Chain;
use term_abi::{Kind, Word, word};

use crate::host::Host;

/// What a copy does with a cell that the term reaches twice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Sharing {
    /// Copies it twice, as Erlang does. This is the faster way for a term with no sharing. A term
    /// that has maps with a shared tuple of keys, other than a literal, is copied as by `Keep`.
    #[default]
    Flatten,
    /// Copies it once, at the cost of a table of the cells seen.
    Keep,
}

/// A copy that has been sized and has only to be written.
#[derive(Debug)]
pub struct Plan<'a, H> {
    host: &'a H,
    term: Word,
    words: usize,
    way: Way,
}

#[derive(Debug)]
enum Way {
    /// The term is one leaf, as most small messages are.
    Leaf,
    Flat,
    /// The table has each cell's copy, or 0.
    Shared(Box<HashMap<Word, Word>>),
}

impl<'a, H: Host> Plan<'a, H> {
    /// Sizes a copy. `held` gives the words that the term's heap can reach.
    ///
    /// # Safety
    /// `term` is a term of a heap with this host. A plan of over `most` words only says where sizing
    /// stopped, and is never filled.
    #[inline(always)]
    pub(crate) unsafe fn new(
        term: Word,
        host: &'a H,
        sharing: Sharing,
        most: usize,
        held: impl Fn() -> usize,
    ) -> Result<Plan<'a, H>, AllocError> {
        // SAFETY: past the first arm the term points to a cell of its heap.
        let (words, way) = unsafe {
            if !measure::is_copied(term, host) {
                (0, Way::Flat)
            } else if let Some(words) = leaf::words(term) {
                (words, Way::Leaf)
            } else if sharing == Sharing::Flatten
                && let Some(words) = measure::flat(term, host, most, held)?
            {
                (words, Way::Flat)
            } else {
                let mut copies = try_box(HashMap::new())?;
                (measure::shared(term, host, most, &mut copies)?, Way::Shared(copies))
            }
        };
        Ok(Plan { host, term, words, way })
    }

    /// The size of the copy: 0 for an immediate or a literal.
    #[inline]
    pub fn words(&self) -> usize {
        self.words
    }

    #[inline]
    pub(crate) fn term(&self) -> Word {
        self.term
    }

    /// Writes the copy at `to` and returns its term. Its owning cells go on `chain`, each with a
    /// count of its own. It carries no edit token and no right to append.
    ///
    /// # Safety
    /// `to` has room for [`words`](Self::words) words, which [stay there](Chain#owning-cells).
    /// The term has not changed since it was sized.
    #[inline(always)]
    pub unsafe fn fill(self, to: *mut Word, chain: &mut Chain) -> Word {
        // SAFETY: each way visits the cells that sizing it visited, so it fills exactly the room.
        unsafe {
            match self.way {
                Way::Leaf => leaf::copy(self.term, to),
                Way::Flat => fill::flat(self.term, self.host, to, self.words, chain),
                Way::Shared(mut copies) => {
                    fill::shared(self.term, self.host, to, chain, &mut copies)
                }
            }
        }
    }
}

/// The words that a [`Plan`] filled, and the term that it returned. One linear pass copies them again.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Filled<'a> {
    pub(crate) area: &'a [Word],
    pub(crate) root: Word,
}

impl Filled<'_> {
    #[inline(always)]
    pub(crate) fn words(self) -> Words {
        Words(self.area.len())
    }

    /// Whether the area is one tuple or float. Whatever that points to is a literal, so it is copied as
    /// it is.
    #[inline(always)]
    pub(crate) fn is_one_leaf(self) -> bool {
        let Some((&header, rest)) = self.area.split_first() else { return false };
        [Kind::Tuple, Kind::Float].iter().any(|&kind| header == word::header(kind, rest.len()))
    }

    /// # Safety
    /// It [is one leaf](Self::is_one_leaf), and `to` has room for it.
    #[inline(always)]
    pub(crate) unsafe fn copy_leaf(self, to: *mut Word) -> Word {
        // SAFETY: nothing else is in the area of a leaf, so it starts with its header.
        unsafe { leaf::copy(word::boxed(self.area.as_ptr()), to) }
    }
}
