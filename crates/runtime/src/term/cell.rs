//! A checked view of the cell that a term points to.
//!
//! Every load here rests on the brand: a `Term<'h>` names a well-formed cell that stays where it is for
//! `'h`. Each method checks the cell's kind, which folds away when the caller has just done so.

use std::hint::assert_unchecked;
use std::slice;

use off_heap::Buffer;
use term_abi::layout::cons;
use term_abi::{Kind, Word, word};

use crate::term::Term;

/// Whether no word of such a cell changes once it is made. Appends, owned updates and the off-heap
/// list write to the others.
#[inline(always)]
const fn is_frozen(kind: Kind) -> bool {
    kind.traits().local_bits.is_none() && kind.traits().buffer.is_none()
}

impl<'h> Term<'h> {
    #[inline(always)]
    pub(crate) fn header(self) -> Option<Word> {
        // SAFETY: a boxed word names a header.
        word::is_boxed(self.0).then(|| unsafe { *word::boxed_cell(self.0) })
    }

    #[inline(always)]
    pub(crate) fn is(self, kind: Kind) -> bool {
        self.header().is_some_and(|header| word::has_kind(header, kind))
    }

    /// Whether both terms have this tag, which is a list's or a boxed term's, by one test.
    #[inline(always)]
    pub(crate) fn both_tagged(self, other: Term<'_>, tag: Word) -> bool {
        assert!(matches!(tag, word::TAG_LIST | word::TAG_BOXED));
        if (self.0 | other.0) & word::TAG_MASK != tag {
            return false;
        }
        // SAFETY: neither tag has a bit outside `tag`, which is one bit, and no term's tag is 0.
        unsafe {
            assert_unchecked(self.0 & word::TAG_MASK == tag);
            assert_unchecked(other.0 & word::TAG_MASK == tag);
        }
        true
    }

    /// The head and tail of a list that is not empty.
    #[inline(always)]
    pub fn as_cons(self) -> Option<(Term<'h>, Term<'h>)> {
        self.cons_cell().map(|cell| (cell[cons::HEAD], cell[cons::TAIL]))
    }

    #[inline(always)]
    pub(crate) fn cons_cell(self) -> Option<&'h [Term<'h>; cons::WORDS]> {
        if !word::is_list(self.0) {
            return None;
        }
        let cell = word::list_cell(self.0);
        // SAFETY: a list word names two terms of the same heap, which never change.
        unsafe {
            // Otherwise the caller's match tests the address too.
            assert_unchecked(!cell.is_null());
            Some(&*cell.cast())
        }
    }

    /// The whole cell, if it is of this kind, so that the slots of `term_abi::layout` index it.
    #[inline(always)]
    pub(crate) fn words(self, kind: Kind) -> Option<&'h [Word]> {
        assert!(is_frozen(kind));
        let header = self.header().filter(|&header| word::has_kind(header, kind))?;
        // SAFETY: the header counts the words after it, and none of a frozen cell changes.
        unsafe {
            assert_unchecked(!word::boxed_cell(self.0).is_null());
            Some(slice::from_raw_parts(word::boxed_cell(self.0), 1 + word::count(header)))
        }
    }

    /// The traced slots of a tuple, small map, record or closure, if the cell is of this kind.
    #[inline(always)]
    pub(crate) fn terms(self, kind: Kind) -> Option<&'h [Term<'h>]> {
        assert!(matches!(
            kind,
            Kind::Tuple | Kind::Map | Kind::ShapedMap | Kind::NativeRecord | Kind::FunClosure
        ));
        let slots = self.words(kind)?.get(kind.traits().first_traced?..)?;
        // SAFETY: in these kinds every traced slot is a term of the same heap.
        Some(unsafe { Term::slice(slots) })
    }

    /// The buffer that a binary or reference holds, if any, and the bit at which its view starts.
    pub(crate) fn buffer(self) -> Option<(Buffer, usize)> {
        // SAFETY: the term is boxed, and a cell that holds a buffer keeps it alive for `'h`.
        self.header().and_then(|_| unsafe { off_heap::cell::buffer(self.0) })
    }

    /// The value of a float or the number of a reference or object, if the cell is of this kind.
    #[inline(always)]
    pub(crate) fn eight_bytes(self, kind: Kind) -> Option<u64> {
        assert!(matches!(kind, Kind::Float | Kind::Reference | Kind::Object));
        let value = word::boxed_cell(self.0).wrapping_add(1).cast::<u64>();
        // SAFETY: these kinds have 8 bytes after the header, which never change.
        self.is(kind).then(|| unsafe { value.read_unaligned() })
    }
}
