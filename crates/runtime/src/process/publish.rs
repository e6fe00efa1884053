//! The figures that a process writes for other threads. Its stack writes its own.

use std::sync::atomic::Ordering::Relaxed;

use crate::process::scope::Scope;

impl Scope<'_> {
    /// What a task can afford each time that it waits.
    #[inline(always)]
    pub(super) fn publish_heap(&self) {
        self.board.heap_bytes.store(self.gc.with(|gc| gc.area_bytes()), Relaxed);
        self.board.buffer_bytes.store(self.gc.with(|gc| gc.buffer_bytes()), Relaxed);
    }

    /// All that can change without a collection.
    #[inline(always)]
    pub(super) fn publish_sizes(&self) {
        self.publish_heap();
        self.board.table_bytes.store(self.tables.with(|tables| tables.used().0), Relaxed);
    }

    #[inline(always)]
    pub(super) fn publish_collection(&self) {
        self.publish_sizes();
        self.board.collections.store(self.gc.with(|gc| gc.collections()), Relaxed);
        self.board.collection_nanos.store(self.gc.with(|gc| gc.collection_nanos()), Relaxed);
    }
}
