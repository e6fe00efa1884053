//! Prints reports, and puts them in the performance page.
//!
//! A report stands between the lines `<!-- NAME -->` and `<!-- end -->`. If the page has `<!-- headline NAME -->`, the
//! report's first line also goes between that and the next `<!-- end -->`.

use anyhow::{Context, Result};
use xshell::Shell;

const PAGE: &str = "docs/performance.md";
const END: &str = "<!-- end -->";

/// Prints a report, and with `to_page` also writes it.
pub(super) fn publish(sh: &Shell, name: &str, text: &str, to_page: bool) -> Result<()> {
    println!("{text}");
    if to_page { write(sh, name, text) } else { Ok(()) }
}

pub(super) fn write(sh: &Shell, name: &str, text: &str) -> Result<()> {
    let page = with_report(&sh.read_file(PAGE)?, name, text);
    Ok(sh.write_file(PAGE, page.with_context(|| format!("{PAGE} has no place for `{name}`"))?)?)
}

/// A table, and under it how it was measured.
pub(super) fn with_method(table: &str, rounds: u32) -> String {
    let marked = if table.contains('†') { " † Not like for like, and in no mean." } else { "" };
    format!("{table}\nThe median round of {rounds}.{marked}\n")
}

fn with_report(page: &str, name: &str, text: &str) -> Option<String> {
    let page = replace(page, &format!("<!-- {name} -->\n"), text)?;
    let headline = text.lines().next().unwrap_or_default();
    Some(replace(&page, &format!("<!-- headline {name} -->"), headline).unwrap_or(page))
}

fn replace(page: &str, start: &str, text: &str) -> Option<String> {
    let (before, rest) = page.split_once(start)?;
    let (_, after) = rest.split_once(END)?;
    Some(format!("{before}{start}{text}{END}{after}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_named_figures_change() {
        let page = "<!-- a -->\n1\n<!-- end -->\n<!-- b -->\n2\n<!-- end -->\ntext\n";
        let changed = "<!-- a -->\n3\n<!-- end -->\n<!-- b -->\n2\n<!-- end -->\ntext\n";
        assert_eq!(with_report(page, "a", "3\n").as_deref(), Some(changed));
        assert_eq!(with_report(page, "c", "3\n"), None);
    }

    #[test]
    fn each_headline_of_the_page_changes_with_its_report() {
        let page = crate::workspace::shell().unwrap().read_file(PAGE).unwrap();
        let places = page.split("<!-- headline ").skip(1);
        let names = Vec::from_iter(places.map(|rest| rest.split_once(" -->").unwrap().0));
        assert!(names.contains(&"programs 1"));
        for name in names {
            let page = with_report(&page, name, "First.\n\nSecond.\n").expect(name);
            assert!(page.contains(&format!("<!-- headline {name} -->First.{END}")), "{name}");
        }
    }
}
