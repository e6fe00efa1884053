//! A runtime's persistent terms.
//!
//! An entry can hold resources, whose destructors are the host's code. So one that leaves the table
//! is dropped only after the lock is released.

use std::sync::RwLock;
use std::{mem, ptr};

use hashbrown::HashTable;
use heap_blocks::Shared;
use heap_blocks::units::{Bytes, Words};
use heap_gc::Parcel;

use crate::error::{Result, no_room};
use crate::tables::locked;
use crate::tables::overhead::{Overhead, hashed};

/// What an entry takes beside the cells of its terms.
const ENTRY_BYTES: Bytes = Bytes(hashed::<Entry>() + 2 * size_of::<(usize, Parcel)>());

#[derive(Default)]
pub(crate) struct Store {
    entries: RwLock<HashTable<Entry>>,
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) hash: u64,
    pub(crate) key: Shared<Parcel>,
    pub(crate) value: Shared<Parcel>,
}

/// A key to look for.
pub(crate) trait Probe {
    fn hash(&self) -> u64;

    fn equals(&self, key: &Parcel) -> Result<bool>;
}

impl Entry {
    pub(crate) fn bytes(&self) -> Bytes {
        ENTRY_BYTES + Words(self.key.as_words().len() + self.value.as_words().len()).bytes()
    }

    fn retire(&self) {
        self.key.retire();
        self.value.retire();
    }
}

fn find<'a>(entries: &'a HashTable<Entry>, probe: &impl Probe) -> Result<Option<&'a Entry>> {
    for entry in entries.iter_hash(probe.hash()).filter(|entry| entry.hash == probe.hash()) {
        if probe.equals(&entry.key)? {
            return Ok(Some(entry));
        }
    }
    Ok(None)
}

fn take(entries: &mut HashTable<Entry>, probe: &impl Probe) -> Result<Option<Entry>> {
    let Some(found) = find(entries, probe)?.map(ptr::from_ref) else { return Ok(None) };
    let entry = entries.find_entry(probe.hash(), |entry| ptr::eq(entry, found)).ok();
    Ok(entry.map(|entry| entry.remove().0).inspect(Entry::retire))
}

/// Without memory for a smaller table, the larger one will do.
fn shrink(entries: &mut HashTable<Entry>) {
    let (mut smaller, hash) = (HashTable::new(), |entry: &Entry| entry.hash);
    if entries.allocation_size() / 4 > entries.len().max(4) * hashed::<Entry>()
        && smaller.try_reserve(2 * entries.len(), hash).is_ok()
    {
        entries.drain().for_each(|entry| _ = smaller.insert_unique(entry.hash, entry, hash));
        *entries = smaller;
    }
}

impl Store {
    /// Calls `read`, which runs no code of the host's, on the entry that has this key.
    #[inline]
    pub(crate) fn read<R>(
        &self,
        key: &impl Probe,
        read: impl FnOnce(&Entry) -> R,
    ) -> Result<Option<R>> {
        let entries = locked(self.entries.read());
        Ok(find(&entries, key)?.map(read))
    }

    /// Stores `entry`, whose key is `key`, unless that has a value and `replace` is false.
    pub(crate) fn put(
        &self,
        overhead: &Overhead,
        key: &impl Probe,
        entry: Entry,
        replace: bool,
    ) -> Result<bool> {
        let _replaced;
        let mut entries = locked(self.entries.write());
        let exists = find(&entries, key)?.is_some();
        if exists && !replace {
            return Ok(false);
        }
        let bytes = if exists { Bytes(0) } else { ENTRY_BYTES };
        overhead.paying(bytes, || entries.try_reserve(1, |entry| entry.hash).map_err(no_room))?;
        _replaced = if exists { take(&mut entries, key)? } else { None };
        entries.insert_unique(entry.hash, entry, |entry| entry.hash);
        Ok(true)
    }

    pub(crate) fn erase(&self, overhead: &Overhead, key: &impl Probe) -> Result<bool> {
        let mut entries = locked(self.entries.write());
        let Some(_erased) = take(&mut entries, key)? else { return Ok(false) };
        shrink(&mut entries);
        drop(entries);
        overhead.release(ENTRY_BYTES);
        Ok(true)
    }

    pub(crate) fn clear(&self, overhead: &Overhead) {
        let erased = mem::take(&mut *locked(self.entries.write()));
        erased.iter().for_each(Entry::retire);
        overhead.release(ENTRY_BYTES * erased.len());
    }

    pub(crate) fn len(&self) -> usize {
        locked(self.entries.read()).len()
    }

    pub(crate) fn bytes(&self) -> Bytes {
        locked(self.entries.read()).iter().map(Entry::bytes).sum()
    }

    /// What the parcels are charged.
    pub(crate) fn parcel_bytes(&self) -> usize {
        let charged = |entry: &Entry| entry.key.charged_bytes() + entry.value.charged_bytes();
        locked(self.entries.read()).iter().map(charged).sum()
    }

    /// The entries of one moment.
    pub(crate) fn snapshot(&self) -> Result<Vec<Entry>> {
        let (mut all, entries) = (Vec::new(), locked(self.entries.read()));
        all.try_reserve_exact(entries.len())?;
        all.extend(entries.iter().cloned());
        Ok(all)
    }
}
