//! Runs the modules that test `beam-host` on BEAM and on `termheap-exec`, and compares what they print.

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::otp::Otp;
use crate::workspace;

const MODULES: &str = "crates/beam-host/tests/modules";

pub(super) fn check(sh: &Shell, otp: &Otp) -> Result<()> {
    let (erl, exec) = (otp.program("erl"), workspace::target_dir(sh)?.join("debug/termheap-exec"));
    let root = &otp.root;
    for module in ["builtins", "library"] {
        let main = format!("{module}:main([]), halt().");
        let expected =
            cmd!(sh, "{erl} -noshell -boot no_dot_erlang -pa {MODULES} -eval {main}").read()?;
        let printed = cmd!(sh, "{exec} --otp {root} --no-jit {MODULES}/{module}.beam").read()?;
        ensure!(printed == expected, "{module} printed\n{printed}\nand on BEAM\n{expected}");
    }
    Ok(())
}
