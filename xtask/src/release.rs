//! The release that today's crates are held to, read from git's history.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

/// The commit of the release.
pub(crate) const COMMIT: &str = "79c41cd80f938d25b087c4659cdfd7d87f0d3304";

/// Replaces `directory` with the files of the release. They have the commit's time, so what Cargo
/// built from them stays fresh.
pub(crate) fn extract(sh: &Shell, directory: &Path) -> Result<()> {
    let commit = format!("{COMMIT}^{{commit}}");
    ensure!(
        cmd!(sh, "git cat-file -e {commit}").quiet().ignore_stderr().run().is_ok(),
        "this task reads the release from git's history, which lacks commit {COMMIT}.\n\
         Use a clone of the repository, and if it is shallow:\n    git fetch --unshallow"
    );
    sh.remove_path(directory)?;
    sh.create_dir(directory)?;
    let archive = cmd!(sh, "git archive {COMMIT}").output()?.stdout;
    Ok(cmd!(sh, "tar --extract --directory {directory}").quiet().stdin(archive).run()?)
}
