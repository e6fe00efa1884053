//! Small cells that point to nothing. Most of a typical term is such cells and the lists that hold
//! them, and both walks of a copy deal with those at once, without a work list.

use term_abi::{Class, Kind, Word, word};

use super::cell::copy_cell;

/// The most elements of a tuple that is a leaf.
const MAX_COUNT: usize = 8;

/// A bit for the number of each kind that has no traced slot, and nothing for a copy to clear or refuse.
const UNTRACED: u32 = {
    let (mut kinds, mut index) = (0, 0);
    while index < Kind::ALL.len() {
        let (kind, traits) = (Kind::ALL[index], Kind::ALL[index].traits());
        let is_plain = traits.first_traced.is_none()
            && traits.local_bits.is_none()
            && !matches!(kind.class(), Some(Class::Object));
        kinds |= (is_plain as u32) << kind as u32;
        index += 1;
    }
    kinds
};

/// The size of the cell if it holds only raw data of its own, or is a small tuple of immediates.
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
                || UNTRACED.wrapping_shr((header >> word::KIND_SHIFT) as u32) & 1 == 1
                    && word::buffer_use(header).is_none()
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
