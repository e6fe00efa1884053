//! What Cargo knows about this workspace.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;
use xshell::{Shell, cmd};

/// Packages that only ever run on the developer's machine, uninstrumented.
const HOST_ONLY: [&str; 3] = ["xtask", "bench", "term-derive"];

/// The directory of the root manifest.
pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// A shell in [`root`].
pub(crate) fn shell() -> Result<Shell> {
    let sh = Shell::new()?;
    sh.change_dir(root());
    Ok(sh)
}

/// Where Cargo puts what it builds.
pub(crate) fn target_dir(sh: &Shell) -> Result<PathBuf> {
    Ok(metadata(sh)?["target_directory"]
        .as_str()
        .context("Cargo named no target directory")?
        .into())
}

/// For builds with `RUSTC_BOOTSTRAP`, which would make some dependencies of the others build again.
pub(crate) fn unstable_dir(sh: &Shell) -> Result<PathBuf> {
    Ok(target_dir(sh)?.join("unstable"))
}

/// The options that select the `named` packages, or if there are none, all but the host-only ones.
pub(crate) fn portable_packages(sh: &Shell, named: &[String]) -> Result<Vec<String>> {
    if named.is_empty() {
        select(sh, |package| HOST_ONLY.iter().all(|name| package["name"] != *name))
    } else {
        Ok(package_options(named))
    }
}

/// The options that select the packages with an integration test of this name.
pub(crate) fn packages_with_test(sh: &Shell, name: &str) -> Result<Vec<String>> {
    let is_it = |target: &Value| target["name"] == name && target["kind"][0] == "test";
    select(sh, |package| items(&package["targets"]).any(is_it))
}

/// The names of the packages that users can depend on.
pub(crate) fn published_libraries(sh: &Shell) -> Result<Vec<String>> {
    names(sh, is_published_library)
}

/// The options that select the published libraries with any of these texts in their code or tests.
pub(crate) fn libraries_mentioning(sh: &Shell, texts: &[&str]) -> Result<Vec<String>> {
    let patterns = texts.iter().flat_map(|text| ["-e", text]);
    let files = cmd!(sh, "grep -rlF '--include=*.rs' {patterns...} crates").read()?;
    let mut libraries = published_libraries(sh)?;
    libraries.retain(|name| files.lines().any(|file| file.starts_with(&format!("crates/{name}/"))));
    Ok(package_options(&libraries))
}

/// The caller's `RUSTFLAGS`, and then `more`.
pub(crate) fn rustflags(sh: &Shell, more: &str) -> String {
    format!("{} {more}", sh.var("RUSTFLAGS").unwrap_or_default())
}

fn select(sh: &Shell, wanted: impl Fn(&Value) -> bool) -> Result<Vec<String>> {
    Ok(package_options(&names(sh, wanted)?))
}

/// The names of the packages that are `wanted`.
pub(crate) fn names(sh: &Shell, wanted: impl Fn(&Value) -> bool) -> Result<Vec<String>> {
    let metadata = metadata(sh)?;
    let packages = items(&metadata["packages"]).filter(|package| wanted(package));
    let names = packages.filter_map(|package| package["name"].as_str());
    Ok(names.map(str::to_owned).collect())
}

/// The options that select these packages.
pub(crate) fn package_options(names: &[String]) -> Vec<String> {
    names.iter().map(|name| format!("--package={name}")).collect()
}

/// Whether users can depend on a package.
pub(crate) fn is_published_library(package: &Value) -> bool {
    let is_library = |target: &Value| target["kind"][0] == "lib";
    package["publish"].is_null() && items(&package["targets"]).any(is_library)
}

/// The answer of `cargo metadata`, without dependencies.
pub(crate) fn metadata(sh: &Shell) -> Result<Value> {
    Ok(serde_json::from_str(&cmd!(sh, "cargo metadata --no-deps --format-version 1").read()?)?)
}

/// The elements of a JSON array.
pub(crate) fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_library_is_chosen_by_what_its_code_mentions() {
        let chosen = super::libraries_mentioning(&super::shell().unwrap(), &["no_mangle"]).unwrap();
        assert!(chosen.contains(&"--package=runtime-c".to_owned()));
        assert!(!chosen.contains(&"--package=runtime".to_owned()));
    }
}
