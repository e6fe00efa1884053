//! Measures programs that use OTP's own libraries, on `termheap-exec` beside BEAM.

use std::path::Path;

use anyhow::{Context, Result};
use clap::builder::PossibleValuesParser;
use xshell::{Shell, cmd};

use super::measure::{check_sums, in_turns, median_round};
use super::page;
use super::program::{Program, Sample};
use super::sides::{Exec, SOURCES};
use super::summary::{mean, time};
use crate::otp::Otp;
use crate::workspace::target_dir;

#[rustfmt::skip]
const PROGRAMS: [&str; 13] = [
    "compile", "parse", "json", "sort", "trees", "graph", "text", "format", "pi-digits", "n-body", "server", "ring",
    "tables",
];
/// Nothing is tuned on these.
const UNSEEN: [&str; 5] = ["eval", "packets", "knapsack", "addresses", "machines"];
/// Each module, with its programs. It has a table and a mean of its own.
const SETS: [(&str, &[&str]); 2] = [("programs", &PROGRAMS), ("unseen", &UNSEEN)];

#[derive(clap::Args)]
pub(super) struct Args {
    /// The programs to measure [default: all]
    #[arg(value_name = "PROGRAM", value_parser = PossibleValuesParser::new(PROGRAMS.iter().chain(&UNSEEN)))]
    programs: Vec<String>,
    /// How many times each side runs, in turn with the other
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Our threads, and BEAM's schedulers
    #[arg(long, value_name = "N", default_value = "1")]
    threads: String,
    #[command(flatten)]
    exec: Exec,
    /// Also put the table in docs/performance.md
    #[arg(long, conflicts_with = "programs")]
    page: bool,
}

pub(super) fn run(sh: &Shell, args: &Args) -> Result<()> {
    let exec = args.exec.path(sh)?;
    let is_chosen =
        |name: &&str| args.programs.is_empty() || args.programs.iter().any(|it| it == name);
    for (module, names) in SETS {
        let names: Vec<_> = names.iter().copied().filter(is_chosen).collect();
        if !names.is_empty() {
            let report = page::with_method(&measure(sh, args, &exec, module, &names)?, args.rounds);
            page::publish(sh, &format!("{module} {}", args.threads), &report, args.page)?;
        }
    }
    Ok(())
}

/// The mean and the table for some programs of a module.
fn measure(sh: &Shell, args: &Args, exec: &Path, module: &str, names: &[&str]) -> Result<String> {
    let (otp, target) = (Otp::find(sh)?, target_dir(sh)?);
    let (erl, erlc, root) =
        (otp.program("erl"), otp.program("erlc"), otp.root.display().to_string());
    let folder = sh.create_dir(target.join("bench"))?.display().to_string();
    cmd!(sh, "{erlc} -o {folder} {SOURCES}/beam/{module}.erl").run()?;
    let ask = "io:put_chars(code:lib_dir(stdlib)), halt().";
    let sources = cmd!(sh, "{erl} -noshell -boot no_dot_erlang -eval {ask}").read()? + "/src";
    let ours = Program::new(exec, ["--version"]).with([
        "--otp",
        &root,
        "--threads",
        &args.threads,
        &format!("{folder}/{module}.beam"),
    ]);
    let beam = Program::new(erl, ["-version"]).with([
        "+S",
        &args.threads,
        "-noshell",
        "-boot",
        "no_dot_erlang",
        "-pa",
        &folder,
        "-run",
        module,
        "main",
    ]);

    let mut table = "| Program | Ours, ms | BEAM, ms | Ratio | Whole run, ratio | Processor time, ratio | Peak memory, ratio |\n\
                     |---|--:|--:|--:|--:|--:|--:|\n"
        .to_owned();
    let mut ratios = Vec::new();
    for &name in names {
        eprintln!("Measuring `{name}`");
        let sides =
            [&ours.with([name, &sources]), &beam.with([name, &sources, "-s", "erlang", "halt"])];
        let rounds = in_turns(&sides, args.rounds)?;
        check_sums(&rounds, 1).with_context(|| format!("in `{name}`"))?;
        let round = median_round(&rounds, 1);
        let figures: [fn(&Sample) -> f64; 4] = [
            |run| run.milliseconds,
            |run| run.whole.as_secs_f64(),
            |run| run.processor.as_secs_f64(),
            |run| run.peak_bytes as f64,
        ];
        let [ratio, whole, processor, peak] = figures.map(|of| of(&round[1]) / of(&round[0]));
        let (ours, beam) = (time(round[0].milliseconds), time(round[1].milliseconds));
        table += &format!(
            "| `{name}` | {ours} | {beam} | {ratio:.2} | {whole:.2} | {processor:.2} | {peak:.2} |\n"
        );
        ratios.push((name, ratio));
    }
    Ok(mean(ratios).map(|mean| mean.headline(|name| format!("`{name}`"))).unwrap_or_default()
        + &table)
}
