//! Sizes a copy. A result over `most` is only a lower bound: the walk stopped there.

use std::hint::cold_path;
use std::slice;

use hashbrown::HashMap;
use heap_blocks::{AllocError, WorkStack};
use term_abi::layout::{cons, refc_binary};
use term_abi::{Kind, Word, word};

use super::leaf;
use crate::host::Host;

/// The traced slots of a cell that a walk has still to visit. No cell moves during a walk.
type Slots<'a> = &'a [Word];

/// Whether a copy has a cell for this word.
#[inline(always)]
pub(super) fn is_copied(term: Word, host: &impl Host) -> bool {
    !word::is_immediate(term) && !host.is_literal(term)
}

/// The words of a cell, the size of its copy, and the slots that the copy follows.
///
/// # Safety
/// `term` points to a well-formed cell, which stays for `'a`.
#[inline(always)]
unsafe fn open<'a>(term: Word) -> (&'a [Word], usize, Slots<'a>) {
    // SAFETY: a cons has two words, a header counts those after it, and no more are untraced.
    unsafe {
        if word::is_list(term) {
            let cell = slice::from_raw_parts(word::list_cell(term), cons::WORDS);
            return (cell, cons::WORDS, cell);
        }
        let header = *word::boxed_cell(term);
        let cell = slice::from_raw_parts(word::boxed_cell(term), 1 + word::count(header));
        if word::has_kind(header, Kind::Tuple) {
            (cell, cell.len(), cell.get_unchecked(1..))
        } else if word::buffer_use(header).is_some() {
            (cell, refc_binary::WORDS, &[])
        } else {
            (cell, cell.len(), cell.get_unchecked(1 + word::untraced(header)..))
        }
    }
}

#[inline(always)]
fn is_object(cell: &[Word]) -> bool {
    word::has_kind(cell[0], Kind::Object)
}

/// Whether a flat copy cannot be made of the cell: it shares one that is copied, or is an object.
#[inline(always)]
fn stops_a_flat_copy(cell: &[Word], host: &impl Host) -> bool {
    !word::has_kind(cell[0], Kind::Tuple)
        && word::traits(cell[0])
            .shared_slot
            .map_or(is_object(cell), |slot| is_copied(cell[slot], host))
}

/// The size of a flat copy, by a depth-first walk in which a last slot needs no stack. `held` gives
/// the words that the source holds: a count beyond that shows sharing, which can make the plain walk
/// exponential. `None` if the term has a cell that must stay shared, or that [`shared`] will refuse.
///
/// # Safety
/// `term` is a term of a heap with this host.
#[inline(never)]
pub(super) unsafe fn flat(
    root: Word,
    host: &impl Host,
    most: usize,
    held: impl Fn() -> usize,
) -> Result<Option<usize>, AllocError> {
    // Small terms finish before it is worth asking what the source holds.
    let mut stop = most.min(1024);
    let (mut pending, mut total, mut term) = (WorkStack::<Slots<'_>, 32>::new(), 0, root);
    let mut slots: Slots<'_> = &[];
    // SAFETY: `term` is the root or was in a traced slot, and only slots that are not empty are put off.
    unsafe {
        loop {
            while total <= stop && is_copied(term, host) {
                if word::is_list(term) {
                    let [head, tail] = word::list_cell(term).cast::<[Word; 2]>().read();
                    let head_words =
                        if is_copied(head, host) { leaf::words(head) } else { Some(0) };
                    if let Some(words) = head_words {
                        (total, term) = (total + cons::WORDS + words, tail);
                        continue;
                    }
                } else if let Some(words) = leaf::words(term) {
                    (total, term) = (total + words, word::NIL);
                    break;
                }
                let (cell, words, inner) = open(term);
                if word::is_boxed(term) && stops_a_flat_copy(cell, host) {
                    return Ok(None);
                }
                if !slots.is_empty() {
                    pending.push(slots)?;
                }
                (total, term, slots) = (total + words, word::NIL, inner);
                break;
            }
            if total > stop {
                cold_path();
                stop = stop.max(held()).min(most);
                if total > stop {
                    return Ok(Some(if total > most {
                        total
                    } else {
                        memoised(root, host, most)?
                    }));
                }
                continue;
            }
            if slots.is_empty() {
                let Some(outer) = pending.pop() else { return Ok(Some(total)) };
                slots = outer;
            }
            (term, slots) = (*slots.get_unchecked(0), slots.get_unchecked(1..));
        }
    }
}

/// The size of a flat copy in time linear in the distinct cells.
///
/// # Safety
/// `term` is a term of a heap with this host, and is copied.
#[cold]
unsafe fn memoised(term: Word, host: &impl Host, most: usize) -> Result<usize, AllocError> {
    let mut sizes = HashMap::<Word, usize>::new();
    let mut pending = WorkStack::<(Word, usize, Slots<'_>), 32>::new();
    // SAFETY: it is given the term, and then only pointers that were in traced slots.
    let open = |term| unsafe { open(term) };
    let (mut cell, (_, mut size, mut slots)) = (term, open(term));
    while size <= most && size < usize::MAX {
        let Some(&inner) = slots.split_off_first() else {
            let Some((outer, outer_size, outer_slots)) = pending.pop() else { break };
            sizes.try_reserve(1).map_err(|_| AllocError::OutOfMemory)?;
            sizes.insert(cell, size);
            (cell, size, slots) = (outer, outer_size.saturating_add(size), outer_slots);
            continue;
        };
        if !is_copied(inner, host) {
            continue;
        }
        if let Some(known) = sizes.get(&inner) {
            size = size.saturating_add(*known);
        } else {
            pending.push((cell, size, slots))?;
            let words;
            (cell, (words, size, slots)) = (inner, open(inner));
            if is_object(words) {
                return Err(AllocError::HoldsObject);
            }
        }
    }
    Ok(size)
}

/// Calls `visit` once on each distinct copied cell of `term`, with its words and the size of its
/// copy, until that returns false. The cells are left in `seen`.
///
/// # Safety
/// `term` is a term of a heap with this host.
pub(crate) unsafe fn each_cell(
    term: Word,
    host: &impl Host,
    seen: &mut HashMap<Word, Word>,
    mut visit: impl FnMut(Word, &[Word], usize) -> bool,
) -> Result<(), AllocError> {
    let mut pending = WorkStack::<Slots<'_>, 32>::new();
    pending.push(slice::from_ref(&term))?;
    while let Some(mut slots) = pending.pop() {
        while let Some(&cell) = slots.split_off_first() {
            if !is_copied(cell, host) {
                continue;
            }
            seen.try_reserve(1).map_err(|_| AllocError::OutOfMemory)?;
            if seen.insert(cell, 0).is_some() {
                continue;
            }
            // SAFETY: the pointer is the term, or was in a traced slot of one of its cells.
            let (words, size, inner) = unsafe { open(cell) };
            if !visit(cell, words, size) {
                return Ok(());
            }
            if !slots.is_empty() {
                pending.push(slots)?;
            }
            slots = inner;
        }
    }
    Ok(())
}

/// The size of a copy that keeps sharing. Its cells are left in `seen`.
///
/// # Safety
/// `term` is a term of a heap with this host.
#[inline(never)]
pub(super) unsafe fn shared(
    term: Word,
    host: &impl Host,
    most: usize,
    seen: &mut HashMap<Word, Word>,
) -> Result<usize, AllocError> {
    let (mut total, mut holds_object) = (0, false);
    let add = |_, cell: &[Word], words| {
        (total, holds_object) = (total + words, is_object(cell));
        total <= most && !holds_object
    };
    // SAFETY: the term's heap has this host.
    unsafe { each_cell(term, host, seen, add) }?;
    if holds_object { Err(AllocError::HoldsObject) } else { Ok(total) }
}
