//! A group's figures as Markdown.

use super::cell::{Cell, Measured, distinct};
use crate::bench::summary::{MARKED, Mean, mean};

/// A group with more cells is given as means, with its worst cells.
const MOST_LISTED: usize = 100;
const WORST_LISTED: usize = 12;

/// The cells are those of one group, and there is at least one.
pub(super) fn group(cells: &[Measured], list_all: bool) -> String {
    let mut parts = Vec::new();
    parts.extend(mean_of(cells, |_| true).map(|Mean { mean, count, worst: (cell, ratio) }| {
        let Cell { operation, term, size, .. } = cell;
        format!(
            "Over {count} cells the geometric mean is **{mean:.2}** times BEAM. \
             The worst is `{operation}` on `{term}` at {size}, with {ratio:.2}."
        )
    }));
    let mut listed: Vec<_> = cells.iter().collect();
    if cells.len() > MOST_LISTED {
        parts.push(means(cells, "Operation", |cell| &cell.operation));
        parts.push(means(cells, "Term", |cell| &cell.term));
        if !list_all {
            listed.sort_by(|a, b| a.ratio.total_cmp(&b.ratio));
            listed.truncate(WORST_LISTED);
            parts.push("The worst cells:".into());
        }
    }
    parts.push(table(&listed));
    if listed.iter().any(|one| !one.cell.like_for_like) {
        parts.push(MARKED.into());
    }
    parts.join("\n\n") + "\n"
}

fn mean_of(cells: &[Measured], wanted: impl Fn(&Cell) -> bool) -> Option<Mean<&Cell>> {
    let counted = cells.iter().filter(|one| one.cell.like_for_like && wanted(&one.cell));
    mean(counted.map(|one| (&one.cell, one.ratio)))
}

/// A row for each value of `key`, with its mean and its worst cell.
fn means(cells: &[Measured], heading: &str, key: fn(&Cell) -> &String) -> String {
    let mut lines =
        vec![format!("| {heading} | Mean | Worst | Where |"), "|---|--:|--:|---|".into()];
    for value in distinct(cells, key) {
        if let Some(Mean { mean, worst: (cell, ratio), .. }) =
            mean_of(cells, |cell| key(cell) == value)
        {
            let other = if *value == cell.term { &cell.operation } else { &cell.term };
            lines
                .push(format!("| `{value}` | {mean:.2} | {ratio:.2} | `{other}`, {} |", cell.size));
        }
    }
    lines.join("\n")
}

fn table(cells: &[&Measured]) -> String {
    let header =
        "| Operation | Term | Size | Ours, ns | BEAM, ns | Ratio |\n|---|---|--:|--:|--:|--:|";
    let row = |Measured { cell, ours, theirs, ratio, .. }: &&Measured| {
        let Cell { operation, term, size, .. } = cell;
        let mark = if cell.like_for_like { "" } else { " †" };
        format!(
            "\n| `{operation}`{mark} | `{term}` | {size} | {ours:.0} | {theirs:.0} | {ratio:.2} |"
        )
    };
    header.to_owned() + &cells.iter().map(row).collect::<String>()
}

#[cfg(test)]
mod tests {
    use super::super::cell::sample;
    use super::*;

    #[test]
    fn a_marked_cell_is_listed_and_enters_no_mean() {
        let cells = [
            sample("g equal small 6 1 true", 8.0),
            sample("g hash atom 32 1 true", 0.5),
            sample("g spawn pid 6 2 false", 0.1),
        ];
        let text = group(&cells, false);
        assert!(text.contains("Over 2 cells the geometric mean is **2.00**"), "{text}");
        assert!(text.contains("The worst is `hash` on `atom` at 32, with 0.50."), "{text}");
        assert!(text.contains("| `spawn` † | `pid` | 6 | 60 | 6 | 0.10 |"), "{text}");
    }
}
