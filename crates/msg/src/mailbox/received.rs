//! A mailbox's [`Table`], which exists only once it is needed.

use std::mem;

use heap_blocks::{Account, AllocError, Ledger, try_box};
use term_abi::Word;

use super::table::{Entry, Marker, Message, ORDINARY, Table};
use crate::arrival::List;
use crate::weight::Weight;

/// Dropping it leaks its arrivals and its charge; [`free`](Self::free) it.
#[derive(Debug, Default)]
pub(super) struct Received {
    table: Option<Box<Table>>,
}

impl Received {
    #[inline]
    pub(super) fn entries(&self) -> usize {
        self.table.as_ref().map_or(0, |table| table.entries.len())
    }

    #[inline]
    fn at_cursor(&self) -> Option<&Entry> {
        self.table.as_ref()?.at_cursor()
    }

    #[inline]
    pub(super) fn is_at_end(&self) -> bool {
        self.at_cursor().is_none()
    }

    #[inline]
    pub(super) fn term_at_cursor(&self) -> Option<Word> {
        match self.at_cursor()?.message {
            Message::Term(term, _) => Some(term),
            Message::Run(_) => None,
        }
    }

    #[inline]
    pub(super) fn run_at_cursor(&mut self) -> Option<&mut List> {
        self.table.as_mut()?.run_at_cursor()
    }

    #[inline]
    pub(super) fn end(&self) -> Marker {
        let serial = self.table.as_ref().map_or(0, |table| table.serial);
        Marker { key: ORDINARY | serial, since: serial }
    }

    #[inline]
    pub(super) fn position(&self) -> Marker {
        self.at_cursor().map_or(self.end(), |entry| Marker { key: entry.key, ..self.end() })
    }

    /// Whether the cursor is on the marker's message, and nothing has been added since.
    #[inline]
    pub(super) fn is_at(&self, marker: Marker) -> bool {
        self.position() == marker
    }

    pub(super) fn seek(&mut self, marker: Marker) -> bool {
        self.table.iter_mut().for_each(|table| table.seek(marker));
        self.at_cursor().is_some_and(|entry| entry.key == marker.key)
    }

    #[inline]
    pub(super) fn skip(&mut self) {
        self.table.iter_mut().for_each(|table| table.skip());
    }

    #[inline]
    pub(super) fn rewind(&mut self) {
        self.table.iter_mut().for_each(|table| table.rewind());
    }

    #[inline]
    pub(super) fn remove(&mut self, keep: bool, account: &Account) -> Option<(Word, Weight)> {
        let table = self.table.as_mut()?;
        table.remove(keep).inspect(|_| table.shrink(account))
    }

    /// Makes room for the entries that the `add_` methods need.
    #[inline]
    pub(super) fn reserve(&mut self, more: usize, account: &Account) -> Result<(), AllocError> {
        match &mut self.table {
            Some(table) => table.reserve(more, account),
            none => none.insert(try_box(Table::new())?).reserve(more, account),
        }
    }

    /// Adds an entry at the end, with `keys` keys.
    #[inline]
    fn add(&mut self, message: Message, keys: usize) {
        if let Some(table) = &mut self.table {
            table.entries.push_back(Entry { key: ORDINARY | table.serial, message });
            table.serial += keys as u64;
        }
    }

    #[inline]
    pub(super) fn add_last(&mut self, term: Word, weight: Weight) {
        self.add(Message::Term(term, weight), 1);
    }

    /// Adds up to `most` arrivals, whose oldest is on top.
    pub(super) fn add_run(&mut self, run: List, most: usize) {
        if !run.is_empty() {
            self.add(Message::Run(run), most);
        }
    }

    /// Adds the term of the arrival that was at the cursor.
    #[inline]
    pub(super) fn add_at_cursor(&mut self, term: Word, weight: Weight, account: &Account) {
        match &mut self.table {
            Some(table) if table.at_cursor().is_some() => {
                table.add_from_run(Message::Term(term, weight), account)
            }
            _ => self.add_last(term, weight),
        }
    }

    pub(super) fn add_priority(&mut self, single: List) {
        if let Some(table) = &mut self.table {
            let entry = Entry { key: table.serial, message: Message::Run(single) };
            table.serial += 1;
            table.add_priority(entry, ORDINARY | table.serial);
        }
    }

    pub(super) fn shorten_next_run<T>(
        &mut self,
        take: impl FnOnce(&mut List) -> Option<T>,
        account: &Account,
    ) -> Option<Option<T>> {
        let table = self.table.as_mut()?;
        table.shorten_next_run(take).inspect(|_| table.shrink(account))
    }

    /// Lets go of what an attempt has removed, and notes where the cursor is for the next.
    #[inline]
    pub(super) fn settle(&mut self, account: &Account) {
        let position = self.position();
        if let Some(table) = &mut self.table {
            table.forget_taken(position);
            table.shrink(account);
        }
    }

    pub(super) fn roll_back(&mut self, restored: impl FnMut(Weight)) {
        if let Some(table) = &mut self.table {
            table.restore_taken(restored);
        }
    }

    /// From now on the serial numbers go on through a [`trim`](Self::trim), as a marker needs.
    pub(super) fn keep_numbers(&mut self) {
        self.table.iter_mut().for_each(|table| table.is_marked = true);
    }

    pub(super) fn runs(&self) -> impl Iterator<Item = &List> {
        self.table.iter().flat_map(|table| table.runs())
    }

    pub(super) fn messages(&self) -> impl Iterator<Item = &Message> {
        self.table.iter().flat_map(|table| &table.entries).map(|entry| &entry.message)
    }

    pub(super) fn terms_mut(&mut self) -> impl Iterator<Item = &mut Word> {
        let entries = self.table.iter_mut().flat_map(|table| &mut table.entries);
        entries.filter_map(|entry| match &mut entry.message {
            Message::Term(term, _) => Some(term),
            Message::Run(_) => None,
        })
    }

    pub(super) fn trim(&mut self, account: &Account) {
        match self.table.as_mut().filter(|table| table.entries.is_empty()) {
            Some(table) if table.is_marked => _ = table.resize(0, account),
            Some(_) => _ = self.free(account),
            None => {}
        }
    }

    /// Frees the table, and returns the arrivals that were in it.
    #[inline]
    pub(super) fn free(&mut self, account: &Account) -> List {
        let mut unread = List::default();
        if let Some(mut table) = self.table.take() {
            account.release(table.charged_bytes());
            for run in table.entries.iter_mut().filter_map(|entry| entry.message.as_run()) {
                mem::take(run).pour_into(&mut unread);
            }
        }
        unread
    }
}
