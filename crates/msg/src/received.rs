//! The messages that are terms of the heap already, with the cursor of selective receive.
//!
//! Invariant: `cursor <= terms.len()`, and the account is charged for the capacity of `terms`.

use std::collections::VecDeque;

use heap_blocks::{Account, AllocError, Ledger, try_box};
use term_abi::{Word, word};

/// It is one word until the first message. Dropping it leaks its charge; [`free`](Self::free) it.
#[derive(Debug, Default)]
pub(crate) struct Received(Option<Box<Table>>);

#[derive(Debug, Default)]
struct Table {
    terms: VecDeque<Word>,
    cursor: usize,
}

impl Received {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.0.as_ref().map_or(0, |table| table.terms.len())
    }

    #[inline]
    pub(crate) fn at_cursor(&self) -> Option<Word> {
        self.0.as_ref().and_then(|table| table.terms.get(table.cursor).copied())
    }

    #[inline]
    pub(crate) fn skip(&mut self) {
        if let Some(table) = &mut self.0 {
            table.cursor = table.terms.len().min(table.cursor + 1);
        }
    }

    #[inline]
    pub(crate) fn rewind(&mut self) {
        if let Some(table) = &mut self.0 {
            table.cursor = 0;
        }
    }

    /// Takes out the term at the cursor, and rewinds.
    #[inline]
    pub(crate) fn remove(&mut self) -> Option<Word> {
        let table = self.0.as_mut()?;
        match table.cursor {
            0 => table.terms.pop_front(),
            cursor => table.terms.remove(cursor).inspect(|_| table.cursor = 0),
        }
    }

    /// Adds the term that `make` gives, which runs only once there is room for it.
    #[inline(always)]
    pub(crate) fn push_with(
        &mut self,
        account: &Account,
        make: impl FnOnce() -> Result<Word, AllocError>,
    ) -> Result<Word, AllocError> {
        let table = match &mut self.0 {
            Some(table) => table,
            none => none.insert(try_box(Table::default())?),
        };
        if table.terms.len() == table.terms.capacity() {
            table.grow(account)?;
        }
        make().inspect(|&term| table.terms.push_back(term))
    }

    pub(crate) fn terms_mut(&mut self) -> impl Iterator<Item = &mut Word> {
        self.0.iter_mut().flat_map(|table| &mut table.terms)
    }

    pub(crate) fn free(&mut self, account: &Account) {
        if let Some(table) = self.0.take() {
            account.release(table.terms.capacity() * word::BYTES);
        }
    }
}

impl Table {
    #[cold]
    fn grow(&mut self, account: &Account) -> Result<(), AllocError> {
        let (mut terms, before) = (VecDeque::new(), self.terms.capacity());
        terms.try_reserve_exact((before * 2).max(3))?;
        account.charge((terms.capacity() - before) * word::BYTES)?;
        terms.extend(&self.terms);
        self.terms = terms;
        Ok(())
    }
}
