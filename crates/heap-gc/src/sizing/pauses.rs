//! The sizes that bound a pause.

use heap_blocks::units::{Bytes, Words};

/// The largest chunk, unless one promotion needs more. It is the least that is mapped on its own.
const MAX_CHUNK: Words = Bytes(4 << 20).whole_words();
/// A cycle marks this many words for each that is promoted meanwhile, so the old generation grows by
/// at most that share of its live data before the cycle ends.
const MARKED_PER_PROMOTED: usize = 6;
/// It also marks a word for this many that are allocated, so that it ends even if none is promoted.
const ALLOCATED_PER_MARKED: usize = 2;
/// A heap with more chunks than this is not compacted, as freeing them at once would take too long.
const MAX_COMPACTED_CHUNKS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pauses {
    /// The most that is allocated between two collections, and the most that is worth copying in one.
    young: Words,
    is_smallest: bool,
}

impl Pauses {
    pub(crate) const USUAL: Pauses = Pauses { young: Words(17_731), is_smallest: false };
    /// For stress mode: every heap has chunks, a cycle always runs, and a step does the least it can.
    pub(crate) const SMALLEST: Pauses = Pauses { young: Words(100), is_smallest: true };

    /// The most for a block with these survivors. Roots still bring room, since every collection
    /// visits them.
    pub(crate) fn block_cap(self, survivors: Words, roots: Words, min_heap: Words) -> Words {
        survivors + self.young.max(roots).max(min_heap)
    }

    /// Whether so many old and mature words are too many to copy in one pause.
    pub(crate) fn needs_chunks(self, old: Words) -> bool {
        self.is_smallest || old > self.young
    }

    /// Whether the mature words become a chunk where they are, as after a full collection.
    pub(crate) fn keeps_in_place(self, mature: Words) -> bool {
        mature > self.young * 2
    }

    /// The size of a new chunk, beside those of `capacity`.
    pub(crate) fn chunk(self, mature: Words, capacity: Words) -> Words {
        (capacity / 8).clamp(self.young, MAX_CHUNK).max(mature * 2)
    }

    /// Whether the words in use have grown enough, since a cycle found `live` of them, for the next.
    pub(crate) fn is_cycle_due(self, used: Words, live: Words) -> bool {
        self.is_smallest || used >= live + live / 4 * 3 + self.young
    }

    /// Whether so little is left in so few chunks that a full collection is short, and gives memory back.
    pub(crate) fn should_compact(self, used: Words, capacity: Words, chunks: usize) -> bool {
        !self.is_smallest
            && used <= self.young / 2
            && capacity > self.young * 4
            && chunks <= MAX_COMPACTED_CHUNKS
    }

    /// The work that pays for what was allocated since the last step. One large buffer does not make
    /// one long step, but the more that buffers have outgrown the `live` words, the more they count.
    pub(crate) fn step(
        self,
        promoted: Words,
        fresh: Words,
        buffers: Words,
        held: Words,
        live: Words,
    ) -> Words {
        if self.is_smallest {
            return Words(1);
        }
        let for_buffers = buffers.min(self.young * (4 + held.0 / live.max(self.young).0));
        promoted * MARKED_PER_PROMOTED + fresh / ALLOCATED_PER_MARKED + for_buffers + Words(1)
    }

    /// The work of a step that the host asks for.
    pub(crate) fn idle_step(self) -> Words {
        if self.is_smallest { Words(1) } else { self.young * 4 }
    }
}
