//! Building the programs of each side. Each is built once, when a row first needs it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;
use xshell::{Shell, cmd};

use super::program::{Available, Program};
use crate::otp::Otp;
use crate::workspace::{items, metadata, target_dir};

pub(super) const SOURCES: &str = "crates/bench";

pub(super) struct Sides<'a> {
    sh: &'a Shell,
    /// Holds the compiled peers and the ETF file.
    directory: PathBuf,
    /// Cargo's description of the targets of the crate `bench`.
    bench_targets: Vec<Value>,
    termheap: Program,
    erl: Result<PathBuf, String>,
    built: RefCell<BTreeMap<String, Available>>,
}

impl<'a> Sides<'a> {
    pub(super) fn new(sh: &'a Shell) -> Result<Self> {
        let directory = sh.create_dir(target_dir(sh)?.join("bench"))?;
        let metadata = metadata(sh)?;
        let bench = items(&metadata["packages"]).find(|package| package["name"] == "bench");
        let bench_targets =
            items(&bench.context("the crate `bench` is missing")?["targets"]).cloned().collect();
        let termheap =
            Program::new(cargo_build(sh, "termheap", "termheap", "")?, ["run", "--list"]);
        let erl = match Otp::find(sh) {
            Ok(otp) => Ok(prepare_beam(sh, &otp, &directory)?),
            Err(error) => {
                eprintln!("warning: {error:#}");
                Err("OTP is not installed".to_owned())
            }
        };
        Ok(Self { sh, directory, bench_targets, termheap, erl, built: RefCell::default() })
    }

    /// `termheap run WORKLOAD FLAGS`.
    pub(super) fn ours(&self, workload: &str, flags: &[&str]) -> Available {
        Ok(self.termheap.with(["run", workload]).with(self.input(workload)?).with(flags))
    }

    pub(super) fn beam(&self, workload: &str, flags: &[&str]) -> Available {
        self.erlang("workloads", workload, flags)
    }

    /// `module:main([argument])`.
    pub(super) fn erlang(&self, module: &str, argument: &str, flags: &[&str]) -> Available {
        let start = [flags, &["-noshell", "-boot", "no_dot_erlang"]].concat();
        let stop = ["-s", "erlang", "halt"];
        let erl = Program::new(self.erl.clone()?, [&start, &stop[..]].concat()).with(start);
        Ok(erl
            .with([Path::new("-pa"), &self.directory])
            .with(["-run", module, "main", argument])
            .with(stop))
    }

    /// A peer other than BEAM.
    pub(super) fn peer(&self, peer: &str, workload: &str) -> Result<Available> {
        let program = match peer {
            "ocaml" => self.once(peer, || self.ocaml("workloads"))?,
            "boehm" => self.once(peer, || self.boehm())?,
            _ => self.bench_binary("peers")?.map(|peers| peers.with([peer])),
        };
        Ok(program.and_then(|program| Ok(program.with([workload]).with(self.input(workload)?))))
    }

    /// A binary of the crate `bench`, built with the features that it requires. It must take `--list`.
    pub(super) fn bench_binary(&self, name: &str) -> Result<Available> {
        self.once(name, || {
            let Some(target) = self.bench_targets.iter().find(|target| target["name"] == name)
            else {
                return Ok(Err(format!("no program `{name}`")));
            };
            let features: Vec<_> =
                items(&target["required-features"]).filter_map(Value::as_str).collect();
            Ok(Ok(listing(cargo_build(self.sh, "bench", name, &features.join(","))?)))
        })
    }

    /// The file that a workload reads, if any.
    fn input(&self, workload: &str) -> Result<Option<PathBuf>, String> {
        workload
            .starts_with("etf-")
            .then(|| self.erl.clone().map(|_| etf_file(&self.directory)))
            .transpose()
    }

    fn once(&self, name: &str, build: impl FnOnce() -> Result<Available>) -> Result<Available> {
        if let Some(program) = self.built.borrow().get(name) {
            return Ok(program.clone());
        }
        let program = build()?;
        self.built.borrow_mut().insert(name.to_owned(), program.clone());
        Ok(program)
    }

    pub(super) fn ocaml(&self, name: &str) -> Result<Available> {
        let sh = self.sh;
        if cmd!(sh, "ocamlopt -version").read().is_err() {
            return Ok(Err("`ocamlopt` is not installed".into()));
        }
        // The compiler writes its by-products beside the source.
        let source = self.directory.join(format!("{name}.ml"));
        let program = source.with_extension("ocaml");
        sh.copy_file(format!("{SOURCES}/ocaml/{name}.ml"), &source)?;
        cmd!(sh, "ocamlopt -O3 -I +unix unix.cmxa {source} -o {program}").quiet().run()?;
        Ok(Ok(listing(program)))
    }

    fn boehm(&self) -> Result<Available> {
        let sh = self.sh;
        if cmd!(sh, "cc -E -x c -").stdin("#include <gc.h>\n").ignore_stderr().read().is_err() {
            return Ok(Err("`cc` or Boehm's `gc.h` is not installed".into()));
        }
        let program = self.directory.join("boehm");
        cmd!(sh, "cc -O3 {SOURCES}/boehm/workloads.c -lgc -o {program}").quiet().run()?;
        Ok(Ok(listing(program)))
    }
}

/// Which `termheap-exec` to measure.
#[derive(clap::Args)]
pub(super) struct Exec {
    /// Measure this termheap-exec [default: build one]
    #[arg(long, value_name = "FILE")]
    exec: Option<PathBuf>,
}

impl Exec {
    pub(super) fn path(&self, sh: &Shell) -> Result<PathBuf> {
        self.exec.clone().map_or_else(|| cargo_build(sh, "beam-host", "termheap-exec", ""), Ok)
    }
}

/// A program that is idle with `--list`.
fn listing(path: PathBuf) -> Program {
    Program::new(path, ["--list"])
}

fn etf_file(directory: &Path) -> PathBuf {
    directory.join("forms.etf")
}

/// Compiles the Erlang workloads and writes the ETF file. Returns the path of `erl`.
fn prepare_beam(sh: &Shell, otp: &Otp, directory: &Path) -> Result<PathBuf> {
    let (erl, erlc, file) = (otp.program("erl"), otp.program("erlc"), etf_file(directory));
    cmd!(sh, "{erlc} -o {directory} {SOURCES}/beam/workloads.erl {SOURCES}/beam/latency.erl")
        .quiet()
        .run()?;
    cmd!(sh, "{erl} -noshell -boot no_dot_erlang -pa {directory} -run workloads write_etf {file} -s erlang halt")
        .quiet()
        .run()?;
    Ok(erl)
}

/// Builds one binary in the plain release profile, and returns its path.
pub(super) fn cargo_build(
    sh: &Shell,
    package: &str,
    binary: &str,
    features: &str,
) -> Result<PathBuf> {
    let format = "--message-format=json-render-diagnostics";
    let messages = cmd!(
        sh,
        "cargo build --release -p {package} --bin {binary} --features={features} {format}"
    )
    .read()?;
    let mut messages = messages.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let path = messages.find_map(|message| message["executable"].as_str().map(PathBuf::from));
    path.with_context(|| format!("cargo built no program `{binary}`"))
}
