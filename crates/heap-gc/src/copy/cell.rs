//! Moves the words of one boxed cell.

use term_abi::{Word, word};

/// Copies the cell at `from`, whose header is `header`, and returns the end of the copy.
///
/// # Safety
/// There is room for it at `to`, apart from the original.
#[inline(always)]
pub(crate) unsafe fn copy_cell(from: *const Word, to: *mut Word, header: Word) -> *mut Word {
    let count = word::count(header);
    // SAFETY: each arm touches only words `0..=count`. Most cells are far too small for a call to
    // `memcpy` to pay, so they are copied by moves that overlap where they must.
    unsafe {
        *to = header;
        let pair = |index: usize| to.add(index).copy_from_nonoverlapping(from.add(index), 2);
        if count == 2 {
            (*to.add(1), *to.add(2)) = (*from.add(1), *from.add(2));
            return to.add(3);
        } else if count == 1 {
            *to.add(1) = *from.add(1);
            return to.add(2);
        } else if count.wrapping_sub(3) < 2 {
            pair(1);
            pair(count - 1);
        } else if count.wrapping_sub(5) < 4 {
            pair(1);
            pair(3);
            pair(count - 3);
            pair(count - 1);
        } else {
            to.add(1).copy_from_nonoverlapping(from.add(1), count);
        }
        to.add(count + 1)
    }
}
