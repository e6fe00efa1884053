//! The hash table of a process's dictionary.
//!
//! It lies outside the heap, and its keys and values are roots. A hash is of a key's content, so a
//! collection moves the keys and no entry.

use hashbrown::HashTable;
use heap_blocks::units::{Bytes, Words};
use heap_blocks::{Charge, Limit};

use crate::error::{Error, Result};
use crate::heap::Heap;
use crate::term::Term;
use crate::term::hasher::TermHasher;
use crate::term::map::Map;

const LEAST_ROOM: usize = 3;

/// A table shrinks once it has this many times the room that it needs.
const MOST_SLACK: usize = 8;

/// What an entry counts as against the heap's budget: its key and its value.
const BUDGETED: Bytes = Words(2).bytes();

struct Entry<'h> {
    /// Kept so that growing the table reads no key, and cannot fail half way.
    hash: u64,
    key: Term<'h>,
    value: Term<'h>,
}

pub(super) struct DictionaryTable<'h> {
    hasher: TermHasher,
    entries: HashTable<Entry<'h>>,
    /// The same entries as a map. It is no root: it lasts only until the next collection.
    pub(super) as_map: Option<Map<'h>>,
    charge: Charge,
}

impl<'h> DictionaryTable<'h> {
    pub(super) fn new(heap: &Heap<'h>) -> DictionaryTable<'h> {
        let (hasher, charge) = (TermHasher::new(), Charge::empty(heap.runtime().account()));
        DictionaryTable { hasher, entries: HashTable::new(), as_map: None, charge }
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (Term<'h>, Term<'h>)> {
        self.entries.iter().map(|entry| (entry.key, entry.value))
    }

    /// Every key and value. They may be replaced only by equal terms.
    #[inline]
    pub(super) fn for_each_slot(&mut self, mut visit: impl FnMut(&mut Term<'h>)) {
        for entry in &mut self.entries {
            visit(&mut entry.key);
            visit(&mut entry.value);
        }
    }

    /// The hash of `key`, and its entry if it has one.
    #[inline(always)]
    fn find(&mut self, key: Term<'h>) -> Result<(u64, Option<&mut Entry<'h>>)> {
        let (hash, mut failed) = (self.hasher.hash(key)?, false);
        let found = self.entries.find_mut(hash, |entry| {
            entry.hash == hash
                && entry.key.try_eq(key).inspect_err(|_| failed = true).unwrap_or(true)
        });
        if failed { Err(Error::OutOfMemory) } else { Ok((hash, found)) }
    }

    #[inline(always)]
    pub(super) fn get(&mut self, key: Term<'h>) -> Result<Option<Term<'h>>> {
        Ok(self.find(key)?.1.map(|entry| entry.value))
    }

    #[inline(always)]
    pub(super) fn put(
        &mut self,
        heap: &Heap<'h>,
        key: Term<'h>,
        value: Term<'h>,
    ) -> Result<Option<Term<'h>>> {
        match self.find(key)? {
            (_, Some(entry)) => Ok(Some(std::mem::replace(&mut entry.value, value))),
            (hash, None) => self.add(heap, Entry { hash, key, value }).map(|()| None),
        }
    }

    fn add(&mut self, heap: &Heap<'h>, entry: Entry<'h>) -> Result<()> {
        if let Some(budget) = heap.gc.with(|gc| gc.options().max_heap_bytes) {
            Limit::Heap.check((BUDGETED * (self.len() + 1)).0, budget)?;
        }
        if self.len() == self.entries.capacity() {
            self.rebuild(heap, self.len() + self.len() / 2 + LEAST_ROOM)?;
        }
        self.entries.insert_unique(entry.hash, entry, |entry| entry.hash);
        Ok(())
    }

    pub(super) fn erase(&mut self, heap: &Heap<'h>, key: Term<'h>) -> Result<Option<Term<'h>>> {
        let (hash, Some(&mut Entry { key, value, .. })) = self.find(key)? else { return Ok(None) };
        if let Ok(entry) =
            self.entries.find_entry(hash, |entry| entry.key.to_word() == key.to_word())
        {
            entry.remove();
        }
        let needed = self.len() + LEAST_ROOM;
        if self.entries.allocation_size() / MOST_SLACK > needed * size_of::<Entry<'h>>() {
            // Without memory for a smaller table, the larger one will do.
            let _ = self.rebuild(heap, 2 * needed);
        }
        Ok(Some(value))
    }

    /// Moves the entries to a table with room for `room`, which are at least as many.
    #[cold]
    fn rebuild(&mut self, heap: &Heap<'h>, room: usize) -> Result<()> {
        let (mut entries, hash) = (HashTable::new(), |entry: &Entry<'h>| entry.hash);
        entries.try_reserve(room, hash).map_err(|_| Error::OutOfMemory)?;
        self.charge_for(heap, Bytes(size_of::<Self>() + entries.allocation_size()))?;
        for entry in std::mem::replace(&mut self.entries, entries) {
            self.entries.insert_unique(entry.hash, entry, hash);
        }
        Ok(())
    }

    /// Ends the table, and takes it off the process's limit on tables.
    pub(super) fn release(mut self, heap: &Heap<'h>) {
        // A charge can always shrink.
        let _ = self.charge_for(heap, Bytes(0));
    }

    fn charge_for(&mut self, heap: &Heap<'h>, bytes: Bytes) -> Result<()> {
        let charge = &mut self.charge;
        heap.tables.with(|budget| budget.resize(charge, bytes))
    }
}
