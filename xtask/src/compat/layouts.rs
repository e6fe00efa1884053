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

/// A snapshot may gain lines, and a line may gain a `NAME=number`.
fn first_lost<'a>(released: &'a str, today: &str) -> Option<&'a str> {
    let says = |line: &str, released: &str| {
        let is_new = |word: &str| word.contains('=') && released.split(' ').all(|old| old != word);
        line.split(' ').filter(|word| !is_new(word)).eq(released.split(' '))
    };
    let mut today = today.lines();
    let mut after_preamble = released.lines().skip(1).skip_while(|line| *line != "---");
    after_preamble.find(|released| !today.any(|line| says(line, released)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn additions_pass_and_changes_do_not() {
        let lost = |today: &str| {
            super::first_lost("---\nsource: a\n---\nx A=1\ny B=2", &format!("---\n{today}"))
        };
        assert_eq!(lost("x C=3 A=1 D=4\nnew\ny B=2"), None);
        assert_eq!(lost("x A=10\ny B=2"), Some("x A=1"));
        assert_eq!(lost("y B=2\nx A=1"), Some("y B=2"));
    }
}
