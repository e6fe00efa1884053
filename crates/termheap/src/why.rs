//! `termheap why`: what a heap snapshot says.

use std::fs::File;
use std::io;
use std::path::Path;

use term_inspect::{Analysis, Error};
use termheap_cli::failure::{Failure, Status};
use termheap_cli::output::Output;
use termheap_cli::terminal::{input_name, printable};

use crate::cli::WhyArgs;

pub(crate) fn why(args: &WhyArgs) -> Result<(), Failure> {
    let (first, mut out) = (read(&args.snapshot)?, Output::stdout());
    let newer = args.newer.as_deref().map(read).transpose()?;
    let (count, total) = (args.top as usize, size(first.total_bytes()));
    let findings = match &newer {
        Some(newer) => {
            let now = size(newer.total_bytes());
            out.print(format_args!("{total} before, and {now} now\n\n     grown    retained\n"))?;
            newer.grown_since(&first, count)
        }
        None => {
            out.print(format_args!("{total} in all\n\n  retained\n"))?;
            first.largest(count)
        }
    };
    for found in findings.map_err(failure)? {
        let grown = newer.as_ref().map(|_| format!("{:>10}  ", size(found.grown_bytes)));
        let sizes = format!("{}{:>10}", grown.unwrap_or_default(), size(found.retained_bytes));
        let (name, path) = (printable(&found.name), printable(&found.path.join(" > ")));
        out.print(format_args!("{sizes}  {name}\n{:width$}    {path}\n", "", width = sizes.len()))?;
    }
    out.finish()
}

fn read(path: &Path) -> Result<Analysis, Failure> {
    let analysis = if path == Path::new("-") {
        Analysis::read(io::stdin())
    } else {
        File::open(path).map_err(Error::Io).and_then(Analysis::read)
    };
    analysis.map_err(|error| failure(error).about(input_name(path)))
}

fn failure(error: Error) -> Failure {
    match error {
        Error::Runtime(error) => error.into(),
        Error::Io(error) => {
            Failure::new(Status::Unreadable, format_args!("cannot read it: {error}"))
        }
        _ => Failure::new(Status::BadInput, error),
    }
}

fn size(bytes: u64) -> String {
    let mut units = [(30, "GiB"), (20, "MiB"), (10, "KiB")].into_iter();
    match units.find(|(shift, _)| bytes >> shift > 0) {
        Some((shift, unit)) => format!("{:.1} {unit}", bytes as f64 / f64::from(1 << shift)),
        None => format!("{bytes} B"),
    }
}
