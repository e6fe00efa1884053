//! Making objects. Nothing here collects, so a handle stays good until the host's next safepoint.

use heap_blocks::{AllocError, Limit};

use crate::handle::{Key, MAX_ARENAS, Stamp};
use crate::objects::slot_bytes;
use crate::slots::{Slots, reserve_total};
use crate::{Admits, Error, Handle, Heap, Trace, Trigger, policy};

const MAX_SLOTS: usize = u32::MAX as usize;

impl<M> Heap<M> {
    /// Moves `object` into a free slot of its type's arena.
    ///
    /// On an error `object` is dropped; [`reserve`](Self::reserve) first to keep it.
    #[inline]
    pub fn alloc<T: Trace + 'static>(&mut self, object: T) -> Result<Handle<T>, Error>
    where
        M: Admits<T>,
    {
        let owned_bytes = object.owned_bytes();
        let (key, place) = loop {
            if let Some(arena) = self.stores.find::<T>()
                && self.meter.has_credit(owned_bytes)
                && let Some(objects) = self.stores.get_mut::<T>(arena)
                && let Some(key @ Key { index, .. }) = self.slots[arena].take()
            {
                break (key, &mut objects[index as usize]);
            }
            self.make_room::<T>(owned_bytes)?;
        };
        // What a free slot holds needs no drop.
        std::mem::forget(place.replace(object));
        self.meter.spend(slot_bytes::<T>(), owned_bytes);
        self.allocations += 1;
        Ok(Handle::new(key, self.identity.number))
    }

    /// Makes room for one `T` that owns up to `owned_bytes`, so that allocating it next cannot
    /// fail. This also asks the limit before the host builds something large.
    #[inline]
    pub fn reserve<T: Trace + 'static>(&mut self, owned_bytes: usize) -> Result<(), Error>
    where
        M: Admits<T>,
    {
        let ready = self.stores.find::<T>().is_some_and(|arena| self.slots[arena].is_ready());
        if ready && self.meter.has_credit(owned_bytes) {
            return Ok(());
        }
        self.make_room::<T>(owned_bytes)
    }

    /// Counts `bytes` that an object is about to grow by, unless that passes the limit.
    ///
    /// Each collection counts all objects anew, so this is optional. It lets growth in place
    /// bring on a collection, and be refused, before then.
    #[inline]
    pub fn charge(&mut self, bytes: usize) -> Result<(), Error> {
        self.meter.ensure_credit(bytes).inspect_err(|_| self.request_collection())?;
        self.meter.spend(0, bytes);
        Ok(())
    }

    #[cold]
    fn make_room<T: Trace + 'static>(&mut self, owned_bytes: usize) -> Result<(), Error>
    where
        M: Admits<T>,
    {
        let arena = self.stores.find::<T>().map_or_else(|| self.add_arena::<T>(), Ok);
        let room = arena.and_then(|arena| {
            self.ready_slots::<T>(arena)?;
            Ok(self.meter.ensure_credit(owned_bytes)?)
        });
        room.inspect_err(|_| self.request_collection())
    }

    fn add_arena<T: Trace + 'static>(&mut self) -> Result<usize, Error>
    where
        M: Admits<T>,
    {
        let arena = self.slots.len();
        let stamp = (arena < MAX_ARENAS)
            .then(|| Stamp::new(self.identity.first_generation, arena as u8))
            .flatten()
            .ok_or(Error::TooManyTypes)?;
        self.slots.try_reserve(1).map_err(AllocError::from)?;
        self.stores.push::<T>()?;
        self.slots.push(Slots::new(stamp));
        Ok(arena)
    }

    /// Finds a free slot, growing the arena by a chunk if there is none.
    fn ready_slots<T: 'static>(&mut self, arena: usize) -> Result<(), Error> {
        let slots = &mut self.slots[arena];
        let objects = self.stores.get_mut::<T>(arena).ok_or(Error::WrongOwner)?;
        while !slots.refill() {
            let before = slots.capacity();
            if before == MAX_SLOTS {
                return Err(Limit::Identifiers.exceeded(before.saturating_add(1), before).into());
            }
            let free_bytes = self.meter.charge().account().free_bytes();
            let chunk = policy::next_chunk(before, slot_bytes::<T>(), free_bytes);
            let chunk = chunk.min(MAX_SLOTS - before);
            self.meter.add_chunk(chunk.saturating_mul(slot_bytes::<T>()), || {
                reserve_total(objects, before + chunk)?;
                slots.grow(before + chunk)
            })?;
            if before > 0 && policy::slots_ask_for_collection(self.allocations, self.survivors) {
                self.meter.request(Trigger::Slots);
            }
        }
        objects.resize_with(slots.written(), || None);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use crate::{Error, Heap};

    #[test]
    fn a_slot_whose_generation_would_wrap_is_retired() {
        let mut heap = Heap::new().unwrap();
        heap.identity.skip_to((1 << 24) - 2);
        let mut handles = Vec::new();
        for number in 0..5 {
            handles.push(heap.alloc(number).unwrap());
            let (newest, older) = handles.split_last().unwrap();
            assert_eq!(heap.get(*newest), Ok(&number));
            assert!(older.iter().all(|handle| heap.get(*handle) == Err(Error::Stale)));
            heap.collect(&older);
        }
        let slots: Vec<u32> = handles.iter().map(|handle| handle.key.index).collect();
        assert_eq!(slots, [0, 0, 1, 1, 2]);
        assert_eq!(heap.arenas().next().unwrap().retired_slots, 2);
    }
}
