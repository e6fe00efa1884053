//! `termheap-exec`: runs a compiled Erlang or Elixir module on Termheap.

use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use beam_host::{Error, Host, Options};
use clap::Parser;
use runtime::Limit;
use term_codegen::{Compile, EngineOptions};
use term_inspect::{Snapshot, SnapshotOptions};
use termheap_cli::failure::{Failure, Status};
use termheap_cli::memory::MemoryArgs;
use termheap_cli::output::Output;
use termheap_cli::record::{Recorder, summary, write_plot, write_trace};
use termheap_cli::terminal::{printable, printable_path};

/// A process is about ten small allocations. This keeps those of one size together and on huge pages, so that
/// going from process to process misses the caches far less.
#[cfg(all(
    feature = "mimalloc",
    target_os = "linux",
    target_pointer_width = "64",
    not(termheap_slow)
))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const AFTER_HELP: &str = "\
Like BEAM, it trusts the code in a well-formed module. Run only modules that you trust.

Exit codes, besides those that the program gives to halt/1:
  0   main/1 returned, or the reader of the output closed its pipe
  1   main/1 failed, --check found a call, or a check of Termheap's own failed
  2   Wrong usage
  65  A module is damaged
  66  A file cannot be read
  70  A limit was reached, or memory ran out
  74  The output cannot be written";

/// Calls main/1 of a compiled Erlang or Elixir module, on Termheap
#[derive(Parser)]
#[command(name = "termheap-exec", version, after_help = AFTER_HELP)]
struct Cli {
    /// The folder that holds OTP's lib/ [default: that of the erl on the path, if there is one]
    #[arg(long, value_name = "DIR")]
    otp: Option<PathBuf>,
    /// Another folder of modules, searched after the file's own
    #[arg(long, value_name = "DIR")]
    path: Vec<PathBuf>,
    /// The threads that run processes [default: the number of cores]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroU16>,
    /// Run everything in the evaluator
    #[arg(long)]
    no_jit: bool,
    /// Run nothing, and list the module's calls of functions that are not provided
    #[arg(long)]
    check: bool,
    /// Print the number of collections and their pauses on standard error
    #[arg(long)]
    stats: bool,
    /// Write each collection to this file, in the Chrome trace format
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Draw heap size, live words and pauses over time, as SVG
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// If a limit ends the program, write a heap snapshot to this file, for `termheap why`
    #[arg(long, value_name = "FILE")]
    snapshot: Option<PathBuf>,
    /// The module, and then the strings that main/1 is given
    #[arg(value_name = "FILE.beam [ARG]", required = true, trailing_var_arg = true)]
    program: Vec<String>,
    #[command(flatten)]
    memory: MemoryArgs,
}

fn main() -> ExitCode {
    execute(&Cli::parse()).unwrap_or_else(|failure| failure.report("termheap-exec"))
}

fn execute(cli: &Cli) -> Result<ExitCode, Failure> {
    let (file, arguments) = (Path::new(&cli.program[0]), &cli.program[1..]);
    // A path that cannot be written should not cost a whole run.
    let trace = cli.trace.as_deref().map(Output::create).transpose()?;
    let plot = cli.plot.as_deref().map(Output::create).transpose()?;
    let snapshot_file = cli.snapshot.as_deref().map(Output::create).transpose()?;
    let (mut runtime, recorder) = (cli.memory.options(), Recorder::start());
    if cli.stats || trace.is_some() || plot.is_some() {
        runtime = runtime.observer(recorder.observer());
    }
    let engine = EngineOptions::default();
    let options = Options::default()
        .runtime(runtime)
        .engine(if cli.no_jit { engine.compile(Compile::Never) } else { engine })
        .grant_room(cli.memory.is_default())
        .max_heap_bytes(cli.memory.max_heap)
        .max_stack_bytes(cli.memory.max_stack);
    // SAFETY: the user chooses the modules, and the manual says that their code is trusted as a program's is.
    let options = unsafe { options.trust_modules() };
    let options = cli.path.iter().fold(options, Options::path);
    let options = cli.otp.clone().or_else(installed_otp).into_iter().fold(options, Options::otp);
    let host = Host::new(options).map_err(failure)?;
    if cli.check {
        return check(&host, file);
    }

    // What only the failed call held is in no root.
    let start = |_| host.snapshot_on_exhaustion(SnapshotOptions::default().garbage(true));
    let snapshot = cli.snapshot.as_ref().map(start).transpose().map_err(failure)?;
    let tokio = scheduler(cli.threads).map_err(|error| {
        Failure::new(Status::Exhausted, format_args!("cannot start threads: {error}"))
    })?;
    let outcome = tokio.block_on(host.run(file, arguments));
    // The processes that are left, and a thread that reads standard input, end with this one.
    std::mem::forget(tokio);

    // The collections that led up to a limit are worth seeing too.
    let (name, (length, events)) = (printable_path(file), recorder.finish());
    if let Some(mut trace) = trace {
        trace.write(|out| write_trace(out, &name, length, &events))?;
        trace.finish()?;
    }
    if let Some(mut plot) = plot {
        plot.write(|out| write_plot(out, &name, length, &events))?;
        plot.finish()?;
    }
    if cli.stats {
        eprintln!("# {}", summary(&events));
    }
    if let (Some(snapshot), Some(file), Err(Error::Exhausted(..))) =
        (snapshot, snapshot_file, &outcome)
    {
        // The limit is the news, so it keeps the exit code.
        match write_snapshot(snapshot, file) {
            Ok(()) => {
                eprintln!("# `termheap why` reads the snapshot, and says who held the memory")
            }
            Err(failure) => _ = failure.report("termheap-exec"),
        }
    }
    Ok(ExitCode::from(outcome.map_err(failure)? as u8))
}

fn write_snapshot(snapshot: Snapshot, mut file: Output) -> Result<(), Failure> {
    file.write(|out| snapshot.write(out).map_err(std::io::Error::other))?;
    file.finish()
}

fn check(host: &Host, file: &Path) -> Result<ExitCode, Failure> {
    let (missing, mut out) = (host.check(file).map_err(failure)?, Output::stdout());
    missing.iter().try_for_each(|name| out.print(format_args!("{}\n", printable(name))))?;
    out.finish().map(|()| ExitCode::from(u8::from(!missing.is_empty())))
}

fn scheduler(threads: Option<NonZeroU16>) -> std::io::Result<tokio::runtime::Runtime> {
    match threads.map(NonZeroU16::get) {
        Some(1) => tokio::runtime::Builder::new_current_thread().enable_time().build(),
        Some(threads) => tokio::runtime::Builder::new_multi_thread()
            .worker_threads(threads.into())
            .enable_time()
            .build(),
        None => tokio::runtime::Builder::new_multi_thread().enable_time().build(),
    }
}

/// The `erl` on the path is `bin/erl` in OTP's folder, or a link to that.
fn installed_otp() -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    let erl =
        std::env::split_paths(&path).find_map(|folder| folder.join("erl").canonicalize().ok())?;
    Some(erl.parent()?.parent()?.into()).filter(|otp: &PathBuf| otp.join("lib").is_dir())
}

fn failure(error: Error) -> Failure {
    match error {
        Error::Exhausted(_, runtime::Error::LimitExceeded { limit: Limit::MailboxBytes, .. }) => {
            Failure::new(Status::Exhausted, format_args!("{error} (--max-heap)"))
        }
        Error::Exhausted(pid, error) => Failure::from(error).about(format_args!("process {pid}")),
        Error::Runtime(error) => error.into(),
        Error::Unwritable(error) => Failure::writing("standard output", error),
        Error::Unreadable(..) => Failure::new(Status::Unreadable, error),
        Error::BadModule(..) => Failure::new(Status::BadInput, error),
        _ => Failure::new(Status::Fault, error),
    }
}
