//! Rebuilds the modules of `beam-host` that are checked in, so that it builds and tests with no OTP.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::otp::Otp;

/// Each folder of sources, and where its modules go.
const FOLDERS: [(&str, &str); 3] = [
    ("crates/beam-host/erlang", "crates/beam-host/ebin"),
    ("crates/beam-host/samples", "crates/beam-host/samples"),
    ("crates/beam-host/tests/modules", "crates/beam-host/tests/modules"),
];

pub(crate) fn run(sh: &Shell) -> Result<()> {
    let erlc = Otp::find(sh)?.program("erlc");
    for (sources, modules) in FOLDERS {
        let mut sources = sh.read_dir(sources)?;
        sources.retain(|path| path.extension().is_some_and(|extension| extension == "erl"));
        cmd!(sh, "{erlc} -Werror +deterministic +no_docs -o {modules} {sources...}").run()?;
    }
    Ok(())
}
