//! Counts the instructions of each released workload, in the release and today.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::otp::Otp;
use crate::{release, tools, workspace};

/// The most that a workload may grow, in percent.
const ALLOWED: f64 = 3.0;
/// A scale at which a workload does little but start.
const NO_WORK: &str = "0.0001";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The workloads to count [default: all of the release]
    workload: Vec<String>,
    /// The size of each workload, as for `termheap run`
    #[arg(long, value_name = "FACTOR", default_value = "0.03")]
    scale: String,
}

pub(crate) fn run(sh: &Shell, args: &Args) -> Result<()> {
    ensure!(
        tools::has_program(sh, "valgrind"),
        "Valgrind is missing:\n    sudo apt-get install valgrind"
    );
    let target = workspace::target_dir(sh)?;
    let scratch = target.join("instructions");
    release::extract(sh, &scratch.join("source"))?;
    let released = build(sh, &scratch.join("source"), &scratch.join("build"))?;
    let today = build(sh, workspace::root(), &target)?;

    let all = cmd!(sh, "{released} run --list").read()?;
    let unknown = args.workload.iter().find(|name| all.lines().all(|known| known != *name));
    ensure!(unknown.is_none(), "the release's workloads are:\n{all}");
    let wanted =
        |name: &&str| args.workload.is_empty() || args.workload.iter().any(|it| it == name);
    println!("{:<22}{:>15}{:>15}{:>9}", "workload", "release", "today", "change");
    let mut grown = Vec::new();
    for name in all.lines().filter(wanted) {
        let file = name.starts_with("etf-").then(|| etf_file(sh, &scratch)).transpose()?;
        let count = |tool: &Path, side: &str, scale: &str| {
            let profile = scratch.join(format!("{name}.{side}.callgrind"));
            cmd!(sh, "valgrind --quiet --tool=callgrind --callgrind-out-file={profile} {tool}")
                .args(["run", name, "--scale", scale])
                .args(&file)
                .read()?;
            total(&sh.read_file(&profile)?).context("Callgrind wrote no total")
        };
        // At a small scale, starting the program would weigh more than it does in a real run.
        let work = |tool: &Path, side: &str| {
            let start = count(tool, side, NO_WORK)?;
            let work = count(tool, side, &args.scale)?.saturating_sub(start);
            ensure!(work > 0, "the scale is too small for `{name}`");
            Ok(work)
        };
        let (then, now) = (work(&released, "release")?, work(&today, "today")?);
        let change = (now as f64 / then as f64 - 1.0) * 100.0;
        println!("{name:<22}{then:>15}{now:>15}{change:>+8.1}%");
        grown.extend((change > ALLOWED).then_some(name));
    }
    ensure!(
        grown.is_empty(),
        "over {ALLOWED}% more instructions: {}\n`callgrind_annotate` reads the profiles in {}",
        grown.join(", "),
        scratch.display()
    );
    Ok(())
}

fn build(sh: &Shell, root: &Path, target: &Path) -> Result<PathBuf> {
    let _inside = sh.push_dir(root);
    // An incremental build is split into other units, and inlines differently.
    cmd!(sh, "cargo build --quiet --release --package termheap --target-dir {target}")
        .env("CARGO_INCREMENTAL", "0")
        .run()?;
    Ok(target.join("release/termheap"))
}

/// Writes a real term: the syntax tree of OTP's `lists`.
fn etf_file(sh: &Shell, directory: &Path) -> Result<PathBuf> {
    let erl = Otp::find(sh)?.program("erl");
    let write = r#"{ok, {_, [{_, {_, Forms}}]}} = beam_lib:chunks(code:which(lists), [abstract_code]),
        ok = file:write_file("forms.etf", term_to_binary(Forms)), halt()."#;
    let _inside = sh.push_dir(directory);
    cmd!(sh, "{erl} -noshell -boot no_dot_erlang -eval {write}").quiet().run()?;
    Ok(directory.join("forms.etf"))
}

fn total(profile: &str) -> Option<u64> {
    profile.lines().find_map(|line| line.strip_prefix("totals: "))?.trim().parse().ok()
}
