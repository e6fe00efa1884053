//! Figures about one collection and about one pool.

use std::time::Duration;

/// What one collection did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CollectionStats {
    /// The mark and sweep of headers, bodies' records and the host's objects.
    pub heap: slot_arena::CollectionStats,
    /// The bytes that were packed into one block, or `None` if there was no compaction.
    pub moved_bytes: Option<usize>,
    /// How long all of it took.
    pub time: Duration,
}

/// The state and history of one pool. What is unreachable counts until it is collected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolStats {
    /// The strings, constants included.
    pub strings: usize,
    /// The bodies that they share.
    pub bodies: usize,
    /// The size of those bodies, with their spare room.
    pub body_bytes: usize,
    /// The part of that which is in the constant pool.
    pub constant_bytes: usize,
    /// The blocks of the compacting back end.
    pub blocks: usize,
    /// Their capacity.
    pub block_bytes: usize,
    /// What the account is charged, for the heap, the bodies and the constants.
    pub charged_bytes: usize,
    /// The compactions so far.
    pub compactions: u64,
}
