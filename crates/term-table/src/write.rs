//! Inserting and removing rows. A row is freed after the lock is released.

use runtime::{Error, Heap, IntoTerm, MessageBuffer, Result, Term};

use crate::entry::Entry;
use crate::read::list_of;
use crate::store::{Put, Store};
use crate::table::Table;

pub(crate) const NOT_A_SET: Error = Error::WrongType { expected: "a set or an ordered set" };

impl Table {
    #[inline]
    fn copy_out<'h>(
        &self,
        heap: &Heap<'h>,
        row: impl IntoTerm<'h>,
    ) -> Result<(Term<'h>, MessageBuffer)> {
        let row = heap.term(row)?;
        Ok((self.key_of(row)?, heap.message(row)?))
    }

    /// Stores a copy of a tuple. In a set it replaces the row with its key. Large binaries are shared.
    ///
    /// # Errors
    /// `WrongType` if the row is no tuple, `OutOfRange` if it is too short to have a key, and
    /// `WrongOwner` for a heap of another runtime. A [memory error](runtime::Error#memory-errors),
    /// also for the table's [limit](crate::TableOptions::max_bytes).
    pub fn insert<'h>(&self, heap: &Heap<'h>, row: impl IntoTerm<'h>) -> Result<()> {
        self.storing(heap, || {
            let row = heap.term(row)?;
            let key = self.key_of(row)?;
            let put = self.store().write(|store| {
                let place = store.index.locate(key)?.0;
                if store.overwrite(place, heap, row)? {
                    return Ok(Put::Ignored);
                }
                store.put(place, heap.message(row)?)
            });
            put.map(drop)
        })
    }

    /// [`insert`](Self::insert), unless a row has that key. Says whether it did.
    ///
    /// # Errors
    /// As for `insert`.
    pub fn insert_new<'h>(&self, heap: &Heap<'h>, row: impl IntoTerm<'h>) -> Result<bool> {
        self.storing(heap, || {
            let (key, row) = self.copy_out(heap, row)?;
            self.store().write(|store| match store.index.locate(key)? {
                (_, Some(_)) => Ok(false),
                (place, None) => store.put(place, row).and(Ok(true)),
            })
        })
    }

    /// Inserts the rows in order, as one step: no reader sees only some.
    ///
    /// # Errors
    /// As for [`insert`](Self::insert). An error takes all the rows back. Only if the host has no
    /// memory even to compare a deeply nested key does a row stay.
    pub fn insert_all<'h>(
        &self,
        heap: &Heap<'h>,
        rows: impl IntoIterator<Item: IntoTerm<'h>>,
    ) -> Result<()> {
        self.insert_many(heap, rows, false).map(drop)
    }

    /// [`insert_all`](Self::insert_all), unless the table has one of their keys. Says whether it did.
    ///
    /// ```
    /// # use term_table::*;
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// # let table = Table::new(&runtime, Default::default())?;
    /// # runtime.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// assert!(table.insert_all_new(scope, [(1,), (2,)])?);
    /// assert!(!table.insert_all_new(scope, [(3,), (2,)])?);
    /// assert_eq!(table.len(), 2);
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for `insert_all`.
    pub fn insert_all_new<'h>(
        &self,
        heap: &Heap<'h>,
        rows: impl IntoIterator<Item: IntoTerm<'h>>,
    ) -> Result<bool> {
        self.insert_many(heap, rows, true)
    }

    fn insert_many<'h>(
        &self,
        heap: &Heap<'h>,
        rows: impl IntoIterator<Item: IntoTerm<'h>>,
        only_new: bool,
    ) -> Result<bool> {
        self.storing(heap, || {
            let (mut copies, mut done) = (Vec::new(), Vec::new());
            for row in rows {
                copies.try_reserve(1)?;
                copies.push(self.copy_out(heap, row)?);
            }
            done.try_reserve_exact(copies.len())?;
            self.store().write(|store| {
                for &(key, _) in copies.iter().filter(|_| only_new) {
                    if store.index.get(key)?.is_some() {
                        return Ok(false);
                    }
                }
                let outcome = copies.drain(..).try_for_each(|(key, row)| {
                    store.put(store.index.locate(key)?.0, row).map(|put| done.push((key, put)))
                });
                outcome.inspect_err(|_| undo(store, &mut done)).and(Ok(true))
            })
        })
    }

    /// Replaces the row with the key of `new`, if it is still exactly `old`. Says whether it did.
    /// With [`read`](Self::read) or [`rows`](Self::rows), this makes any update of a set atomic.
    ///
    /// ```
    /// # use term_table::*;
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// # let table = Table::new(&runtime, Default::default())?;
    /// # runtime.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// table.insert(scope, (1, 10))?;
    /// let seen = table.get(scope, 1)?.expect("there is a row");
    /// assert!(table.replace(scope, seen, (1, 20))?);
    /// assert!(!table.replace(scope, seen, (1, 30))?); // it has changed since
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// `WrongType` in a bag, and otherwise as for [`insert`](Self::insert).
    pub fn replace<'h>(
        &self,
        heap: &Heap<'h>,
        old: Term<'_>,
        new: impl IntoTerm<'h>,
    ) -> Result<bool> {
        if self.kind().is_bag() {
            return Err(NOT_A_SET);
        }
        self.storing(heap, || {
            let (key, new) = self.copy_out(heap, new)?;
            let replaced = self.store().write(|store| match store.index.locate(key)? {
                (place, Some(entry)) if entry.first().read(|row| row.try_eq(old))? => {
                    store.put(place, new).map(Some)
                }
                _ => Ok(None),
            });
            Ok(replaced?.is_some())
        })
    }

    /// Removes the rows with this key, and says how many they were.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory to hash or compare a deep key with.
    pub fn delete(&self, key: Term<'_>) -> Result<usize> {
        let removed =
            self.store().write(|store| Result::<_>::Ok(store.remove(store.index.locate(key)?.0)));
        Ok(removed?.map_or(0, |entry| entry.rows().len()))
    }

    /// Removes the rows that are exactly `row`, and says how many they were.
    ///
    /// # Errors
    /// `WrongType` if `row` is no tuple, `OutOfRange` if it is too short to have a key, or a
    /// [memory error](runtime::Error#memory-errors).
    pub fn delete_row(&self, row: Term<'_>) -> Result<usize> {
        self.delete_where(self.key_of(row)?, |stored| stored.try_eq(row))
    }

    /// Removes the rows with this key that `is_doomed` picks, under the table's lock, and counts them.
    // For the workspace's own crates.
    #[doc(hidden)]
    pub fn delete_where(
        &self,
        key: Term<'_>,
        is_doomed: impl Fn(Term<'_>) -> Result<bool>,
    ) -> Result<usize> {
        Ok(self.store().write(|store| store.remove_rows(store.index.locate(key)?.0, is_doomed))?.0)
    }

    /// Removes the rows with this key, and returns the list of their copies.
    ///
    /// # Errors
    /// `WrongOwner` for a copy into a heap of another runtime, or a
    /// [memory error](runtime::Error#memory-errors). The rows then stay.
    pub fn take<'h>(&self, heap: &Heap<'h>, key: impl IntoTerm<'h>) -> Result<Term<'h>> {
        let key = heap.term(key)?;
        let taken = self.store().write(|store| {
            let (place, entry) = store.index.locate(key)?;
            let list = list_of(heap, entry.map_or(&[], Entry::rows), |row| heap.term(row))?;
            Result::<_>::Ok((list, store.remove(place)))
        });
        Ok(taken?.0)
    }

    /// Removes every row.
    pub fn clear(&self) {
        drop(self.store().write(Store::clear));
    }
}

/// Stops at a key that it cannot find, and leaves the rest in `done`.
fn undo(store: &mut Store, done: &mut Vec<(Term<'_>, Put)>) {
    while let Some(Ok((place, _))) = done.last().map(|&(key, _)| store.index.locate(key))
        && let Some((_, put)) = done.pop()
    {
        store.undo(place, put);
    }
}
