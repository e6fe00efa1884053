//! The objects of one arena, and the loops over them that must know their type.

use std::any::{Any, type_name};
use std::mem;

use heap_blocks::AllocError;

use crate::key::Key;
use crate::slots::{BOOKKEEPING_BYTES, Slots, reserve_total};
use crate::waiters::Place;
use crate::{Trace, Tracer};

/// An object lies beside its key, so that checking a handle touches no other memory.
pub(crate) type Slot<T> = Option<(Key, T)>;

/// The slots that have been written.
pub(crate) type Objects<T> = Vec<Slot<T>>;

pub(crate) const fn slot_bytes<T>() -> usize {
    size_of::<Slot<T>>() + BOOKKEEPING_BYTES
}

#[inline]
pub(crate) fn object<T>(slot: &Slot<T>, key: Key) -> Option<&T> {
    slot.as_ref().filter(|slot| slot.0 == key).map(|slot| &slot.1)
}

#[inline]
pub(crate) fn object_mut<T>(slot: &mut Slot<T>, key: Key) -> Option<&mut T> {
    slot.as_mut().filter(|slot| slot.0 == key).map(|slot| &mut slot.1)
}

/// Whether the slot `index` holds the object of `key`, which may be any bits.
#[inline]
pub(crate) fn holds<T>(objects: &[Slot<T>], index: usize, key: Key) -> bool {
    objects.get(index).and_then(|slot| object(slot, key)).is_some()
}

/// The only slot that can hold the object of `key`.
#[inline]
pub(crate) fn place<T>(objects: &[Slot<T>], slots: &Slots, key: Key) -> Option<usize> {
    let elsewhere = slots.may_have_moved(key) && !holds(objects, key.index(), key);
    if elsewhere { slots.moved(key) } else { Some(key.index()) }
}

/// What an arena can hold: whatever has [`Trace`], and the weak containers.
pub(crate) trait Stored: 'static {
    /// Whether it has entries that [wait for](Tracer::wait_for) their keys.
    const WAITS: bool = false;

    /// Traces the object at `place`. Returns the bytes that it owns, but for entries that wait.
    fn mark(&self, place: Place, tracer: &mut Tracer<'_>) -> usize;

    /// Does the same for the entry that waited for `key`.
    fn key_reached(&self, _key: Key, _: &mut Tracer<'_>) -> usize {
        0
    }

    /// Hears that an entry has waited in vain.
    fn key_lost(&mut self, _key: Key) {}
}

impl<T: Trace + 'static> Stored for T {
    #[inline(always)]
    fn mark(&self, _: Place, tracer: &mut Tracer<'_>) -> usize {
        self.trace(tracer);
        self.owned_bytes()
    }
}

/// What a collection needs of [`Objects`], at one indirect call for many objects.
pub(crate) trait AnyObjects: Any {
    fn type_name(&self) -> &'static str;

    fn slot_bytes(&self) -> usize;

    fn holds(&self, index: usize, key: Key) -> bool;

    /// Traces until the work list of `arena` is empty, or just one object if entries wait. Returns the bytes that those objects own.
    fn trace_pending(&self, arena: usize, tracer: &mut Tracer<'_>) -> usize;

    fn key_reached(&self, index: usize, key: Key, tracer: &mut Tracer<'_>) -> usize;

    fn key_lost(&mut self, index: usize, key: Key);

    fn sweep(&mut self, slots: &mut Slots);

    /// Moves the objects to `capacity` new slots, which are enough. An error changes nothing.
    fn shrink(&mut self, slots: &mut Slots, capacity: usize) -> Result<(), AllocError>;
}

impl<T: Stored> AnyObjects for Objects<T> {
    fn type_name(&self) -> &'static str {
        type_name::<T>()
    }

    fn slot_bytes(&self) -> usize {
        slot_bytes::<T>()
    }

    fn holds(&self, index: usize, key: Key) -> bool {
        holds(self, index, key)
    }

    fn trace_pending(&self, arena: usize, tracer: &mut Tracer<'_>) -> usize {
        // Only a weak container adds waiters, so for any other type this is decided once.
        let (wakes, mut owned_bytes) = (T::WAITS || tracer.has_waiters(), 0usize);
        while let Some(index) = tracer.pop_work(arena) {
            if let Some((key, object)) = &self[index] {
                owned_bytes =
                    owned_bytes.saturating_add(object.mark(Place { arena, index }, tracer));
                if wakes {
                    // A call that came back into the loop would cost every heap registers.
                    return owned_bytes.saturating_add(tracer.wake(*key));
                }
            }
        }
        owned_bytes
    }

    fn key_reached(&self, index: usize, key: Key, tracer: &mut Tracer<'_>) -> usize {
        self[index].as_ref().map_or(0, |(_, container)| container.key_reached(key, tracer))
    }

    fn key_lost(&mut self, index: usize, key: Key) {
        self[index].iter_mut().for_each(|(_, container)| container.key_lost(key));
    }

    fn sweep(&mut self, slots: &mut Slots) {
        let objects = self.as_mut_slice();
        slots.sweep(|index| drop(objects[index].take()));
    }

    fn shrink(&mut self, slots: &mut Slots, capacity: usize) -> Result<(), AllocError> {
        let displaced = |(index, slot): &(usize, &Slot<T>)| {
            slot.as_ref().is_some_and(|(key, _)| *index >= capacity || key.index() != *index)
        };
        let mut smaller = Vec::new();
        reserve_total(&mut smaller, capacity)?;
        *slots = Slots::with_room(capacity, self.iter().enumerate().filter(displaced).count())?;

        let mut old = mem::replace(self, smaller).into_iter();
        self.extend(old.by_ref().take(capacity));
        let mut beyond = old.flatten();
        for (index, slot) in self.iter_mut().enumerate() {
            *slot = slot.take().or_else(|| beyond.next());
            if let Some((key, _)) = slot {
                slots.occupy(index, *key);
            }
        }
        Ok(())
    }
}
