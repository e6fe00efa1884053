//! Keeps a list of each crate's public API, from which no line may ever go.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::workspace;

const LISTS: &str = "xtask/api";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Fail if the API has grown, instead of adding to the lists
    #[arg(long)]
    pub(crate) check: bool,
}

pub(crate) fn run(sh: &Shell, args: &Args) -> Result<()> {
    let libraries = workspace::published_libraries(sh)?;
    let packages = libraries.iter().map(|name| format!("--package={name}"));
    let directory = workspace::target_dir(sh)?.join("api");
    // In a directory of its own, because `RUSTC_BOOTSTRAP` makes some dependencies build again.
    cmd!(
        sh,
        "cargo doc --quiet {packages...} --lib --all-features --no-deps --target-dir {directory}"
    )
    .env("RUSTC_BOOTSTRAP", "1")
    .env("RUSTDOCFLAGS", "-Zunstable-options --output-format json")
    .run()?;
    for name in &libraries {
        let json = directory.join(format!("doc/{}.json", name.replace('-', "_")));
        let now =
            cmd!(sh, "cargo run --quiet -p xtask --features describe --bin describe -- api {json}")
                .read()?;
        let path = format!("{LISTS}/{name}.txt");
        let promised = if sh.path_exists(&path) { sh.read_file(&path)? } else { String::new() };
        let (lost, added) = (missing(&promised, &now), missing(&now, &promised));
        ensure!(lost.is_empty(), "`{name}` would break its users. It no longer has:\n{lost}");
        ensure!(added.is_empty() || !args.check, "run `cargo xtask api` to promise:\n{added}");
        if !added.is_empty() {
            sh.write_file(&path, now + "\n")?;
        }
    }
    Ok(())
}

/// The lines of `all` that `others` lacks.
fn missing(all: &str, others: &str) -> String {
    let others: BTreeSet<_> = others.lines().collect();
    all.lines().filter(|line| !others.contains(line)).flat_map(|line| [line, "\n"]).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_changed_item_is_missing_and_a_moved_one_is_not() {
        assert_eq!(super::missing("fn a(u8)\nfn b()", "fn b()\nfn a(u16)"), "fn a(u8)\n");
    }
}
