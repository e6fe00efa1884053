//! Puts figures in the performance page, each set between the lines `<!-- NAME -->` and `<!-- end -->`.

use anyhow::{Context, Result};
use xshell::Shell;

const PAGE: &str = "docs/performance.md";
const END: &str = "<!-- end -->";

pub(super) fn write(sh: &Shell, name: &str, text: &str) -> Result<()> {
    let page = replace(&sh.read_file(PAGE)?, name, text);
    Ok(sh.write_file(PAGE, page.with_context(|| format!("{PAGE} has no place for `{name}`"))?)?)
}

fn replace(page: &str, name: &str, text: &str) -> Option<String> {
    let start = format!("<!-- {name} -->\n");
    let (before, rest) = page.split_once(&start)?;
    let (_, after) = rest.split_once(END)?;
    Some(format!("{before}{start}\n{text}\n{END}{after}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_named_figures_change() {
        let page = "<!-- a -->\n1\n<!-- end -->\n<!-- b -->\n2\n<!-- end -->\ntext\n";
        let changed = "<!-- a -->\n\n3\n\n<!-- end -->\n<!-- b -->\n2\n<!-- end -->\ntext\n";
        assert_eq!(replace(page, "a", "3\n").as_deref(), Some(changed));
        assert_eq!(replace(page, "c", "3\n"), None);
    }
}
