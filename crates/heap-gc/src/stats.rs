//! Figures about one collection and about one heap.

use std::time::Duration;

/// How much of the heap a collection covered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CollectionKind {
    /// The young block and the fragments.
    Minor,
    /// Everything.
    Full,
}

/// Why a collection ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Trigger {
    /// The host called for it.
    Explicit,
    /// The host put the process into hibernation.
    Hibernate,
    /// The host, or a refused allocation, asked for one at the next safepoint.
    Requested,
    /// The young block overflowed into a fragment.
    BlockFull,
    /// Adopted messages came to as many words as the young block.
    Messages,
    /// The buffers held reached their limit.
    OffHeap,
    /// Stress mode.
    Stress,
    /// The host gave an idle heap time for a step.
    Step,
}

/// What one collection did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CollectionStats {
    /// Minor or full.
    pub kind: CollectionKind,
    /// Why it ran.
    pub trigger: Trigger,
    /// The words in use in all areas before it.
    pub words_before: usize,
    /// The words in use after it. After a minor collection that includes the whole old area.
    pub live_words: usize,
    /// The words that it moved to the old area.
    pub promoted_words: usize,
    /// The words that it copied. With `visited` this is its work, whatever the machine.
    pub copied_words: usize,
    /// The root slots, pins and fragments that it looked at. It also looks at the owning cells among
    /// the words that it was run on.
    pub visited: usize,
    /// With bounded pauses, the work of the step that it took, in words.
    pub step_words: usize,
    /// Whether that step ended a cycle, and so freed the dead old cells.
    pub ended_cycle: bool,
    /// The capacity of the new young block.
    pub block_words: usize,
    /// The capacity of the old area after it.
    pub old_words: usize,
    /// The number of fragments that it merged.
    pub fragments_merged: usize,
    /// The capacity of the stack.
    pub stack_capacity_words: usize,
    /// The size, in words, of the buffers held after it, and of replaced persistent terms that it pins.
    pub off_heap_words: usize,
    /// How long it took.
    pub time: Duration,
}

/// The state and history of one heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HeapStats {
    /// The words in use in all areas, dead or alive.
    pub used_words: usize,
    /// The capacity of the young block.
    pub block_words: usize,
    /// The capacity of the old area.
    pub old_words: usize,
    /// The capacity of all fragments.
    pub fragment_words: usize,
    /// The number of fragments, adopted ones included.
    pub fragments: usize,
    /// The size of the buffers held, each counted once, and of the retired parcels that it pins.
    pub off_heap_bytes: usize,
    /// The size of all the parcels that it pins, such as persistent terms, with their buffers.
    pub pinned_bytes: usize,
    /// What counts against the heap's budget: all the capacities and the buffers, but for those
    /// charged to the account alone and for room that its roots have brought.
    pub charged_bytes: usize,
    /// The minor collections so far.
    pub minor_collections: u64,
    /// The full collections so far.
    pub full_collections: u64,
    /// The time that they took together.
    pub collection_time: Duration,
}
