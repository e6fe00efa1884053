//! Making objects. Nothing here collects, so a handle stays good until the host's next safepoint.

use heap_blocks::{AllocError, Limit};

use crate::key::GENERATIONS;
use crate::objects::{Stored, slot_bytes};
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
        self.insert(object.owned_bytes(), object)
    }

    #[inline(always)]
    pub(crate) fn insert<T: Stored>(
        &mut self,
        owned_bytes: usize,
        object: T,
    ) -> Result<Handle<T>, Error>
    where
        M: Admits<T>,
    {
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
    /// ```
    /// use slot_arena::{Account, Heap, Options};
    ///
    /// let mut heap = Heap::with_options(Options::new().account(&Account::new(Some(1 << 20))?))?;
    /// assert!(heap.reserve::<Vec<u8>>(1 << 30).unwrap_err().is_memory());
    /// heap.reserve::<Vec<u8>>(1000)?;
    /// assert!(heap.alloc(vec![0u8; 1000]).is_ok());
    /// # Ok::<(), slot_arena::Error>(())
    /// ```
    ///
    /// # Errors
    /// `Alloc` if memory is refused or the arena has no slot left.
    #[inline]
    pub fn reserve<T: Trace + 'static>(&mut self, owned_bytes: usize) -> Result<(), Error>
    where
        M: Admits<T>,
    {
        if self.has_room::<T>(owned_bytes) { Ok(()) } else { self.make_room::<T>(owned_bytes) }
    }

    /// Whether one `T` that owns `owned_bytes` can be allocated with no further charge.
    #[doc(hidden)] // For the workspace's own crates.
    #[inline(always)]
    pub fn has_room<T: 'static>(&self, owned_bytes: usize) -> bool {
        self.stores.find::<T>().is_some_and(|arena| self.slots[arena].is_ready())
            && self.meter.has_credit(owned_bytes)
    }

    /// Holds the heap to a budget of `max_bytes` beside its account's limit, of which something else
    /// has `taken_bytes` now. It acts as that limit does, and refuses with [`Limit::Heap`].
    ///
    /// ```
    /// let mut heap = slot_arena::Heap::new()?;
    /// heap.set_budget(Some(100_000), 60_000);
    /// assert!(heap.alloc(vec![0u8; 50_000]).unwrap_err().is_memory());
    /// heap.set_budget(Some(100_000), 0);
    /// heap.alloc(vec![0u8; 50_000])?;
    /// # Ok::<(), slot_arena::Error>(())
    /// ```
    #[doc(hidden)] // For the workspace's own crates.
    pub fn set_budget(&mut self, max_bytes: Option<usize>, taken_bytes: usize) {
        self.meter.set_budget(max_bytes.map(|max_bytes| (max_bytes, taken_bytes)));
    }

    /// Counts `bytes` that an object is about to grow by.
    ///
    /// Each collection counts all objects anew, so this is optional. It lets growth in place
    /// bring on a collection, and be refused, before then.
    ///
    /// ```
    /// let mut heap = slot_arena::Heap::new()?;
    /// let (list, before) = (heap.alloc(Vec::<u8>::new())?, heap.stats().bytes);
    /// heap.charge(5000)?;
    /// heap.get_mut(list)?.resize(5000, 0);
    /// assert_eq!(heap.stats().bytes, before + 5000);
    /// # Ok::<(), slot_arena::Error>(())
    /// ```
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
    fn make_room<T: Stored>(&mut self, owned_bytes: usize) -> Result<(), Error>
    where
        M: Admits<T>,
    {
        let room = self.ready_slots::<T>().and_then(|()| self.meter.ensure_credit(owned_bytes));
        Ok(room.inspect_err(|_| self.request_collection())?)
    }

    /// Finds a free slot, making the arena or growing it by a chunk if there is none.
    fn ready_slots<T: Stored>(&mut self) -> Result<(), AllocError>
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
            let free_bytes = self.meter.free_bytes();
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
