//! Runs the targets of `fuzz/` with cargo-fuzz, from seeds that our own generators write.

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::{tools, workspace};

const TARGETS: [&str; 9] =
    ["walker", "admission", "literals", "etf", "text", "operations", "mailbox", "programs", "beam"];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The targets to run [default: all]
    #[arg(value_parser = TARGETS)]
    target: Vec<String>,
    /// How long each runs
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
}

pub(crate) fn run(sh: &Shell, args: &Args) -> Result<()> {
    ensure!(
        tools::has_program(sh, "cargo-fuzz"),
        "cargo-fuzz is missing:\n    cargo install --locked cargo-fuzz"
    );
    let directory = &workspace::target_dir(sh)?.join("fuzz");
    let corpus = directory.join("corpus");
    // With `--workspace` the features are those of the tests, so their build is reused.
    cmd!(sh, "cargo build --workspace --example seeds").run()?;
    sh.cmd(directory.with_file_name("debug/examples/seeds")).arg(&corpus).run()?;

    let _nightly = sh.push_env("RUSTC_BOOTSTRAP", "1");
    let _uncached = sh.push_env("RUSTFLAGS", workspace::rustflags(sh, "--cfg termheap_no_cache"));
    let build = &["--codegen-units=16", "--target-dir", directory.to_str().context("not UTF-8")?];
    cmd!(sh, "cargo fuzz build {build...}").run()?;
    let time = &format!("-max_total_time={}", args.seconds);
    let limits =
        &["-max_len=4096", "-timeout=10", "-verbosity=0", "-print_funcs=0", "-print_final_stats=1"];
    for target in TARGETS {
        if args.target.is_empty() || args.target.iter().any(|name| name == target) {
            let inputs = corpus.join(target);
            cmd!(sh, "cargo fuzz run {build...} {target} {inputs} -- {time} {limits...}")
                .run()
                .with_context(|| {
                    format!("`{target}` found a fault; its input is in fuzz/artifacts")
                })?;
        }
    }
    Ok(())
}
