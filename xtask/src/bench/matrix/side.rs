//! What can time a cell: a program that stays running, or the times that one gave before.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};

use super::cell::{Cell, Measured};
use crate::bench::resident::Resident;

pub(super) trait Side {
    /// Starts to make the cell's inputs and to do a first pass, and does not wait for that.
    fn prepare(&mut self, cell: &Cell) -> Result<()>;
    /// The checksum of that first pass.
    fn checksum(&mut self) -> Result<u64>;
    /// The nanoseconds that so many passes take.
    fn run(&mut self, passes: u64) -> Result<f64>;
}

impl Side for Resident {
    fn prepare(&mut self, cell: &Cell) -> Result<()> {
        self.ask(&format!("prepare {cell}"))
    }

    fn checksum(&mut self) -> Result<u64> {
        self.number()
    }

    fn run(&mut self, passes: u64) -> Result<f64> {
        self.ask(&format!("run {passes}"))?;
        Ok(self.number()? as f64)
    }
}

/// A file of lines `CELL: CHECKSUM NANOSECONDS`, of which the last for a cell counts.
pub(super) struct Saved {
    cells: BTreeMap<String, (u64, f64)>,
    prepared: (u64, f64),
}

impl Saved {
    pub(super) fn read(path: &Path) -> Result<Saved> {
        let text = fs::read_to_string(path);
        let text = text.with_context(|| format!("cannot read {}", path.display()))?;
        let parse = |line: &str| {
            let (cell, figures) = line.split_once(": ")?;
            let (checksum, time) = figures.split_once(' ')?;
            Some((cell.to_owned(), (checksum.parse().ok()?, time.parse().ok()?)))
        };
        let cells = text.lines().map(parse).collect::<Option<_>>();
        let cells = cells.with_context(|| format!("{} is not a file of times", path.display()))?;
        Ok(Saved { cells, prepared: (0, 0.0) })
    }

    pub(super) fn append(path: &Path, results: &[Measured]) -> Result<()> {
        let line = |one: &Measured| format!("{}: {} {:.2}\n", one.cell, one.checksum, one.theirs);
        let text: String = results.iter().map(line).collect();
        let file = File::options().create(true).append(true).open(path);
        file.and_then(|mut file| file.write_all(text.as_bytes()))
            .with_context(|| format!("cannot write {}", path.display()))
    }

    pub(super) fn has(&self, cell: &Cell) -> bool {
        self.cells.contains_key(&cell.to_string())
    }
}

impl Side for Saved {
    fn prepare(&mut self, cell: &Cell) -> Result<()> {
        self.prepared = *self.cells.get(&cell.to_string()).context("no time is saved")?;
        Ok(())
    }

    fn checksum(&mut self) -> Result<u64> {
        Ok(self.prepared.0)
    }

    fn run(&mut self, passes: u64) -> Result<f64> {
        Ok(self.prepared.1 * passes as f64)
    }
}
