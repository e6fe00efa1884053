//! Going through all rows while others write.
//!
//! The keys of a table have one order for its whole life, in which absent keys have a place too. So
//! a traversal is just the last key that it saw, and holds no lock between its steps.

use std::iter::FusedIterator;

use runtime::{Heap, MessageBuffer, Result, Term};

use crate::entry::{Entry, with_key};
use crate::index::Index;
use crate::read::{copy_element, shares};
use crate::table::Table;
use crate::tree::Direction;

impl Table {
    /// Reads the entry beyond `key`. The first such step in a set or bag sorts its hashes.
    fn step<R>(
        &self,
        key: Option<Term<'_>>,
        direction: Direction,
        read: impl Fn(&Entry) -> Result<R>,
    ) -> Result<Option<R>> {
        let step = |index: &Index| index.beyond(key, direction)?.map(&read).transpose();
        let outcome =
            self.store().read(|store| store.index.has_order().then(|| step(&store.index)));
        outcome.unwrap_or_else(|| {
            self.store().write(|store| store.index.make_order().and_then(|()| step(&store.index)))
        })
    }

    /// A copy of the key after `key`, which need not be in the table, or with `None` of the first.
    ///
    /// An ordered set gives its keys in order. The other kinds each have an order of their own, which
    /// no write changes. So stepping from `None` gives each key that stays in the table exactly once.
    ///
    /// ```
    /// # use term_table::*;
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// let table = Table::new(&runtime, TableOptions::default().kind(TableKind::OrderedSet))?;
    /// # runtime.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// table.insert_all(scope, [(10,), (20,)])?;
    /// assert_eq!(table.next_key(scope, None)?, Some(10u8.into()));
    /// assert_eq!(table.next_key(scope, Some(15u8.into()))?, Some(20u8.into()));
    /// assert_eq!(table.next_key(scope, Some(20u8.into()))?, None);
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// `WrongOwner` for a copy into a heap of another runtime, or a
    /// [memory error](runtime::Error#memory-errors).
    pub fn next_key<'h>(&self, heap: &Heap<'h>, key: Option<Term<'_>>) -> Result<Option<Term<'h>>> {
        self.step(key, Direction::Up, |entry| copy_element(heap, entry.first(), self.key_index()))
    }

    /// [`next_key`](Self::next_key) from the other end of an ordered set. As in ETS, it is the same as
    /// that for the other kinds.
    ///
    /// # Errors
    /// `WrongOwner` for a copy into a heap of another runtime, or a
    /// [memory error](runtime::Error#memory-errors).
    pub fn previous_key<'h>(
        &self,
        heap: &Heap<'h>,
        key: Option<Term<'_>>,
    ) -> Result<Option<Term<'h>>> {
        self.step(key, Direction::Down, |entry| copy_element(heap, entry.first(), self.key_index()))
    }

    /// All rows, not copied, in the order of [`next_key`](Self::next_key).
    pub fn rows(&self) -> Rows {
        Rows {
            table: self.clone(),
            direction: Direction::Up,
            last: None,
            waiting: Vec::new(),
            ended: false,
        }
    }

    /// All rows, not copied, in the order of [`previous_key`](Self::previous_key).
    pub fn rows_reversed(&self) -> Rows {
        Rows { direction: Direction::Down, ..self.rows() }
    }

    /// The list of copies of all rows at one moment, as from `ets:tab2list/1`. Those of an ordered set
    /// are in order. Writers wait meanwhile.
    ///
    /// # Errors
    /// `WrongOwner` for a copy into a heap of another runtime, or a
    /// [memory error](runtime::Error#memory-errors).
    pub fn to_list<'h>(&self, heap: &Heap<'h>) -> Result<Term<'h>> {
        let mut copies = Vec::new();
        self.store().read(|store| {
            heap.check_room(store.rows())?;
            copies.try_reserve_exact(store.rows())?;
            store.index.try_for_each(|entry| {
                entry.rows().iter().try_for_each(|row| heap.term(row).map(|row| copies.push(row)))
            })
        })?;
        heap.list(&copies)
    }
}

/// A traversal of a table, which any writes and collections may come between. It gives each row that
/// stays in the table once, and the rows of one key as they were at one moment. After an error it is
/// where it was, and a clone goes on from the same place.
///
/// ```
/// use term_table::{Table, TableOptions};
///
/// let runtime = runtime::Runtime::new(Default::default())?;
/// let sessions = Table::new(&runtime, TableOptions::default())?;
/// runtime.spawn()?.enter(|scope| sessions.insert_all(scope, (0..100).map(|id| (id, id % 10))))?;
/// for row in sessions.rows() {
///     row?.read(|row| -> runtime::Result<()> {
///         let (_id, minutes_left): (u32, u32) = row.to()?;
///         if minutes_left == 0 {
///             sessions.delete_row(row)?;
///         }
///         Ok(())
///     })?;
/// }
/// assert_eq!(sessions.len(), 90);
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Rows {
    table: Table,
    direction: Direction,
    /// A row with the latest key.
    last: Option<MessageBuffer>,
    /// The rows of that key that are still to come, newest first.
    waiting: Vec<MessageBuffer>,
    ended: bool,
}

impl Rows {
    fn advance(&mut self) -> Result<Option<MessageBuffer>> {
        let read = |entry: &Entry| Ok((entry.first().clone(), shares(&entry.rows()[1..])?));
        let step = |key: Option<Term<'_>>| self.table.step(key, self.direction, read);
        let next = match &self.last {
            Some(row) => with_key(row, self.table.key_index(), |key| step(Some(key))),
            None => step(None),
        };
        let (first, others) = next?.unzip();
        (self.ended, self.waiting) = (first.is_none(), others.unwrap_or_default());
        self.waiting.reverse();
        self.last.clone_from(&first);
        Ok(first)
    }
}

impl Iterator for Rows {
    type Item = Result<MessageBuffer>;

    fn next(&mut self) -> Option<Result<MessageBuffer>> {
        match self.waiting.pop() {
            None if !self.ended => self.advance().transpose(),
            row => row.map(Ok),
        }
    }
}

impl FusedIterator for Rows {}
