//! Builds the targets of `fuzz/` for libFuzzer, and runs them from seeds that our own code writes.

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::{tools, workspace};

/// Each target, and the most bytes of its inputs.
const TARGETS: [(&str, u32); 13] = [
    ("walker", 4096),
    ("admission", 4096),
    ("literals", 4096),
    ("etf", 4096),
    ("text", 4096),
    ("files", 4096),
    ("conversions", 4096),
    ("snapshot", 4096),
    ("operations", 4096),
    ("mailbox", 4096),
    ("programs", 600),
    ("form", 4096),
    ("beam", 12_288),
];

/// The sanitizer, and the counters that libFuzzer steers by.
const FLAGS: &str = "--cfg termheap_no_cache --cfg fuzzing -Zsanitizer=address \
    -Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The targets to run [default: all]
    #[arg(value_parser = TARGETS.map(|(name, _)| name))]
    target: Vec<String>,
    /// How long each runs
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
}

pub(crate) fn run(sh: &Shell, args: &Args) -> Result<()> {
    let (directory, host) = (workspace::target_dir(sh)?.join("fuzz"), tools::host_triple(sh)?);
    // With `--target`, build scripts and macros are built without the flags.
    cmd!(sh, "cargo build --manifest-path fuzz/Cargo.toml --release --target {host}")
        .env("CARGO_TARGET_DIR", &directory)
        .env("RUSTC_BOOTSTRAP", "1")
        .env("RUSTFLAGS", workspace::rustflags(sh, FLAGS))
        .run()?;
    let (programs, corpus) = (directory.join(host).join("release"), directory.join("corpus"));
    sh.cmd(programs.join("seeds")).arg(&corpus).run()?;

    let is_chosen = |name| args.target.is_empty() || args.target.iter().any(|it| it == name);
    for (target, max_len) in TARGETS.into_iter().filter(|&(name, _)| is_chosen(name)) {
        let (inputs, findings) = (corpus.join(target), format!("fuzz/artifacts/{target}/"));
        sh.create_dir(&findings)?;
        sh.cmd(programs.join(target))
            .arg(&inputs)
            .arg(format!("-dict={}", inputs.with_extension("dict").display()))
            .arg(format!("-artifact_prefix={findings}"))
            .arg(format!("-max_total_time={}", args.seconds))
            .arg(format!("-max_len={max_len}"))
            .args(["-timeout=10", "-verbosity=0", "-print_funcs=0", "-print_final_stats=1"])
            .run()
            .with_context(|| format!("`{target}` found a fault; its input is in {findings}"))?;
    }
    Ok(())
}
