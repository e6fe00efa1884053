//! Small cells that point to nothing. Most of a typical term is such cells and the lists that hold
//! them, and both walks of a copy deal with those at once, without a work list.

use term_abi::{Kind, Word, word};

use super::cell::copy_cell;

/// The most words after the header of a leaf.
const MAX_COUNT: usize = 8;

/// The size of the cell if it is a float or a small tuple of immediates.
///
/// # Safety
/// `term` points to a well-formed cell.
#[inline(always)]
pub(super) unsafe fn words(term: Word) -> Option<usize> {
    if term & word::TAG_LIST != 0 {
        return None;
    }
    let cell = word::boxed_cell(term);
    // SAFETY: the header counts the words after it.
    unsafe {
        let header = *cell;
        if header == word::header(Kind::Tuple, 2) {
            return word::is_immediate(*cell.add(1) & *cell.add(2)).then_some(3);
        }
        let count = word::count(header);
        let is_leaf = if word::has_kind(header, Kind::Tuple) {
            // A word at a time: a wide load of words that were just stored would stall.
            count <= MAX_COUNT && (1..=count).all(|index| word::is_immediate(*cell.add(index)))
        } else {
            word::has_kind(header, Kind::Float)
        };
        is_leaf.then_some(1 + count)
    }
}

/// Copies a leaf, and returns the copy.
///
/// # Safety
/// `leaf` is one, and `to` has room for its [`words`].
#[inline(always)]
pub(super) unsafe fn copy(leaf: Word, to: *mut Word) -> Word {
    let from = word::boxed_cell(leaf);
    // SAFETY: a leaf is boxed, and its header counts the words that there is room for.
    unsafe { copy_cell(from, to, *from) };
    word::boxed(to)
}
