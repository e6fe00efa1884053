//! What is installed on this machine.

use std::path::Path;

use anyhow::Result;
use xshell::{Shell, cmd};

/// Whether `program` is on the path and starts.
pub(crate) fn has_program(sh: &Shell, program: &str) -> bool {
    cmd!(sh, "{program} --version").output().is_ok()
}

/// The target that the compiler builds for by default.
pub(crate) fn host_triple(sh: &Shell) -> Result<String> {
    Ok(cmd!(sh, "rustc --print host-tuple").read()?)
}

/// Whether the compiler has a ready-built standard library for `triple`.
pub(crate) fn has_rust_target(sh: &Shell, triple: &str) -> Result<bool> {
    Ok(sh.path_exists(cmd!(sh, "rustc --print target-libdir --target {triple}").read()?))
}

/// Whether the source of the standard library is there for `-Zbuild-std`.
pub(crate) fn has_rust_source(sh: &Shell) -> Result<bool> {
    let sysroot = cmd!(sh, "rustc --print sysroot").read()?;
    Ok(Path::new(&sysroot).join("lib/rustlib/src/rust/library").exists())
}
