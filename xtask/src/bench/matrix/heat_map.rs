//! A group as an SVG heat map: a panel for each size, with a row for each operation and a column for each term.

use super::cell::{Measured, distinct};

const CELL: (usize, usize) = (34, 19);
/// The room for a panel's labels, to its left and above it.
const MARGIN: (usize, usize) = (84, 74);
const PANELS_ACROSS: usize = 2;

/// White at 1, and fully red or blue at a quarter or four times, which readers who confuse red and green can tell apart.
fn colour(ratio: f64) -> String {
    let full: [f64; 3] = if ratio < 1.0 { [230.0, 85.0, 60.0] } else { [90.0, 160.0, 220.0] };
    let depth = (ratio.log2().abs() / 2.0).min(1.0);
    let [red, green, blue] = full.map(|channel| (255.0 + (channel - 255.0) * depth) as u8);
    format!("#{red:02x}{green:02x}{blue:02x}")
}

fn text(x: usize, y: usize, attributes: &str, content: &str) -> String {
    let content = content.replace('&', "&amp;").replace('<', "&lt;");
    format!(r#"<text x="{x}" y="{y}"{attributes}>{content}</text>"#)
}

pub(super) fn draw(cells: &[Measured]) -> String {
    let operations = distinct(cells, |cell| &cell.operation);
    let (terms, sizes) = (distinct(cells, |cell| &cell.term), distinct(cells, |cell| cell.size));
    let panel = (MARGIN.0 + terms.len() * CELL.0 + 10, MARGIN.1 + operations.len() * CELL.1 + 10);
    let width = panel.0 * sizes.len().min(PANELS_ACROSS);
    let height = panel.1 * sizes.len().div_ceil(PANELS_ACROSS);
    let mut lines = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" font-family="sans-serif" font-size="11" text-anchor="middle">"#
        ),
        "<title>Times as fast as BEAM, by operation, term and size</title>".into(),
        r#"<rect width="100%" height="100%" fill="white"/>"#.into(),
    ];
    for (index, &size) in sizes.iter().enumerate() {
        let left = index % PANELS_ACROSS * panel.0 + MARGIN.0;
        let top = index / PANELS_ACROSS * panel.1 + MARGIN.1;
        let title = format!("Size {size}: times as fast as BEAM");
        lines.push(text(left, top - 58, r#" text-anchor="start" font-weight="bold""#, &title));
        for (column, term) in terms.iter().enumerate() {
            let (x, y) = (left + column * CELL.0 + CELL.0 / 2, top - 4);
            let slanted = format!(r#" text-anchor="start" transform="rotate(-50 {x} {y})""#);
            lines.push(text(x, y, &slanted, term));
        }
        for (row, &operation) in operations.iter().enumerate() {
            let y = top + row * CELL.1;
            let mut line = text(left - 6, y + 13, r#" text-anchor="end""#, operation);
            for (column, &term) in terms.iter().enumerate() {
                let is_here = |one: &&Measured| {
                    (&one.cell.operation, &one.cell.term, one.cell.size) == (operation, term, size)
                };
                line.extend(
                    cells.iter().find(is_here).map(|one| tile(left + column * CELL.0, y, one)),
                );
            }
            lines.push(line);
        }
    }
    lines.join("\n") + "\n</svg>\n"
}

fn tile(x: usize, y: usize, Measured { cell, ratio, .. }: &Measured) -> String {
    let (width, height, fill) = (CELL.0 - 1, CELL.1 - 1, colour(*ratio));
    let digits = if *ratio < 1.0 { 2 } else { 1 };
    let label = format!("{ratio:.digits$}{}", if cell.like_for_like { "" } else { "†" });
    format!(r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{fill}"/>"#)
        + &text(x + CELL.0 / 2, y + 13, "", &label)
}

#[cfg(test)]
mod tests {
    use super::super::cell::sample;
    use super::*;

    #[test]
    fn each_cell_has_its_figure_and_colour_and_names_stay_text() {
        let svg = draw(&[sample("g =< small 6 1 true", 0.25), sample("g =< atom 32 1 true", 4.0)]);
        for part in ["#e6553c", ">0.25<", "#5aa0dc", ">4.0<", ">=&lt;<"] {
            assert!(svg.contains(part), "{part} is not in {svg}");
        }
    }
}
