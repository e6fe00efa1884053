//! The messages that have a place in the mailbox's order, and the cursor among them.
//!
//! Invariant: the first `taken` entries were removed in an attempt. The rest are sorted by key, and
//! `taken <= cursor <= entries.len()`. The account is charged for the capacity of `entries`.

use std::collections::VecDeque;
use std::mem;

use heap_blocks::{Account, AllocError, Ledger};
use term_abi::Word;

use crate::arrival::List;
use crate::weight::Weight;

/// A key is a serial number, with this bit unless the message has priority.
pub(super) const ORDINARY: u64 = 1 << 63;

/// The most entries that opening a message in a run may move.
const MAX_MOVED: usize = 32;

/// A place in the order of one mailbox's messages. It stays good whatever is removed or collected,
/// and holds no memory.
#[doc(hidden)] // For the workspace's own crates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Marker {
    pub(super) key: u64,
    /// The priority messages from this serial number on came after the marker was made.
    pub(super) since: u64,
}

impl Marker {
    const START: Marker = Marker { key: 0, since: 0 };

    pub(super) fn next(self) -> Marker {
        Marker { key: self.key + 1, ..self }
    }

    pub(super) fn without_priority(self) -> Marker {
        Marker { since: ORDINARY - 1, ..self }
    }
}

#[derive(Debug)]
pub(super) struct Entry {
    pub(super) key: u64,
    pub(super) message: Message,
}

#[derive(Debug)]
pub(super) enum Message {
    Term(Word, Weight),
    /// Arrivals, oldest on top, that are not in the heap yet. They have the keys from the entry's on.
    Run(List),
}

#[derive(Debug)]
pub(super) struct Table {
    pub(super) entries: VecDeque<Entry>,
    /// The next serial number.
    pub(super) serial: u64,
    /// A marker has been given out.
    pub(super) is_marked: bool,
    taken: usize,
    cursor: usize,
    /// The key that the cursor goes to when it has passed the priority messages.
    resume: u64,
    /// Where the cursor was when the attempt began.
    start: Marker,
}

impl Table {
    pub(super) fn new() -> Table {
        let entries = VecDeque::new();
        Table {
            entries,
            serial: 0,
            is_marked: false,
            taken: 0,
            cursor: 0,
            resume: ORDINARY,
            start: Marker::START,
        }
    }

    #[inline]
    pub(super) fn at_cursor(&self) -> Option<&Entry> {
        self.entries.get(self.cursor)
    }

    #[inline]
    pub(super) fn run_at_cursor(&mut self) -> Option<&mut List> {
        self.entries.get_mut(self.cursor)?.message.as_run()
    }

    /// The index of the first unremoved entry whose key is `key` or greater.
    fn find(&self, key: u64) -> usize {
        let (mut low, mut high) = (self.taken, self.entries.len());
        while low < high {
            let middle = low.midpoint(high);
            if self.entries[middle].key < key { low = middle + 1 } else { high = middle }
        }
        low
    }

    fn is_on_priority(&self) -> bool {
        self.at_cursor().is_some_and(|entry| entry.key < ORDINARY)
    }

    pub(super) fn seek(&mut self, Marker { key, since }: Marker) {
        (self.cursor, self.resume) = (self.find(key.min(since)), key.max(ORDINARY));
        if !self.is_on_priority() {
            (self.cursor, self.resume) = (self.find(key), ORDINARY);
        }
    }

    #[inline]
    pub(super) fn rewind(&mut self) {
        (self.cursor, self.resume) = (self.taken, ORDINARY);
    }

    #[inline]
    pub(super) fn skip(&mut self) {
        if let Some(Entry { message: Message::Term(..), .. }) = self.at_cursor() {
            self.cursor += 1;
            if self.resume != ORDINARY && !self.is_on_priority() {
                self.cursor = self.find(self.resume);
                self.resume = ORDINARY;
            }
        }
    }

    /// Takes out the term at the cursor, and rewinds. With `keep`, its entry joins the taken ones.
    #[inline]
    pub(super) fn remove(&mut self, keep: bool) -> Option<(Word, Weight)> {
        let Message::Term(term, weight) = self.at_cursor()?.message else { return None };
        if !keep && self.cursor == 0 {
            self.entries.pop_front();
        } else if !keep || self.cursor > self.taken {
            let entry = self.entries.remove(self.cursor);
            entry.into_iter().filter(|_| keep).for_each(|entry| self.entries.push_front(entry));
        }
        self.taken += usize::from(keep);
        self.rewind();
        Some((term, weight))
    }

    /// Lets go of the taken entries.
    pub(super) fn forget_taken(&mut self, start: Marker) {
        self.entries.drain(..self.taken);
        self.cursor -= mem::take(&mut self.taken);
        self.start = start;
    }

    /// Puts the taken entries and the cursor back, and tells `restored` of each message.
    pub(super) fn restore_taken(&mut self, mut restored: impl FnMut(Weight)) {
        let mut last_key = 0;
        for entry in self.entries.range(..self.taken) {
            last_key = last_key.max(entry.key);
            if let Message::Term(_, weight) = entry.message {
                restored(weight);
            }
        }
        let disordered = self.find(last_key);
        self.entries.make_contiguous()[..disordered].sort_unstable_by_key(|entry| entry.key);
        self.taken = 0;
        self.seek(self.start);
    }

    /// Adds a priority message. `end` is the key of the next ordinary one. There is room.
    pub(super) fn add_priority(&mut self, entry: Entry, end: u64) {
        let index = self.find(ORDINARY);
        if self.cursor >= index {
            self.resume = self.at_cursor().map_or(end, |entry| entry.key);
            self.cursor = index;
        }
        self.entries.insert(index, entry);
    }

    /// Adds the term of the arrival that has just left the run at the cursor. There is room.
    pub(super) fn add_from_run(&mut self, message: Message, account: &Account) {
        let run = &mut self.entries[self.cursor];
        if run.message.as_run().is_some_and(|rest| rest.is_empty()) {
            run.message = message;
            return;
        }
        let key = run.key;
        run.key += 1;
        self.entries.insert(self.cursor, Entry { key, message });
        if self.cursor.min(self.entries.len() - self.cursor) > MAX_MOVED {
            // Without the memory for it, opening the rest is only slower.
            _ = self.split_runs(account);
        }
    }

    /// Gives each arrival an entry of its own, so that opening it moves no other. The cursor is on a term.
    #[cold]
    fn split_runs(&mut self, account: &Account) -> Result<(), AllocError> {
        let arrivals: usize = self.runs().map(List::count).sum();
        let key = self.entries[self.cursor].key;
        self.reserve(arrivals, account)?;
        for _ in 0..self.entries.len() {
            match self.entries.pop_front() {
                Some(Entry { mut key, message: Message::Run(mut run) }) => {
                    while let Some(arrival) = run.pop() {
                        let message = Message::Run(List::of(arrival));
                        self.entries.push_back(Entry { key, message });
                        key += 1;
                    }
                }
                term => self.entries.extend(term),
            }
        }
        self.cursor = self.find(key);
        Ok(())
    }

    /// Lets `take` pop from the first run from the cursor on. Gives `None` if there is no such run.
    pub(super) fn shorten_next_run<T>(
        &mut self,
        take: impl FnOnce(&mut List) -> Option<T>,
    ) -> Option<Option<T>> {
        let rest = self.entries.range_mut(self.cursor..).enumerate();
        let (offset, key, run) = rest
            .filter_map(|(offset, entry)| Some((offset, &mut entry.key, entry.message.as_run()?)))
            .next()?;
        let taken = take(run);
        *key += u64::from(taken.is_some());
        if run.is_empty() {
            self.entries.remove(self.cursor + offset);
        }
        Some(taken)
    }

    pub(super) fn runs(&self) -> impl Iterator<Item = &List> {
        self.entries.iter().filter_map(|entry| match &entry.message {
            Message::Run(run) => Some(run),
            Message::Term(..) => None,
        })
    }

    #[inline]
    pub(super) fn reserve(&mut self, more: usize, account: &Account) -> Result<(), AllocError> {
        let (len, capacity) = (self.entries.len(), self.entries.capacity());
        if more <= capacity - len {
            return Ok(());
        }
        // It starts with no spare room: in a full account, a message leaves room for just one entry.
        self.resize((len + more).max(2 * capacity), account)
    }

    /// Moves to a smaller table if most of this one is empty, and there is memory for that.
    #[inline]
    pub(super) fn shrink(&mut self, account: &Account) {
        if self.entries.capacity() > 8 * self.entries.len().max(8) {
            _ = self.resize(2 * self.entries.len().max(8), account);
        }
    }

    #[cold]
    pub(super) fn resize(&mut self, capacity: usize, account: &Account) -> Result<(), AllocError> {
        let (mut entries, before) = (VecDeque::new(), self.charged_bytes());
        entries.try_reserve_exact(capacity)?;
        let after = entries.capacity() * size_of::<Entry>();
        account.charge(after.saturating_sub(before))?;
        account.release(before.saturating_sub(after));
        entries.append(&mut self.entries);
        self.entries = entries;
        Ok(())
    }

    pub(super) fn charged_bytes(&self) -> usize {
        self.entries.capacity() * size_of::<Entry>()
    }
}

impl Message {
    #[inline]
    pub(super) fn as_run(&mut self) -> Option<&mut List> {
        match self {
            Message::Run(run) => Some(run),
            Message::Term(..) => None,
        }
    }
}
