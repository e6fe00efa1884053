//! `slot-arena`, `byte-pool` and `mixed-heap` beside their peers: `objects [WORKLOAD [CONTENDER]]`.
//!
//! A round runs each contender in turn, each in a new process. A ratio is the median over the
//! rounds of a contender's time to that of the first, which is ours. With a contender named, only
//! it runs, once. All but Lua use mimalloc, which suits the peers best: they call it for every object.

mod graph;
mod mixed;
mod strings;
mod trees;

use std::process::{Command, ExitCode};

use bench::Outcome;
use gc_arena::metrics::Pacing;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;
type Contender = (&'static str, fn() -> Outcome);

const ROUNDS: usize = 5;

/// gc-arena with no incremental work, and as much room as `slot-arena` gives a steady program.
const ROOMY: Pacing = Pacing { sleep_factor: 7.0, ..Pacing::STOP_THE_WORLD };

const WORKLOADS: [(&str, &[Contender]); 9] = [
    ("binary-trees", &trees::CONTENDERS),
    ("object-graph", &graph::contenders::<50_000>()),
    // Its live objects fit a core's own cache, so waiting for memory hides less of the collector.
    ("object-graph-small", &graph::contenders::<2_000>()),
    ("string-churn", &strings::contenders::<64, true>()),
    ("string-churn-long", &strings::contenders::<4096, true>()),
    ("string-slices", &strings::contenders::<4096, false>()),
    ("mixed", &mixed::contenders::<50_000, 1_000_000>()),
    ("mixed-small", &mixed::contenders::<2_000, 1_000_000>()),
    // Ours alone, whose peak memory should be the same as in `mixed`.
    ("mixed-long", &[mixed::contenders::<50_000, 10_000_000>()[0]]),
];

/// The same numbers for every contender.
struct Random(u32);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        ((u64::from(self.0) * bound as u64) >> 32) as usize
    }
}

/// The checksum and the milliseconds of one run.
fn measure(workload: &str, contender: &str) -> Fallible<(i64, f64)> {
    let output = Command::new(std::env::current_exe()?).args([workload, contender]).output()?;
    match String::from_utf8(output.stdout)?.split_whitespace().collect::<Vec<_>>()[..] {
        [_, checksum, milliseconds] => Ok((checksum.parse()?, milliseconds.parse()?)),
        _ => Err(format!("{contender}: {}", String::from_utf8_lossy(&output.stderr)).into()),
    }
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn compare(workload: &str, contenders: &[Contender]) -> Fallible<()> {
    let round = || contenders.iter().map(|(name, _)| measure(workload, name)).collect();
    let rounds: Vec<Vec<(i64, f64)>> = (0..ROUNDS).map(|_| round()).collect::<Fallible<_>>()?;
    if rounds.iter().flatten().any(|run| run.0 != rounds[0][0].0) {
        return Err(format!("the checksums of {workload} differ: {rounds:?}").into());
    }
    println!("{workload:24} median ms  x our time");
    for (column, (name, _)) in contenders.iter().enumerate() {
        let milliseconds = median(rounds.iter().map(|round| round[column].1));
        let ratio = median(rounds.iter().map(|round| round[column].1 / round[0].1));
        println!("  {name:22} {milliseconds:9.0} {ratio:11.2}");
    }
    Ok(())
}

fn find<T: Copy>(name: &str, entries: &[(&str, T)]) -> Fallible<T> {
    let names = || entries.iter().map(|entry| entry.0).collect::<Vec<_>>().join(", ");
    let entry = entries.iter().find(|entry| entry.0 == name);
    Ok(entry.ok_or_else(|| format!("{name:?} is none of {}", names()))?.1)
}

fn run(arguments: &[String]) -> Fallible<()> {
    match arguments {
        [] => WORKLOADS.iter().try_for_each(|(name, contenders)| compare(name, contenders)),
        [workload] => compare(workload, find(workload, &WORKLOADS)?),
        [workload, contender] => {
            println!("{}", find(contender, find(workload, &WORKLOADS)?)?().line(workload));
            Ok(())
        }
        _ => Err("usage: objects [WORKLOAD [CONTENDER]]".into()),
    }
}

fn main() -> ExitCode {
    let Err(error) = run(&std::env::args().skip(1).collect::<Vec<_>>()) else {
        return ExitCode::SUCCESS;
    };
    eprintln!("objects: {error}");
    ExitCode::FAILURE
}
