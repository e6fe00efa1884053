//! Collections in the Chrome trace format, which Perfetto and `chrome://tracing` open.

use std::io::{self, Write};
use std::time::Duration;

use serde_json::json;

use super::{Event, microseconds};

/// Each process is a thread of the trace. A collection is a slice on it, and sets the counters of its heap.
pub(crate) fn write_trace(
    out: &mut dyn Write,
    title: &str,
    length: Duration,
    events: &[Event],
) -> io::Result<()> {
    let name = json!({ "ph": "M", "name": "process_name", "pid": 0, "args": { "name": title } });
    let run = json!({ "ph": "X", "name": title, "cat": "run", "pid": 0, "tid": 0, "ts": 0, "dur": microseconds(length) });
    write!(out, "{{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n{name},\n{run}")?;
    for event @ Event { process, end, stats } in events {
        let slice = json!({
            "ph": "X",
            "name": format!("{:?}", stats.kind).to_lowercase(),
            "cat": "collection",
            "pid": 0,
            "tid": process + 1,
            "ts": microseconds(end.saturating_sub(stats.time)),
            "dur": microseconds(stats.time),
            "args": {
                "trigger": format!("{:?}", stats.trigger),
                "words_before": stats.words_before,
                "live_words": stats.live_words,
                "promoted_words": stats.promoted_words,
                "block_words": stats.block_words,
                "old_words": stats.old_words,
                "fragments_merged": stats.fragments_merged,
                "stack_words": stats.stack_words,
                "off_heap_words": stats.off_heap_words,
            },
        });
        let counters = json!({
            "ph": "C",
            "name": format!("words of process {process}"),
            "pid": 0,
            "ts": microseconds(*end),
            "args": { "live": stats.live_words, "free": event.heap_words().saturating_sub(stats.live_words) },
        });
        write!(out, ",\n{slice},\n{counters}")?;
    }
    writeln!(out, "\n]}}")
}
