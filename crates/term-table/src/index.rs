//! Finds the entry of a key, in a table of any kind.

use std::cmp::Ordering;

use runtime::{Result, Term};

use crate::entry::{Entry, with_key};
use crate::hashed::Hashed;
use crate::options::{TableKind, TableOptions};
use crate::tree::{Direction, Path, Tree};

/// In an ordered set, the hint of a key that is no integer of 64 bits. That of another is its value.
const NO_HINT: u64 = i64::MIN.cast_unsigned();

pub(crate) struct Index {
    key_index: usize,
    entries: Entries,
}

enum Entries {
    Hashed(Hashed),
    Ordered(Tree<Entry>),
}

/// Where a key is or belongs, until the next insertion or removal.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) hint: u64,
    spot: Spot,
}

#[derive(Clone, Copy)]
enum Spot {
    Bucket(Option<usize>),
    Path(Path, bool),
}

#[inline]
fn value_hint(key: Term<'_>) -> u64 {
    key.as_i64().map_or(NO_HINT, i64::cast_unsigned)
}

impl Index {
    pub(crate) fn new(options: TableOptions) -> Index {
        let entries = match options.kind {
            TableKind::OrderedSet => Entries::Ordered(Tree::new()),
            _ => Entries::Hashed(Hashed::default()),
        };
        Index { key_index: options.key_index, entries }
    }

    /// An empty index that is traversed in the same order.
    pub(crate) fn emptied(&self) -> Index {
        let entries = match &self.entries {
            Entries::Hashed(hashed) => Entries::Hashed(hashed.emptied()),
            Entries::Ordered(_) => Entries::Ordered(Tree::new()),
        };
        Index { entries, ..*self }
    }

    #[inline(always)]
    fn order(&self, entry: &Entry, key: Term<'_>, hint: u64) -> Result<Ordering> {
        if hint != NO_HINT && entry.hint != NO_HINT {
            return Ok(entry.hint.cast_signed().cmp(&hint.cast_signed()));
        }
        with_key(entry.first(), self.key_index, |stored| stored.arithmetic_cmp(key))
    }

    #[inline]
    pub(crate) fn locate(&self, key: Term<'_>) -> Result<(Place, Option<&Entry>)> {
        Ok(match &self.entries {
            Entries::Hashed(hashed) => {
                let hint = hashed.hash(key)?;
                let (bucket, entry) = hashed.find(hint, key, self.key_index)?.unzip();
                (Place { hint, spot: Spot::Bucket(bucket) }, entry)
            }
            Entries::Ordered(tree) => {
                let hint = value_hint(key);
                let (path, entry) = tree.search(|entry| self.order(entry, key, hint))?;
                (Place { hint, spot: Spot::Path(path, entry.is_some()) }, entry)
            }
        })
    }

    #[inline]
    pub(crate) fn get(&self, key: Term<'_>) -> Result<Option<&Entry>> {
        Ok(self.locate(key)?.1)
    }

    #[inline]
    pub(crate) fn at(&mut self, place: Place) -> Option<&mut Entry> {
        match (&mut self.entries, place.spot) {
            (Entries::Hashed(hashed), Spot::Bucket(bucket)) => hashed.get_mut(bucket?),
            (Entries::Ordered(tree), Spot::Path(path, true)) => Some(tree.get_mut(path)),
            _ => None,
        }
    }

    /// Adds an entry at a place that has none.
    #[inline]
    pub(crate) fn insert(&mut self, place: Place, entry: Entry) -> Result<()> {
        match (&mut self.entries, place.spot) {
            (Entries::Hashed(hashed), _) => hashed.insert(entry),
            (Entries::Ordered(tree), Spot::Path(path, _)) => tree.insert(path, entry),
            (Entries::Ordered(_), Spot::Bucket(_)) => unreachable!("a tree gives only paths"),
        }
    }

    #[inline]
    pub(crate) fn remove(&mut self, place: Place) -> Option<Entry> {
        match (&mut self.entries, place.spot) {
            (Entries::Hashed(hashed), Spot::Bucket(bucket)) => hashed.remove(bucket?),
            (Entries::Ordered(tree), Spot::Path(path, true)) => Some(tree.remove(path)),
            _ => None,
        }
    }

    pub(crate) fn try_for_each<'a>(
        &'a self,
        mut visit: impl FnMut(&'a Entry) -> Result<()>,
    ) -> Result<()> {
        match &self.entries {
            Entries::Hashed(hashed) => hashed.iter().try_for_each(visit),
            Entries::Ordered(tree) => tree.try_for_each(&mut visit),
        }
    }

    /// Whether [`beyond`](Self::beyond) can be asked.
    pub(crate) fn has_order(&self) -> bool {
        !matches!(&self.entries, Entries::Hashed(hashed) if !hashed.has_order())
    }

    pub(crate) fn make_order(&mut self) -> Result<()> {
        if let Entries::Hashed(hashed) = &mut self.entries { hashed.make_order() } else { Ok(()) }
    }

    /// The next entry from `key`, or from the far end. Only an ordered set has two directions.
    pub(crate) fn beyond(
        &self,
        key: Option<Term<'_>>,
        direction: Direction,
    ) -> Result<Option<&Entry>> {
        match (&self.entries, key) {
            (Entries::Hashed(hashed), key) => hashed.after(key, self.key_index),
            (Entries::Ordered(tree), Some(key)) => {
                let hint = value_hint(key);
                tree.beyond(direction, |entry| self.order(entry, key, hint))
            }
            (Entries::Ordered(tree), None) => {
                let up = direction == Direction::Up;
                tree.beyond(direction, |_| Ok(if up { Ordering::Greater } else { Ordering::Less }))
            }
        }
    }
}
