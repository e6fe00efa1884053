//! Checks the library and the tool against an installed OTP. The checks themselves are the Erlang
//! modules beside this file, starting from `oracle.erl`.

mod programs;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::otp::Otp;
use crate::workspace;

const SOURCES: &str = "xtask/src/oracle";
const VECTORS: &str = "crates/term-codec/tests/it/etf_vectors.txt";
const OPERATIONS: &str = "crates/term-ops/tests/it/vectors.txt";
const CHECKS: [&str; 13] = [
    "vectors",
    "terms",
    "printing",
    "order",
    "operations",
    "texts",
    "apps",
    "port",
    "tables",
    "modules",
    "signals",
    "loader",
    "programs",
];

#[derive(clap::Args, Default)]
pub(crate) struct Args {
    /// The checks to run [default: all]
    #[arg(value_parser = CHECKS)]
    check: Vec<String>,
    /// Have OTP write the vectors that the ordinary tests read, and check nothing
    #[arg(long, conflicts_with = "check")]
    write_vectors: bool,
}

pub(crate) fn run(sh: &Shell, args: &Args) -> Result<()> {
    let (otp, target) = (Otp::find(sh)?, workspace::target_dir(sh)?);
    let scratch = target.join("oracle");
    sh.remove_path(&scratch)?;
    sh.create_dir(&scratch)?;

    let (erlc, erl) = (otp.program("erlc"), otp.program("erl"));
    let mut modules = sh.read_dir(SOURCES)?;
    modules.retain(|path| path.extension().is_some_and(|extension| extension == "erl"));
    cmd!(sh, "{erlc} -Werror +warn_missing_spec_all -o {scratch} {modules...}").quiet().run()?;

    let checks = if args.write_vectors {
        vec!["write_vectors"]
    } else {
        // With `--workspace` the features are those of the tests, so their build is reused.
        // Only with `--tests` are the libraries those that `cargo test` has built.
        cmd!(sh, "cargo build --workspace --tests --bin termheap --bin termheap-exec --example compare --example port --example script --example ets-calls --example cases")
            .run()?;
        let wanted = |check: &&str| args.check.is_empty() || args.check.iter().any(|c| c == check);
        if wanted(&"programs") {
            programs::check(sh, &otp)?;
        }
        CHECKS.into_iter().filter(wanted).filter(|&check| check != "programs").collect()
    };
    cmd!(sh, "{erl} -noshell -boot no_dot_erlang -pa {scratch} -run oracle main {checks...}")
        .env("ORACLE_TERMHEAP", target.join("debug/termheap"))
        .env("ORACLE_COMPARE", target.join("debug/examples/compare"))
        .env("ORACLE_CASES", target.join("debug/examples/cases"))
        .env("ORACLE_OPERATIONS", OPERATIONS)
        .env("ORACLE_PORT", target.join("debug/examples/port"))
        .env("ORACLE_TABLE", target.join("debug/examples/ets-calls"))
        .env("ORACLE_SCRIPT", target.join("debug/examples/script"))
        .env("ORACLE_SCRATCH", &scratch)
        .env("ORACLE_TEXTS", format!("{SOURCES}/texts.txt"))
        .env("ORACLE_VECTORS", VECTORS)
        .env("ERL_CRASH_DUMP_SECONDS", "0")
        .quiet()
        .run()
        .context("Termheap and OTP disagree")
}
