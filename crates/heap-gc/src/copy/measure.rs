//! Sizes a copy. A result over `most` is only a lower bound: the walk stopped there.

use std::hint::cold_path;
use std::ptr;

use hashbrown::HashMap;
use heap_blocks::{AllocError, WorkStack};
use term_abi::layout::{cons, refc_binary};
use term_abi::{Kind, Word, word};

use super::leaf;
use crate::Host;

/// The traced slots of a cell that a walk has still to visit.
#[derive(Clone, Copy)]
struct Slots {
    next: *const Word,
    end: *const Word,
}

/// Whether a copy has a cell for this word.
#[inline(always)]
pub(super) fn is_copied(term: Word, host: &impl Host) -> bool {
    !word::is_immediate(term) && !host.is_literal(term)
}

/// The size of a cell's copy, and the slots that the copy follows.
///
/// # Safety
/// `term` points to a well-formed cell.
#[inline(always)]
unsafe fn open(term: Word) -> (usize, Slots) {
    // SAFETY: the offsets lie in the cell, or just past it.
    unsafe {
        if word::is_list(term) {
            let cell = word::list_cell(term);
            return (cons::WORDS, Slots { next: cell, end: cell.add(cons::WORDS) });
        }
        let cell = word::boxed_cell(term);
        let (header, words) = (*cell, 1 + word::count(*cell));
        let end = cell.add(words);
        if word::has_kind(header, Kind::Tuple) {
            (words, Slots { next: cell.add(1), end })
        } else if word::has_kind(header, Kind::SubBinary) {
            (refc_binary::WORDS, Slots { next: end, end })
        } else {
            (words, Slots { next: cell.add(1 + word::untraced(header)), end })
        }
    }
}

/// The size of a flat copy, by a depth-first walk in which a last slot needs no stack. `held` gives the words that the source holds: a count beyond that
/// shows sharing, which can make the plain walk exponential.
///
/// # Safety
/// `term` is a term of a heap with this host.
#[inline(never)]
pub(super) unsafe fn flat(
    root: Word,
    host: &impl Host,
    most: usize,
    held: impl Fn() -> usize,
) -> Result<usize, AllocError> {
    // Small terms finish before it is worth asking what the source holds.
    let mut stop = most.min(1024);
    let (mut pending, mut total, mut term) = (WorkStack::<Slots, 32>::new(), 0, root);
    let mut slots = Slots { next: ptr::null(), end: ptr::null() };
    // SAFETY: `term` is the root or was in a traced slot, and `slots` covers traced slots.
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
                let (words, inner) = open(term);
                if slots.next < slots.end {
                    pending.push(slots)?;
                }
                (total, term, slots) = (total + words, word::NIL, inner);
                break;
            }
            if total > stop {
                cold_path();
                stop = stop.max(held()).min(most);
                if total > stop {
                    return if total > most { Ok(total) } else { memoised(root, host, most) };
                }
                continue;
            }
            if slots.next == slots.end {
                let Some(outer) = pending.pop() else { return Ok(total) };
                slots = outer;
            }
            (term, slots.next) = (*slots.next, slots.next.add(1));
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
    let mut pending = WorkStack::<(Word, usize, Slots), 32>::new();
    // SAFETY: the caller's promise.
    let (mut cell, (mut size, mut slots)) = (term, unsafe { open(term) });
    while size <= most && size < usize::MAX {
        if slots.next == slots.end {
            let Some((outer, outer_size, outer_slots)) = pending.pop() else { break };
            sizes.try_reserve(1).map_err(|_| AllocError::OutOfMemory)?;
            sizes.insert(cell, size);
            (cell, size, slots) = (outer, outer_size.saturating_add(size), outer_slots);
            continue;
        }
        // SAFETY: `slots` covers traced slots, which hold terms.
        let (inner, next) = unsafe { (*slots.next, slots.next.add(1)) };
        slots.next = next;
        if !is_copied(inner, host) {
            continue;
        }
        if let Some(known) = sizes.get(&inner) {
            size = size.saturating_add(*known);
        } else {
            pending.push((cell, size, slots))?;
            // SAFETY: as above.
            (cell, (size, slots)) = (inner, unsafe { open(inner) });
        }
    }
    Ok(size)
}

/// Calls `visit` once on each distinct copied cell of `term`, with the size of its copy, until that
/// returns false. The cells are left in `seen`.
///
/// # Safety
/// `term` is a term of a heap with this host.
pub(crate) unsafe fn each_cell(
    term: Word,
    host: &impl Host,
    seen: &mut HashMap<Word, Word>,
    mut visit: impl FnMut(Word, usize) -> bool,
) -> Result<(), AllocError> {
    let (mut pending, root) = (WorkStack::<Slots, 32>::new(), [term]);
    pending.push(Slots { next: root.as_ptr(), end: root.as_ptr_range().end })?;
    while let Some(mut slots) = pending.pop() {
        while slots.next < slots.end {
            // SAFETY: `slots` covers traced slots, which hold terms.
            let (cell, next) = unsafe { (*slots.next, slots.next.add(1)) };
            slots.next = next;
            if !is_copied(cell, host) {
                continue;
            }
            seen.try_reserve(1).map_err(|_| AllocError::OutOfMemory)?;
            if seen.insert(cell, 0).is_some() {
                continue;
            }
            // SAFETY: as above.
            let (words, inner) = unsafe { open(cell) };
            if !visit(cell, words) {
                return Ok(());
            }
            if slots.next < slots.end {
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
    let mut total = 0;
    // SAFETY: the caller's promise.
    unsafe {
        each_cell(term, host, seen, |_, words| {
            total += words;
            total <= most
        })?;
    }
    Ok(total)
}
