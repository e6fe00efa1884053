//! A pool's collection: the heap's mark and sweep, a recount of sharing, then a compaction.
//!
//! The host's code runs only in the first step. If it panics there the others are skipped, which
//! leaves counts too high and dead bytes in the blocks: both are harmless.

use heap_blocks::clock::Instant;
use slot_arena::{Trace, Trigger};

use crate::blocks::{Census, Record};
use crate::bodies::Own;
use crate::pool::BLOCK_BYTES;
use crate::string::{Header, Place};
use crate::{CollectionStats, Pool};

impl Pool {
    /// Whether the next [`safepoint`](Self::safepoint) will collect.
    #[inline]
    pub fn wants_collection(&self) -> bool {
        self.heap.wants_collection()
    }

    /// Makes the next [`safepoint`](Self::safepoint) collect and compact.
    pub fn request_collection(&mut self) {
        self.wants_compaction = true;
        self.heap.request_collection();
    }

    /// Collects if that is due, and is one test otherwise.
    ///
    /// A collection that only the heap's own triggers asked for compacts only if most of the
    /// blocks is dead, so that churning small objects does not copy large strings again and again.
    ///
    /// ```
    /// let mut pool = byte_pool::Pool::new(Default::default())?;
    /// let kept = pool.string("kept")?;
    /// while pool.safepoint(&kept).is_none() {
    ///     pool.string([0; 10_000])?;
    /// }
    /// assert_eq!((pool.stats().strings, pool.bytes(kept)?), (1, &b"kept"[..]));
    /// # Ok::<(), byte_pool::Error>(())
    /// ```
    #[inline]
    pub fn safepoint<R: Trace + ?Sized>(&mut self, roots: &R) -> Option<CollectionStats> {
        let heap = self.heap.safepoint(&(roots, self.constants))?;
        Some(self.finish_collection(heap))
    }

    /// Frees every string and object that cannot be reached from `roots`, and compacts. If there
    /// is no memory for that, the bodies stay where they are.
    ///
    /// # Panics
    ///
    /// Only as [`Heap::collect`](slot_arena::Heap::collect) does.
    pub fn collect<R: Trace + ?Sized>(&mut self, roots: &R) -> CollectionStats {
        let heap = self.heap.collect(&(roots, self.constants));
        self.finish_collection(heap)
    }

    #[cold]
    fn finish_collection(&mut self, mut heap: slot_arena::CollectionStats) -> CollectionStats {
        let start = Instant::now();
        let live = self.recount_sharers();
        let dead_bodies = self.blocks.used().bodies - live.bodies;
        heap.freed_objects += dead_bodies - std::mem::replace(&mut self.dead_bodies, dead_bodies);
        heap.live_objects += live.bodies;
        let routine = matches!(heap.trigger, Trigger::Bytes | Trigger::Slots);
        let compacts = self.blocks.count() > 0
            && (self.wants_compaction || !routine || self.is_mostly_dead(live));
        let visited_bytes = heap.live_bytes.saturating_add(heap.root_bytes);
        let moved_bytes = if compacts { self.compact(live, visited_bytes) } else { None };
        CollectionStats { heap, moved_bytes, time: heap.time + start.elapsed() }
    }

    /// Returns the live bodies in the blocks.
    fn recount_sharers(&mut self) -> Census {
        self.heap.iter::<Own>().for_each(|(_, body)| body.sharers.set(0));
        self.blocks.recount(self.heap.iter::<Header>().filter_map(
            |(_, header)| match header.place {
                Place::Packed(spot) => Some(spot),
                Place::Constant(_) => None,
                Place::Own(body, _) => {
                    self.heap
                        .get(body)
                        .iter()
                        .for_each(|body| body.sharers.update(|count| count + 1));
                    None
                }
            },
        ))
    }

    fn is_mostly_dead(&self, live: Census) -> bool {
        let size = |census: Census| census.bytes + census.bodies * size_of::<Record>();
        let quarter = size(self.blocks.used()) / 4;
        quarter > BLOCK_BYTES && quarter > size(live)
    }

    fn compact(&mut self, live: Census, visited_bytes: usize) -> Option<usize> {
        let forwarding = self.blocks.pack(live, live.bytes.saturating_add(visited_bytes)).ok()?;
        self.heap.iter_mut::<Header>().for_each(|(_, header)| {
            if let Place::Packed(spot) = &mut header.place {
                *spot = forwarding.of(*spot);
            }
        });
        (self.wants_compaction, self.dead_bodies) = (false, 0);
        self.compactions += 1;
        Some(live.bytes)
    }
}
