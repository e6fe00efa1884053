//! Derived conversions beside hand-written ones. A conversion takes nanoseconds, so one program runs all the rounds.

use anyhow::Result;
use xshell::{Shell, cmd};

use super::page;
use super::sides::cargo_build;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Also put the table in docs/performance.md
    #[arg(long)]
    page: bool,
}

pub(super) fn run(sh: &Shell, args: &Args) -> Result<()> {
    let program = cargo_build(sh, "bench", "derives", "derives")?;
    page::publish(sh, "derives", &(cmd!(sh, "{program}").read()? + "\n"), args.page)
}
