//! Making objects. Nothing here collects, so a handle stays good until the host's next safepoint.

use heap_blocks::{AllocError, Limit};

use crate::key::GENERATIONS;
use crate::objects::slot_bytes;
use crate::slots::{Slots, reserve_total};
use crate::{Admits, Error, Handle, Heap, Trace, Trigger, policy};

const MAX_SLOTS: usize = u32::MAX as usize;

impl<M> Heap<M> {
    /// Moves `object` into a free slot of its type's arena.
    ///
    /// # Errors
    /// `Alloc` if memory is refused or the arena has no slot left. Then `object` is dropped;
    /// [`reserve`](Self::reserve) first to keep it.
    #[inline(always)]
    pub fn alloc<T: Trace + 'static>(&mut self, object: T) -> Result<Handle<T>, Error>
    where
        M: Admits<T>,
    {
        let owned_bytes = object.owned_bytes();
        let (key, slot) = loop {
            if let Some((arena, objects)) = self.stores.get_mut::<T>()
                && self.meter.has_credit(owned_bytes)
                && let Some((index, key)) = self.slots[arena].take()
            {
                break (key, &mut objects[index]);
            }
            self.make_room::<T>(owned_bytes)?;
        };
        // The slot is empty, so this saves reading it.
        std::mem::forget(slot.replace((key, object)));
        self.meter.spend(slot_bytes::<T>(), owned_bytes);
        self.allocations += 1;
        Ok(Handle::new(key))
    }

    /// Makes room for one `T` that owns up to `owned_bytes`, so that allocating it next cannot
    /// fail. This also asks the limit before the host builds something large.
    ///
    /// # Errors
    /// `Alloc` if memory is refused or the arena has no slot left.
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

    /// Counts `bytes` that an object is about to grow by.
    ///
    /// Each collection counts all objects anew, so this is optional. It lets growth in place
    /// bring on a collection, and be refused, before then.
    ///
    /// # Errors
    /// `Alloc` if the bytes would pass the account's limit.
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
        let room = self.ready_slots::<T>().and_then(|()| self.meter.ensure_credit(owned_bytes));
        Ok(room.inspect_err(|_| self.request_collection())?)
    }

    /// Finds a free slot, making the arena or growing it by a chunk if there is none.
    fn ready_slots<T: Trace + 'static>(&mut self) -> Result<(), AllocError>
    where
        M: Admits<T>,
    {
        let Some((arena, objects)) = self.stores.get_mut::<T>() else {
            self.slots.try_reserve(1)?;
            self.stores.push::<T>()?;
            self.slots.push(Slots::new());
            return self.ready_slots::<T>();
        };
        let slots = &mut self.slots[arena];
        while !slots.refill(&GENERATIONS) {
            let before = slots.capacity();
            if before == MAX_SLOTS {
                return Err(Limit::Slots.exceeded(before.saturating_add(1), before));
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
        if objects.len() < slots.bound() {
            objects.resize_with(slots.bound(), || None);
        }
        Ok(())
    }
}
