//! Collections as `tracing` events.

use runtime::{CollectionStats, Pid};

/// An [observer](runtime::RuntimeOptions::observer) that emits a `DEBUG` event with the target
/// `termheap::collection`. It runs on the process's thread, so the event is in the span of its task.
///
/// The fields are `pid`, `kind`, `trigger`, `bytes_before`, `live_bytes`, `binary_bytes` and `nanos`.
///
/// ```
/// let options = runtime::RuntimeOptions::default().observer(term_inspect::trace_collection);
/// ```
pub fn trace_collection(pid: Pid, stats: &CollectionStats) {
    let bytes = |words: usize| words.saturating_mul(size_of::<usize>());
    tracing::debug!(
        target: "termheap::collection",
        %pid,
        kind = ?stats.kind,
        trigger = ?stats.trigger,
        bytes_before = bytes(stats.words_before),
        live_bytes = bytes(stats.live_words),
        binary_bytes = bytes(stats.off_heap_words),
        nanos = u64::try_from(stats.time.as_nanos()).unwrap_or(u64::MAX),
    );
}
