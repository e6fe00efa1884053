//! Cheney's copying scan.
//!
//! A moved boxed cell's header becomes a pointer to its copy. A moved cons gets a zero head, which
//! is no term, and the pointer in its tail. The destinations have room for all of from-space, so
//! nothing here can fail.

use std::hint::cold_path;

use term_abi::{Kind, Word, word};

use super::area::Area;
use crate::copy::copy_cell;
use crate::span::{Span, Spanned, position_in_sorted};

const PAIR: Word = word::header(Kind::Tuple, 2);
const FLOAT: Word = word::header(Kind::Float, size_of::<f64>() / word::BYTES);

/// The parts of from-space that are looked up out of line.
pub(super) struct Elsewhere<'a> {
    pub(super) own: &'a [Area],
    /// Sorted by address.
    pub(super) adopted: &'a [Area],
    /// Hears of each pointer to a literal or a pinned parcel.
    pub(super) outside: &'a mut dyn FnMut(Word),
}

impl Elsewhere<'_> {
    /// The fragment that `term` points into; an empty span if there is none.
    #[inline(never)]
    fn fragment_of(&mut self, term: Word) -> Span {
        let own = self.own.iter().rev().map(Area::span).find(|span| span.contains(term));
        let adopted = || position_in_sorted(self.adopted, term).map(|at| self.adopted[at].span());
        own.or_else(adopted).unwrap_or_else(|| {
            (self.outside)(term);
            Span::default()
        })
    }
}

/// One copying pass. `MINOR` promotes the mature words and leaves the old area where it is.
pub(super) struct Evacuator<'a, 'b, const MINOR: bool> {
    pub(super) block: Span,
    /// How many of the block's first bytes are promoted.
    pub(super) mature_bytes: usize,
    pub(super) old: Span,
    /// The fragment that the last pointer into one was in.
    pub(super) fragment: Span,
    pub(super) elsewhere: &'a mut Elsewhere<'b>,
    pub(super) young_top: *mut Word,
    pub(super) old_top: *mut Word,
}

impl<const MINOR: bool> Evacuator<'_, '_, MINOR> {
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
                // SAFETY: the cell is in from-space, and the old area has room for all mature words.
                return unsafe { forward(term, &mut self.old_top) };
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

    /// Rewrites the copies from `young` and `old` on, and all that they reach. Returns the tops.
    ///
    /// # Safety
    /// The two are the first words that this pass wrote in each destination.
    #[inline(never)]
    pub(super) unsafe fn finish(self, young: *mut Word, old: *mut Word) -> (*mut Word, *mut Word) {
        // Moving the state into a local lets the compiler keep all of it in registers.
        let mut this = Evacuator::<MINOR> { ..self };
        // SAFETY: each scan covers whole copied cells. Mature cells point to no younger ones, so
        // the second adds nothing to the first's area.
        unsafe {
            this.scan(young, |this| this.young_top);
            if MINOR {
                this.scan(old, |this| this.old_top);
            }
        }
        (this.young_top, this.old_top)
    }

    /// # Safety
    /// The words from `next` to `top` are copied cells whose slots have not been rewritten.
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
unsafe fn forward(term: Word, top: &mut *mut Word) -> Word {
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
