//! Mark and sweep. A collection needs no memory and does not recurse.
//!
//! The host's code runs in both phases and may panic. Marking changes only marks, which the next
//! collection resets; a sweep always runs to its end.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::thread;

use heap_blocks::clock::Instant;
use heap_blocks::discard_panic;

use crate::slots::Slots;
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
    #[inline]
    pub fn safepoint<R: Trace + ?Sized>(&mut self, roots: &R) -> Option<CollectionStats> {
        let trigger = self.meter.due()?;
        Some(self.run_collection(&roots, trigger))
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
        self.run_collection(&roots, Trigger::Explicit)
    }

    #[cold]
    fn run_collection(&mut self, roots: &dyn Trace, trigger: Trigger) -> CollectionStats {
        let start = Instant::now();
        let before = self.stats();
        let (root_bytes, owned_bytes) = self.mark(roots);
        let panic = self.sweep();
        self.recount(root_bytes, owned_bytes);
        self.shrink_arenas();
        let time = start.elapsed();
        self.collections += 1;
        self.collection_time += time;
        if let Some(panic) = panic {
            resume_unwind(panic);
        }
        CollectionStats {
            trigger,
            freed_objects: before.objects - self.survivors,
            live_objects: self.survivors,
            bytes_before: before.bytes,
            live_bytes: self.meter.bytes(),
            root_bytes,
            time,
        }
    }

    /// Returns the bytes of the roots, and those that the marked objects own.
    fn mark(&mut self, roots: &dyn Trace) -> (usize, usize) {
        let mut tracer = Tracer::new(&self.stores, &mut self.slots);
        roots.trace(&mut tracer);
        let (root_bytes, mut owned_bytes) = (tracer.scanned_bytes(), 0usize);
        let mut traced = true;
        while std::mem::take(&mut traced) {
            for (arena, objects) in self.stores.iter().enumerate() {
                if tracer.has_work(arena) {
                    let found = objects.trace_pending(arena, &mut tracer);
                    owned_bytes = owned_bytes.saturating_add(found);
                    traced = true;
                }
            }
        }
        (root_bytes, owned_bytes)
    }

    /// Returns the first panic of a `Drop`.
    fn sweep(&mut self) -> Option<Box<dyn Any + Send>> {
        let mut first_panic = None;
        for (slots, objects) in self.slots.iter_mut().zip(self.stores.iter_mut()) {
            slots.begin_sweep();
            while let Err(panic) = catch_unwind(AssertUnwindSafe(|| objects.sweep(slots))) {
                match first_panic {
                    None => first_panic = Some(panic),
                    Some(_) => discard_panic(panic),
                }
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
    fn shrink_arenas(&mut self) {
        for (slots, objects) in self.slots.iter_mut().zip(self.stores.iter_mut()) {
            let slot_bytes = objects.slot_bytes();
            let bytes = |slots: &Slots| slots.capacity() * slot_bytes + slots.moved_bytes();
            let before = bytes(slots);
            if let Some(capacity) =
                policy::shrunk(slots.capacity(), slot_bytes, self.meter.threshold())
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
        match self.sweep() {
            Some(panic) if thread::panicking() => discard_panic(panic),
            Some(panic) => resume_unwind(panic),
            None => {}
        }
    }
}
