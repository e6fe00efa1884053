//! From words to terms.

use term_abi::Word;

use crate::error::Result;
use crate::heap::Heap;
use crate::runtime::Runtime;
use crate::term::Term;

pub(super) const ADMITS: bool = cfg!(any(debug_assertions, feature = "checked-admission"));

/// The term that a word is. [`Heap::admit`] is the safe and slow way.
///
/// # Errors
/// `CorruptHeap` if a word is not [admitted](crate::raw), in the builds that check.
///
/// # Safety
/// The word is a term of `heap`, and reaches no map that an owned update has consumed.
#[inline(always)]
pub unsafe fn term<'h>(heap: &Heap<'h>, word: Word) -> Result<Term<'h>> {
    if ADMITS {
        check(heap, word)?;
    }
    // SAFETY: this function asks of its caller what `from_word` does.
    Ok(unsafe { Term::from_word(word) })
}

/// The term that a word is, wherever its cells lie, to be read.
///
/// # Safety
/// The word is a well-formed term that reaches no consumed map. Its cells and its runtime stay as they
/// are for `'t`, and it is never given to a heap.
#[inline]
pub unsafe fn term_in_place<'t>(word: Word) -> Term<'t> {
    // SAFETY: what the word reaches is borrowed for `'t`, and no heap will point to it.
    unsafe { Term::from_word(word) }
}

/// Whether a list or boxed word points to one of the runtime's literals.
#[inline]
pub fn is_literal(runtime: &Runtime, word: Word) -> bool {
    runtime.0.literals.contains(word)
}

/// [`term`] for each of `words`, in place.
///
/// # Errors
/// `CorruptHeap` if a word is not [admitted](crate::raw), in the builds that check.
///
/// # Safety
/// As for [`term`]. The words do not lie in the `FrameState`, which allocating borrows.
#[inline]
pub unsafe fn terms<'w, 'h>(heap: &Heap<'h>, words: &'w [Word]) -> Result<&'w [Term<'h>]> {
    if ADMITS {
        words.iter().try_for_each(|&word| check(heap, word))?;
    }
    // SAFETY: each word is a term of the heap, and allocating leaves the slice alone.
    Ok(unsafe { Term::slice(words) })
}

/// Checks quickly that a word looks like a term of `heap`. It cannot see a pointer into the middle of
/// a cell, or a stale one whose memory is in use again.
///
/// # Errors
/// `CorruptHeap` if it does not look like one.
pub fn check(heap: &Heap<'_>, word: Word) -> Result<()> {
    heap.check_quickly(word)
}

/// Proves that a word is a term of `heap`, as [`Heap::admit`] does and as slowly. It gives no term, so
/// an owned update can still consume a map that has been checked.
///
/// # Errors
/// `CorruptHeap` if the word is no term of the heap or reaches a consumed map, or a
/// [memory error](crate::Error#memory-errors).
pub fn check_exactly(heap: &Heap<'_>, word: Word) -> Result<()> {
    heap.check_exactly(word)
}
