//! Mark and sweep. A collection does not recurse, and can do without memory.
//!
//! The host's code runs in both phases and may panic. Marking changes only marks, which the next
//! collection resets; a sweep always runs to its end.

use std::any::Any;
use std::convert::Infallible;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::thread;

use heap_blocks::clock::Instant;
use heap_blocks::discard_panic;

use crate::slots::Slots;
use crate::trace::Marked;
use crate::waiters::{Place, Waiters};
use crate::{CollectionStats, Heap, Trace, Tracer, Trigger, policy};

impl<M> Heap<M> {
    /// Whether the next [`safepoint`](Self::safepoint) will collect.
    #[inline]
    pub fn wants_collection(&self) -> bool {
        self.meter.due().is_some()
    }

    /// Makes the next [`safepoint`](Self::safepoint) collect.
    pub fn request_collection(&mut self) {
        self.meter.request(Trigger::Requested);
    }

    /// Collects as [`collect`](Self::collect) does if that is due, and is one test otherwise.
    ///
    /// ```
    /// let mut heap = slot_arena::Heap::new()?;
    /// let kept = heap.alloc(vec![1u8])?;
    /// while heap.safepoint(&kept).is_none() {
    ///     heap.alloc(vec![0u8; 100_000])?;
    /// }
    /// assert_eq!(heap.stats().objects, 1);
    /// # Ok::<(), slot_arena::Error>(())
    /// ```
    #[inline]
    pub fn safepoint<R: Trace + ?Sized>(&mut self, roots: &R) -> Option<CollectionStats> {
        let trigger = self.meter.due()?;
        Some(self.collect_alone(&roots, trigger))
    }

    /// Drops every object that cannot be reached from `roots`. Pass several roots as a tuple of
    /// references, and none as `&()`.
    ///
    /// # Panics
    ///
    /// Only by passing on a panic of the host's, after which the heap is as usable as before.
    /// If it was in [`Trace`], nothing has been freed. If it was in a `Drop`, the collection has
    /// been completed.
    pub fn collect<R: Trace + ?Sized>(&mut self, roots: &R) -> CollectionStats {
        self.collect_alone(&roots, Trigger::Explicit)
    }

    /// Under a limit or a budget, gives back the free slots of each arena that is over half empty, so that
    /// something else can have the room. The objects that this moves are slower to reach.
    #[doc(hidden)] // For the workspace's own crates.
    pub fn trim(&mut self) {
        if self.meter.free_bytes().is_some() {
            self.shrink_arenas(|slots, _| {
                Some(slots.used()).filter(|&used| used < slots.capacity() / 2)
            });
        }
    }

    #[cold]
    fn collect_alone(&mut self, roots: &dyn Trace, trigger: Trigger) -> CollectionStats {
        let Ok(stats) = self.run_collection::<Infallible>(trigger, |heap| {
            let mut tracer = Tracer::new(&heap.stores, &mut heap.slots);
            roots.trace(&mut tracer);
            tracer.finish(|arena, objects, tracer| Ok(objects.trace_pending(arena, tracer)))
        });
        stats
    }

    pub(crate) fn run_collection<E>(
        &mut self,
        trigger: Trigger,
        mark: impl FnOnce(&mut Self) -> Result<Marked, E>,
    ) -> Result<CollectionStats, E> {
        let start = Instant::now();
        let before = self.stats();
        let Marked { root_bytes, owned_bytes, waiters } = mark(self)?;
        let panic = self.sweep(&waiters);
        self.recount(root_bytes, owned_bytes);
        let threshold = self.meter.threshold();
        self.shrink_arenas(|slots, slot_bytes| {
            policy::shrunk(slots.capacity(), slot_bytes, threshold)
        });
        let time = start.elapsed();
        self.collections += 1;
        self.collection_time += time;
        if let Some(panic) = panic {
            resume_unwind(panic);
        }
        Ok(CollectionStats {
            trigger,
            freed_objects: before.objects - self.survivors,
            live_objects: self.survivors,
            bytes_before: before.bytes,
            live_bytes: self.meter.bytes(),
            root_bytes,
            time,
        })
    }

    /// Returns the first panic of a `Drop`.
    fn sweep(&mut self, waiters: &Waiters) -> Option<Box<dyn Any + Send>> {
        let mut first_panic = None;
        let mut note = |panic| match first_panic {
            None => first_panic = Some(panic),
            Some(_) => discard_panic(panic),
        };
        for (key, Place { arena, index }) in waiters.never_woken() {
            let objects = self.stores.at_mut(arena);
            catch_unwind(AssertUnwindSafe(|| objects.key_lost(index, key)))
                .unwrap_or_else(&mut note);
        }
        for (slots, objects) in self.slots.iter_mut().zip(self.stores.iter_mut()) {
            slots.begin_sweep();
            while let Err(panic) = catch_unwind(AssertUnwindSafe(|| objects.sweep(slots))) {
                note(panic);
            }
        }
        first_panic
    }

    fn recount(&mut self, root_bytes: usize, owned_bytes: usize) {
        let (mut survivors, mut slot_bytes) = (0, 0);
        for (slots, objects) in self.slots.iter().zip(self.stores.iter()) {
            let used = slots.used();
            survivors += used;
            slot_bytes += used * objects.slot_bytes();
        }
        (self.survivors, self.allocations) = (survivors, 0);
        self.meter.restart(slot_bytes, owned_bytes, root_bytes);
    }

    /// An arena for whose smaller copy there is no memory stays as it is.
    fn shrink_arenas(&mut self, shrunk: impl Fn(&Slots, usize) -> Option<usize>) {
        for (slots, objects) in self.slots.iter_mut().zip(self.stores.iter_mut()) {
            let slot_bytes = objects.slot_bytes();
            let bytes = |slots: &Slots| slots.capacity() * slot_bytes + slots.moved_bytes();
            let before = bytes(slots);
            if let Some(capacity) = shrunk(slots, slot_bytes)
                && objects.shrink(slots, capacity).is_ok()
            {
                self.meter.replace_chunks(before, bytes(slots));
            }
        }
    }
}

impl<M> Drop for Heap<M> {
    /// Sweeps, because a `Vec` would abort at the second object whose `Drop` panics.
    fn drop(&mut self) {
        self.slots.iter_mut().for_each(Slots::unmark);
        match self.sweep(&Waiters::default()) {
            Some(panic) if thread::panicking() => discard_panic(panic),
            Some(panic) => resume_unwind(panic),
            None => {}
        }
    }
}
