//! Our side of the matrix, on the safe API. `cargo xtask bench matrix` keeps it running beside `beam/matrix/matrix.erl`,
//! and gives both the same commands, one a line:
//!
//! | Command | Answer |
//! |---|---|
//! | `list` | Ours only: `GROUP OPERATION TERM SIZE THREADS LIKE_FOR_LIKE` for each cell, with `;` between them |
//! | `prepare GROUP OPERATION TERM SIZE` | Makes the cell's inputs and does one pass. The checksum of its result |
//! | `run PASSES` | The nanoseconds that so many passes of that cell take |
//!
//! So `printf 'prepare terms equal tuple 1000\nrun 500\n' | perf record matrix` profiles one cell.
//!
//! A group is a module here with a line in [`GROUPS`], and the module `matrix_GROUP` in `beam/matrix`.

#![forbid(unsafe_code)]

mod cell;
mod checksum;
mod everyday;
mod inputs;
mod loops;
mod maps;
mod operations;
mod tables;
mod terms;
mod threads;

use std::time::Instant;

use anyhow::{Context, Result, bail};
use runtime::{Runtime, RuntimeOptions};

use cell::{Cell, Job};
use inputs::Inputs;

type Group = (&'static str, fn() -> Vec<Cell>);

#[rustfmt::skip]
const GROUPS: &[Group] = &[
    ("terms", terms::cells),
    ("everyday", everyday::cells),
    ("operations", operations::cells),
    ("maps", maps::cells),
    ("tables", tables::cells),
    ("threads", threads::cells),
];

fn main() -> Result<()> {
    // With BEAM's node name, pids and references encode to as many bytes.
    let inputs = Inputs::new(Runtime::new(RuntimeOptions::default().node("nonode@nohost", 0))?);
    let named = |group, cell: Cell| (format!("{group} {}", cell.name), cell);
    let cells: Vec<_> = GROUPS
        .iter()
        .flat_map(|&(group, cells)| cells().into_iter().map(move |cell| named(group, cell)))
        .collect();
    let mut job = None::<Job>;
    for line in std::io::stdin().lines() {
        let line = line?;
        match line.split_once(' ').unwrap_or((&line, "")) {
            ("list", "") => {
                let describe = |(name, cell): &(String, Cell)| {
                    format!("{name} {} {}", cell.threads, cell.like_for_like)
                };
                println!("{}", cells.iter().map(describe).collect::<Vec<_>>().join(";"));
            }
            ("prepare", wanted) => {
                drop(job.take());
                let found = cells.iter().find(|(name, _)| name == wanted);
                let (_, cell) = found.with_context(|| format!("no cell `{wanted}`"))?;
                let job = job.insert((cell.prepare)(&inputs)?);
                job.run(1)?;
                println!("{}", job.checksum()?);
            }
            ("run", passes) => {
                let (job, passes) = (job.as_mut().context("no cell is prepared")?, passes.parse()?);
                let start = Instant::now();
                job.run(passes)?;
                println!("{}", start.elapsed().as_nanos());
            }
            _ => bail!("no command `{line}`"),
        }
    }
    Ok(())
}
