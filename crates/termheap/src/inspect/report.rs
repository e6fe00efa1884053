//! An inspection, for people and as JSON.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::path::Path;

use runtime::HeapCell;
use serde_json::{Value, json};
use termheap_cli::terminal::{input_name, printable};

use super::{Inspection, Tally};

/// How much of each cell's term `--cells` shows.
const PREVIEW_CHARACTERS: usize = 56;

pub(super) fn text(
    out: &mut dyn Write,
    path: &Path,
    inspection: &mut Inspection,
    cells: bool,
) -> io::Result<()> {
    let Inspection { format, file_bytes, process, roots, heap, kinds, times } = inspection;
    let (_, format) = format.names();
    let plural = if roots.len() == 1 { "" } else { "s" };
    writeln!(
        out,
        "{}: {} term{plural} in {file_bytes} bytes of {format}",
        input_name(path),
        roots.len()
    )?;

    let mut rows: Vec<_> = kinds.iter().map(|(kind, tally)| (*kind, *tally)).collect();
    rows.sort_by_key(|(_, tally)| Reverse(tally.words));
    rows.push((
        "total",
        Tally { cells: kinds.values().map(|tally| tally.cells).sum(), words: heap.used_words },
    ));
    writeln!(out, "\n  {:<14}{:>11}{:>12}", "kind", "cells", "words")?;
    for (kind, Tally { cells, words }) in rows {
        writeln!(out, "  {kind:<14}{cells:>11}{words:>12}")?;
    }
    writeln!(out, "  {:<25}{:>12}", "off-heap bytes", heap.off_heap_bytes)?;

    writeln!(out, "\n  {:<25}{:>12}", "step", "ms")?;
    for (step, time) in times {
        writeln!(out, "  {step:<25}{:>12.3}", time.as_secs_f64() * 1e3)?;
    }
    writeln!(out, "\n  Both heaps verify, and every copy is equal.")?;

    if cells {
        writeln!(out, "\n  {:>8}  {:<14}{:>6}  term", "index", "kind", "words")?;
        process.for_each_cell(|cell| {
            let term =
                preview(&cell).map_or(String::new(), |term| format!("  {}", printable(&term)));
            writeln!(
                out,
                "  {:>8}  {:<14}{:>6}{term}",
                cell.index,
                cell.shape.name(),
                cell.words.len()
            )
        })?;
    }
    Ok(())
}

pub(super) fn json(
    out: &mut dyn Write,
    path: &Path,
    inspection: &mut Inspection,
    cells: bool,
) -> io::Result<()> {
    let Inspection { format, file_bytes, process, roots, heap, kinds, times } = inspection;
    let kinds = kinds
        .iter()
        .map(|(kind, tally)| (*kind, json!({ "cells": tally.cells, "words": tally.words })));
    let times = times.iter().map(|(step, time)| (*step, time.as_micros() as f64 / 1e3));
    write!(out, "{{\"file\":{}", json!(path.to_string_lossy()))?;
    for (key, value) in [
        ("format", json!(format.names().0)),
        ("bytes", json!(file_bytes)),
        ("terms", json!(roots.len())),
        ("words", json!(heap.used_words)),
        ("off_heap_bytes", json!(heap.off_heap_bytes)),
        ("minor_collections", json!(heap.minor_collections)),
        ("full_collections", json!(heap.full_collections)),
        ("kinds", Value::from_iter(kinds)),
        ("milliseconds", Value::from_iter(times)),
    ] {
        write!(out, ",\"{key}\":{value}")?;
    }
    if cells {
        // There may be millions, so each is written as it is found.
        write!(out, ",\"cells\":[")?;
        let mut comma = "";
        process.for_each_cell(|cell| {
            let (kind, words, term) = (cell.shape.name(), cell.words.len(), preview(&cell));
            let object = json!({ "index": cell.index, "kind": kind, "words": words, "term": term });
            write!(out, "{}{object}", std::mem::replace(&mut comma, ","))
        })?;
        write!(out, "]")?;
    }
    writeln!(out, "}}")
}

fn preview(cell: &HeapCell<'_>) -> Option<String> {
    cell.term.map(|term| term.abbreviated(PREVIEW_CHARACTERS).to_string())
}
