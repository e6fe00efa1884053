//! Checks that what was written against the release works with today's crates.
//!
//! Nothing here is a record that could be edited along with a break: each check takes what it expects
//! from the release's commit.

mod api;
mod examples;
mod flags;
mod header;
mod layouts;
mod programs;

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;
use xshell::Shell;

use self::programs::Programs;
use crate::steps::{self, OnFailure};
use crate::{release, workspace};

#[derive(clap::Args, Default)]
pub(crate) struct Args {
    /// The checks to run [default: all]
    check: Vec<Check>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Check {
    /// The numbers of cells and of the frame state, at both widths
    Layouts,
    /// The constants, structs and functions of the C header
    Header,
    /// cargo-semver-checks on each library
    Api,
    /// The release's tool, tests and re-exports compile
    Source,
    /// The release's example programs, and the examples of its docs, run
    Examples,
    /// The release's literal bytes are read and written
    Literals,
    /// The release's C programs run, built with its header
    C,
    /// The tool has the release's flags, and passes its tests
    Tool,
}

/// Where the checks work.
struct Places {
    /// The files of the release, unchanged.
    release: PathBuf,
    /// For what the checks write and build.
    scratch: PathBuf,
}

pub(crate) fn run(sh: &Shell, args: &Args) -> Result<()> {
    let scratch = workspace::target_dir(sh)?.join("compat");
    let places = &Places { release: scratch.join("release"), scratch };
    release::extract(sh, &places.release)?;
    let programs = Programs::gather(sh, places)?;

    let chosen = if args.check.is_empty() { Check::value_variants() } else { &args.check };
    steps::run(steps::named("compat", chosen), OnFailure::KeepGoing, |check| match check {
        Check::Layouts => layouts::check(sh, places),
        Check::Header => header::check(sh, places),
        Check::Api => api::check(sh, places),
        Check::Source => programs.compile(&api::imports(sh, places)?),
        Check::Examples => programs.run_examples(),
        Check::Literals => programs.run_literals(),
        Check::C => programs.run_c(),
        Check::Tool => programs.run_tool(),
    })
}
