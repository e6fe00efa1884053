//! Objects whose entries last as long as their keys: ephemerons, weak maps and finalisers.
//!
//! None of them has [`Trace`], so that each is an object of its own and never part of another: a
//! collection finds it again by its slot. Only a heap makes one.

use std::collections::VecDeque;
use std::fmt;
use std::marker::PhantomData;

use hashbrown::HashMap;
use heap_blocks::AllocError;

use crate::key::Key;
use crate::objects::Stored;
use crate::waiters::Place;
use crate::{Admits, Error, Handle, Heap, Trace, Tracer};

/// Traces a value, and returns the bytes that it owns.
fn keep(value: &impl Trace, tracer: &mut Tracer<'_>) -> usize {
    value.trace(tracer);
    value.owned_bytes()
}

/// A value that is kept while its key is alive. The value does not keep the key alive, even if it
/// leads to it.
///
/// ```
/// let mut heap = slot_arena::Heap::new()?;
/// let key = heap.alloc("key")?;
/// let value = heap.alloc(vec![key])?;
/// let pair = heap.ephemeron(key, value)?;
///
/// heap.collect(&(pair, key));
/// assert_eq!(heap.get(pair)?.get(), Some((key, &value)));
/// assert_eq!(heap.collect(&pair).freed_objects, 2);
/// assert_eq!(heap.get(pair)?.get(), None);
/// # Ok::<(), slot_arena::Error>(())
/// ```
#[derive(Debug)]
pub struct Ephemeron<K, V>(Option<(Handle<K>, V)>);

impl<K, V> Ephemeron<K, V> {
    /// The key and the value, until a collection finds the key dead.
    pub fn get(&self) -> Option<(Handle<K>, &V)> {
        self.0.as_ref().map(|(key, value)| (*key, value))
    }

    /// The value, to change.
    pub fn value_mut(&mut self) -> Option<&mut V> {
        self.0.as_mut().map(|(_, value)| value)
    }
}

impl<K: 'static, V: Trace + 'static> Stored for Ephemeron<K, V> {
    const WAITS: bool = true;

    fn mark(&self, place: Place, tracer: &mut Tracer<'_>) -> usize {
        let entry = self.0.as_ref().filter(|(key, _)| !tracer.wait_for::<K>(key.key, place));
        entry.map_or(0, |(_, value)| keep(value, tracer))
    }

    fn key_reached(&self, _: Key, tracer: &mut Tracer<'_>) -> usize {
        self.0.as_ref().map_or(0, |(_, value)| keep(value, tracer))
    }

    fn key_lost(&mut self, _: Key) {
        drop(self.0.take());
    }
}

/// A table whose entries are [ephemerons](Ephemeron): a collection removes those whose keys are dead.
///
/// ```
/// let mut heap = slot_arena::Heap::new()?;
/// let names = heap.weak_map::<u32, String>()?;
/// let (kept, lost) = (heap.alloc(1)?, heap.alloc(2)?);
/// heap.get_mut(names)?.insert(kept, "one".into())?;
/// heap.get_mut(names)?.insert(lost, "two".into())?;
///
/// heap.collect(&(names, kept));
/// assert_eq!(Vec::from_iter(heap.get(names)?.iter()), [(kept, &"one".into())]);
/// # Ok::<(), slot_arena::Error>(())
/// ```
pub struct WeakMap<K, V> {
    entries: HashMap<Key, V>,
    keys: PhantomData<Handle<K>>,
}

impl<K, V> WeakMap<K, V> {
    fn new() -> Self {
        WeakMap { entries: HashMap::new(), keys: PhantomData }
    }

    /// Sets the value of `key`, and returns the one that it had. The table's growth is counted as any
    /// object's is: see [`Heap::charge`].
    ///
    /// # Errors
    /// If the host has no memory. `value` is then dropped.
    pub fn insert(&mut self, key: Handle<K>, value: V) -> Result<Option<V>, Error> {
        self.entries.try_reserve(1).or(Err(AllocError::OutOfMemory))?;
        Ok(self.entries.insert(key.key, value))
    }

    /// The value of `key`.
    pub fn get(&self, key: Handle<K>) -> Option<&V> {
        self.entries.get(&key.key)
    }

    /// The value of `key`, to change.
    pub fn get_mut(&mut self, key: Handle<K>) -> Option<&mut V> {
        self.entries.get_mut(&key.key)
    }

    /// Takes out the value of `key`.
    pub fn remove(&mut self, key: Handle<K>) -> Option<V> {
        let value = self.entries.remove(&key.key)?;
        // Every collection goes through the whole table, so one that is mostly empty is given back.
        if self.entries.allocation_size() / 8 > (self.len() + 8) * size_of::<(Key, V)>() {
            let mut smaller = HashMap::new();
            if smaller.try_reserve(self.len()).is_ok() {
                smaller.extend(self.entries.drain());
                self.entries = smaller;
            }
        }
        Some(value)
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The entries, in an arbitrary order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Handle<K>, &V)> {
        self.entries.iter().map(|(&key, value)| (Handle::new(key), value))
    }
}

impl<K: 'static, V: Trace + 'static> Stored for WeakMap<K, V> {
    const WAITS: bool = true;

    fn mark(&self, place: Place, tracer: &mut Tracer<'_>) -> usize {
        self.entries.iter().fold(self.entries.allocation_size(), |bytes, (&key, value)| {
            if tracer.wait_for::<K>(key, place) {
                bytes
            } else {
                bytes.saturating_add(keep(value, tracer))
            }
        })
    }

    fn key_reached(&self, key: Key, tracer: &mut Tracer<'_>) -> usize {
        self.entries.get(&key).map_or(0, |value| keep(value, tracer))
    }

    fn key_lost(&mut self, key: Key) {
        self.remove(Handle::new(key));
    }
}

impl<K, V: fmt::Debug> fmt::Debug for WeakMap<K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

/// Tells the host of objects that have been freed, by a note that it left for each.
///
/// The host takes the notes when it likes, with the whole heap at hand, so a finaliser can be any code of
/// its language. The object is gone by then and its handle is an error, so nothing can bring it back. A
/// note keeps alive all that it leads to: if that is its own object, it never comes.
///
/// ```
/// let mut heap = slot_arena::Heap::new()?;
/// let to_close = heap.finalisers::<String, i32>()?;
/// let file = heap.alloc(String::from("log.txt"))?;
/// heap.get_mut(to_close)?.watch(file, 7)?; // its descriptor
///
/// heap.collect(&(to_close, file));
/// assert_eq!(heap.get_mut(to_close)?.pop(), None);
/// heap.collect(&to_close);
/// assert_eq!(heap.get_mut(to_close)?.pop(), Some(7));
/// assert!(!heap.contains(file));
/// # Ok::<(), slot_arena::Error>(())
/// ```
#[derive(Debug)]
pub struct Finalisers<K, V> {
    watched: WeakMap<K, V>,
    /// It has room for all that are watched, so that a collection needs none.
    due: VecDeque<V>,
}

impl<K, V> Finalisers<K, V> {
    /// Leaves a note for when `object` has been freed, and returns the one that this replaces.
    ///
    /// # Errors
    /// If the host has no memory. `note` is then dropped.
    pub fn watch(&mut self, object: Handle<K>, note: V) -> Result<Option<V>, Error> {
        self.due.try_reserve(self.watched.len() + 1).map_err(AllocError::from)?;
        self.watched.insert(object, note)
    }

    /// Takes back the note of an object that has not been freed.
    pub fn cancel(&mut self, object: Handle<K>) -> Option<V> {
        self.watched.remove(object)
    }

    /// The note of an object that has been freed. Those of one collection come in an arbitrary order.
    pub fn pop(&mut self) -> Option<V> {
        self.due.pop_front()
    }
}

impl<K: 'static, V: Trace + 'static> Stored for Finalisers<K, V> {
    const WAITS: bool = true;

    fn mark(&self, place: Place, tracer: &mut Tracer<'_>) -> usize {
        let bytes = keep(&self.due, tracer).saturating_add(self.watched.entries.allocation_size());
        self.watched.entries.iter().fold(bytes, |bytes, (&key, note)| {
            tracer.wait_for::<K>(key, place);
            bytes.saturating_add(keep(note, tracer))
        })
    }

    fn key_lost(&mut self, key: Key) {
        self.due.extend(self.watched.remove(Handle::new(key)));
    }
}

impl<M> Heap<M> {
    /// A new [`Ephemeron`].
    ///
    /// # Errors
    /// As for [`alloc`](Self::alloc).
    pub fn ephemeron<K: 'static, V: Trace + 'static>(
        &mut self,
        key: Handle<K>,
        value: V,
    ) -> Result<Handle<Ephemeron<K, V>>, Error>
    where
        M: Admits<Ephemeron<K, V>>,
    {
        self.insert(value.owned_bytes(), Ephemeron(Some((key, value))))
    }

    /// A new, empty [`WeakMap`].
    ///
    /// # Errors
    /// As for [`alloc`](Self::alloc).
    pub fn weak_map<K: 'static, V: Trace + 'static>(
        &mut self,
    ) -> Result<Handle<WeakMap<K, V>>, Error>
    where
        M: Admits<WeakMap<K, V>>,
    {
        self.insert(0, WeakMap::new())
    }

    /// New [`Finalisers`]. Like any object they need a root, and their notes are dropped with them.
    ///
    /// # Errors
    /// As for [`alloc`](Self::alloc).
    pub fn finalisers<K: 'static, V: Trace + 'static>(
        &mut self,
    ) -> Result<Handle<Finalisers<K, V>>, Error>
    where
        M: Admits<Finalisers<K, V>>,
    {
        self.insert(0, Finalisers { watched: WeakMap::new(), due: VecDeque::new() })
    }
}
