//! A group's figures as Markdown.

use super::cell::{Cell, Measured, distinct};
use crate::bench::summary::{Mean, count, mark, mean, time};

/// A group with more cells is given as means, each with its worst cell.
const MOST_LISTED: usize = 25;

/// The cells are those of one group, and there is at least one.
pub(super) fn group(cells: &[Measured], list_all: bool) -> String {
    let headline = mean_of(cells, |_| true).map(|mean| {
        mean.headline(|Measured { cell: Cell { operation, term, size, .. }, .. }| {
            format!("`{operation}` on `{term}` at {}", count(*size as u64))
        })
    });
    let mut tables = Vec::new();
    if cells.len() > MOST_LISTED {
        tables.push(means(cells, "Operation", |cell| &cell.operation));
        // The means of terms can be compared only if each term meets every operation.
        let pairs = distinct(cells, |cell| (&cell.operation, &cell.term));
        let operations = distinct(cells, |cell| &cell.operation);
        if pairs.len() == operations.len() * distinct(cells, |cell| &cell.term).len() {
            tables.push(means(cells, "Term", |cell| &cell.term));
        }
    }
    if cells.len() <= MOST_LISTED || list_all {
        tables.push(table(cells));
    }
    headline.unwrap_or_default() + &tables.join("\n")
}

fn mean_of(cells: &[Measured], wanted: impl Fn(&Cell) -> bool) -> Option<Mean<&Measured>> {
    let counted = cells.iter().filter(|one| one.cell.like_for_like && wanted(&one.cell));
    mean(counted.map(|one| (one, one.ratio)))
}

/// A row for each value of `key`, with its mean and its worst cell.
fn means(cells: &[Measured], heading: &str, key: fn(&Cell) -> &String) -> String {
    let mut text = format!(
        "| {heading} | Mean | Worst cell | Size | Ours, ns | BEAM, ns | Ratio |\n|---|--:|---|--:|--:|--:|--:|\n"
    );
    for value in distinct(cells, key) {
        if let Some(Mean { mean, worst: (worst, _), .. }) =
            mean_of(cells, |cell| key(cell) == value)
        {
            let Cell { operation, term, .. } = &worst.cell;
            let other = if value == term { operation } else { term };
            text += &format!("| `{value}` | {mean:.2} | `{other}` | {} |\n", figures(worst));
        }
    }
    text
}

fn table(cells: &[Measured]) -> String {
    let header =
        "| Operation | Term | Size | Ours, ns | BEAM, ns | Ratio |\n|---|---|--:|--:|--:|--:|\n";
    let row = |one: &Measured| {
        let Cell { operation, term, like_for_like, .. } = &one.cell;
        format!("| `{operation}`{} | `{term}` | {} |\n", mark(*like_for_like), figures(one))
    };
    header.to_owned() + &cells.iter().map(row).collect::<String>()
}

fn figures(Measured { cell, ours, theirs, ratio, .. }: &Measured) -> String {
    format!("{} | {} | {} | {ratio:.2}", count(cell.size as u64), time(*ours), time(*theirs))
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
        let headline = "Mean of 2: **2.00** times BEAM. Worst: 0.50, `hash` on `atom` at 32.\n";
        assert!(text.starts_with(headline), "{text}");
        assert!(text.contains("| `spawn` † | `pid` | 6 | 60.0 | 6.00 | 0.10 |"), "{text}");
    }

    #[test]
    fn a_large_group_gives_each_mean_with_the_times_of_its_worst_cell() {
        let cell = |size| sample(&format!("g hash atom {size} 1 true"), 2.0);
        let mut cells = Vec::from_iter((0..=MOST_LISTED).map(cell));
        cells.push(sample("g equal atom 1000 1 true", 0.5));
        let text = group(&cells, false);
        assert!(
            text.contains("| `equal` | 0.50 | `atom` | 1,000 | 60.0 | 30.0 | 0.50 |"),
            "{text}"
        );
        assert!(text.contains("| Term | Mean |"), "{text}");
        cells.push(sample("g equal pid 6 1 true", 1.0));
        assert!(!group(&cells, false).contains("| Term |"));
    }
}
