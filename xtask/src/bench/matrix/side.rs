//! What can time a cell: a program that stays running, or the times that one gave before.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::cell::{Cell, Measured};

pub(super) trait Side {
    /// Starts to make the cell's inputs and to do a first pass, and does not wait for that.
    fn prepare(&mut self, cell: &Cell) -> Result<()>;
    /// The checksum of that first pass.
    fn checksum(&mut self) -> Result<u64>;
    /// The nanoseconds that so many passes take.
    fn run(&mut self, passes: u64) -> Result<f64>;
}

/// A program that answers each line with a line, and ends with its input.
pub(super) struct Resident {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Resident {
    pub(super) fn start(mut command: Command) -> Result<Resident> {
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.with_context(|| format!("cannot start {command:?}"))?;
        let answers = BufReader::new(child.stdout.take().context("no pipe from the program")?);
        Ok(Resident { child, answers })
    }

    pub(super) fn cells(&mut self) -> Result<Vec<Cell>> {
        self.ask("list")?;
        self.answer()?.split(';').map(str::parse).collect()
    }

    fn ask(&mut self, command: &str) -> Result<()> {
        let input = self.child.stdin.as_mut().context("no pipe to the program")?;
        Ok(input.write_all(format!("{command}\n").as_bytes())?)
    }

    fn answer(&mut self) -> Result<String> {
        let mut line = String::new();
        ensure!(self.answers.read_line(&mut line)? > 0, "the program has ended");
        Ok(line.trim_end().to_owned())
    }

    fn number(&mut self) -> Result<u64> {
        let answer = self.answer()?;
        answer.parse().with_context(|| format!("the program said `{answer}`"))
    }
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

impl Drop for Resident {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.child.wait();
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
