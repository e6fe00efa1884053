//! Runs every `tests/loom.rs`, with the atomics and locks of the crates replaced by loom's.

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::{tools, workspace};

pub(crate) fn run(sh: &Shell) -> Result<()> {
    let packages = workspace::packages_with_test(sh, "loom")?;
    ensure!(!packages.is_empty(), "no package has a tests/loom.rs");
    // Naming the target keeps the flag away from procedural macros, which need no second build.
    let host = tools::host_triple(sh)?;
    cmd!(sh, "cargo test {packages...} --test loom --target {host}")
        .env("RUSTFLAGS", workspace::rustflags(sh, "--cfg loom"))
        .run()?;
    Ok(())
}
