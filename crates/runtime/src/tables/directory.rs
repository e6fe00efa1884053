//! From a pid to its mailbox.
//!
//! The pids of one [batch](BATCH) are in one shard. So a thread that spawns stays in one shard for a
//! while, and other threads are mostly in others.

use std::hash::Hash;
use std::sync::{Mutex, MutexGuard};

use hashbrown::HashMap;
use heap_blocks::Shared;

use crate::error::{Result, no_room};
use crate::tables::identifiers::Pid;
use crate::tables::numbers::BATCH;
use crate::tables::{contacts, locked};

const SHARDS: usize = 64;

/// Holds a value for the weak addresses of one process, until that ends.
pub(crate) type Anchor<T> = Shared<Mutex<Option<T>>>;

/// The mailboxes of a runtime's living processes, and their anchors.
pub(crate) struct Directory<T>(Vec<Shard<T>>);

#[repr(align(128))]
struct Shard<T>(Mutex<Entries<T>>);

struct Entries<T> {
    /// By the number of the batch. None is empty.
    pages: HashMap<usize, Page>,
    len: usize,
    anchors: HashMap<Pid, Anchor<T>>,
}

/// The living processes of one batch, which take a word each.
#[derive(Default)]
struct Page {
    /// A bit for each pid that is here.
    living: u128,
    /// In the order of their pids.
    inboxes: Vec<msg::Address>,
}

const _: () = assert!(BATCH == u128::BITS as usize);

impl Page {
    /// The index of `pid`, or else where it belongs.
    #[inline]
    fn find(&self, pid: Pid) -> Result<usize, usize> {
        let index = (self.living & (bit(pid) - 1)).count_ones() as usize;
        if self.living & bit(pid) != 0 { Ok(index) } else { Err(index) }
    }

    /// Says whether it was here.
    #[inline]
    fn remove(&mut self, pid: Pid) -> bool {
        let Ok(index) = self.find(pid) else { return false };
        self.living ^= bit(pid);
        self.inboxes.remove(index);
        let (mut smaller, len) = (Vec::new(), self.inboxes.len());
        if len > 0 && self.inboxes.capacity() > 16 * len && smaller.try_reserve_exact(len).is_ok() {
            smaller.append(&mut self.inboxes);
            self.inboxes = smaller;
        }
        true
    }
}

#[inline]
fn bit(pid: Pid) -> u128 {
    1 << (pid.0 % BATCH)
}

impl<T> Entries<T> {
    #[inline]
    fn get(&self, pid: Pid) -> Option<&msg::Address> {
        let page = self.pages.get(&(pid.0 / BATCH))?;
        page.inboxes.get(page.find(pid).ok()?)
    }

    #[inline]
    fn remove(&mut self, pid: Pid) {
        let Some(page) = self.pages.get_mut(&(pid.0 / BATCH)) else { return };
        self.len -= usize::from(page.remove(pid));
        if page.living == 0 {
            take(&mut self.pages, &(pid.0 / BATCH));
        }
    }
}

/// Takes out an entry, and moves to a smaller table if most of this one is empty and there is memory.
#[inline]
fn take<K: Hash + Eq, V>(table: &mut HashMap<K, V>, key: &K) -> Option<V> {
    let value = table.remove(key)?;
    if table.capacity() > 8 * table.len().max(4) {
        let mut smaller = HashMap::new();
        if smaller.try_reserve(2 * table.len()).is_ok() {
            smaller.extend(table.drain());
            *table = smaller;
        }
    }
    Some(value)
}

impl<T> Directory<T> {
    /// The shards have memory of their own, as they would fill much of a small stack on their way.
    pub(crate) fn new() -> Result<Directory<T>> {
        let empty = || Entries { pages: HashMap::new(), len: 0, anchors: HashMap::new() };
        let mut shards = Vec::new();
        shards.try_reserve_exact(SHARDS)?;
        shards.resize_with(SHARDS, || Shard(Mutex::new(empty())));
        Ok(Directory(shards))
    }

    #[inline]
    fn shard(&self, pid: Pid) -> MutexGuard<'_, Entries<T>> {
        locked(self.0[pid.0 / BATCH % SHARDS].0.lock())
    }

    pub(crate) fn insert(&self, pid: Pid, inbox: &msg::Address) -> Result<()> {
        let mut shard = self.shard(pid);
        shard.pages.try_reserve(1).map_err(no_room)?;
        let page = shard.pages.entry(pid.0 / BATCH).or_default();
        if let Err(error) = page.inboxes.try_reserve(1) {
            shard.remove(pid);
            return Err(error.into());
        }
        let (Ok(index) | Err(index)) = page.find(pid);
        page.inboxes.insert(index, inbox.clone());
        page.living |= bit(pid);
        shard.len += 1;
        Ok(())
    }

    /// The process still has its mailbox and its runtime, so neither is dropped here.
    pub(crate) fn remove(&self, pid: Pid) {
        let mut shard = self.shard(pid);
        shard.remove(pid);
        if !shard.anchors.is_empty()
            && let Some(anchor) = take(&mut shard.anchors, &pid)
        {
            *locked(anchor.lock()) = None;
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.0.iter().map(|shard| locked(shard.0.lock()).len).sum()
    }

    pub(crate) fn get(&self, pid: Pid) -> Option<msg::Address> {
        self.shard(pid).get(pid).cloned()
    }

    /// The anchor of a living process, which holds a clone of `value` if it is new.
    pub(crate) fn anchor(&self, pid: Pid, value: &T) -> Result<Option<Anchor<T>>>
    where
        T: Clone,
    {
        let mut shard = self.shard(pid);
        if shard.get(pid).is_some() && !shard.anchors.contains_key(&pid) {
            shard.anchors.try_reserve(1).map_err(no_room)?;
            shard.anchors.insert(pid, Shared::new(Mutex::new(Some(value.clone())))?);
        }
        Ok(shard.anchors.get(&pid).cloned())
    }
}

impl<T> Drop for Directory<T> {
    fn drop(&mut self) {
        contacts::forget_ended();
    }
}
