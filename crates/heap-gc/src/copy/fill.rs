//! Writes a copy that has been sized. The copy is its own work list, so nothing here can fail.

use hashbrown::HashMap;
use off_heap::{Chain, cell};
use term_abi::layout::{cons, refc_binary};
use term_abi::{Kind, Word, word};

use super::cell::copy_cell;
use super::measure::is_copied;
use super::{Filled, leaf};
use crate::host::Host;
use crate::span::Span;

/// Copies one cell to `top` and advances that. The slots still name the source's cells.
///
/// # Safety
/// `term` points to a well-formed cell, and there is room for its copy.
#[inline(always)]
unsafe fn shallow(term: Word, top: &mut *mut Word, chain: &mut Chain) -> Word {
    let to = *top;
    // SAFETY: the tag or header gives the cell's size, and its row the size of a copy and the slots.
    unsafe {
        if word::is_list(term) {
            let from = word::list_cell(term);
            (*to, *to.add(1)) = (*from, *from.add(1));
            *top = to.add(cons::WORDS);
            return word::list(to);
        }
        let from = word::boxed_cell(term);
        let header = *from;
        if word::has_kind(header, Kind::Tuple) {
            *top = copy_cell(from, to, header);
        } else if word::buffer_use(header).is_some() {
            *top = to.add(refc_binary::WORDS);
            cell::write_copy(to, term, chain);
        } else {
            *top = copy_cell(from, to, header);
            if let Some((slot, bits)) = word::traits(header).local_bits {
                *to.add(slot) &= !bits;
            }
        }
        word::boxed(to)
    }
}

/// # Safety
/// `copy` returns the copy of a cell. What it leaves unfinished it makes at the top that it is
/// given, and there is room at `to` for that.
#[inline(always)]
unsafe fn scan(
    term: Word,
    host: &impl Host,
    to: *mut Word,
    mut copy: impl FnMut(Word, &mut *mut Word) -> Word,
) -> Word {
    if !is_copied(term, host) {
        return term;
    }
    let (mut next, mut top) = (to, to);
    let root = copy(term, &mut top);
    while next < top {
        // SAFETY: `next` is at a header or a traced slot of a cell that was just written.
        unsafe {
            let current = *next;
            if word::is_header(current) {
                if !word::has_kind(current, Kind::Tuple) {
                    next = next.add(word::untraced(current));
                }
            } else if is_copied(current, host) {
                *next = copy(current, &mut top);
            }
            next = next.add(1);
        }
    }
    root
}

/// Copies a cell to `top` for the scan to find. Leaves, and the part of a list that holds only
/// leaves and immediates, need no scan: they are finished at once, below `bottom`.
///
/// # Safety
/// `term` points to a well-formed cell of a heap with this host. There is room for its flat copy
/// between `top` and `bottom`.
#[inline(always)]
unsafe fn eagerly(
    mut term: Word,
    host: &impl Host,
    (top, bottom): (&mut *mut Word, &mut *mut Word),
    chain: &mut Chain,
) -> Word {
    let mut first = word::NIL;
    let mut slot = &raw mut first;
    // SAFETY: the flat size has room for each cell at one end or the other. `slot` is `first`, or the
    // tail of the cons just written.
    unsafe {
        let finish = |leaf: Word, words: usize, bottom: &mut *mut Word| {
            *bottom = bottom.sub(words);
            leaf::copy(leaf, *bottom)
        };
        while word::is_list(term) {
            let [mut head, tail] = word::list_cell(term).cast::<[Word; 2]>().read();
            if is_copied(head, host) {
                let Some(words) = leaf::words(head) else { break };
                head = finish(head, words, bottom);
            }
            *bottom = bottom.sub(cons::WORDS);
            (**bottom, *slot) = (head, word::list(*bottom));
            (slot, term) = (bottom.add(cons::TAIL), tail);
            if !is_copied(term, host) {
                *slot = term;
                return first;
            }
        }
        *slot = match leaf::words(term) {
            Some(words) => finish(term, words, bottom),
            None => shallow(term, top, chain),
        };
    }
    first
}

/// # Safety
/// `term` is a term of a heap with this host, and its flat size is the `words` at `to`.
#[inline(never)]
pub(super) unsafe fn flat(
    term: Word,
    host: &impl Host,
    to: *mut Word,
    words: usize,
    chain: &mut Chain,
) -> Word {
    // SAFETY: there are exactly `words` to write, so the two ends meet with the last cell.
    unsafe {
        let mut bottom = to.add(words);
        scan(
            term,
            host,
            to,
            #[inline(always)]
            |cell, top| eagerly(cell, host, (top, &mut bottom), chain),
        )
    }
}

/// # Safety
/// `term` is a term of a heap with this host. `copies` maps each of its cells to 0, and `to` has
/// room for them.
#[inline(never)]
pub(super) unsafe fn shared(
    term: Word,
    host: &impl Host,
    to: *mut Word,
    chain: &mut Chain,
    copies: &mut HashMap<Word, Word>,
) -> Word {
    // SAFETY: sizing put each cell in the table, and made room to copy it once.
    unsafe {
        scan(term, host, to, |cell, top| {
            let copy = copies.get_mut(&cell).unwrap_unchecked();
            if *copy == 0 {
                *copy = shallow(cell, top, chain);
            }
            *copy
        })
    }
}

impl Filled<'_> {
    /// Copies the area to `to`, shifting the pointers into it, and returns the copy of the root. The
    /// owning cells of the copy go on `chain`, each with a count of its own.
    ///
    /// # Safety
    /// A plan did fill it. `to` has room for as many words, which [stay there](Chain#owning-cells).
    #[inline]
    pub(crate) unsafe fn relocate(self, to: *mut Word, chain: &mut Chain) -> Word {
        let Filled { area, root } = self;
        let span = Span::of(area);
        let distance = to.expose_provenance().wrapping_sub(span.start);
        let shift = |term: Word| {
            if !word::is_immediate(term) && span.contains(term) {
                term.wrapping_add(distance)
            } else {
                term
            }
        };
        let mut index = 0;
        while let Some(&current) = area.get(index) {
            // SAFETY: the area is whole cells, and the destination is as long.
            unsafe {
                let (from, to) = (area.as_ptr().add(index), to.add(index));
                if !word::is_header(current) {
                    *to = shift(current);
                    index += 1;
                } else if word::has_kind(current, Kind::Tuple) {
                    *to = current;
                    index += 1;
                } else if cell::is_owning(current) {
                    cell::write_copy(to, word::boxed(from), chain);
                    index += refc_binary::WORDS;
                } else if word::untraced(current) == word::count(current) {
                    copy_cell(from, to, current);
                    index += 1 + word::count(current);
                } else {
                    let plain = 1 + word::untraced(current);
                    to.copy_from_nonoverlapping(from, plain);
                    index += plain;
                }
            }
        }
        shift(root)
    }
}
