//! Writes the C header, or checks that it is current.

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::workspace;

const HEADER: &str = "crates/runtime-c/include/termheap.h";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Fail if the header is not current, instead of writing it
    #[arg(long)]
    pub(crate) check: bool,
}

pub(crate) fn run(sh: &Shell, args: &Args) -> Result<()> {
    // cbindgen cannot see the functions inside a macro.
    let directory = workspace::unstable_dir(sh)?;
    let expanded = directory.join("runtime-c.rs");
    let source =
        cmd!(sh, "cargo rustc --quiet -p runtime-c --lib --profile check --target-dir {directory}")
            .args(["--", "-Zunpretty=expanded"])
            .env("RUSTC_BOOTSTRAP", "1")
            .read()?;
    sh.write_file(&expanded, source)?;
    let text = cmd!(sh, "cargo run --quiet -p xtask --features header --bin header {expanded}")
        .read()?
        + "\n";
    if args.check {
        let current = sh.read_file(HEADER)?.lines().eq(text.lines());
        ensure!(current, "{HEADER} is out of date: run `cargo xtask header`");
        return Ok(());
    }
    Ok(sh.write_file(HEADER, text)?)
}
