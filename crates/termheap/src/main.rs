//! The command-line tool of Termheap: it drives process heaps on real Erlang terms and on fixed workloads.
//!
//! ```text
//! termheap inspect sample.terms
//! termheap convert sample.terms --to etf -o sample.etf
//! termheap run binary-trees --plot heap.svg
//! termheap why service.heapsnapshot
//! ```

mod cli;
mod convert;
mod format;
mod input;
mod inspect;
mod json;
mod progress;
mod run;
mod why;
mod workloads;

use std::process::ExitCode;

use clap::Parser;

use crate::cli::{Cli, Command};

fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Inspect(args) => inspect::inspect(&args),
        Command::Convert(args) => convert::convert(&args).map(|()| ExitCode::SUCCESS),
        Command::Run(args) => run::run(&args).map(|()| ExitCode::SUCCESS),
        Command::Why(args) => why::why(&args).map(|()| ExitCode::SUCCESS),
    };
    result.unwrap_or_else(|failure| failure.report("termheap"))
}
