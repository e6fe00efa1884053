//! Writes the C header, or checks that it is current.

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

const HEADER: &str = "crates/runtime-c/include/termheap.h";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Fail if the header is not current, instead of writing it
    #[arg(long)]
    pub(crate) check: bool,
}

pub(crate) fn run(sh: &Shell, args: &Args) -> Result<()> {
    let text = cmd!(sh, "cargo run --quiet -p xtask --features header --bin header").read()? + "\n";
    if args.check {
        let current = sh.read_file(HEADER)?.lines().eq(text.lines());
        ensure!(current, "{HEADER} is out of date: run `cargo xtask header`");
        return Ok(());
    }
    Ok(sh.write_file(HEADER, text)?)
}
