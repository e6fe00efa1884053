//! The command-line tool of Termheap: it drives process heaps on real Erlang terms and on fixed workloads.
//!
//! ```text
//! termheap run binary-trees --plot heap.svg
//! ```

mod cli;
mod failure;
mod output;
mod record;
mod run;
mod size;
mod terminal;
mod workloads;

use std::process::ExitCode;

use clap::Parser;

use crate::cli::{Cli, Command};

fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Run(args) => run::run(&args),
    };
    result.map_or_else(|failure| failure.report(), |()| ExitCode::SUCCESS)
}
