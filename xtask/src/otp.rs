//! Finds Erlang/OTP, the oracle of the tests and the peer of the benchmarks.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

/// Older releases have no native records.
const RELEASE: u32 = 29;

/// An installation of OTP that is new enough.
pub(crate) struct Otp {
    /// Its major version.
    pub(crate) release: u32,
    /// Its `code:root_dir()`, which holds `bin` and `lib`.
    pub(crate) root: PathBuf,
}

impl Otp {
    /// The installation in the directory `TERMHEAP_OTP` if that is set, or else the one on the path.
    pub(crate) fn find(sh: &Shell) -> Result<Otp> {
        let chosen = sh.var_os("TERMHEAP_OTP");
        let erl = chosen.map_or("erl".into(), |directory| Path::new(&directory).join("bin/erl"));
        Otp::ask(sh, &erl).map_err(|cause| {
            anyhow::anyhow!(
                "this task needs Erlang/OTP {RELEASE}: {cause:#}\n\
                 Put its `erl` on the path, or install it and name its directory:\n    \
                 micromamba create -y -p DIR -c conda-forge erlang={RELEASE}\n    \
                 export TERMHEAP_OTP=DIR"
            )
        })
    }

    /// The path of `erl`, `erlc` or `escript`.
    pub(crate) fn program(&self, name: &str) -> PathBuf {
        self.root.join("bin").join(name)
    }

    fn ask(sh: &Shell, erl: &Path) -> Result<Otp> {
        let question = r#"io:setopts([{encoding, unicode}]),
            io:format("~s ~ts", [erlang:system_info(otp_release), code:root_dir()]), halt()."#;
        let answer = cmd!(sh, "{erl} -noshell -boot no_dot_erlang -eval {question}").read()?;
        let (release, root) = answer.split_once(' ').context("`erl` did not give its release")?;
        let release = release.parse().context("`erl` did not give its release")?;
        ensure!(release >= RELEASE, "{} is OTP {release}", erl.display());
        Ok(Otp { release, root: root.into() })
    }
}

pub(crate) fn run(sh: &Shell) -> Result<()> {
    let otp = Otp::find(sh)?;
    println!("OTP {}: {}", otp.release, otp.program("erl").display());
    Ok(())
}
