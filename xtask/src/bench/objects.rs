//! Mutable objects and strings beside their peers. The work is in `crates/bench/src/bin/objects`.

use anyhow::{Context, Result};
use clap::builder::PossibleValuesParser;
use xshell::Shell;

use super::measure::{check_sums, in_turns, median_round};
use super::page;
use super::program::Program;
use super::sides::cargo_build;
use super::summary::{mark, megabytes, time};

const GRAPHS: &[&str] = &["slot-arena", "gc-arena", "gc-arena-roomy", "boa_gc"];
const STRINGS: &[&str] = &["compacting", "String"];
const MIXED: [&str; 5] = ["mixed-heap", "gc-arena", "gc-arena-roomy", "lua", "lua-generational"];

/// Each with its contenders, of which ours is the first.
const WORKLOADS: [(&str, &[&str]); 8] = [
    ("binary-trees", GRAPHS),
    ("object-graph", GRAPHS),
    ("object-graph-small", GRAPHS),
    ("mixed", MIXED.split_at(3).0),
    ("mixed-small", &MIXED),
    ("string-churn", STRINGS),
    ("string-churn-long", STRINGS),
    ("string-slices", STRINGS),
];

#[derive(clap::Args)]
pub(super) struct Args {
    /// The workloads to measure [default: all]
    #[arg(value_name = "WORKLOAD", value_parser = PossibleValuesParser::new(WORKLOADS.map(|workload| workload.0)))]
    workloads: Vec<String>,
    /// How many times each program runs, in turn with the others
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Also put the table in docs/performance.md
    #[arg(long, conflicts_with = "workloads")]
    page: bool,
}

pub(super) fn run(sh: &Shell, args: &Args) -> Result<()> {
    let program = Program::new::<&str>(cargo_build(sh, "bench", "objects", "objects")?, []);
    let mut table = String::from(
        "| Workload | Peer | Ours, ms | Theirs, ms | Ratio | Ours, peak MB | Theirs, peak MB |\n\
         |---|---|--:|--:|--:|--:|--:|\n",
    );
    for (name, contenders) in WORKLOADS {
        if !args.workloads.is_empty() && !args.workloads.iter().any(|wanted| wanted == name) {
            continue;
        }
        eprintln!("Measuring `{name}`");
        let programs = Vec::from_iter(contenders.iter().map(|side| program.with([name, side])));
        let rounds = in_turns(&Vec::from_iter(&programs), args.rounds)?;
        for (column, peer) in contenders.iter().enumerate().skip(1) {
            check_sums(&rounds, column).with_context(|| format!("`{name}` against {peer}"))?;
            let round = median_round(&rounds, column);
            let runs = [&round[0], &round[column]];
            let ratio = runs[1].milliseconds / runs[0].milliseconds;
            let [ours, theirs] = runs.map(|run| time(run.milliseconds));
            let [our_peak, their_peak] = runs.map(|run| megabytes(run.peak_bytes));
            let mark = mark(!peer.starts_with("lua"));
            table += &format!(
                "| `{name}` | {peer}{mark} | {ours} | {theirs} | {ratio:.2} | {our_peak} | {their_peak} |\n"
            );
        }
    }
    page::publish(sh, "objects", &page::with_method(&table, args.rounds), args.page)
}
