//! The libraries' public items, from rustdoc's JSON.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xshell::{Shell, cmd};

use super::Places;
use crate::tools;
use crate::workspace::{self, items};

/// A version that reads the JSON of the Rust in `rust-toolchain.toml`. `.ci/run` installs the same.
const SEMVER_CHECKS: &str = "cargo-semver-checks@0.51.0";

pub(super) fn check(sh: &Shell, places: &Places) -> Result<()> {
    ensure!(
        tools::has_program(sh, "cargo-semver-checks"),
        "cargo-semver-checks is missing:\n    cargo install --locked {SEMVER_CHECKS}"
    );
    let names = libraries(sh, places)?;
    let released = describe(sh, places, &places.release, &names)?;
    let today = describe(sh, places, workspace::root(), &names)?;
    let mut broken = Vec::new();
    for ((name, released), today) in names.iter().zip(released).zip(today) {
        eprintln!("checking {name}");
        // Without a release type, equal versions under 1.0 would be allowed to differ in any way.
        let command = cmd!(sh, "cargo-semver-checks semver-checks --release-type minor")
            .args([Path::new("--baseline-rustdoc"), &released])
            .args([Path::new("--current-rustdoc"), &today]);
        if command.quiet().run().is_err() {
            broken.push(name.as_str());
        }
    }
    ensure!(broken.is_empty(), "these would break their users: {}", broken.join(", "));
    Ok(())
}

/// A `use` of every name that the release exports. cargo-semver-checks sees only a crate's own items.
pub(super) fn imports(sh: &Shell, places: &Places) -> Result<String> {
    let mut imports = String::new();
    for path in describe(sh, places, &places.release, &libraries(sh, places)?)? {
        let json: Value = serde_json::from_str(&sh.read_file(path)?)?;
        let item = |id: &Value| &json["index"][id.to_string()];
        let root = item(&json["root"]);
        let mut modules = vec![(root["name"].as_str().context("no name")?.to_owned(), root)];
        while let Some((prefix, module)) = modules.pop() {
            let members = items(&module["inner"]["module"]["items"]).map(item);
            for member in members.filter(|member| member["visibility"] == "public") {
                let import = &member["inner"]["use"];
                if import["is_glob"] == true {
                    modules.push((prefix.clone(), item(&import["id"])));
                } else if let Some(name) = import["name"].as_str().or(member["name"].as_str()) {
                    writeln!(imports, "use {prefix}::{name} as _;")?;
                    modules.push((format!("{prefix}::{name}"), member));
                }
            }
        }
    }
    Ok(imports)
}

fn libraries(sh: &Shell, places: &Places) -> Result<Vec<String>> {
    let _released = sh.push_dir(&places.release);
    workspace::published_libraries(sh)
}

/// Documents libraries of the workspace at `root`, and gives the JSON file of each.
///
/// cargo-semver-checks can do this itself, but builds the dependencies again for each library.
fn describe(sh: &Shell, places: &Places, root: &Path, names: &[String]) -> Result<Vec<PathBuf>> {
    // Cargo would take one workspace's crates for the other's, so they share no directory.
    let (build, described) = if root == places.release {
        (places.scratch.join("rustdoc"), places.scratch.join("then"))
    } else {
        (workspace::unstable_dir(sh)?, places.scratch.join("now"))
    };
    let packages = workspace::package_options(names);
    let _inside = sh.push_dir(root);
    sh.remove_path(build.join("doc"))?;
    cmd!(sh, "cargo doc --quiet {packages...} --lib --all-features --no-deps --target-dir {build}")
        .env("RUSTC_BOOTSTRAP", "1")
        .env(
            "RUSTDOCFLAGS",
            "-Zunstable-options --output-format=json --document-private-items \
             --document-hidden-items --cap-lints=allow",
        )
        .quiet()
        .run()?;
    sh.remove_path(&described)?;
    std::fs::rename(build.join("doc"), &described)?;
    Ok(names.iter().map(|name| described.join(name.replace('-', "_") + ".json")).collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn ci_installs_the_version_that_the_advice_names() {
        assert!(include_str!("../../../.ci/run").contains(super::SEMVER_CHECKS));
    }
}
