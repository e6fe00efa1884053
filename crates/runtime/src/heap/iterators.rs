//! Tuples and lists from iterators, which may allocate, panic or lie.
//!
//! An iterator that states its length is written straight into the heap, behind a filler header
//! that hides the words until the last is there. Any other is gathered in a vector first.

use heap_blocks::Limit;
use term_abi::layout::{cons, tuple};
use term_abi::{Kind, Word, word};

use crate::error::{Error, Result};
use crate::heap::{Heap, IntoTerm};
use crate::term::Term;

pub(crate) fn stated_len(items: &impl Iterator) -> Option<usize> {
    let (least, most) = items.size_hint();
    most.filter(|&most| most == least)
}

impl<'h> Heap<'h> {
    /// A tuple of the items. The iterator may allocate.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// let pairs = scope.tuple_from_iter((1..3).map(|n| scope.term((n, n * n))))?;
    /// assert_eq!(pairs.to_string(), "{{1,1},{2,4}}");
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// `WrongLength` if the iterator lies about its length. A
    /// [memory error](crate::Error#memory-errors), also for over 2^24 - 1 items.
    pub fn tuple_from_iter<T: IntoTerm<'h>>(
        &self,
        items: impl IntoIterator<Item = T>,
    ) -> Result<Term<'h>> {
        let items = items.into_iter();
        let Some(len) = stated_len(&items).filter(|&len| len > 0) else {
            return self.tuple(&self.gather(items, 1, tuple::MAX_ARITY, |item| self.term(item))?);
        };
        Limit::Arity.check(len, tuple::MAX_ARITY)?;
        // SAFETY: each index is below `len`, and the header covers them all.
        unsafe {
            let store =
                |cell: *mut Word, index, term| cell.add(tuple::ELEMENTS + index).write(term);
            let cell = self.fill_hidden(1 + len, len, items, store)?;
            cell.write(word::header(Kind::Tuple, len));
            Ok(Term::from_word(word::boxed(cell)))
        }
    }

    /// A proper list of the items, under the rules of [`tuple_from_iter`](Self::tuple_from_iter).
    ///
    /// # Errors
    /// `WrongLength` if the iterator lies about its length, or a
    /// [memory error](crate::Error#memory-errors).
    pub fn list_from_iter<T: IntoTerm<'h>>(
        &self,
        items: impl IntoIterator<Item = T>,
    ) -> Result<Term<'h>> {
        self.list_from_iter_with_tail(items, Term::NIL)
    }

    /// `[items... | tail]`, under the rules of [`tuple_from_iter`](Self::tuple_from_iter).
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// assert_eq!(scope.list_from_iter_with_tail(1..3, scope.term([9])?)?.to_string(), "[1,2,9]");
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// `WrongLength` if the iterator lies about its length, or a
    /// [memory error](crate::Error#memory-errors).
    pub fn list_from_iter_with_tail<T: IntoTerm<'h>>(
        &self,
        items: impl IntoIterator<Item = T>,
        tail: Term<'h>,
    ) -> Result<Term<'h>> {
        let items = items.into_iter();
        let coverable = 1..=word::MAX_COUNT / cons::WORDS;
        let Some(len) = stated_len(&items).filter(|len| coverable.contains(len)) else {
            let elements = self.gather(items, cons::WORDS, usize::MAX, |item| self.term(item))?;
            return self.list_with_tail(&elements, tail);
        };
        let mut first = word::NIL;
        // SAFETY: each index is below `len`. The first head takes the filler's place last of all.
        unsafe {
            let store = |cells: *mut Word, index: usize, head| {
                let cell = cells.add(index * cons::WORDS);
                *(if index == 0 { &mut first } else { &mut *cell }) = head;
                cell.add(cons::TAIL).write(word::list(cell.add(cons::WORDS)));
            };
            let cells = self.fill_hidden(len * cons::WORDS, len, items, store)?;
            cells.add(len * cons::WORDS - 1).write(tail.to_word());
            cells.write(first);
            Ok(Term::from_word(word::list(cells)))
        }
    }

    /// Reserves `words` as one filler, and calls `store` with their start and each of `len` items.
    ///
    /// # Safety
    /// `words` is not 0 and fits a header. `store` writes only among them, and not the first.
    #[inline]
    unsafe fn fill_hidden<T: IntoTerm<'h>>(
        &self,
        words: usize,
        len: usize,
        mut items: impl Iterator<Item = T>,
        mut store: impl FnMut(*mut Word, usize, Word),
    ) -> Result<*mut Word> {
        let reservation = self.gc.with(|gc| gc.reserve(words))?;
        let start = reservation.as_ptr();
        // SAFETY: the filler covers exactly the reservation.
        unsafe { start.write(word::header(Kind::Filler, words - 1)) };
        let lied = Error::WrongLength { expected: len };
        let filled = (0..len).try_for_each(|index| {
            store(start, index, self.term(items.next().ok_or(lied)?)?.to_word());
            Ok(())
        });
        let filled = filled.and_then(|()| items.next().map_or(Ok(start), |_| Err(lied)));
        if filled.is_err() {
            // SAFETY: no collection has run, and nothing can point into a filler.
            unsafe { self.gc_mut().rollback(reservation) };
        }
        filled
    }

    /// Collects converted items, and stops once the heap could not hold `words` for each.
    pub(crate) fn gather<T, U>(
        &self,
        items: impl Iterator<Item = T>,
        words: usize,
        most: usize,
        mut convert: impl FnMut(T) -> Result<U>,
    ) -> Result<Vec<U>> {
        let (mut gathered, stated) = (Vec::new(), stated_len(&items));
        for item in items {
            if let Some(expected) = stated.filter(|&len| len == gathered.len()) {
                return Err(Error::WrongLength { expected });
            }
            Limit::Arity.check(gathered.len() + 1, most)?;
            if gathered.len() == gathered.capacity() {
                self.check_room(gathered.len().saturating_mul(words))?;
                gathered.try_reserve(16).map_err(|error| self.refused(error))?;
            }
            gathered.push(convert(item)?);
        }
        match stated {
            Some(expected) if expected != gathered.len() => Err(Error::WrongLength { expected }),
            _ => Ok(gathered),
        }
    }
}
