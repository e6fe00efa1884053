//! The heap, and reading its objects.
//!
//! Invariant: `slots[n]` and store `n` are the two halves of arena `n`.

use std::fmt;
use std::time::Duration;

use heap_blocks::Account;

use crate::handle::Key;
use crate::identity::Identity;
use crate::meter::Meter;
use crate::slots::Slots;
use crate::stores::Stores;
use crate::{ArenaStats, Error, Handle, HeapStats, Local, Options, Sendable, Weak};

/// Objects of up to 256 types, each type in an arena of its own.
///
/// A `Heap` is `Send` and takes only objects that are. A `Heap<Local>`, from [`Heap::local`],
/// takes any object and stays on its thread. Dropping a heap drops all its objects.
pub struct Heap<M = Sendable> {
    pub(crate) identity: Identity,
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
    pub fn new() -> Result<Heap, Error> {
        Heap::create(Options::new())
    }

    /// An empty heap.
    pub fn with_options(options: Options) -> Result<Heap, Error> {
        Heap::create(options)
    }
}

impl Heap<Local> {
    /// An empty heap for objects that need not be `Send`.
    pub fn local(options: Options) -> Result<Heap<Local>, Error> {
        Heap::create(options)
    }
}

impl<M> Heap<M> {
    fn create(options: Options) -> Result<Heap<M>, Error> {
        let account = options.account.map_or_else(|| Account::new(None), Ok)?;
        Ok(Heap {
            identity: Identity::new()?,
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
    pub fn contains<T>(&self, handle: Handle<T>) -> bool {
        let slots = self.slots.get(handle.key.stamp.arena());
        handle.heap == self.identity.number
            && slots.is_some_and(|slots| slots.is_current(handle.key))
    }

    /// The arena and the slot of a handle's object.
    #[inline]
    fn place<T>(&self, handle: Handle<T>) -> Result<(usize, usize), Error> {
        let Key { index, stamp } = handle.key;
        if self.contains(handle) {
            Ok((stamp.arena(), index as usize))
        } else {
            std::hint::cold_path();
            let own = handle.heap == self.identity.number
                && stamp.generation() >= self.identity.first_generation;
            Err(if own { Error::Stale } else { Error::WrongOwner })
        }
    }

    /// The object that `handle` names.
    #[inline]
    pub fn get<T: 'static>(&self, handle: Handle<T>) -> Result<&T, Error> {
        let (arena, index) = self.place(handle)?;
        let object = self.stores.get(arena).and_then(|objects| objects.get(index)?.as_ref());
        object.ok_or(Error::WrongOwner)
    }

    /// The object that `handle` names, to change. If it grows, see [`charge`](Self::charge).
    #[inline]
    pub fn get_mut<T: 'static>(&mut self, handle: Handle<T>) -> Result<&mut T, Error> {
        let (arena, index) = self.place(handle)?;
        let objects = self.stores.get_mut(arena);
        objects.and_then(|objects| objects.get_mut(index)?.as_mut()).ok_or(Error::WrongOwner)
    }

    /// Two different objects at once, to change.
    #[inline]
    pub fn get_pair_mut<A: 'static, B: 'static>(
        &mut self,
        first: Handle<A>,
        second: Handle<B>,
    ) -> Result<(&mut A, &mut B), Error> {
        let places = [self.place(first)?, self.place(second)?];
        if places[0] == places[1] {
            return Err(Error::SameObject);
        }
        self.pair_at(places).ok_or(Error::WrongOwner)
    }

    #[inline]
    fn pair_at<A: 'static, B: 'static>(
        &mut self,
        [(arena, index), (other_arena, other_index)]: [(usize, usize); 2],
    ) -> Option<(&mut A, &mut B)> {
        if arena == other_arena {
            let objects = self.stores.get_mut::<A>(arena)?;
            let [first, second] = objects.get_disjoint_mut([index, other_index]).ok()?;
            let second: &mut dyn std::any::Any = second.as_mut()?;
            first.as_mut().zip(second.downcast_mut())
        } else {
            let (firsts, seconds) = self.stores.get_pair_mut([arena, other_arena])?;
            firsts.get_mut(index)?.as_mut().zip(seconds.get_mut(other_index)?.as_mut())
        }
    }

    /// The handle of a weak handle's object, unless that has been freed.
    #[inline]
    pub fn upgrade<T>(&self, weak: Weak<T>) -> Option<Handle<T>> {
        self.contains(weak.0).then_some(weak.0)
    }

    /// The handle whose [`to_word`](Handle::to_word) is `word`, if that names a live `T` here.
    #[inline]
    pub fn handle_of<T: 'static>(&self, word: u64) -> Option<Handle<T>> {
        let key = Key::from_word(word)?;
        self.stores.get::<T>(key.stamp.arena())?;
        self.slots[key.stamp.arena()].is_live(key).then(|| Handle::new(key, self.identity.number))
    }

    /// Every `T` that has not been freed, reachable or not.
    pub fn iter<T: 'static>(&self) -> impl Iterator<Item = (Handle<T>, &T)> {
        let arena = self.stores.find::<T>();
        let halves = arena.and_then(|arena| Some((&self.slots[arena], self.stores.get(arena)?)));
        let heap = self.identity.number;
        halves.into_iter().flat_map(move |(slots, objects)| {
            with_handles(heap, slots, objects.iter().map(Option::as_ref))
        })
    }

    /// Every `T` that has not been freed, to change.
    pub fn iter_mut<T: 'static>(&mut self) -> impl Iterator<Item = (Handle<T>, &mut T)> {
        let (arena, heap) = (self.stores.find::<T>(), self.identity.number);
        let slots = arena.map(|arena| &self.slots[arena]);
        let objects = arena.and_then(|arena| self.stores.get_mut(arena));
        slots.zip(objects).into_iter().flat_map(move |(slots, objects)| {
            with_handles(heap, slots, objects.iter_mut().map(Option::as_mut))
        })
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
            retired_slots: slots.retired(),
            slot_bytes: objects.slot_bytes(),
        })
    }
}

/// Pairs the contents of the used slots with their handles.
fn with_handles<T, R>(
    heap: u32,
    slots: &Slots,
    contents: impl Iterator<Item = Option<R>>,
) -> impl Iterator<Item = (Handle<T>, R)> {
    (0..slots.used_bound() as u32)
        .zip(contents)
        .filter_map(move |(index, object)| Some((Handle::new(slots.key_at(index)?, heap), object?)))
}

impl<M> fmt::Debug for Heap<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Heap").field(&self.stats()).finish()
    }
}
