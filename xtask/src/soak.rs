//! Runs the property tests for longer, on cases that no earlier run has seen.

use std::hash::{BuildHasher, RandomState};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::workspace;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Run only the tests whose names contain this
    filter: Option<String>,
    /// Test only this package
    #[arg(short, long)]
    package: Vec<String>,
    /// Run this many times the usual number of cases
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    times: u32,
    /// The seed of an earlier run, to repeat it [default: a fresh one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

pub(crate) fn run(sh: &Shell, args: &Args) -> Result<()> {
    let seed = args.seed.unwrap_or_else(|| RandomState::new().hash_one(()));
    let again = format!("--seed {seed} --times {}", args.times);
    let packages = workspace::portable_packages(sh, &args.package)?;
    let filter = &args.filter;
    eprintln!("running with {again}");
    cmd!(sh, "cargo test {packages...} --tests --no-fail-fast {filter...}")
        .env("TERMHEAP_SEED", seed.to_string())
        .env("TERMHEAP_TIMES", args.times.to_string())
        .run()
        .with_context(|| format!("a test failed with {again}"))?;
    eprintln!("passed with {again}");
    Ok(())
}
