//! Measures the workloads as generated code: natively beside BEAM and our own Rust, and in the evaluator.

use anyhow::Result;
use xshell::Shell;

use super::measure::{self, Comparison};
use super::page;
use super::plan::{Rival, Row};
use super::sides::Sides;
use super::summary::{mark, time};

/// The workloads that only generated code has, and then those that `termheap run` has too.
const CALLS: [&str; 3] = ["fibonacci", "takeuchi", "deep-map"];
const HEAP: [&str; 10] = [
    "binary-trees",
    "list-churn",
    "tuple-floats",
    "map-insert",
    "map-lookup",
    "map-lookup-binary",
    "map-lookup-atom",
    "map-small",
    "map-fold-update",
    "binary-append",
];

#[derive(clap::Args)]
pub(super) struct Args {
    /// The workloads to measure [default: all]
    #[arg(value_name = "WORKLOAD", value_parser = clap::builder::PossibleValuesParser::new(CALLS.into_iter().chain(HEAP)))]
    workloads: Vec<String>,
    /// How many times each program runs, in turn with the others
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Also put the table in docs/performance.md
    #[arg(long, conflicts_with = "workloads")]
    page: bool,
}

pub(super) fn run(sh: &Shell, args: &Args) -> Result<()> {
    let sides = Sides::new(sh)?;
    let program = sides.bench_binary("generated")?;
    let mut table = "| Workload | Native, ms | BEAM, ms | Ratio | Native beside our Rust | Evaluator beside BEAM |\n|---|--:|--:|--:|--:|--:|\n".to_owned();
    let is_wanted = |name: &&str| {
        args.workloads.is_empty() || args.workloads.iter().any(|wanted| wanted == name)
    };
    for name in CALLS.into_iter().chain(HEAP).filter(is_wanted) {
        eprintln!("Measuring `{name}`");
        let is_call = CALLS.contains(&name);
        let beam = |target| Rival::new("BEAM +S 1", sides.beam(name, &["+S", "1"]), target);
        let rust = (!is_call).then(|| Rival::new("Rust", sides.ours(name, &[]), Some(0.9)));
        let measure = |flags: &[&str], rivals| {
            let ours = program.clone().map(|program| program.with([name]).with(flags));
            measure::measure(
                &Row { name: name.into(), ours, has_stats: false, rivals },
                args.rounds,
            )
        };
        let aim = if name == "map-fold-update" { Some(3.0) } else { is_call.then_some(1.0) };
        let native = measure(&[], [beam(aim)].into_iter().chain(rust).collect())?;
        let evaluated = measure(&["--evaluate"], vec![beam(Some(0.25))])?;
        let figures = native.first().and_then(|line| line.figures.as_ref().ok());
        let times = figures.map(|all| [all.ours, all.theirs].map(|side| time(side.milliseconds)));
        let [ours, theirs] = times.unwrap_or_default();
        let [beam, rust, evaluator] = [native.first(), native.get(1), evaluated.first()].map(ratio);
        // Our Rust uses a builder there.
        let mark = mark(name != "map-fold-update");
        table +=
            &format!("| `{name}` | {ours} | {theirs} | {beam} | {rust}{mark} | {evaluator} |\n");
    }
    page::publish(sh, "generated", &page::with_method(&table, args.rounds), args.page)
}

fn ratio(line: Option<&Comparison>) -> String {
    line.map_or(String::new(), |line| match (&line.figures, line.target) {
        (Err(reason), _) => format!("skipped: {reason}"),
        (Ok(all), Some(aim)) if all.ratio() < aim => format!("{:.2}, short of {aim}", all.ratio()),
        (Ok(all), _) => format!("{:.2}", all.ratio()),
    })
}
