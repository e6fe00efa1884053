//! The objects of one arena, and the loops over them that must know their type.

use std::any::type_name;

use crate::key::Key;
use crate::slots::{BOOKKEEPING_BYTES, Slots};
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

/// Whether `key`, which may be any bits, names one of `objects`.
#[inline]
pub(crate) fn holds<T>(objects: &[Slot<T>], key: Key) -> bool {
    objects.get(key.index()).and_then(|slot| object(slot, key)).is_some()
}

/// What a collection needs of [`Objects`], at one indirect call for many objects.
pub(crate) trait AnyObjects {
    fn type_name(&self) -> &'static str;

    fn slot_bytes(&self) -> usize;

    fn holds(&self, key: Key) -> bool;

    /// Traces until the work list of `arena` is empty. Returns the bytes that those objects own.
    fn trace_pending(&self, arena: usize, tracer: &mut Tracer<'_>) -> usize;

    fn sweep(&mut self, slots: &mut Slots);
}

impl<T: Trace> AnyObjects for Objects<T> {
    fn type_name(&self) -> &'static str {
        type_name::<T>()
    }

    fn slot_bytes(&self) -> usize {
        slot_bytes::<T>()
    }

    fn holds(&self, key: Key) -> bool {
        holds(self, key)
    }

    fn trace_pending(&self, arena: usize, tracer: &mut Tracer<'_>) -> usize {
        let mut owned_bytes = 0usize;
        while let Some(index) = tracer.pop_work(arena) {
            if let Some((_, object)) = &self[index] {
                object.trace(tracer);
                owned_bytes = owned_bytes.saturating_add(object.owned_bytes());
            }
        }
        owned_bytes
    }

    fn sweep(&mut self, slots: &mut Slots) {
        let objects = self.as_mut_slice();
        slots.sweep(|index| drop(objects[index].take()));
    }
}
