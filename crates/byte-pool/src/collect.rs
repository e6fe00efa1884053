//! A pool's collection: the heap's mark and sweep, a recount of sharing, then a compaction.
//!
//! The host's code runs only in the first step. If it panics there the others are skipped, which
//! leaves counts too high and dead bytes in the blocks: both are harmless.

use heap_blocks::clock::Instant;
use slot_arena::{Trace, Trigger};

use crate::bodies::Body;
use crate::pool::BLOCK_BYTES;
use crate::string::Header;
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
    #[inline]
    pub fn safepoint<R: Trace + ?Sized>(&mut self, roots: &R) -> Option<CollectionStats> {
        let heap = self.heap.safepoint(&(roots, self.constants))?;
        Some(self.finish_collection(heap))
    }

    /// Frees every string and object that cannot be reached from `roots`, and compacts. If there
    /// is no memory for the new block, the bodies stay where they are.
    ///
    /// # Panics
    ///
    /// Only as [`Heap::collect`](slot_arena::Heap::collect) does.
    pub fn collect<R: Trace + ?Sized>(&mut self, roots: &R) -> CollectionStats {
        let heap = self.heap.collect(&(roots, self.constants));
        self.finish_collection(heap)
    }

    #[cold]
    fn finish_collection(&mut self, heap: slot_arena::CollectionStats) -> CollectionStats {
        let start = Instant::now();
        self.recount_sharers();
        let routine = matches!(heap.trigger, Trigger::Bytes | Trigger::Slots);
        let compacts =
            self.blocks.count() > 0 && (self.wants_compaction || !routine || self.is_mostly_dead());
        let visited_bytes = heap.live_bytes.saturating_add(heap.root_bytes);
        let moved_bytes = if compacts { self.compact(visited_bytes) } else { None };
        CollectionStats { heap, moved_bytes, time: heap.time + start.elapsed() }
    }

    fn recount_sharers(&mut self) {
        self.heap.iter::<Body>().for_each(|(_, body)| body.sharers.set(0));
        let bodies = self.heap.iter::<Header>().flat_map(|(_, header)| self.heap.get(header.body));
        bodies.for_each(Body::share);
    }

    fn packed_bytes(&mut self) -> usize {
        let spans = self.heap.iter_mut::<Body>().filter_map(|(_, body)| body.packed_span());
        spans.map(|span| span.size()).sum()
    }

    fn is_mostly_dead(&mut self) -> bool {
        let quarter = self.blocks.used() / 4;
        quarter > BLOCK_BYTES && quarter > self.packed_bytes()
    }

    fn compact(&mut self, visited_bytes: usize) -> Option<usize> {
        let live_bytes = self.packed_bytes();
        let spans = self.heap.iter_mut::<Body>().filter_map(|(_, body)| body.packed_span());
        self.blocks.pack(live_bytes, spans).ok()?;
        self.wants_compaction = false;
        self.compactions += 1;
        self.blocks.leave_room(live_bytes.saturating_add(visited_bytes));
        Some(live_bytes)
    }
}
