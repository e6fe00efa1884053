//! `termheap inspect`.

mod report;
mod transfer;

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use runtime::{HeapStats, Process, Root, Runtime};
use termheap_cli::failure::{Failure, Status};
use termheap_cli::output::Output;
use termheap_cli::terminal::input_name;

use crate::cli::InspectArgs;
use crate::format::InputFormat;
use crate::input::{Terms, read_file};
use crate::progress::progress;

/// What was learnt about one file.
struct Inspection {
    format: InputFormat,
    file_bytes: usize,
    /// The process holds these terms and nothing else, after a full collection.
    process: Process,
    roots: Vec<Root>,
    heap: HeapStats,
    kinds: BTreeMap<&'static str, Tally>,
    times: Vec<(&'static str, Duration)>,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    cells: usize,
    words: usize,
}

/// A file that fails is reported, and the others are still inspected. The exit code is that of the first failure.
pub(crate) fn inspect(args: &InspectArgs) -> Result<ExitCode, Failure> {
    let (mut output, mut failed, mut separator) = (Output::stdout(), None, "");
    for path in &args.files {
        match examine(path, args) {
            Ok(mut inspection) => output.write(|out| {
                if args.json {
                    report::json(out, path, &mut inspection, args.cells)?;
                } else {
                    write!(out, "{}", std::mem::replace(&mut separator, "\n"))?;
                    report::text(out, path, &mut inspection, args.cells)?;
                }
                out.flush()
            })?,
            Err(failure) => {
                failed = failed.or(Some(failure.about(input_name(path)).report("termheap")))
            }
        }
    }
    Ok(failed.unwrap_or(ExitCode::SUCCESS))
}

/// Each file has a runtime of its own, so its figures and limits do not depend on the files before it.
fn examine(path: &Path, args: &InspectArgs) -> Result<Inspection, Failure> {
    let bytes = read_file(path)?;
    let progress = progress(&input_name(path));
    let mut steps = Steps { progress: &progress, times: Vec::new() };
    let mut process = Runtime::new(args.memory.options())?.spawn()?;

    let mut terms = Terms::new(&bytes, args.from, &progress)?;
    let roots = steps.time("load", || terms.rest(&mut process))?;
    // The first minor collection makes the terms mature, and the second promotes them.
    steps.time("minor", || {
        for _ in 0..2 {
            process.enter(|scope| scope.request_collection());
            process.safepoint();
        }
    });
    steps.time("full", || process.collect())?;
    let (mut receiver, copies) = steps.time("send", || transfer::send_all(&mut process, &roots))?;
    steps.time("verify", || process.verify().and_then(|()| receiver.verify()))?;
    let differing = steps.time("compare", || {
        transfer::first_difference(&mut process, &roots, &mut receiver, &copies)
    })?;
    if let Some(index) = differing {
        return Err(Failure::new(
            Status::Fault,
            format_args!("internal error: term {} changed when sent", index + 1),
        ));
    }

    let mut kinds = BTreeMap::<_, Tally>::new();
    let Ok(()) = process.for_each_cell(|cell| {
        let tally = kinds.entry(cell.shape.name()).or_default();
        *tally = Tally { cells: tally.cells + 1, words: tally.words + cell.words.len() };
        Ok::<(), Infallible>(())
    });
    let (format, heap) = (terms.format(), process.stats().heap);
    Ok(Inspection {
        format,
        file_bytes: bytes.len(),
        process,
        roots,
        heap,
        kinds,
        times: steps.times,
    })
}

struct Steps<'a> {
    progress: &'a ProgressBar,
    times: Vec<(&'static str, Duration)>,
}

impl Steps<'_> {
    fn time<R>(&mut self, name: &'static str, step: impl FnOnce() -> R) -> R {
        self.progress.set_message(name);
        let start = Instant::now();
        let result = step();
        self.times.push((name, start.elapsed()));
        result
    }
}
