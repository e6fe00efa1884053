//! Tuples, lists, funs and records, from terms that are all at hand.

use std::ptr;

use heap_blocks::Limit;
use term_abi::layout::tuple;
use term_abi::{Kind, word};

use crate::error::{Error, Result};
use crate::heap::Heap;
use crate::tables::definition_entry::{FunDefinition, FunEntry, RecordDefinition, RecordEntry};
use crate::term::Term;

#[inline(always)]
fn check_length(values: &[Term<'_>], expected: usize) -> Result<()> {
    if values.len() != expected {
        return Err(Error::WrongLength { expected });
    }
    Ok(Limit::Arity.check(expected, tuple::MAX_ARITY)?)
}

impl<'h> Heap<'h> {
    /// A tuple of up to 2^24 - 1 elements.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors), also for more elements than that.
    #[inline(always)]
    pub fn tuple(&self, elements: &[Term<'h>]) -> Result<Term<'h>> {
        if elements.is_empty() {
            return Ok(Term::EMPTY_TUPLE);
        }
        Limit::Arity.check(elements.len(), tuple::MAX_ARITY)?;
        self.plain(Kind::Tuple, [], elements)
    }

    /// A copy of a tuple or record with another element at `index`, from 0. If `value` is the very
    /// word that is there already, the result is `tuple` itself and nothing is allocated.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// let pair = scope.term((1, 2))?;
    /// let changed = scope.set_element(pair, 0, scope.term(9)?)?;
    /// assert_eq!((pair.to()?, changed.to()?), ((1, 2), (9, 2)));
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// `WrongType` if the term is no tuple or record, `OutOfRange` if it has no such element, or a
    /// [memory error](crate::Error#memory-errors).
    pub fn set_element(&self, tuple: Term<'h>, index: usize, value: Term<'h>) -> Result<Term<'h>> {
        let elements = tuple.as_tuple().or(tuple.terms(Kind::NativeRecord));
        let elements = elements.ok_or(Error::expected("a tuple or record"))?;
        Error::check_index(index, elements.len())?;
        if elements[index].to_word() == value.to_word() {
            return Ok(tuple);
        }
        let source = tuple.words(Kind::Tuple).or(tuple.words(Kind::NativeRecord));
        let source = source.expect("a tuple with an element is boxed");
        // SAFETY: the copy fills the allocation, and ends with the elements, of which `index` is one.
        unsafe {
            let cell = self.gc_mut().allocate(source.len())?.as_ptr();
            cell.copy_from_nonoverlapping(source.as_ptr(), source.len());
            cell.add(source.len() - elements.len() + index).write(value.to_word());
            Ok(Term::from_word(word::boxed(cell)))
        }
    }

    /// A proper list.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors).
    #[inline]
    pub fn list(&self, elements: &[Term<'h>]) -> Result<Term<'h>> {
        self.list_with_tail(elements, Term::NIL)
    }

    /// A closure over as many values as its definition says, or an export, which captures none.
    ///
    /// # Errors
    /// `WrongOwner` for a definition of another runtime, `WrongLength` for another number of values
    /// than it has, or a [memory error](crate::Error#memory-errors).
    #[inline]
    pub fn fun(&self, definition: FunDefinition, captured: &[Term<'h>]) -> Result<Term<'h>> {
        self.check_owner(definition.runtime)?;
        let entry = ptr::with_exposed_provenance::<FunEntry>(definition.address);
        // SAFETY: this runtime owns the entry. A closure is its definition and that many values.
        unsafe {
            check_length(captured, (*entry).captured())?;
            self.boxed(
                Kind::FunClosure,
                [definition.address],
                captured.iter().map(|term| term.to_word()),
            )
        }
    }

    /// A native record, with a value for each field in the order of their definition.
    ///
    /// # Errors
    /// `WrongOwner` for a definition of another runtime, `WrongLength` for another number of values
    /// than it has, or a [memory error](crate::Error#memory-errors).
    #[inline]
    pub fn record(&self, definition: RecordDefinition, values: &[Term<'h>]) -> Result<Term<'h>> {
        self.check_owner(definition.runtime)?;
        let entry = ptr::with_exposed_provenance::<RecordEntry>(definition.address);
        // SAFETY: this runtime owns the entry. A record is its definition and that many values.
        unsafe {
            check_length(values, (*entry).fields().len())?;
            self.boxed(
                Kind::NativeRecord,
                [definition.address],
                values.iter().map(|term| term.to_word()),
            )
        }
    }
}
