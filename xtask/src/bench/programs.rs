//! Measures programs that use OTP's own libraries, on `termheap-exec` beside BEAM.

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;
use xshell::{Shell, cmd};

use super::page;
use super::program::{Program, Sample};
use super::sides::SOURCES;
use super::summary::{Mean, mean};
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
    /// How many times each side runs, in turn with the other. The median counts
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Our threads, and BEAM's schedulers
    #[arg(long, value_name = "N", default_value = "1")]
    threads: String,
    /// Also put the table in docs/performance.md
    #[arg(long, conflicts_with = "programs")]
    page: bool,
}

pub(super) fn run(sh: &Shell, args: &Args) -> Result<()> {
    cmd!(sh, "cargo build --release -p beam-host").run()?;
    let is_chosen =
        |name: &&str| args.programs.is_empty() || args.programs.iter().any(|it| it == name);
    for (module, names) in SETS {
        let names: Vec<_> = names.iter().copied().filter(is_chosen).collect();
        let table = measure(sh, args, module, &names)?;
        println!("{table}");
        if args.page {
            page::write(sh, &format!("{module} {}", args.threads), &table)?;
        }
    }
    Ok(())
}

/// The table for some programs of a module. With none it is empty.
fn measure(sh: &Shell, args: &Args, module: &str, names: &[&str]) -> Result<String> {
    let (otp, target) = (Otp::find(sh)?, target_dir(sh)?);
    let (erl, erlc, root) =
        (otp.program("erl"), otp.program("erlc"), otp.root.display().to_string());
    let folder = sh.create_dir(target.join("bench"))?.display().to_string();
    cmd!(sh, "{erlc} -o {folder} {SOURCES}/beam/{module}.erl").run()?;
    let ask = "io:put_chars(code:lib_dir(stdlib)), halt().";
    let sources = cmd!(sh, "{erl} -noshell -boot no_dot_erlang -eval {ask}").read()? + "/src";
    let ours = Program::new(target.join("release/termheap-exec"), ["--version"]).with([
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

    let mut table = "| Program | Ours, ms | BEAM, ms | Times BEAM | Whole run, times BEAM | Processor, of BEAM's | Peak, of BEAM's |\n\
                     |---|--:|--:|--:|--:|--:|--:|\n"
        .to_owned();
    let mut ratios = Vec::new();
    for &name in names {
        let sides =
            [ours.with([name, &sources]), beam.with([name, &sources, "-s", "erlang", "halt"])];
        let mut runs: [Vec<(Sample, f64)>; 2] = Default::default();
        for _ in 0..args.rounds {
            for (side, runs) in sides.iter().zip(&mut runs) {
                let started = std::time::Instant::now();
                runs.push((side.sample()?, started.elapsed().as_secs_f64()));
            }
        }
        let [(ours, our_whole), (beam, beam_whole)] = runs.map(|mut runs| {
            runs.sort_by(|left, right| left.0.milliseconds.total_cmp(&right.0.milliseconds));
            runs.swap_remove(runs.len() / 2)
        });
        ensure!(ours.checksum == beam.checksum, "{name} has another checksum than on BEAM");
        let (ratio, peak) = (
            beam.milliseconds / ours.milliseconds,
            ours.peak_bytes as f64 / beam.peak_bytes as f64,
        );
        let processor = ours.processor.div_duration_f64(beam.processor);
        let (ours, beam, whole) = (ours.milliseconds, beam.milliseconds, beam_whole / our_whole);
        table += &format!(
            "| `{name}` | {ours} | {beam} | {ratio:.2} | {whole:.2} | {processor:.2} | {peak:.2} |\n"
        );
        ratios.push((name, ratio));
    }
    Ok(mean(ratios).map_or_else(String::new, |Mean { mean, worst: (worst, least), .. }| {
        format!("{table}\nThe geometric mean is **{mean:.2}** times BEAM. The worst is `{worst}`, with {least:.2}.\n")
    }))
}
