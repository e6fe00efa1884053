//! Measures the workloads of `termheap run` beside BEAM and other peers.

mod derives;
mod generated;
mod matrix;
mod measure;
mod objects;
mod page;
mod pauses;
mod plan;
mod program;
mod programs;
mod report;
mod resident;
mod sides;
mod soak;
mod summary;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::builder::PossibleValuesParser;
use xshell::Shell;

use plan::WORKLOADS;
use sides::Sides;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Args {
    #[command(subcommand)]
    set: Option<Set>,
    /// The workloads to measure [default: all]
    #[arg(value_name = "WORKLOAD", value_parser = PossibleValuesParser::new(WORKLOADS.iter().map(|workload| workload.name)))]
    workloads: Vec<String>,
    /// How many times each program runs, in turn with the others
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// What to compare with. A peer that is not installed is skipped
    #[arg(long, value_enum, default_value_t = Peers::Beam, group = "against")]
    peers: Peers,
    /// Compare `--max-heap 16G` with no budget, instead of with peers
    #[arg(long, group = "against")]
    budget: bool,
    /// Compare the time per unit of work at ten times the size, instead of with peers
    #[arg(long, group = "against")]
    scale: bool,
    /// Also write the results to this file, as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Also put the tables in docs/performance.md
    #[arg(long, conflicts_with = "workloads")]
    page: bool,
}

/// The sets of benchmarks other than the workloads.
#[derive(clap::Subcommand)]
enum Set {
    /// Measure derived conversions beside hand-written ones
    Derives(derives::Args),
    /// Measure the workloads as generated code, beside BEAM and our hand-written Rust
    Generated(generated::Args),
    /// Measure each operation on each kind and size of term, beside BEAM
    Matrix(matrix::Args),
    /// Measure mutable objects and strings beside other collectors
    Objects(objects::Args),
    /// Measure the longest pause of a process with a large state, beside BEAM and OCaml
    Pauses(pauses::Args),
    /// Measure programs that use OTP's libraries, on termheap-exec beside BEAM
    Programs(programs::Args),
    /// Run a service on termheap-exec under steady load, and fail if its memory grows
    Soak(soak::Args),
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Peers {
    /// Erlang/OTP alone
    Beam,
    /// Also OCaml, the Boehm collector and Rust libraries, and our workloads on two threads and tokio
    All,
}

pub(crate) fn run(sh: &Shell, args: &Args) -> Result<()> {
    match &args.set {
        Some(Set::Generated(args)) => return generated::run(sh, args),
        Some(Set::Matrix(args)) => return matrix::run(sh, args),
        Some(Set::Pauses(args)) => return pauses::run(sh, args),
        Some(Set::Programs(args)) => return programs::run(sh, args),
        Some(Set::Derives(args)) => return derives::run(sh, args),
        Some(Set::Objects(args)) => return objects::run(sh, args),
        Some(Set::Soak(args)) => return soak::run(sh, args),
        None => {}
    }
    // All building ends before any timing starts.
    let sides = Sides::new(sh)?;
    let mut rows = Vec::new();
    for workload in WORKLOADS {
        if !args.workloads.is_empty() && !args.workloads.iter().any(|name| name == workload.name) {
            continue;
        }
        if args.budget {
            rows.push(workload.under_budget(&sides));
        } else if args.scale {
            rows.push(workload.scaled(&sides));
        } else {
            rows.extend(workload.against_peers(&sides, args.peers == Peers::All)?);
        }
    }

    let mut lines = Vec::new();
    for row in &rows {
        eprintln!("Measuring {}", row.name);
        lines.extend(measure::measure(row, args.rounds)?);
    }
    let beside_ourselves = args.budget.then_some("budget").or(args.scale.then_some("scale"));
    let blocks = [
        ("workloads", report::against_beam(&lines)),
        ("variants", report::variants(&lines)),
        ("peers", report::peers(&lines)),
    ];
    for (name, table) in blocks {
        if let Some(table) = table {
            let to_page = args.page && beside_ourselves.is_none();
            page::publish(sh, name, &page::with_method(&table, args.rounds), to_page)?;
        }
    }
    if let Some(name) = beside_ourselves {
        page::publish(
            sh,
            name,
            &page::with_method(&report::misses(&lines), args.rounds),
            args.page,
        )?;
    }
    if let Some(path) = &args.json {
        let results: Vec<_> = lines.iter().map(report::json).collect();
        let text = serde_json::to_string_pretty(&results)? + "\n";
        std::fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}
