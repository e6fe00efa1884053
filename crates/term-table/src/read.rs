//! Reading by key.

use runtime::{Heap, IntoTerm, MessageBuffer, Result, Term};
use term_abi::word;

use crate::entry::{Entry, elements};
use crate::table::{Table, element};

/// The list of what `copy` makes of each of `rows`.
#[inline]
pub(crate) fn list_of<'h>(
    heap: &Heap<'h>,
    rows: &[MessageBuffer],
    copy: impl Fn(&MessageBuffer) -> Result<Term<'h>>,
) -> Result<Term<'h>> {
    rows.iter().try_rfold(Term::NIL, |rest, row| heap.cons(copy(row)?, rest))
}

#[inline]
pub(crate) fn copy_element<'h>(
    heap: &Heap<'h>,
    row: &MessageBuffer,
    index: usize,
) -> Result<Term<'h>> {
    row.read_copying(heap, |row, copy| copy(element(elements(row), index)?))
}

/// Shares of `rows`, which can be read after the lock is released.
pub(crate) fn shares(rows: &[MessageBuffer]) -> Result<Vec<MessageBuffer>> {
    let mut shares = Vec::new();
    shares.try_reserve_exact(rows.len())?;
    shares.extend_from_slice(rows);
    Ok(shares)
}

/// Whether an element has all the cells of a short row but the key's. Moving the whole row is then several
/// times quicker than walking the element, and adds about what has just been read to find it.
#[inline]
fn is_all_but_key(row: Term<'_>, index: usize, key_index: usize) -> bool {
    let has_cell = |term: &Term<'_>| !word::is_immediate(term.to_word());
    let mut all = elements(row).iter().enumerate();
    all.len() <= 8
        && index < all.len()
        && all.all(|(at, term)| match at == index {
            true => at != key_index && has_cell(term),
            false => at == key_index || !has_cell(term),
        })
}

impl Table {
    #[inline]
    fn with_rows<R>(
        &self,
        key: Term<'_>,
        read: impl FnOnce(&[MessageBuffer]) -> Result<R>,
    ) -> Result<R> {
        self.store().read(|store| read(store.index.get(key)?.map_or(&[], Entry::rows)))
    }

    /// Whether a row has this key.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory to hash or compare a deep key with.
    pub fn contains_key(&self, key: Term<'_>) -> Result<bool> {
        self.with_rows(key, |rows| Ok(!rows.is_empty()))
    }

    /// The list of copies of the rows with this key, as from `ets:lookup/2`.
    ///
    /// ```
    /// # use term_table::*;
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// # let table = Table::new(&runtime, Default::default())?;
    /// # runtime.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// table.insert(scope, (1, 10))?;
    /// assert_eq!(table.lookup(scope, 1)?.to_string(), "[{1,10}]");
    /// assert!(table.lookup(scope, 2)?.is_nil());
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// `WrongOwner` for a copy into a heap of another runtime, or a
    /// [memory error](runtime::Error#memory-errors).
    pub fn lookup<'h>(&self, heap: &Heap<'h>, key: impl IntoTerm<'h>) -> Result<Term<'h>> {
        self.with_rows(heap.term(key)?, |rows| list_of(heap, rows, |row| heap.term(row)))
    }

    /// A copy of the row with this key. In a bag, it is the oldest.
    ///
    /// # Errors
    /// `WrongOwner` for a copy into a heap of another runtime, or a
    /// [memory error](runtime::Error#memory-errors).
    pub fn get<'h>(&self, heap: &Heap<'h>, key: impl IntoTerm<'h>) -> Result<Option<Term<'h>>> {
        self.with_rows(heap.term(key)?, |rows| rows.first().map(|row| heap.term(row)).transpose())
    }

    /// A copy of one element of the row with this key, and of nothing else. In a bag, it is the list
    /// of that element of each row.
    ///
    /// # Errors
    /// `OutOfRange` if a row has no such element, `WrongOwner` for a copy into a heap of another
    /// runtime, or a [memory error](runtime::Error#memory-errors).
    pub fn lookup_element<'h>(
        &self,
        heap: &Heap<'h>,
        key: impl IntoTerm<'h>,
        index: usize,
    ) -> Result<Option<Term<'h>>> {
        let copy = |row: &MessageBuffer| match row
            .read(|row| is_all_but_key(row, index, self.key_index()))
        {
            true => element(elements(heap.term(row)?), index),
            false => copy_element(heap, row, index),
        };
        self.with_rows(heap.term(key)?, |rows| match rows {
            [] => Ok(None),
            [row] if !self.kind().is_bag() => copy(row).map(Some),
            rows => list_of(heap, rows, copy).map(Some),
        })
    }

    /// Reads the row with this key where it lies, with no copy. In a bag, it is the oldest.
    ///
    /// No lock is held while `read` runs, so it may use the table. It sees the row as it was.
    ///
    /// ```
    /// # use term_table::*;
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// # let table = Table::new(&runtime, Default::default())?;
    /// # runtime.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// table.insert(scope, (1, "a long text"))?;
    /// let len = table.read(1u8.into(), |row| row.to::<(u8, &str)>().map(|(_, text)| text.len()))?;
    /// assert_eq!(len, Some(Ok(11)));
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory to hash or compare a deep key with.
    pub fn read<R>(
        &self,
        key: Term<'_>,
        read: impl for<'m> FnOnce(Term<'m>) -> R,
    ) -> Result<Option<R>> {
        Ok(self.with_rows(key, |rows| Ok(rows.first().cloned()))?.map(|row| row.read(read)))
    }

    /// The rows with this key, oldest first and not copied. Later writes do not change them.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory for the vector, or to search for a deep key.
    pub fn rows_of(&self, key: Term<'_>) -> Result<Vec<MessageBuffer>> {
        self.with_rows(key, shares)
    }
}
