//! A cell of the matrix, and its figures.

use std::fmt;
use std::str::FromStr;

use anyhow::{Result, bail};

#[derive(Clone, Debug)]
pub(super) struct Cell {
    pub(super) group: String,
    pub(super) operation: String,
    pub(super) term: String,
    pub(super) size: usize,
    pub(super) threads: usize,
    /// If not, the cell is marked, and enters no mean.
    pub(super) like_for_like: bool,
}

#[derive(Debug)]
pub(super) struct Measured {
    pub(super) cell: Cell,
    pub(super) checksum: u64,
    /// The nanoseconds of a pass, in the median round.
    pub(super) ours: f64,
    pub(super) theirs: f64,
    /// Their time divided by ours.
    pub(super) ratio: f64,
}

impl FromStr for Cell {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Cell> {
        let [group, operation, term, size, threads, like_for_like] =
            text.split(' ').collect::<Vec<_>>()[..]
        else {
            bail!("`{text}` does not describe a cell");
        };
        Ok(Cell {
            group: group.into(),
            operation: operation.into(),
            term: term.into(),
            size: size.parse()?,
            threads: threads.parse()?,
            like_for_like: like_for_like.parse()?,
        })
    }
}

/// The name by which both sides know the cell.
impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {} {}", self.group, self.operation, self.term, self.size)
    }
}

/// The values of `key` among the cells, each once, in the order in which they first come.
pub(super) fn distinct<'a, T: PartialEq>(
    cells: &'a [Measured],
    key: impl Fn(&'a Cell) -> T,
) -> Vec<T> {
    let mut values = Vec::new();
    for value in cells.iter().map(|measured| key(&measured.cell)) {
        if !values.contains(&value) {
            values.push(value);
        }
    }
    values
}

#[cfg(test)]
pub(super) fn sample(cell: &str, ratio: f64) -> Measured {
    Measured { cell: cell.parse().unwrap(), checksum: 0, ours: 60.0, theirs: 60.0 * ratio, ratio }
}
