//! The heap, and reading its objects.
//!
//! Invariant: `slots[n]` and store `n` are the two halves of arena `n`.

use std::any::{Any, TypeId};
use std::fmt;
use std::num::NonZeroU64;
use std::time::Duration;

use heap_blocks::Account;

use crate::key::Key;
use crate::meter::Meter;
use crate::objects::{object, object_mut, place};
use crate::slots::Slots;
use crate::stores::Stores;
use crate::{ArenaStats, Error, Handle, HeapStats, Local, Options, Sendable, Weak};

/// Objects of any types, each type in an arena of its own.
///
/// A `Heap` is `Send` and takes only objects that are. A `Heap<Local>`, from [`Heap::local`],
/// takes any object and stays on its thread. Dropping a heap drops all its objects.
///
/// ```
/// let mut heap = slot_arena::Heap::new()?;
/// let (kept, lost) = (heap.alloc(String::from("kept"))?, heap.alloc(String::from("lost"))?);
/// heap.collect(&kept);
/// assert!(heap.contains(kept) && !heap.contains(lost));
/// # Ok::<(), slot_arena::Error>(())
/// ```
pub struct Heap<M = Sendable> {
    pub(crate) slots: Vec<Slots>,
    pub(crate) stores: Stores<M>,
    pub(crate) meter: Meter,
    /// The objects that the last collection left.
    pub(crate) survivors: usize,
    /// The objects made since.
    pub(crate) allocations: usize,
    pub(crate) collections: u64,
    pub(crate) collection_time: Duration,
}

impl Heap {
    /// An empty heap with no limit.
    ///
    /// # Errors
    /// `Alloc` if the host has no memory for an account.
    pub fn new() -> Result<Heap, Error> {
        Heap::create(Options::new())
    }

    /// An empty heap.
    ///
    /// # Errors
    /// `Alloc` if the options name no account, and the host has no memory for one.
    pub fn with_options(options: Options) -> Result<Heap, Error> {
        Heap::create(options)
    }
}

impl Heap<Local> {
    /// An empty heap for objects that need not be `Send`.
    ///
    /// # Errors
    /// `Alloc` if the options name no account, and the host has no memory for one.
    pub fn local(options: Options) -> Result<Heap<Local>, Error> {
        Heap::create(options)
    }
}

impl<M> Heap<M> {
    fn create(options: Options) -> Result<Heap<M>, Error> {
        let account = options.account.map_or_else(|| Account::new(None), Ok)?;
        Ok(Heap {
            slots: Vec::new(),
            stores: Stores::new(),
            meter: Meter::new(&account, options.stress),
            survivors: 0,
            allocations: 0,
            collections: 0,
            collection_time: Duration::ZERO,
        })
    }

    /// Whether `handle` names an object of this heap that has not been freed.
    #[inline]
    pub fn contains<T: 'static>(&self, handle: Handle<T>) -> bool {
        self.get(handle).is_ok()
    }

    /// The object that `handle` names.
    ///
    /// # Errors
    /// `InvalidHandle` if the object has been freed, or is of another heap.
    #[inline]
    pub fn get<T: 'static>(&self, handle: Handle<T>) -> Result<&T, Error> {
        valid(self.at_once(handle.key).or_else(|| self.search(handle.key)))
    }

    /// The object of `key`, if its arena is where the hint says and it has not been moved.
    #[inline(always)]
    fn at_once<T: 'static>(&self, key: Key) -> Option<&T> {
        object(self.stores.hinted()?.get(key.index())?, key)
    }

    #[cold]
    #[inline(never)]
    fn search<T: 'static>(&self, key: Key) -> Option<&T> {
        let (arena, objects) = self.stores.get()?;
        object(objects.get(place(objects, &self.slots[arena], key)?)?, key)
    }

    /// The object that `handle` names, to change. If it grows, see [`charge`](Self::charge).
    ///
    /// # Errors
    /// `InvalidHandle` if the object has been freed, or is of another heap.
    #[inline]
    pub fn get_mut<T: 'static>(&mut self, handle: Handle<T>) -> Result<&mut T, Error> {
        let key = handle.key;
        if self.at_once::<T>(key).is_none() {
            return valid(self.search_mut(key));
        }
        let slot = self.stores.get_mut().and_then(|(_, objects)| objects.get_mut(key.index()));
        valid(slot.and_then(|slot| object_mut(slot, key)))
    }

    #[cold]
    #[inline(never)]
    fn search_mut<T: 'static>(&mut self, key: Key) -> Option<&mut T> {
        let (arena, objects) = self.stores.get_mut()?;
        let index = place(objects, &self.slots[arena], key)?;
        object_mut(objects.get_mut(index)?, key)
    }

    /// Two different objects at once, to change.
    ///
    /// ```
    /// let mut heap = slot_arena::Heap::new()?;
    /// let (from, to) = (heap.alloc(vec![1, 2])?, heap.alloc(vec![0])?);
    /// let (source, target) = heap.get_pair_mut(from, to)?;
    /// target.append(source);
    /// assert_eq!(heap.get(to)?, &[0, 1, 2]);
    /// assert!(heap.get_pair_mut(to, to).is_err());
    /// # Ok::<(), slot_arena::Error>(())
    /// ```
    ///
    /// # Errors
    /// `SameObject` if both name one object, and `InvalidHandle` if one has been freed or is of
    /// another heap.
    #[inline]
    pub fn get_pair_mut<A: 'static, B: 'static>(
        &mut self,
        first: Handle<A>,
        second: Handle<B>,
    ) -> Result<(&mut A, &mut B), Error> {
        if first.key == second.key && self.contains(first) {
            return Err(Error::SameObject);
        }
        valid(self.pair(first.key, second.key))
    }

    #[inline]
    fn pair<A: 'static, B: 'static>(&mut self, a: Key, b: Key) -> Option<(&mut A, &mut B)> {
        if TypeId::of::<A>() == TypeId::of::<B>() {
            let (arena, objects) = self.stores.get_mut::<A>()?;
            let slots = &self.slots[arena];
            let places = [place(objects, slots, a)?, place(objects, slots, b)?];
            let [first, second] = objects.get_disjoint_mut(places).ok()?;
            let second: &mut dyn Any = object_mut(second, b)?;
            object_mut(first, a).zip(second.downcast_mut())
        } else {
            let arenas = [self.stores.find::<A>()?, self.stores.find::<B>()?];
            let (firsts, seconds) = self.stores.get_pair_mut(arenas)?;
            let first = place(firsts, &self.slots[arenas[0]], a)?;
            let second = place(seconds, &self.slots[arenas[1]], b)?;
            let (first, second) = (firsts.get_mut(first)?, seconds.get_mut(second)?);
            object_mut(first, a).zip(object_mut(second, b))
        }
    }

    /// The handle of a weak handle's object, unless that has been freed.
    #[inline]
    pub fn upgrade<T: 'static>(&self, weak: Weak<T>) -> Option<Handle<T>> {
        self.contains(weak.0).then_some(weak.0)
    }

    /// The handle whose [`to_word`](Handle::to_word) is `word`, if that names a live `T` here.
    #[inline]
    pub fn handle_of<T: 'static>(&self, word: u64) -> Option<Handle<T>> {
        Some(Handle::new(Key(NonZeroU64::new(word)?))).filter(|&handle| self.contains(handle))
    }

    /// Every `T` that has not been freed, reachable or not.
    pub fn iter<T: 'static>(&self) -> impl Iterator<Item = (Handle<T>, &T)> {
        let (arena, objects) = self.stores.get::<T>().unzip();
        let slots = objects.map_or(&[][..], Vec::as_slice).iter();
        let slots = Slots::occupied(arena.map(|arena| &self.slots[arena]), slots);
        slots.filter_map(|slot| slot.as_ref().map(|(key, object)| (Handle::new(*key), object)))
    }

    /// Every `T` that has not been freed, to change.
    pub fn iter_mut<T: 'static>(&mut self) -> impl Iterator<Item = (Handle<T>, &mut T)> {
        let (arena, objects) = self.stores.get_mut::<T>().unzip();
        let slots = objects.map_or(&mut [][..], Vec::as_mut_slice).iter_mut();
        let slots = Slots::occupied(arena.map(|arena| &self.slots[arena]), slots);
        slots.filter_map(|slot| slot.as_mut().map(|(key, object)| (Handle::new(*key), object)))
    }

    /// The account that this heap is charged to.
    pub fn account(&self) -> &Account {
        self.meter.charge().account()
    }

    /// The heap's figures now.
    pub fn stats(&self) -> HeapStats {
        HeapStats {
            objects: self.survivors + self.allocations,
            bytes: self.meter.bytes(),
            threshold_bytes: self.meter.threshold(),
            charged_bytes: self.meter.charge().bytes(),
            collections: self.collections,
            collection_time: self.collection_time,
        }
    }

    /// The figures of each arena, in the order in which their types were first allocated.
    pub fn arenas(&self) -> impl ExactSizeIterator<Item = ArenaStats> {
        self.slots.iter().zip(self.stores.iter()).map(|(slots, objects)| ArenaStats {
            type_name: objects.type_name(),
            objects: slots.used(),
            slots: slots.capacity(),
            slot_bytes: objects.slot_bytes(),
        })
    }
}

#[inline]
fn valid<T>(found: Option<T>) -> Result<T, Error> {
    if found.is_none() {
        std::hint::cold_path();
    }
    found.ok_or(Error::InvalidHandle)
}

impl<M> fmt::Debug for Heap<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Heap").field(&self.stats()).finish()
    }
}
