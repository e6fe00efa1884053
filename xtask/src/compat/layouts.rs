//! The snapshots of `term-abi`, which its tests hold to the code, still say all that the release's did.

use anyhow::{Result, bail};
use xshell::Shell;

use super::Places;

const SNAPSHOTS: &str = "crates/term-abi/tests/it/snapshots";

pub(super) fn check(sh: &Shell, places: &Places) -> Result<()> {
    for released in sh.read_dir(places.release.join(SNAPSHOTS))? {
        let today = released.strip_prefix(&places.release)?;
        if let Some(line) = first_lost(&sh.read_file(&released)?, &sh.read_file(today)?) {
            bail!("{} no longer says: {line}", today.display());
        }
    }
    Ok(())
}

/// A snapshot may gain lines, and words at the end of a line.
fn first_lost<'a>(released: &'a str, today: &str) -> Option<&'a str> {
    let continues = |line: &str, start: &str| {
        line.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
    };
    let mut today = today.lines();
    let mut after_preamble = released.lines().skip(1).skip_while(|line| *line != "---");
    after_preamble.find(|start| !today.any(|line| continues(line, start)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn additions_pass_and_changes_do_not() {
        let lost = |today: &str| {
            super::first_lost("---\nsource: a\n---\nx A=1\ny B=2", &format!("---\n{today}"))
        };
        assert_eq!(lost("x A=1 C=3\nnew\ny B=2"), None);
        assert_eq!(lost("x A=10\ny B=2"), Some("x A=1"));
        assert_eq!(lost("y B=2\nx A=1"), Some("y B=2"));
    }
}
