//! The writers of cells, which every constructor goes through.

use term_abi::layout::{cons, tuple};
use term_abi::{Kind, Word, word};

use crate::error::Result;
use crate::heap::Heap;
use crate::term::Term;

impl<'h> Heap<'h> {
    /// `[head | tail]`.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors).
    #[inline(always)]
    pub fn cons(&self, head: Term<'h>, tail: Term<'h>) -> Result<Term<'h>> {
        self.conses(&[], head, tail)
    }

    /// `[elements... | tail]`.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors).
    #[inline]
    pub fn list_with_tail(&self, elements: &[Term<'h>], tail: Term<'h>) -> Result<Term<'h>> {
        elements.split_last().map_or(Ok(tail), |(&last, before)| self.conses(before, last, tail))
    }

    #[inline(always)]
    fn conses(&self, before: &[Term<'h>], last: Term<'h>, tail: Term<'h>) -> Result<Term<'h>> {
        // SAFETY: each cons is written with an element and the next cons, and the last with the tail.
        unsafe {
            let first = self.gc_mut().allocate((before.len() + 1) * cons::WORDS)?.as_ptr();
            let mut cell = first;
            for element in before {
                let next = cell.add(cons::WORDS);
                cell.cast::<[Word; 2]>().write([element.to_word(), word::list(next)]);
                cell = next;
            }
            cell.add(cons::HEAD).write(last.to_word());
            cell.add(cons::TAIL).write(tail.to_word());
            Ok(Term::from_word(word::list(first)))
        }
    }

    /// A tuple, float or reference: the kinds that are whole whatever their words are.
    #[inline(always)]
    pub(super) fn plain<const N: usize>(
        &self,
        kind: Kind,
        raw: [Word; N],
        terms: &[Term<'h>],
    ) -> Result<Term<'h>> {
        assert!(match kind {
            Kind::Tuple => N == 0 && (1..=tuple::MAX_ARITY).contains(&terms.len()),
            Kind::Float | Kind::Reference =>
                size_of_val(&raw) == size_of::<u64>() && terms.is_empty(),
            _ => false,
        });
        // SAFETY: the sizes suit the kind, and by their brand the traced slots are terms of this heap.
        unsafe { self.boxed(kind, raw, terms.iter().map(|term| term.to_word())) }
    }

    /// A cell whose words after the header are `first` and then `rest`.
    ///
    /// # Safety
    /// They are a well-formed term of this kind in this heap, and own no buffer. `rest` has the length
    /// that it states, and neither panics nor uses the heap.
    #[inline(always)]
    pub(crate) unsafe fn boxed<const N: usize>(
        &self,
        kind: Kind,
        first: [Word; N],
        rest: impl ExactSizeIterator<Item = Word>,
    ) -> Result<Term<'h>> {
        let count = N + rest.len();
        // SAFETY: the header, `N` words and `rest.len()` more fill the allocation before it is used.
        unsafe {
            let cell = self.gc_mut().allocate(1 + count)?.as_ptr();
            cell.write(word::header(kind, count));
            cell.add(1).cast::<[Word; N]>().write(first);
            for (index, word) in rest.enumerate() {
                cell.add(1 + N + index).write(word);
            }
            Ok(Term::from_word(word::boxed(cell)))
        }
    }
}
