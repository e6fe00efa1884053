//! From a pid to its mailbox.
//!
//! The pids of one [batch](BATCH) are in one shard. So a thread that spawns stays in one shard for a
//! while, and other threads are mostly in others.

use std::any::Any;
use std::collections::VecDeque;
use std::hash::Hash;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard};

use hashbrown::HashMap;
use heap_blocks::{Shared, discard_panic};

use crate::error::{Error, Result, no_room};
use crate::tables::board::{Board, BoardRef};
use crate::tables::identifiers::Pid;
use crate::tables::numbers::BATCH;
use crate::tables::{contacts, locked};

const SHARDS: usize = 64;

/// Holds a value for the weak addresses of one process, until that ends.
pub(crate) type Anchor<T> = Shared<Mutex<Option<T>>>;

/// The mailboxes of a runtime's living processes, and the notes on them.
pub(crate) struct Directory<T>(Vec<Shard<T>>);

#[repr(align(128))]
struct Shard<T>(Mutex<Entries<T>>);

struct Entries<T> {
    /// By the number of the batch. None is empty.
    pages: HashMap<usize, Page>,
    len: usize,
    notes: HashMap<Pid, Notes<T>>,
}

/// What few processes have. A request is the host's code, so it is dropped only outside the lock.
struct Notes<T> {
    anchor: Option<Anchor<T>>,
    label: String,
    /// Oldest first, each with its number.
    requests: VecDeque<(u64, Box<dyn Any + Send>)>,
    issued: u64,
}

pub(crate) fn copy_of(text: &str) -> Result<String> {
    let mut copy = String::new();
    copy.try_reserve_exact(text.len())?;
    Ok(copy + text)
}

/// The living processes of one batch, which take two words each.
#[derive(Default)]
struct Page {
    /// A bit for each pid that is here.
    living: u128,
    /// In the order of their pids. Most come last, and many go first or last.
    inboxes: VecDeque<(msg::Address, BoardRef)>,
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
        _ = if index == 0 { self.inboxes.pop_front() } else { self.inboxes.remove(index) };
        let (mut smaller, len) = (VecDeque::new(), self.inboxes.len());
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
    fn notes(&mut self, pid: Pid) -> Result<&mut Notes<T>> {
        self.get(pid).ok_or(Error::ProcessEnded)?;
        if !self.notes.contains_key(&pid) {
            self.notes.try_reserve(1).map_err(no_room)?;
        }
        let (label, requests) = Default::default();
        Ok(self.notes.entry(pid).or_insert(Notes { anchor: None, label, requests, issued: 0 }))
    }

    fn label(&self, pid: Pid) -> &str {
        self.notes.get(&pid).map_or("", |notes| &notes.label)
    }

    #[inline]
    fn get(&self, pid: Pid) -> Option<&msg::Address> {
        self.entry(pid).map(|(inbox, _)| inbox)
    }

    #[inline]
    fn entry(&self, pid: Pid) -> Option<&(msg::Address, BoardRef)> {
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
        let empty = || Entries { pages: HashMap::new(), len: 0, notes: HashMap::new() };
        let mut shards = Vec::new();
        shards.try_reserve_exact(SHARDS)?;
        shards.resize_with(SHARDS, || Shard(Mutex::new(empty())));
        Ok(Directory(shards))
    }

    #[inline]
    fn shard(&self, pid: Pid) -> MutexGuard<'_, Entries<T>> {
        locked(self.0[pid.0 / BATCH % SHARDS].0.lock())
    }

    pub(crate) fn insert(&self, pid: Pid, inbox: &msg::Address, board: BoardRef) -> Result<()> {
        let mut shard = self.shard(pid);
        shard.pages.try_reserve(1).map_err(no_room)?;
        let page = shard.pages.entry(pid.0 / BATCH).or_default();
        if let Err(error) = page.inboxes.try_reserve(1) {
            shard.remove(pid);
            return Err(error.into());
        }
        let (Ok(index) | Err(index)) = page.find(pid);
        match (inbox.clone(), board) {
            entry if index == page.inboxes.len() => page.inboxes.push_back(entry),
            entry => page.inboxes.insert(index, entry),
        }
        page.living |= bit(pid);
        shard.len += 1;
        Ok(())
    }

    /// The process still has its mailbox and its runtime, so neither is dropped here.
    pub(crate) fn remove(&self, pid: Pid) {
        let mut shard = self.shard(pid);
        shard.remove(pid);
        if !shard.notes.is_empty()
            && let Some(notes) = take(&mut shard.notes, &pid)
        {
            notes.anchor.iter().for_each(|anchor| *locked(anchor.lock()) = None);
            drop(shard);
            // The rest of the process must be freed, whatever dropping a request does.
            catch_unwind(AssertUnwindSafe(|| drop(notes))).unwrap_or_else(discard_panic);
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.0.iter().map(|shard| locked(shard.0.lock()).len).sum()
    }

    pub(crate) fn get(&self, pid: Pid) -> Option<msg::Address> {
        self.shard(pid).get(pid).cloned()
    }

    /// [`get`](Self::get), after giving `warm` the address of the process's board.
    #[inline]
    pub(crate) fn get_warm(&self, pid: Pid, warm: impl FnOnce(usize)) -> Option<msg::Address> {
        let shard = self.shard(pid);
        let (inbox, board) = shard.entry(pid)?;
        warm(board.address());
        Some(inbox.clone())
    }

    /// The anchor of a living process, which holds a clone of `value` if it is new.
    pub(crate) fn anchor(&self, pid: Pid, value: &T) -> Result<Option<Anchor<T>>>
    where
        T: Clone,
    {
        let mut shard = self.shard(pid);
        let Some(notes) = shard.get(pid).is_some().then(|| shard.notes(pid)).transpose()? else {
            return Ok(None);
        };
        if notes.anchor.is_none() {
            notes.anchor = Some(Shared::new(Mutex::new(Some(value.clone())))?);
        }
        Ok(notes.anchor.clone())
    }

    /// Lends each process's inbox, board and label, holding one shard's lock at a time.
    pub(crate) fn try_for_each(
        &self,
        mut visit: impl FnMut(Pid, &msg::Address, &Board, &str) -> Result<()>,
    ) -> Result<()> {
        for shard in self.0.iter().map(|shard| locked(shard.0.lock())) {
            for (batch, page) in &shard.pages {
                let pids = (0..BATCH).map(|index| Pid(batch * BATCH + index));
                let mut living = pids.filter(|&pid| page.living & bit(pid) != 0).zip(&page.inboxes);
                living.try_for_each(|(pid, (inbox, board))| {
                    visit(pid, inbox, board, shard.label(pid))
                })?;
            }
        }
        Ok(())
    }

    /// The same for one.
    pub(crate) fn visit<R>(
        &self,
        pid: Pid,
        visit: impl FnOnce(Pid, &msg::Address, &Board, &str) -> Result<R>,
    ) -> Result<R> {
        let shard = self.shard(pid);
        let (inbox, board) = shard.entry(pid).ok_or(Error::ProcessEnded)?;
        visit(pid, inbox, board, shard.label(pid))
    }

    pub(crate) fn set_label(&self, pid: Pid, label: &str) -> Result<()> {
        let label = copy_of(label)?;
        self.shard(pid).notes(pid).map(|notes| notes.label = label)
    }

    /// Queues a request, raises the flag for it, and gives its number.
    pub(crate) fn request(&self, pid: Pid, work: Box<dyn Any + Send>) -> Result<u64> {
        let mut shard = self.shard(pid);
        let notes = shard.notes(pid)?;
        notes.requests.try_reserve(1)?;
        notes.issued += 1;
        let number = notes.issued;
        notes.requests.push_back((number, work));
        shard.entry(pid).into_iter().for_each(|(_, board)| board.is_asked.store(1, Relaxed));
        Ok(number)
    }

    pub(crate) fn requests(&self, pid: Pid) -> usize {
        self.shard(pid).notes.get(&pid).map_or(0, |notes| notes.requests.len())
    }

    /// Takes out the request with this number, or with `None` the oldest.
    pub(crate) fn withdraw(&self, pid: Pid, number: Option<u64>) -> Option<Box<dyn Any + Send>> {
        let mut shard = self.shard(pid);
        let requests = &mut shard.notes.get_mut(&pid)?.requests;
        let find = |number| requests.binary_search_by_key(&number, |request| request.0).ok();
        let (_, work) = requests.remove(number.map_or(Some(0), find)?)?;
        if requests.is_empty() {
            *requests = VecDeque::new();
        }
        Some(work)
    }
}

impl<T> Drop for Directory<T> {
    fn drop(&mut self) {
        contacts::forget_ended();
    }
}
