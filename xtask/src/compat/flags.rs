//! Compares the tool's help with the release's, for the flags that none of its tests pass.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

const HELP: &str = "crates/termheap/tests/it/snapshots/it__usage__help_explains_every_command.snap";

pub(super) fn check(sh: &Shell, release: &Path, tool: &Path) -> Result<()> {
    for page in sh.read_file(release.join(HELP))?.split("Usage: termheap ").skip(1) {
        let command = page.split_whitespace().next().filter(|word| *word != "<COMMAND>");
        let today = promises(&cmd!(sh, "{tool} {command...} -h").read()?);
        let lost = Vec::from_iter(promises(page).difference(&today).cloned());
        let command = command.unwrap_or_default();
        ensure!(lost.is_empty(), "`termheap {command}` no longer has: {}", lost.join("; "));
    }
    Ok(())
}

/// Each spelling of each flag with whether it takes a value, its default, and each value that it takes.
fn promises(page: &str) -> BTreeSet<String> {
    let mut promises = BTreeSet::new();
    for line in page.lines().map(str::trim).filter(|line| line.starts_with('-')) {
        let (usage, help) = line.split_once("  ").unwrap_or((line, ""));
        let noted = |label| help.split_once(label).and_then(|(_, rest)| rest.split(']').next());
        for flag in usage.split([' ', ',']).filter(|word| word.starts_with('-')) {
            promises.insert(format!("{flag}{}", if usage.contains('<') { " VALUE" } else { "" }));
            promises.extend(noted("[default: ").map(|value| format!("{flag} by default {value}")));
            let values = noted("[possible values: ").into_iter().flat_map(|all| all.split(", "));
            promises.extend(values.map(|value| format!("{flag} {value}")));
        }
    }
    promises
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_wording_is_no_promise() {
        let page = "Options:\n  -a, --all  Not --none\n      --to <F>  How [default: x] [possible values: x, y]";
        let expected = ["--all", "--to VALUE", "--to by default x", "--to x", "--to y", "-a"];
        assert_eq!(Vec::from_iter(super::promises(page)), expected);
    }
}
