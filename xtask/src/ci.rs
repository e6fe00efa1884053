//! The steps of CI, in order. `.ci/run` installs their tools and spells out the first four.

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use xshell::{Shell, cmd};

use crate::steps::{self, OnFailure};

type Step = fn(&Shell) -> Result<()>;

const STEPS: &[(&str, Step)] = &[
    ("fmt", |sh| cargo(sh, "fmt --all --check")),
    ("check", |sh| cargo(sh, "check --workspace --all-features --locked")),
    ("clippy", |sh| cargo(sh, "clippy --workspace --all-targets --all-features -- -D warnings")),
    ("test", |sh| cargo(sh, "test --workspace --no-fail-fast")),
    ("lint-fuzz", lint_fuzz),
    ("lint-errors", lint_errors),
    ("doc", doc),
    ("header", |sh| crate::header::run(sh, &crate::header::Args { check: true })),
    ("oracle", |sh| crate::oracle::run(sh, &Default::default())),
    ("loom", crate::loom::run),
    ("reload", crate::reload::run),
    ("package", |sh| crate::package::run(sh, &crate::package::Args::quick())),
    ("compat", |sh| crate::compat::run(sh, &Default::default())),
    ("sanitize", |sh| crate::sanitize::run(sh, &crate::sanitize::Args::quick())),
    ("cross", |sh| crate::cross::run(sh, &crate::cross::Args::quick())),
];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The steps to run [default: all]
    #[arg(value_parser = step_names())]
    step: Vec<String>,
    /// Steps to leave out, separated by commas
    #[arg(long, value_name = "STEP", value_delimiter = ',', value_parser = step_names())]
    skip: Vec<String>,
    /// Run the later steps too after one has failed
    #[arg(long)]
    keep_going: bool,
}

impl Args {
    fn wants(&self, name: &str) -> bool {
        let is_in = |names: &[String]| names.iter().any(|other| other == name);
        (self.step.is_empty() || is_in(&self.step)) && !is_in(&self.skip)
    }
}

fn step_names() -> PossibleValuesParser {
    STEPS.iter().map(|&(name, _)| name).into()
}

pub(crate) fn run(sh: &Shell, args: &Args) -> Result<()> {
    // Neither pays in a build that is made once.
    sh.set_var("CARGO_INCREMENTAL", "0");
    sh.set_var("CARGO_PROFILE_DEV_DEBUG", "false");

    let wanted = STEPS.iter().filter(|(name, _)| args.wants(name));
    let on_failure = if args.keep_going { OnFailure::KeepGoing } else { OnFailure::Stop };
    steps::run(wanted.map(|&(name, step)| (name.to_owned(), step)), on_failure, |step| step(sh))
}

fn cargo(sh: &Shell, words: &str) -> Result<()> {
    Ok(cmd!(sh, "cargo").args(words.split(' ')).run()?)
}

/// `fuzz/` is a workspace of its own.
fn lint_fuzz(sh: &Shell) -> Result<()> {
    let _shared = sh.push_env("CARGO_TARGET_DIR", crate::workspace::target_dir(sh)?);
    cargo(sh, "fmt --manifest-path fuzz/Cargo.toml --check")?;
    cargo(sh, "clippy --manifest-path fuzz/Cargo.toml --locked --all-targets -- -D warnings")
}

/// Each public function that can fail says how. `.clippy.toml` would have the lint ask that of private ones too.
fn lint_errors(sh: &Shell) -> Result<()> {
    let settings = sh.create_dir(crate::workspace::target_dir(sh)?.join("lint-errors"))?;
    sh.write_file(settings.join("clippy.toml"), "")?;
    let _public_only = sh.push_env("CLIPPY_CONF_DIR", settings);
    let unpublished = "--exclude bench --exclude testkit --exclude xtask";
    cargo(
        sh,
        &format!(
            "clippy --workspace {unpublished} --lib --no-deps -- -D clippy::missing_errors_doc"
        ),
    )
}

fn doc(sh: &Shell) -> Result<()> {
    let _strict = sh.push_env("RUSTDOCFLAGS", "-D warnings");
    // The benchmarks publish no documentation, and their peers are slow to check.
    cargo(sh, "doc --workspace --exclude bench --lib --all-features --no-deps")
}
