//! Cheney's copying scan.
//!
//! A moved boxed cell's header becomes a pointer to its copy. A moved cons gets a zero head, which
//! is no term, and the pointer in its tail. The destinations have room for all of from-space, so
//! nothing here can fail.

use std::hint::cold_path;

use term_abi::{Kind, Word, word};

use super::area::Area;
use super::chunk::Chunk;
use crate::copy::copy_cell;
use crate::span::{Span, Spanned, position_in_sorted};

const PAIR: Word = word::header(Kind::Tuple, 2);
const FLOAT: Word = word::header(Kind::Float, size_of::<f64>() / word::BYTES);

/// The parts of from-space that are looked up out of line.
pub(super) struct Elsewhere<'a> {
    pub(super) own: &'a [Area],
    /// Sorted by address.
    pub(super) adopted: &'a [Area],
    /// Sorted by address.
    pub(super) chunks: &'a [Chunk],
    /// Hears of each pointer to a literal or a pinned parcel.
    pub(super) outside: &'a mut dyn FnMut(Word),
}

impl Elsewhere<'_> {
    /// The fragment that `term` points into; an empty span if there is none.
    #[inline(never)]
    fn fragment_of(&mut self, term: Word) -> Span {
        let own = self.own.iter().rev().map(Area::span).find(|span| span.contains(term));
        let adopted = || position_in_sorted(self.adopted, term).map(|at| self.adopted[at].span());
        let chunk = || position_in_sorted(self.chunks, term).map(|at| self.chunks[at].span());
        own.or_else(adopted).or_else(chunk).unwrap_or_else(|| {
            (self.outside)(term);
            Span::default()
        })
    }
}

/// Where a minor collection puts the mature cells.
pub(super) trait Promotion {
    /// The copy of a cell, which is made unless there is one.
    ///
    /// # Safety
    /// `term` points to a mature cell of from-space.
    unsafe fn promote(&mut self, term: Word) -> Word;

    /// If the copies lie in a row, the first and their end.
    #[inline(always)]
    fn row(&self) -> (*mut Word, *mut Word) {
        Default::default()
    }

    /// If they do not, one that has slots and has not been given yet.
    #[inline(always)]
    fn next_unscanned(&mut self) -> Option<Word> {
        None
    }
}

/// At the top of an old area, which has room for all mature words.
pub(super) struct AtTop {
    pub(super) first: *mut Word,
    pub(super) top: *mut Word,
}

impl Promotion for AtTop {
    #[inline(always)]
    unsafe fn promote(&mut self, term: Word) -> Word {
        // SAFETY: the cell is in from-space, and is among the words that the area has room for.
        unsafe { forward(term, &mut self.top) }
    }

    #[inline(always)]
    fn row(&self) -> (*mut Word, *mut Word) {
        (self.first, self.top)
    }
}

/// One copying pass. `MINOR` promotes the mature words and leaves the old area where it is.
pub(super) struct Evacuator<'a, 'b, const MINOR: bool, P> {
    pub(super) block: Span,
    /// How many of the block's first bytes are promoted.
    pub(super) mature_bytes: usize,
    pub(super) old: Span,
    /// The fragment that the last pointer into one was in.
    pub(super) fragment: Span,
    pub(super) elsewhere: &'a mut Elsewhere<'b>,
    pub(super) young_top: *mut Word,
    pub(super) promotion: P,
}

impl<const MINOR: bool, P: Promotion> Evacuator<'_, '_, MINOR, P> {
    /// Rewrites a root, or a slot of a copy.
    ///
    /// # Safety
    /// It holds a term of the heap that has not been rewritten yet.
    #[inline(always)]
    pub(super) unsafe fn slot(&mut self, slot: &mut Word) {
        if !word::is_immediate(*slot) {
            // SAFETY: a term that is no immediate is a list or boxed, and this one is not rewritten yet.
            *slot = unsafe { self.pointer(*slot) };
        }
    }

    /// # Safety
    /// `term` is a list or boxed term of the heap, from before this pass.
    #[inline(always)]
    unsafe fn pointer(&mut self, term: Word) -> Word {
        let offset = term.wrapping_sub(self.block.start);
        if offset < self.block.bytes {
            if MINOR && offset < self.mature_bytes {
                // SAFETY: the cell is in the block, below the mark.
                return unsafe { self.promotion.promote(term) };
            }
        } else {
            if !MINOR {
                // Otherwise all three ranges are tested for every pointer, to save two branches.
                cold_path();
            }
            if self.old.contains(term) {
                if MINOR {
                    return term;
                }
            } else if !self.fragment.contains(term) {
                cold_path();
                let fragment = self.elsewhere.fragment_of(term);
                if fragment.bytes == 0 {
                    return term;
                }
                self.fragment = fragment;
            }
        }
        // SAFETY: the cell is in from-space, and the new block has room for all that is not promoted.
        unsafe { forward(term, &mut self.young_top) }
    }

    /// Rewrites all the copies, and all that they reach. Returns the young top and that of a row of
    /// promoted cells.
    ///
    /// # Safety
    /// `young` is the first word that this pass wrote in the new block.
    #[inline(never)]
    pub(super) unsafe fn finish(self, young: *mut Word) -> (*mut Word, *mut Word) {
        // Moving the state into a local lets the compiler keep all of it in registers.
        let mut this = Evacuator::<MINOR, P> { ..self };
        // SAFETY: each scan covers whole copied cells, each once. Mature cells point to no younger
        // ones, so scanning them adds nothing to the new block.
        unsafe {
            this.scan(young, |this| this.young_top);
            if MINOR {
                this.scan(this.promotion.row().0, |this| this.promotion.row().1);
                while let Some(copy) = this.promotion.next_unscanned() {
                    this.scan(word::cell(copy), |_| word::cell(copy).add(1));
                }
            }
        }
        (this.young_top, this.promotion.row().1)
    }

    /// # Safety
    /// The cells that start from `next` up to `top` are copies whose slots have not been rewritten.
    #[inline(always)]
    unsafe fn scan(&mut self, mut next: *mut Word, top: impl Fn(&Self) -> *mut Word) {
        while next < top(self) {
            // SAFETY: `next` is at a whole cell below the top.
            unsafe {
                let first = *next;
                // Branches, unlike the table of kinds, let the processor run ahead to the next cell.
                if first == PAIR {
                    next = next.add(1);
                } else if first == FLOAT {
                    next = next.add(1 + word::count(FLOAT));
                    continue;
                } else if word::is_header(first) {
                    next = self.scan_cell(next, first);
                    continue;
                }
                self.slot(&mut *next);
                self.slot(&mut *next.add(1));
                next = next.add(2);
            }
        }
    }

    /// Rewrites the slots of a boxed cell, and returns its end.
    ///
    /// # Safety
    /// The cell is a copy whose slots have not been rewritten, and this is its header.
    #[inline(always)]
    unsafe fn scan_cell(&mut self, cell: *mut Word, header: Word) -> *mut Word {
        // SAFETY: `next` is a traced slot of the cell, or its end.
        unsafe {
            let (mut next, end) = (cell.add(1), cell.add(1 + word::count(header)));
            if !word::has_kind(header, Kind::Tuple) {
                next = next.add(word::untraced(header));
                // Wide cells mostly hold runs of immediates.
                while end.offset_from_unsigned(next) >= 4
                    && word::is_immediate(*next & *next.add(1) & *next.add(2) & *next.add(3))
                {
                    next = next.add(4);
                }
            }
            while next < end {
                self.slot(&mut *next);
                next = next.add(1);
            }
            end
        }
    }
}

/// The copy of a cell, which is made at `top` unless there is one already.
///
/// # Safety
/// `term` points to a cell in from-space, and there is room for it at `top`.
#[inline(always)]
pub(super) unsafe fn forward(term: Word, top: &mut *mut Word) -> Word {
    let to = *top;
    // SAFETY: the first word says whether the cell has moved, and otherwise how large it is. From-space
    // is dead but for its forwarding words, so it can be written.
    unsafe {
        if term & word::TAG_LIST != 0 {
            let from = word::list_cell(term);
            let (head, tail) = (*from, *from.add(1));
            if head == 0 {
                return tail;
            }
            (*to, *to.add(1)) = (head, tail);
            *top = to.add(2);
            (*from, *from.add(1)) = (0, word::list(to));
            return word::list(to);
        }
        let from = word::boxed_cell(term);
        let header = *from;
        if header == PAIR {
            *top = copy_cell(from, to, PAIR);
        } else if word::is_header(header) {
            *top = copy_cell(from, to, header);
        } else {
            return header;
        }
        *from = word::boxed(to);
        word::boxed(to)
    }
}
