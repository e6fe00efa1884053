//! Runs the modules that test `beam-host` on BEAM and on `termheap-exec`, and compares what they print.

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::otp::Otp;
use crate::workspace;

const MODULES: &str = "crates/beam-host/tests/modules";
/// With a line that ends in CRLF, one that is not UTF-8, and one that has no end.
const INPUT: &[u8] = b"one\r\n\xff\nlast";

pub(super) fn check(sh: &Shell, otp: &Otp) -> Result<()> {
    let (erl, exec) = (otp.program("erl"), workspace::target_dir(sh)?.join("debug/termheap-exec"));
    let root = &otp.root;
    for (module, argument) in [("builtins", None), ("library", None), ("library", Some("lines"))] {
        let main = format!("{module}:main({:?}), halt().", argument.as_slice());
        let beam = cmd!(sh, "{erl} -noshell -boot no_dot_erlang -pa {MODULES} -eval {main}");
        let own = cmd!(sh, "{exec} --otp {root} --no-jit {MODULES}/{module}.beam {argument...}");
        let (expected, printed) = (beam.stdin(INPUT).read()?, own.stdin(INPUT).read()?);
        ensure!(printed == expected, "{module} printed\n{printed}\nand on BEAM\n{expected}");
    }
    Ok(())
}
