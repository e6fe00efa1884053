//! Tuples, lists, funs and records, from terms that are all at hand.

use std::ptr;

use heap_blocks::Limit;
use term_abi::layout::{cons, tuple};
use term_abi::{Kind, Word, word};

use crate::error::{Error, Result};
use crate::heap::Heap;
use crate::tables::definitions::{Code, FunDefinition, FunEntry, RecordDefinition, RecordEntry};
use crate::term::Term;
use crate::term::parts::Record;

impl<'h> Heap<'h> {
    /// A tuple of up to 2^24 - 1 elements.
    #[inline(always)]
    pub fn tuple(&self, elements: &[Term<'h>]) -> Result<Term<'h>> {
        if elements.is_empty() {
            return Ok(Term::EMPTY_TUPLE);
        }
        // SAFETY: a tuple is its elements.
        unsafe { self.boxed(Kind::Tuple, [], elements) }
    }

    /// A copy of a tuple or record with another element at `index`, from 0.
    pub fn set_element(&self, tuple: Term<'h>, index: usize, value: Term<'h>) -> Result<Term<'h>> {
        let record = tuple.is(Kind::NativeRecord).then(|| Record(tuple).values());
        let elements = tuple.as_tuple().or(record).ok_or(Error::expected("a tuple or record"))?;
        Error::check_index(index, elements.len())?;
        // SAFETY: the cell is boxed, as it has an element, and ends with the elements. Its copy is
        // not published until it has been changed.
        unsafe {
            let source = tuple.words_from(0);
            let cell = self.allocate(source.len())?;
            cell.copy_from_nonoverlapping(source.as_ptr(), source.len());
            cell.add(source.len() - elements.len() + index).write(value.to_word());
            Ok(Term::from_word(word::boxed(cell)))
        }
    }

    /// `[head | tail]`.
    #[inline(always)]
    pub fn cons(&self, head: Term<'h>, tail: Term<'h>) -> Result<Term<'h>> {
        // SAFETY: both words are written with terms of this heap.
        unsafe {
            let cell = self.allocate(cons::WORDS)?;
            cell.add(cons::HEAD).write(head.to_word());
            cell.add(cons::TAIL).write(tail.to_word());
            Ok(Term::from_word(word::list(cell)))
        }
    }

    /// A proper list.
    #[inline]
    pub fn list(&self, elements: &[Term<'h>]) -> Result<Term<'h>> {
        self.list_with_tail(elements, Term::NIL)
    }

    /// `[elements... | tail]`.
    #[inline]
    pub fn list_with_tail(&self, elements: &[Term<'h>], tail: Term<'h>) -> Result<Term<'h>> {
        if elements.is_empty() {
            return Ok(tail);
        }
        // SAFETY: each cons is written with an element and the next cons, and the last with the tail.
        unsafe {
            let first = self.allocate(elements.len() * cons::WORDS)?;
            let mut cell = first;
            for element in elements {
                let next = cell.add(cons::WORDS);
                cell.cast::<[Word; 2]>().write([element.to_word(), word::list(next)]);
                cell = next;
            }
            cell.sub(1).write(tail.to_word());
            Ok(Term::from_word(word::list(first)))
        }
    }

    /// A closure over as many values as its definition says, or an export, which captures none.
    #[inline]
    pub fn fun(&self, definition: FunDefinition, captured: &[Term<'h>]) -> Result<Term<'h>> {
        self.check_owner(definition.runtime)?;
        // SAFETY: the runtime owns the entry. A closure is its definition and that many values.
        unsafe {
            let entry = &*ptr::with_exposed_provenance::<FunEntry>(definition.address);
            let expected = match entry.identity.code {
                Code::Closure(origin) => origin.captured as usize,
                Code::Export(_) => 0,
            };
            if captured.len() != expected {
                return Err(Error::WrongLength { expected });
            }
            self.boxed(Kind::FunClosure, [definition.address], captured)
        }
    }

    /// A native record, with a value for each field in the order of their definition.
    #[inline]
    pub fn record(&self, definition: RecordDefinition, values: &[Term<'h>]) -> Result<Term<'h>> {
        self.check_owner(definition.runtime)?;
        // SAFETY: the runtime owns the entry. A record is its definition and that many values.
        unsafe {
            let entry = &*ptr::with_exposed_provenance::<RecordEntry>(definition.address);
            if values.len() != entry.fields.len() {
                return Err(Error::WrongLength { expected: entry.fields.len() });
            }
            self.boxed(Kind::NativeRecord, [definition.address], values)
        }
    }

    /// # Safety
    /// `raw` and then `terms` are the words of a well-formed cell of this kind.
    #[inline(always)]
    unsafe fn boxed<const RAW: usize>(
        &self,
        kind: Kind,
        raw: [Word; RAW],
        terms: &[Term<'h>],
    ) -> Result<Term<'h>> {
        Limit::Arity.check(terms.len(), tuple::MAX_ARITY)?;
        // SAFETY: the caller's promise; every word is written.
        unsafe {
            let cell = self.allocate(1 + RAW + terms.len())?;
            cell.write(word::header(kind, RAW + terms.len()));
            cell.add(1).cast::<[Word; RAW]>().write(raw);
            for (index, term) in terms.iter().enumerate() {
                cell.add(1 + RAW + index).write(term.to_word());
            }
            Ok(Term::from_word(word::boxed(cell)))
        }
    }
}
