//! Uses the crates as a newcomer would: outside the checkout, from their packages and from git.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::markdown::fenced;
use crate::workspace::{self, items};

const TOOL: &str = "termheap";
/// What the README's `Cargo.toml` line has in place of the repository's address.
const README_URL: &str = "file:///path/to/termheap";

struct Package {
    name: String,
    /// The name of its archive, and of the directory in that.
    stem: String,
    /// The crates of this workspace that it depends on.
    below: Vec<String>,
    is_library: bool,
}

pub(crate) fn run(sh: &Shell) -> Result<()> {
    let packages = packages(&workspace::metadata(sh)?)?;
    let (target, outside) = (workspace::target_dir(sh)?, sh.create_temp_dir()?);
    let chosen = packages.iter().map(|package| format!("--package={}", package.name));
    cmd!(sh, "cargo package --quiet --no-verify --exclude-lockfile --allow-dirty {chosen...}")
        .run()?;

    let _outside = sh.push_dir(outside.path());
    let _shared = sh.push_env("CARGO_TARGET_DIR", target.join("outside"));
    sh.copy_file(workspace::root().join("rust-toolchain.toml"), ".")?;
    let sample = from_packages(sh, &packages, &target.join("package"))?;

    // Git has only what is committed.
    let url = format!("file://{}", workspace::root().display());
    cmd!(sh, "cargo install --quiet --debug --locked --root installed --git {url} {TOOL}").run()?;
    let installed = outside.path().join("installed/bin").join(TOOL);
    cmd!(sh, "{installed} inspect {sample}").run()?;
    programs(sh, &packages, &url)
}

fn packages(metadata: &Value) -> Result<Vec<Package>> {
    let text =
        |value: &Value| value.as_str().map(str::to_owned).context("Cargo's answer lacks a name");
    let ours = |dependency: &&Value| {
        dependency["path"].is_string()
            && dependency["kind"].is_null()
            && dependency["optional"] == false
    };
    let packaged = items(&metadata["packages"]).filter(|package| package["publish"].is_null());
    packaged
        .map(|package| {
            let below = items(&package["dependencies"]).filter(ours).map(|it| text(&it["name"]));
            let (name, version) = (text(&package["name"])?, text(&package["version"])?);
            Ok(Package {
                stem: format!("{name}-{version}"),
                name,
                below: below.collect::<Result<_>>()?,
                is_library: workspace::is_published_library(package),
            })
        })
        .collect()
}

/// Runs the tool from the unpacked archives, and returns the sample that it ships.
fn from_packages(sh: &Shell, packages: &[Package], archives: &Path) -> Result<PathBuf> {
    // A package names its dependencies by version alone, which would find strangers' crates.
    let mut patches = String::from("[patch.crates-io]\n");
    for Package { name, stem, .. } in packages {
        let archive = archives.join(format!("{stem}.crate"));
        cmd!(sh, "tar --extract --gzip --touch --file {archive}").quiet().run()?;
        writeln!(patches, "{name} = {{ path = {:?} }}", sh.current_dir().join(stem))?;
    }
    let tool =
        packages.iter().find(|package| package.name == TOOL).context("the tool is not packaged")?;
    let _tool = sh.push_dir(&tool.stem);
    sh.write_file(".cargo/config.toml", patches)?;
    resolve(sh, packages)?;
    let sample = sh.current_dir().join("samples/sample.terms");
    cmd!(sh, "cargo run --quiet -- inspect {sample}").run()?;
    Ok(sample)
}

/// Runs the README's example, and the example in each library's doc, with dependencies from git.
fn programs(sh: &Shell, packages: &[Package], url: &str) -> Result<()> {
    let readme = sh.read_file(workspace::root().join("README.md"))?;
    let line = fenced(&readme, "```toml")?.replace(README_URL, url);
    let mut programs = vec![("readme", line, "src/main.rs", fenced(&readme, "```rust")?)];
    for Package { name, stem, below, .. } in packages.iter().filter(|it| it.is_library) {
        let source = sh.read_file(Path::new(stem).join("src/lib.rs"))?;
        let example = doc_example(&source).with_context(|| format!("the doc of `{name}`"))?;
        let names = below.iter().chain([name]);
        let lines: String = names.map(|name| format!("{name} = {{ git = {url:?} }}\n")).collect();
        programs.push((name, format!("[dependencies]\n{lines}"), "src/lib.rs", example));
    }
    for (name, dependencies, file, source) in programs {
        let _program = sh.push_dir(sh.create_dir(format!("uses-{name}"))?);
        let package = format!("[package]\nname = \"uses-{name}\"\nedition = \"2024\"\n");
        sh.write_file("Cargo.toml", package + &dependencies)?;
        sh.write_file(file, source)?;
        resolve(sh, packages)?;
        eprintln!("running the example of {name}");
        let verb = if file == "src/main.rs" { &["run"][..] } else { &["test", "--doc"] };
        cmd!(sh, "cargo {verb...} --quiet").quiet().run()?;
    }
    Ok(())
}

/// Resolves to the versions that the workspace is tested with, and refuses a namesake from a registry.
fn resolve(sh: &Shell, packages: &[Package]) -> Result<()> {
    sh.copy_file(workspace::root().join("Cargo.lock"), ".")?;
    cmd!(sh, "cargo tree --quiet --depth 0").quiet().ignore_stdout().run()?;
    let lock = sh.read_file("Cargo.lock")?;
    let stranger = packages.iter().find(|package| is_from_a_registry(&lock, &package.name));
    ensure!(
        stranger.is_none(),
        "a registry's `{}` was pulled in",
        stranger.map_or("", |it| &it.name)
    );
    Ok(())
}

fn is_from_a_registry(lock: &str, name: &str) -> bool {
    let named = format!("\nname = \"{name}\"\n");
    lock.split("[[package]]")
        .any(|entry| entry.starts_with(&named) && entry.contains("\nchecksum = "))
}

/// The first example of a crate's doc, as a library with that one doctest.
fn doc_example(source: &str) -> Result<String> {
    let doc =
        Vec::from_iter(source.lines().filter_map(|line| line.strip_prefix("//!")).map(str::trim));
    Ok(format!("#![doc = {:?}]\n", format!("```\n{}```", fenced(&doc.join("\n"), "```")?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_namesake_with_a_checksum_is_a_stranger() {
        let lock = "[[package]]\nname = \"msg\"\nsource = \"git+file:///x\"\n\n\
                    [[package]]\nname = \"runtime\"\nchecksum = \"0\"\n";
        assert!(is_from_a_registry(lock, "runtime"));
        assert!(!is_from_a_registry(lock, "msg") && !is_from_a_registry(lock, "run"));
    }
}
