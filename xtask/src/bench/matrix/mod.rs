//! The matrix: each operation on each kind and size of term, beside BEAM. The work is in `crates/bench`.

mod cell;
mod heat_map;
mod measure;
mod report;
mod side;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use super::page;
use super::resident::Resident;
use super::sides::{SOURCES, cargo_build};
use crate::otp::Otp;
use crate::workspace::target_dir;
use cell::Cell;
use side::{Saved, Side};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Only these groups. Each filter takes a list with commas
    #[arg(long, short, value_delimiter = ',')]
    group: Vec<String>,
    /// Only these operations
    #[arg(long, short, value_delimiter = ',')]
    operation: Vec<String>,
    /// Only these kinds of term
    #[arg(long, short, value_delimiter = ',')]
    term: Vec<String>,
    /// Only these sizes
    #[arg(long, short, value_delimiter = ',')]
    size: Vec<usize>,
    /// How many times each side is timed, in turn with the other
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// How long one timing should last. It is never less than one pass
    #[arg(long, value_name = "N", default_value_t = 10)]
    milliseconds: u64,
    /// Print every cell, also of a large group
    #[arg(long)]
    cells: bool,
    /// Draw the heat map of the first group
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    /// Also put each group's tables in docs/performance.md, and draw docs/matrix.svg
    #[arg(long, conflicts_with_all = ["operation", "term", "size", "saved_beam"])]
    page: bool,
    /// Add BEAM's times to this file
    #[arg(long, value_name = "FILE")]
    save_beam: Option<PathBuf>,
    /// Take BEAM's times from this file, for the cells that it has. For tuning: the rounds no longer alternate
    #[arg(long, value_name = "FILE")]
    saved_beam: Option<PathBuf>,
    /// Build both sides, and measure nothing
    #[arg(long, conflicts_with = "no_build")]
    build_only: bool,
    /// Measure what was built last
    #[arg(long)]
    no_build: bool,
}

impl Args {
    fn wants(&self, cell: &Cell) -> bool {
        fn allows<T: PartialEq>(filter: &[T], value: &T) -> bool {
            filter.is_empty() || filter.contains(value)
        }
        allows(&self.group, &cell.group)
            && allows(&self.operation, &cell.operation)
            && allows(&self.term, &cell.term)
            && allows(&self.size, &cell.size)
    }
}

pub(super) fn run(sh: &Shell, args: &Args) -> Result<()> {
    let (otp, directory) = (Otp::find(sh)?, sh.create_dir(target_dir(sh)?.join("bench/matrix"))?);
    let program = directory.join("matrix");
    if !args.no_build {
        let (erlc, sources) = (otp.program("erlc"), sh.read_dir(format!("{SOURCES}/beam/matrix"))?);
        cmd!(sh, "{erlc} -Werror -o {directory} {sources...}").quiet().run()?;
        sh.copy_file(cargo_build(sh, "bench", "matrix", "matrix")?, &program)?;
    }
    if args.build_only {
        return Ok(());
    }

    let mut ours = Resident::start(Command::new(program))?;
    ours.ask("list")?;
    let mut cells: Vec<Cell> = ours.answer()?.split(';').map(str::parse).collect::<Result<_>>()?;
    cells.retain(|cell| args.wants(cell));
    ensure!(!cells.is_empty(), "no cell passes the filters");
    let mut saved = args.saved_beam.as_deref().map(Saved::read).transpose()?;
    let mut beams = BTreeMap::new();
    let mut results = Vec::new();
    for cell in cells {
        let theirs: &mut dyn Side = match saved.as_mut().filter(|saved| saved.has(&cell)) {
            Some(saved) => saved,
            None => match beams.entry(cell.threads) {
                Entry::Occupied(beam) => beam.into_mut(),
                Entry::Vacant(place) => place.insert(beam(&otp, &directory, cell.threads)?),
            },
        };
        let (name, length) = (cell.to_string(), Duration::from_millis(args.milliseconds));
        let measured = measure::measure(cell, [&mut ours, theirs], args.rounds, length);
        results.push(measured.with_context(|| format!("in the cell `{name}`"))?);
    }

    let groups: Vec<_> = results.chunk_by(|a, b| a.cell.group == b.cell.group).collect();
    let report = |group, list_all| page::with_method(&report::group(group, list_all), args.rounds);
    for group in &groups {
        println!("### `{}`\n\n{}", group[0].cell.group, report(group, args.cells));
    }
    if let Some(path) = &args.save_beam {
        Saved::append(path, &results)?;
    }
    if let Some(path) = &args.svg {
        sh.write_file(path, heat_map::draw(groups[0]))?;
    }
    for group in groups.iter().filter(|_| args.page) {
        page::write(sh, &format!("matrix {}", group[0].cell.group), &report(group, false))?;
        if group[0].cell.group == "terms" {
            sh.write_file("docs/matrix.svg", heat_map::draw(group))?;
        }
    }
    Ok(())
}

fn beam(otp: &Otp, modules: &Path, schedulers: usize) -> Result<Resident> {
    let mut erl = Command::new(otp.program("erl"));
    erl.args(["+S", &schedulers.to_string(), "-noshell", "-boot", "no_dot_erlang", "-pa"]);
    erl.arg(modules).args(["-s", "matrix", "main"]);
    Resident::start(erl)
}
