//! Collections in the Chrome trace format, which Perfetto and `chrome://tracing` open.

use std::io::{self, Write};
use std::time::Duration;

use serde_json::{Value, json};

use super::{Collected, Event, microseconds};

/// Each process is a thread of the trace, and mutable objects are on the run's own. A collection is a slice on its
/// thread, and sets the counters of its heap.
///
/// # Errors
/// The error of `out`.
pub fn write_trace(
    out: &mut dyn Write,
    title: &str,
    length: Duration,
    events: &[Event],
) -> io::Result<()> {
    let name = json!({ "ph": "M", "name": "process_name", "pid": 0, "args": { "name": title } });
    let run = json!({ "ph": "X", "name": title, "cat": "run", "pid": 0, "tid": 0, "ts": 0, "dur": microseconds(length) });
    write!(out, "{{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n{name},\n{run}")?;
    for event in events {
        let slice = json!({
            "ph": "X",
            "name": if event.is_full() { "full" } else { "minor" },
            "cat": "collection",
            "pid": 0,
            "tid": event.process().map_or(0, |process| process + 1),
            "ts": microseconds(event.end.saturating_sub(event.time())),
            "dur": microseconds(event.time()),
            "args": figures(&event.of),
        });
        let owner =
            event.process().map_or("objects".into(), |process| format!("process {process}"));
        let counters = json!({
            "ph": "C",
            "name": format!("words of {owner}"),
            "pid": 0,
            "ts": microseconds(event.end),
            "args": { "live": event.live_words(), "free": event.heap_words().saturating_sub(event.live_words()) },
        });
        write!(out, ",\n{slice},\n{counters}")?;
    }
    writeln!(out, "\n]}}")
}

fn figures(collected: &Collected) -> Value {
    match collected {
        Collected::Process(_, stats) => json!({
            "trigger": format!("{:?}", stats.trigger),
            "words_before": stats.words_before,
            "live_words": stats.live_words,
            "promoted_words": stats.promoted_words,
            "block_words": stats.block_words,
            "old_words": stats.old_words,
            "fragments_merged": stats.fragments_merged,
            "stack_capacity_words": stats.stack_capacity_words,
            "off_heap_words": stats.off_heap_words,
        }),
        Collected::Objects(stats, charged_bytes) => json!({
            "trigger": format!("{:?}", stats.trigger),
            "freed_objects": stats.freed_objects,
            "live_objects": stats.live_objects,
            "live_bytes": stats.live_bytes,
            "charged_bytes": charged_bytes,
        }),
    }
}
