//! Development tasks of the Termheap workspace. Each command is a module with `Args` and `run`.

mod beams;
mod bench;
mod ci;
mod compat;
mod cross;
mod elsewhere;
mod fuzz;
mod header;
mod instructions;
mod loom;
mod markdown;
mod oracle;
mod otp;
mod package;
mod release;
mod reload;
mod sanitize;
mod soak;
mod steps;
mod tools;
mod workspace;

use std::process::ExitCode;

use clap::Parser;

/// Development tasks of the Termheap workspace.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Rebuild the host's prelude, sample and test modules with Erlang/OTP
    Beams,
    /// Measure the workloads beside BEAM and other peers
    Bench(bench::Args),
    /// Run what CI runs, and time each step
    Ci(ci::Args),
    /// Check that what was written against the release still works
    Compat(compat::Args),
    /// Run the tests for i686, armv7, aarch64, x86_64 and WebAssembly, and type-check for macOS and Windows
    Cross(cross::Args),
    /// Run the fuzz targets under the address sanitizer
    Fuzz(fuzz::Args),
    /// Write the C header, or check that it is current
    Header(header::Args),
    /// Compare the instructions that each workload executes with the release's
    Instructions(instructions::Args),
    /// Check the lock-free code under every thread schedule
    Loom,
    /// Check formats, printing and the order of terms against Erlang/OTP
    Oracle(oracle::Args),
    /// Show which Erlang/OTP the other tasks use
    Otp,
    /// Make the publishable packages, and use them and the C library from outside the checkout
    Package(package::Args),
    /// Check that optimised code loads a term again after a safepoint
    Reload,
    /// Run the tests under the address, leak and thread sanitizers
    Sanitize(sanitize::Args),
    /// Run the property tests for longer, with a fresh seed
    Soak(soak::Args),
}

fn run(task: Task) -> anyhow::Result<()> {
    let sh = &workspace::shell()?;
    match task {
        Task::Beams => beams::run(sh),
        Task::Bench(args) => bench::run(sh, &args),
        Task::Ci(args) => ci::run(sh, &args),
        Task::Compat(args) => compat::run(sh, &args),
        Task::Cross(args) => cross::run(sh, &args),
        Task::Fuzz(args) => fuzz::run(sh, &args),
        Task::Header(args) => header::run(sh, &args),
        Task::Instructions(args) => instructions::run(sh, &args),
        Task::Loom => loom::run(sh),
        Task::Oracle(args) => oracle::run(sh, &args),
        Task::Otp => otp::run(sh),
        Task::Package(args) => package::run(sh, &args),
        Task::Reload => reload::run(sh),
        Task::Sanitize(args) => sanitize::run(sh, &args),
        Task::Soak(args) => soak::run(sh, &args),
    }
}

fn main() -> ExitCode {
    match run(Task::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
