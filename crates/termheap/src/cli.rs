//! The command line.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};
use termheap_cli::memory::MemoryArgs;
use termheap_cli::size::parse_scale;

use crate::format::InputFormat;
use crate::workloads::WORKLOADS;

const EXIT_CODES: &str = "\
Exit codes:
  0   Success, or the reader of the output closed its pipe
  1   A check of Termheap itself failed
  2   Wrong usage
  65  Bad input
  66  A file cannot be read
  70  A limit was reached, or memory ran out
  74  The output cannot be written";

/// Drives Termheap's process heaps on real Erlang terms and on fixed workloads.
#[derive(Parser)]
#[command(name = "termheap", bin_name = "termheap", version, after_help = EXIT_CODES)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Load terms into a process, collect them, send them to another thread, and show what they take
    Inspect(InspectArgs),
    /// Pass terms through a heap and a collection, and write them in any format
    Convert(ConvertArgs),
    /// Run a workload, and print `name checksum milliseconds`
    Run(RunArgs),
    /// Print what retains the most memory in a heap snapshot, or what grew between two
    Why(WhyArgs),
}

#[derive(Args)]
pub(crate) struct WhyArgs {
    /// A .heapsnapshot file, from term-inspect or termheap-exec --snapshot; - is standard input
    pub(crate) snapshot: PathBuf,
    /// A later snapshot of the same runtime, to print what grew
    pub(crate) newer: Option<PathBuf>,
    /// The most findings to print
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u32).range(1..))]
    pub(crate) top: u32,
}

#[derive(Args)]
pub(crate) struct InspectArgs {
    /// External Term Format, term text as file:consult/1 reads it, or JSON; - is standard input
    #[arg(value_name = "FILE", required = true)]
    pub(crate) files: Vec<PathBuf>,
    /// What the input holds; a packet is ETF after a length of 2 or 4 bytes [default: etf if its first byte is 131, else text]
    #[arg(long, value_name = "FORMAT")]
    pub(crate) from: Option<InputFormat>,
    /// Print one JSON object a file, each on one line
    #[arg(long)]
    pub(crate) json: bool,
    /// Also list every cell of the heap
    #[arg(long)]
    pub(crate) cells: bool,
    #[command(flatten)]
    pub(crate) memory: MemoryArgs,
}

#[derive(Args)]
pub(crate) struct ConvertArgs {
    /// External Term Format, term text as file:consult/1 reads it, or JSON; - is standard input
    pub(crate) file: PathBuf,
    /// What the input holds; a packet is ETF after a length of 2 or 4 bytes [default: etf if its first byte is 131, else text]
    #[arg(long, value_name = "FORMAT")]
    pub(crate) from: Option<InputFormat>,
    /// Write encoded terms one after another, or text or JSON with one term a line
    #[arg(long, value_name = "FORMAT")]
    pub(crate) to: Format,
    /// For --to etf, OTP's option of this name: 1 has Latin-1 atoms, and 0 floats as text too
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u8).range(0..=2))]
    pub(crate) minor_version: u8,
    /// Write the terms in the order of map keys, not in the order of the file
    #[arg(long)]
    pub(crate) sort: bool,
    /// Write to this file, which appears whole or not at all; - is standard output
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    pub(crate) output: PathBuf,
    #[command(flatten)]
    pub(crate) memory: MemoryArgs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Format {
    Etf,
    Text,
    Json,
}

#[derive(Args)]
pub(crate) struct RunArgs {
    /// The workload; --list names them
    #[arg(required_unless_present = "list", hide_possible_values = true)]
    #[arg(value_parser = PossibleValuesParser::new(WORKLOADS.iter().map(|workload| workload.name)))]
    pub(crate) workload: Option<String>,
    /// For the etf-* workloads, a file with one term in External Term Format; - is standard input
    pub(crate) file: Option<PathBuf>,
    /// Print the name of each workload
    #[arg(long, exclusive = true)]
    pub(crate) list: bool,
    /// Multiply the size of the workload by this factor, up to 100
    #[arg(long, value_name = "FACTOR", default_value = "1", value_parser = parse_scale)]
    pub(crate) scale: f64,
    /// Run the two processes of a send-* workload on 1 or 2 threads
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u8).range(1..=2))]
    pub(crate) threads: u8,
    /// Where the strings of string-churn keep their bytes [default: compacting]
    #[arg(long, value_name = "BACKEND")]
    pub(crate) gc: Option<Gc>,
    /// Print the number of collections and their pauses on standard error
    #[arg(long)]
    pub(crate) stats: bool,
    /// Write each collection to this file, in the Chrome trace format
    #[arg(long, value_name = "FILE")]
    pub(crate) trace: Option<PathBuf>,
    /// Draw heap size, live words and pauses over time, as SVG
    #[arg(long, value_name = "FILE.svg")]
    pub(crate) plot: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) memory: MemoryArgs,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Gc {
    Compacting,
    System,
}
