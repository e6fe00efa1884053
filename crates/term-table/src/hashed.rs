//! The entries of a set or bag, whose hints are their keys' hashes.
//!
//! They are traversed in the order of hash and then key. That gives every key a place, whether it is
//! in the table or not, and no write changes the order of the others.
//!
//! Invariant: `order`, once a traversal has asked for it, holds the hash of each entry.

use std::cmp::Ordering;

use hashbrown::HashTable;
use runtime::{Error, Result, Term, TermHasher};

use crate::entry::{Entry, with_key};
use crate::tree::{Direction, Tree};

#[derive(Default)]
pub(crate) struct Hashed {
    hasher: TermHasher,
    entries: HashTable<Entry>,
    order: Option<Tree<u64>>,
}

fn hint(entry: &Entry) -> u64 {
    entry.hint
}

fn add_to(order: &mut Tree<u64>, hash: u64) -> Result<()> {
    let (path, _) = order.search(|other| Ok(other.cmp(&hash).then(Ordering::Less)))?;
    order.insert(path, hash)
}

impl Hashed {
    /// An empty index with the same order.
    pub(crate) fn emptied(&self) -> Hashed {
        Hashed { hasher: self.hasher, ..Hashed::default() }
    }

    #[inline]
    pub(crate) fn hash(&self, key: Term<'_>) -> Result<u64> {
        self.hasher.hash(key)
    }

    /// The entry of `key`, and its bucket.
    #[inline]
    pub(crate) fn find(
        &self,
        hash: u64,
        key: Term<'_>,
        key_index: usize,
    ) -> Result<Option<(usize, &Entry)>> {
        let mut outcome = Ok(true);
        let bucket = self.entries.find_bucket_index(hash, |entry| {
            entry.hint == hash && {
                outcome = with_key(entry.first(), key_index, |stored| stored.try_eq(key));
                outcome != Ok(false)
            }
        });
        outcome.map(|_| bucket.and_then(|bucket| Some((bucket, self.entries.get_bucket(bucket)?))))
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, bucket: usize) -> Option<&mut Entry> {
        self.entries.get_bucket_mut(bucket)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter()
    }

    #[inline]
    pub(crate) fn insert(&mut self, entry: Entry) -> Result<()> {
        self.entries.try_reserve(1, hint).or(Err(Error::OutOfMemory))?;
        self.order.as_mut().map_or(Ok(()), |order| add_to(order, entry.hint))?;
        self.entries.insert_unique(entry.hint, entry, hint);
        Ok(())
    }

    #[inline]
    pub(crate) fn remove(&mut self, bucket: usize) -> Option<Entry> {
        let (entry, _) = self.entries.get_bucket_entry(bucket).ok()?.remove();
        if let Some(order) = &mut self.order
            && let Ok((path, Some(_))) = order.search(|other| Ok(other.cmp(&entry.hint)))
        {
            order.remove(path);
        }
        if self.entries.num_buckets() > 5 * self.entries.len() + 16 {
            self.shrink();
        }
        Some(entry)
    }

    /// With no memory for a smaller table, the large one stays.
    #[cold]
    fn shrink(&mut self) {
        let mut smaller = HashTable::new();
        if smaller.try_reserve(self.entries.len() * 5 / 4, hint).is_ok() {
            self.entries
                .drain()
                .for_each(|entry| _ = smaller.insert_unique(entry.hint, entry, hint));
            self.entries = smaller;
        }
    }

    pub(crate) fn has_order(&self) -> bool {
        self.order.is_some()
    }

    pub(crate) fn make_order(&mut self) -> Result<()> {
        if self.order.is_none() {
            let mut order = Tree::new();
            self.entries.iter().try_for_each(|entry| add_to(&mut order, entry.hint))?;
            self.order = Some(order);
        }
        Ok(())
    }

    /// The entry after `key`, or the first. The order has been made.
    pub(crate) fn after(&self, key: Option<Term<'_>>, key_index: usize) -> Result<Option<&Entry>> {
        let hash = key.map(|key| self.hash(key)).transpose()?;
        if let Some(hash) = hash
            && let Some(entry) = self.least(hash, key, key_index)?
        {
            return Ok(Some(entry));
        }
        let Some(order) = &self.order else { return Ok(None) };
        let next = order.beyond(Direction::Up, |&other| Ok(Some(other).cmp(&hash)))?;
        next.map_or(Ok(None), |&hash| self.least(hash, None, key_index))
    }

    /// Of the entries with this hash, that with the least key `above` another.
    fn least(
        &self,
        hash: u64,
        above: Option<Term<'_>>,
        key_index: usize,
    ) -> Result<Option<&Entry>> {
        let order = |entry: &Entry, key: Term<'_>| {
            with_key(entry.first(), key_index, |own| own.try_cmp(key))
        };
        let mut least = None::<&Entry>;
        for entry in self.entries.iter_hash(hash).filter(|entry| entry.hint == hash) {
            let is_less = |than: &Entry| with_key(than.first(), key_index, |key| order(entry, key));
            if above.map_or(Ok(Ordering::Greater), |key| order(entry, key))?.is_gt()
                && least.map_or(Ok(Ordering::Less), is_less)?.is_lt()
            {
                least = Some(entry);
            }
        }
        Ok(least)
    }
}
