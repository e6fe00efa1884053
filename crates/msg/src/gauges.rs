//! What the owner of a mailbox shows to all who have its address.

use std::sync::atomic::{AtomicU64, AtomicUsize};

/// Figures that a receiver writes and any thread reads. They start at 0, order no other memory, and
/// mean nothing to this crate.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Gauges {
    /// The size of the receiver's heap.
    pub heap_bytes: AtomicUsize,
    /// The size of the buffers that it holds.
    pub buffer_bytes: AtomicUsize,
    /// The size of its stack.
    pub stack_bytes: AtomicUsize,
    /// The size of its other tables.
    pub table_bytes: AtomicUsize,
    /// Its collections so far.
    pub collections: AtomicU64,
    /// The time that they took.
    pub collection_nanos: AtomicU64,
}
