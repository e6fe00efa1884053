//! The figures that a process writes for other threads. Its stack writes its own.

use std::sync::atomic::Ordering::Relaxed;

use crate::process::scope::Scope;

impl Scope<'_> {
    /// What can change without a collection.
    #[inline(always)]
    pub(super) fn publish_sizes(&self) {
        let (heap, buffers) = self.gc.with(|gc| (gc.area_bytes(), gc.buffer_bytes()));
        let tables = self.tables.with(|tables| tables.used().0);
        self.with_gauges(|gauges| {
            gauges.heap_bytes.store(heap, Relaxed);
            gauges.buffer_bytes.store(buffers, Relaxed);
            gauges.table_bytes.store(tables, Relaxed);
        });
    }

    #[inline(always)]
    pub(super) fn publish_collection(&self) {
        let (count, nanos) = self.gc.with(|gc| (gc.collections(), gc.collection_nanos()));
        self.publish_sizes();
        self.with_gauges(|gauges| {
            gauges.collections.store(count, Relaxed);
            gauges.collection_nanos.store(nanos, Relaxed);
        });
    }

    #[inline(always)]
    pub(super) fn with_gauges(&self, write: impl FnOnce(&msg::Gauges) + Send) {
        self.mailbox.with(|mailbox| write(mailbox.address().gauges()));
    }
}
