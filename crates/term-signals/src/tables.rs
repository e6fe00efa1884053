//! Hash tables that can fail to grow and that shrink again, and the locks around them.

use std::hash::Hash;
use std::sync::PoisonError;

#[cfg(loom)]
pub(crate) use loom::sync;
#[cfg(not(loom))]
pub(crate) use std::sync;
use sync::{Mutex, MutexGuard};

use crate::error::Result;

#[cfg(not(loom))]
pub(crate) type HashMap<K, V> = hashbrown::HashMap<K, V>;

/// Loom replays a run, so the order of a table must depend on neither a seed nor the keys.
#[cfg(loom)]
pub(crate) type HashMap<K, V> = hashbrown::HashMap<K, V, std::hash::BuildHasherDefault<Constant>>;

#[cfg(loom)]
#[derive(Default)]
pub(crate) struct Constant;

#[cfg(loom)]
impl std::hash::Hasher for Constant {
    fn write(&mut self, _: &[u8]) {}

    fn finish(&self) -> u64 {
        0
    }
}

/// No lock of this crate is held while the host's code runs, so poison means nothing.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Makes room for one more entry.
pub(crate) fn reserve<K: Hash + Eq, V>(table: &mut HashMap<K, V>) -> Result<()> {
    table.try_reserve(1).or(Err(runtime::Error::OutOfMemory.into()))
}

/// Takes out an entry, and moves to a smaller table if most of this one is empty and there is memory.
pub(crate) fn take<K: Hash + Eq, V>(table: &mut HashMap<K, V>, key: K) -> Option<V> {
    let value = table.remove(&key)?;
    if table.capacity() > 8 * table.len().max(2) {
        let mut smaller = HashMap::default();
        if smaller.try_reserve(2 * table.len()).is_ok() {
            smaller.extend(table.drain());
            *table = smaller;
        }
    }
    Some(value)
}

/// The items in a vector.
pub(crate) fn gather<T>(items: impl Iterator<Item = T>) -> Result<Vec<T>> {
    let mut all = Vec::new();
    all.try_reserve_exact(items.size_hint().1.unwrap_or(0))?;
    all.extend(items);
    Ok(all)
}

const SHARDS: usize = if cfg!(loom) { 1 } else { 64 };

/// A thread draws pids and references in runs. This many neighbours share a shard, so that a thread
/// stays in one for a while.
const NEIGHBOURS: u64 = 128;

/// A table by the number of a pid or a reference, for all threads.
pub(crate) struct Registry<V>([Shard<V>; SHARDS]);

#[repr(align(128))]
struct Shard<V>(Mutex<HashMap<u64, V>>);

impl<V: Clone> Registry<V> {
    pub(crate) fn new() -> Registry<V> {
        Registry(std::array::from_fn(|_| Shard(Mutex::new(HashMap::default()))))
    }

    fn shard(&self, number: u64) -> MutexGuard<'_, HashMap<u64, V>> {
        lock(&self.0[(number / NEIGHBOURS) as usize % SHARDS].0)
    }

    pub(crate) fn insert(&self, number: u64, value: V) -> Result<()> {
        let mut shard = self.shard(number);
        reserve(&mut shard)?;
        shard.insert(number, value);
        Ok(())
    }

    pub(crate) fn get(&self, number: u64) -> Option<V> {
        self.shard(number).get(&number).cloned()
    }

    pub(crate) fn remove(&self, number: u64) -> Option<V> {
        take(&mut self.shard(number), number)
    }

    pub(crate) fn len(&self) -> usize {
        self.0.iter().map(|shard| lock(&shard.0).len()).sum()
    }
}
