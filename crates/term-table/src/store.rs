//! What a table's lock guards: the index, and the count of what is in it.
//!
//! Invariant: `rows` and `bytes` count the rows of the index, and `charge` is their overhead.
//!
//! A row may hold the last reference to a resource, whose `Drop` may use the table. So whatever is
//! removed is returned, to be dropped after the lock is released. A refused row is dropped here, as
//! the heap that it was copied from still holds its resources.

use std::mem;
use std::ops::{Add, Sub};

use runtime::{Account, Charge, Heap, Limit, MessageBuffer, Result, Term};

use crate::entry::Entry;
use crate::index::{Index, Place};
use crate::options::{TableKind, TableOptions};

/// What a row takes beside what any parcel is charged: the parcel's header, and
/// its entry in an index that is half full.
const ROW_BYTES: usize = 10 * size_of::<usize>() + 2 * size_of::<Entry>();

pub(crate) struct Store {
    pub(crate) index: Index,
    kind: TableKind,
    rows: usize,
    bytes: Weight,
    max_bytes: usize,
    charge: Charge,
}

/// What inserting a row did.
pub(crate) enum Put {
    Added,
    Replaced(MessageBuffer),
    /// No row came or went, as when a bag has it already.
    Ignored,
}

/// What rows take.
#[derive(Clone, Copy, Default)]
struct Weight {
    /// This counts towards the table's limit. Rows that share a binary can add up to more than a word.
    held: u128,
    /// The same without large binaries and resources. It is real memory, so no sum overflows.
    own: usize,
}

impl Weight {
    #[inline]
    fn held(self) -> usize {
        self.held.try_into().unwrap_or(usize::MAX)
    }
}

impl Add for Weight {
    type Output = Weight;

    #[inline]
    fn add(self, more: Weight) -> Weight {
        Weight { held: self.held + more.held, own: self.own + more.own }
    }
}

impl Sub for Weight {
    type Output = Weight;

    #[inline]
    fn sub(self, less: Weight) -> Weight {
        Weight { held: self.held - less.held, own: self.own - less.own }
    }
}

#[inline]
fn weight(row: &MessageBuffer) -> Weight {
    Weight { held: ROW_BYTES as u128 + row.held_bytes() as u128, own: ROW_BYTES + row.own_bytes() }
}

impl Store {
    pub(crate) fn new(options: TableOptions, account: &Account) -> Store {
        Store {
            index: Index::new(options),
            kind: options.kind,
            rows: 0,
            bytes: Weight::default(),
            max_bytes: options.max_bytes.unwrap_or(usize::MAX),
            charge: Charge::empty(account),
        }
    }

    pub(crate) fn rows(&self) -> usize {
        self.rows
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes.held()
    }

    pub(crate) fn own_bytes(&self) -> usize {
        self.bytes.own
    }

    /// Inserts `row`, whose key is at `place`, as the kind of table has it.
    #[inline]
    pub(crate) fn put(&mut self, place: Place, row: MessageBuffer) -> Result<Put> {
        let mut bytes = self.bytes + weight(&row);
        let entry = match self.index.at(place) {
            Some(entry) if !self.kind.is_bag() => {
                bytes = bytes - weight(entry.first());
                Limit::Rows.check(bytes.held(), self.max_bytes)?;
                (self.bytes, entry.hint) = (bytes, place.hint);
                return Ok(Put::Replaced(mem::replace(entry.first_mut(), row)));
            }
            entry => entry,
        };
        for stored in entry
            .as_ref()
            .filter(|_| self.kind == TableKind::Bag)
            .map_or(&[][..], |entry| entry.rows())
        {
            if stored.read(|stored| row.read(|row| stored.try_eq(row)))? {
                return Ok(Put::Ignored);
            }
        }
        Limit::Rows.check(bytes.held(), self.max_bytes)?;
        self.charge.resize((self.rows + 1) * ROW_BYTES)?;
        let added = match entry {
            Some(entry) => entry.push(row),
            None => self.index.insert(place, Entry::new(place.hint, row)),
        };
        added.inspect_err(|_| self.charge.force_resize(self.rows * ROW_BYTES))?;
        (self.rows, self.bytes) = (self.rows + 1, bytes);
        Ok(Put::Added)
    }

    /// Replaces the row of a set at `place` where it lies, and says whether it could. Under a limit it
    /// does not try, as only the copy shows what a row weighs.
    #[inline]
    pub(crate) fn overwrite<'h>(
        &mut self,
        place: Place,
        heap: &Heap<'h>,
        row: Term<'h>,
    ) -> Result<bool> {
        let may = !self.kind.is_bag() && self.max_bytes == usize::MAX;
        let Some(entry) = self.index.at(place).filter(|_| may) else { return Ok(false) };
        let before = weight(entry.first());
        let is_done = entry.first_mut().overwrite(heap, row)?;
        if is_done {
            self.bytes = self.bytes - before + weight(entry.first());
            entry.hint = place.hint;
        }
        Ok(is_done)
    }

    /// Takes back the latest `put` of the key at `place`.
    pub(crate) fn undo(&mut self, place: Place, put: Put) {
        match put {
            // It fitted before, and a replacement needs no memory.
            Put::Replaced(row) => drop(self.put(place, row)),
            Put::Added => match self.index.at(place).and_then(Entry::pop) {
                Some(row) => self.deduct(1, weight(&row)),
                None => drop(self.remove(place)),
            },
            Put::Ignored => {}
        }
    }

    #[inline]
    fn deduct(&mut self, rows: usize, bytes: Weight) {
        self.rows -= rows;
        self.bytes = self.bytes - bytes;
        self.charge.force_resize(self.rows * ROW_BYTES);
    }

    #[inline]
    pub(crate) fn remove(&mut self, place: Place) -> Option<Entry> {
        let entry = self.index.remove(place)?;
        self.deduct(entry.rows().len(), total_weight(entry.rows()));
        Some(entry)
    }

    /// Removes the rows at `place` that `is_doomed` picks, and says how many they were.
    pub(crate) fn remove_rows(
        &mut self,
        place: Place,
        is_doomed: impl Fn(Term<'_>) -> Result<bool>,
    ) -> Result<(usize, Option<Entry>)> {
        let Some(entry) = self.index.at(place) else { return Ok((0, None)) };
        let mut kept = Vec::new();
        for stored in entry.rows() {
            if !stored.read(&is_doomed)? {
                kept.try_reserve(1)?;
                kept.push(stored.clone());
            }
        }
        let count = entry.rows().len() - kept.len();
        if kept.is_empty() {
            return Ok((count, self.remove(place)));
        }
        let bytes = total_weight(entry.rows()) - total_weight(&kept);
        let before = entry.replace(kept);
        self.deduct(count, bytes);
        Ok((count, Some(before)))
    }

    pub(crate) fn clear(&mut self) -> Index {
        self.deduct(self.rows, self.bytes);
        let emptied = self.index.emptied();
        mem::replace(&mut self.index, emptied)
    }
}

#[inline]
fn total_weight(rows: &[MessageBuffer]) -> Weight {
    rows.iter().map(weight).fold(Weight::default(), Weight::add)
}
