//! Figures about one collection, one heap and one arena.
//!
//! An object's bytes are those of its slot plus its
//! [`owned_bytes`](crate::Trace::owned_bytes).

use std::time::Duration;

/// Why a collection ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Trigger {
    /// The host called for it.
    Explicit,
    /// The host, or a refused allocation, asked for one at the next safepoint.
    Requested,
    /// The objects' bytes reached the threshold.
    Bytes,
    /// An arena ran out of free slots.
    Slots,
    /// New objects took half of what the account's limit had left.
    Limit,
    /// Stress mode.
    Stress,
}

/// What one collection did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CollectionStats {
    /// Why it ran.
    pub trigger: Trigger,
    /// The objects that it freed.
    pub freed_objects: usize,
    /// The objects that survived.
    pub live_objects: usize,
    /// The bytes of all objects before it, as far as the heap knew.
    pub bytes_before: usize,
    /// The bytes of the survivors, counted anew.
    pub live_bytes: usize,
    /// About how many bytes of roots it looked through.
    pub root_bytes: usize,
    /// How long it took.
    pub time: Duration,
}

/// The state and history of one heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HeapStats {
    /// The objects not yet freed, reachable or not.
    pub objects: usize,
    /// Their bytes.
    pub bytes: usize,
    /// The bytes at which a safepoint collects, unless a limit makes it do so sooner.
    pub threshold_bytes: usize,
    /// What the account is charged: all slots, free ones too, and what the objects own.
    pub charged_bytes: usize,
    /// The collections so far.
    pub collections: u64,
    /// The time that they took together.
    pub collection_time: Duration,
}

/// The state of the arena of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ArenaStats {
    /// The type, as [`std::any::type_name`] gives it.
    pub type_name: &'static str,
    /// The slots that hold an object.
    pub objects: usize,
    /// All slots.
    pub slots: usize,
    /// The bytes of one slot, with its bookkeeping.
    pub slot_bytes: usize,
}
