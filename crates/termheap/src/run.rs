//! `termheap run`.

use std::io::{self, Write};

use runtime::Runtime;
use runtime::byte_pool::Backend;
use runtime::slot_arena::Options;
use termheap_cli::failure::{Failure, Status};
use termheap_cli::output::Output;
use termheap_cli::record::{Recorder, summary, write_plot, write_trace};
use termheap_cli::terminal::input_name;

use crate::cli::{Gc, RunArgs};
use crate::input::read_file;
use crate::progress::progress;
use crate::workloads::{Kind, ObjectHost, Scale, WORKLOADS, Workload};

pub(crate) fn run(args: &RunArgs) -> Result<(), Failure> {
    let mut stdout = Output::stdout();
    match WORKLOADS.iter().find(|workload| Some(workload.name) == args.workload.as_deref()) {
        Some(workload) => measure(workload, args, &mut stdout)?,
        None => stdout
            .write(|out| WORKLOADS.iter().try_for_each(|each| writeln!(out, "{}", each.name)))?,
    }
    stdout.finish()
}

fn measure(workload: &Workload, args: &RunArgs, stdout: &mut Output) -> Result<(), Failure> {
    let Workload { name, kind } = *workload;
    if args.threads > 1 && !matches!(kind, Kind::Messages(_)) {
        return Err(
            Failure::new(Status::Usage, "--threads is for the send-* workloads").about(name)
        );
    }
    if args.file.is_some() != matches!(kind, Kind::OnFile(_)) {
        let rule = if args.file.is_some() {
            "only the etf-* workloads take a FILE"
        } else {
            "a FILE is required"
        };
        return Err(Failure::new(Status::Usage, rule).about(name));
    }
    let subject = args.file.as_deref().map_or(name.into(), input_name);
    let bytes = args
        .file
        .as_deref()
        .map_or(Ok(Vec::new()), read_file)
        .map_err(|failure| failure.about(&subject))?;
    if args.gc.is_some() && !matches!(kind, Kind::Strings(_)) {
        return Err(Failure::new(Status::Usage, "--gc is for string-churn").about(name));
    }
    // A path that cannot be written should not cost a whole run.
    let trace = args.trace.as_deref().map(Output::create).transpose()?;
    let plot = args.plot.as_deref().map(Output::create).transpose()?;

    let (mut options, recorder) = (args.memory.options(), Recorder::start());
    let recording = args.stats || trace.is_some() || plot.is_some();
    if recording {
        options = options.observer(recorder.observer());
    }
    let (runtime, scale) = (Runtime::new(options)?, Scale(args.scale));
    let host = || ObjectHost {
        options: Options::new().account(runtime.account()).stress(args.memory.stress_gc),
        recorder: recording.then_some(&recorder),
    };
    let backend = match args.gc {
        Some(Gc::Compacting) | None => Backend::Compacting,
        Some(Gc::System) => Backend::System,
    };
    let running = progress(name);
    let outcome = match kind {
        Kind::Alone(run) => run(&runtime, scale).map_err(Failure::from),
        Kind::Messages(run) => run(&runtime, scale, args.threads).map_err(Failure::from),
        Kind::OnFile(run) => run(&runtime, scale, &bytes),
        Kind::Objects(run) => run(host(), scale).map_err(Failure::from),
        Kind::Strings(run) => run(host(), scale, backend).map_err(Failure::from),
    };
    drop(running);

    // The collections that led up to a limit are worth seeing too.
    let (length, events) = recorder.finish();
    if let Some(mut trace) = trace {
        trace.write(|out| write_trace(out, name, length, &events))?;
        trace.finish()?;
    }
    if let Some(mut plot) = plot {
        plot.write(|out| write_plot(out, name, length, &events))?;
        plot.finish()?;
    }
    let outcome = outcome.map_err(|failure| failure.about(subject))?;
    if args.stats {
        let line = writeln!(io::stderr(), "# units={} {}", outcome.units, summary(&events));
        line.map_err(|error| Failure::writing("standard error", error))?;
    }
    let milliseconds = outcome.elapsed.as_secs_f64() * 1e3;
    stdout.write(|out| writeln!(out, "{name} {} {milliseconds:.1}", outcome.checksum))
}
