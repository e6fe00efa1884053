//! Measures programs that use OTP's own libraries, on `termheap-exec` beside BEAM.

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use super::page;
use super::program::{Program, Sample};
use super::sides::SOURCES;
use crate::otp::Otp;
use crate::workspace::target_dir;

#[rustfmt::skip]
const PROGRAMS: [&str; 13] = [
    "compile", "parse", "json", "sort", "trees", "graph", "text", "format", "pi-digits", "n-body", "server", "ring",
    "tables",
];

#[derive(clap::Args)]
pub(super) struct Args {
    /// The programs to measure [default: all]
    #[arg(value_name = "PROGRAM", value_parser = PROGRAMS)]
    programs: Vec<String>,
    /// How many times each side runs, in turn with the other. The median counts
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Our threads, and BEAM's schedulers
    #[arg(long, value_name = "N", default_value = "1")]
    threads: String,
    /// Also put the table in docs/performance.md
    #[arg(long, conflicts_with_all = ["programs", "threads"])]
    page: bool,
}

pub(super) fn run(sh: &Shell, args: &Args) -> Result<()> {
    let (otp, target) = (Otp::find(sh)?, target_dir(sh)?);
    let (erl, erlc, root) =
        (otp.program("erl"), otp.program("erlc"), otp.root.display().to_string());
    let folder = sh.create_dir(target.join("bench"))?.display().to_string();
    cmd!(sh, "cargo build --release -p beam-host").run()?;
    cmd!(sh, "{erlc} -o {folder} {SOURCES}/beam/programs.erl").run()?;
    let ask = "io:put_chars(code:lib_dir(stdlib)), halt().";
    let sources = cmd!(sh, "{erl} -noshell -boot no_dot_erlang -eval {ask}").read()? + "/src";
    let ours = Program::new(target.join("release/termheap-exec"), ["--version"]).with([
        "--otp",
        &root,
        "--threads",
        &args.threads,
        &format!("{folder}/programs.beam"),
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
        "programs",
        "main",
    ]);

    let mut table = "| Program | Ours, ms | BEAM, ms | Times BEAM | Whole run, times BEAM | Peak, of BEAM's |\n\
                     |---|--:|--:|--:|--:|--:|\n"
        .to_owned();
    let mut ratios = Vec::new();
    for name in PROGRAMS
        .into_iter()
        .filter(|name| args.programs.is_empty() || args.programs.iter().any(|it| it == name))
    {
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
        let (ours, beam, whole) = (ours.milliseconds, beam.milliseconds, beam_whole / our_whole);
        table += &format!("| `{name}` | {ours} | {beam} | {ratio:.2} | {whole:.2} | {peak:.2} |\n");
        ratios.push(ratio);
    }
    let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    let worst = ratios.into_iter().fold(f64::INFINITY, f64::min);
    table +=
        &format!("\nThe geometric mean is {mean:.2} times BEAM, and the worst row {worst:.2}.\n");
    println!("{table}");
    if args.page { page::write(sh, "programs", &table) } else { Ok(()) }
}
