//! Makes the publishable packages, and uses them as a newcomer would: outside the checkout.

mod c;
mod stage;

use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use xshell::{Shell, cmd};

use self::stage::Package;
use crate::markdown::fenced;
use crate::steps::{self, OnFailure};
use crate::workspace;

/// What the README's `Cargo.toml` line has in place of the repository's address.
const README_URL: &str = "file:///path/to/termheap";
/// The pages whose first program is run.
const PAGES: [&str; 2] = ["README.md", "docs/rust-values.md"];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The packages' `repository` [default: git's remote `origin`, if it is an https address]
    #[arg(long, value_name = "URL")]
    repository: Option<String>,
    /// As in CI: leave out the JIT, the libraries' examples and the dependency by git
    #[arg(long)]
    quick: bool,
}

impl Args {
    pub(crate) fn quick() -> Args {
        Args { repository: None, quick: true }
    }
}

pub(crate) fn run(sh: &Shell, args: &Args) -> Result<()> {
    let (packages, target) = (stage::packages(sh)?, workspace::target_dir(sh)?);
    let (publish, outside) = (target.join("publish"), sh.create_temp_dir()?);
    let repository = args.repository.clone().or_else(|| public_remote(sh));
    stage::write(sh, &packages, repository.as_deref(), &publish)?;
    {
        let _staged = sh.push_dir(&publish);
        cmd!(sh, "cargo package --quiet --workspace --no-verify --allow-dirty --target-dir target")
            .run()?;
    }

    let _outside = sh.push_dir(outside.path());
    let _shared = sh.push_env("CARGO_TARGET_DIR", target.join("outside"));
    // These programs run for a moment, so nothing pays that slows their build.
    let _quick = ["CARGO_PROFILE_DEV_OPT_LEVEL", "CARGO_PROFILE_DEV_DEBUG", "CARGO_INCREMENTAL"]
        .map(|setting| sh.push_env(setting, "0"));
    sh.copy_file(workspace::root().join("rust-toolchain.toml"), ".")?;
    let archives = publish.join("target/package");
    let checks: [(&str, &dyn Fn() -> Result<()>); 3] = [
        ("packages", &|| from_packages(sh, &packages, &archives, args.quick)),
        ("C", &|| c::check(sh)),
        ("git", &|| from_git(sh, &packages)),
    ];
    let checks = checks[..if args.quick { 2 } else { 3 }].iter();
    let named = checks.map(|(name, check)| (format!("package: {name}"), check));
    steps::run(named, OnFailure::KeepGoing, |check| check())?;

    eprintln!("{} packages are in {}", packages.len(), archives.display());
    if repository.is_none() {
        eprintln!("They name no repository. Give --repository before publishing them.");
    }
    Ok(())
}

fn public_remote(sh: &Shell) -> Option<String> {
    let remote = cmd!(sh, "git remote get-url origin").ignore_stderr().read().ok()?;
    // An address with a user in it may hold a password too.
    (remote.starts_with("https://") && !remote.contains('@')).then_some(remote)
}

/// Runs the two tools and a user's programs, with nothing of ours but the archives.
fn from_packages(sh: &Shell, packages: &[Package], archives: &Path, quick: bool) -> Result<()> {
    let _directory = sh.push_dir(sh.create_dir("packages")?);
    // A package names its dependencies by version alone. The patches stand in for a registry.
    let mut root =
        String::from("[workspace]\nresolver = \"3\"\nmembers = [\"*-*\"]\n[patch.crates-io]\n");
    let mut user =
        String::from("[package]\nname = \"a-user\"\nedition = \"2024\"\n[dependencies]\n");
    for Package { name, published, stem, is_library } in packages {
        let archive = archives.join(format!("{stem}.crate"));
        cmd!(sh, "tar --extract --gzip --touch --file {archive}").quiet().run()?;
        for file in ["README.md", "LICENSE-MIT", "LICENSE-APACHE", "Cargo.lock"] {
            ensure!(sh.path_exists(Path::new(stem).join(file)), "{stem} lacks {file}");
        }
        writeln!(root, "{published} = {{ path = {stem:?} }}")?;
        let features = if name == "runtime" { "\"derive\"" } else { "" };
        if matches!(&**name, "runtime" | "term-serde") || *is_library && !quick {
            writeln!(user, "{published} = {{ version = \"*\", features = [{features}] }}")?;
        }
    }
    sh.write_file("Cargo.toml", root)?;
    sh.write_file("a-user/Cargo.toml", user)?;
    let pages = PAGES.map(|page| workspace::root().join(page));
    for (index, page) in pages.iter().enumerate() {
        let program = fenced(&sh.read_file(page)?, "```rust")?;
        sh.write_file(format!("a-user/src/bin/page{index}.rs"), program)?;
    }
    resolve(sh, packages)?;

    // One build for all, so that no crate is built twice with other features.
    let chosen = ["-pa-user", "-ptermheap", "-ptermheap-beam-host"];
    let no_jit = quick.then_some("--no-default-features");
    cmd!(sh, "cargo build --quiet {chosen...} {no_jit...}").run()?;
    let built = Path::new(&sh.var("CARGO_TARGET_DIR")?).join("debug");
    for index in 0..pages.len() {
        sh.cmd(built.join(format!("page{index}"))).run()?;
    }
    let sample = |name: &str, file: &str| -> Result<String> {
        let package =
            packages.iter().find(|it| it.name == name).context("a tool is not packaged")?;
        Ok(format!("{}/samples/{file}", package.stem))
    };
    let (terms, beam) = (sample("termheap", "sample.terms")?, sample("beam-host", "primes.beam")?);
    cmd!(sh, "{built}/termheap inspect {terms}").ignore_stdout().run()?;
    let primes = cmd!(sh, "{built}/termheap-exec {beam} 500").read()?;
    ensure!(primes.starts_with("95 primes"), "termheap-exec printed {primes}");
    if quick { Ok(()) } else { examples(sh, packages, &chosen) }
}

/// Runs the example in each library's doc, as a doctest of the user's.
fn examples(sh: &Shell, packages: &[Package], chosen: &[&str]) -> Result<()> {
    let mut library = String::new();
    for Package { name, stem, .. } in packages.iter().filter(|it| it.is_library) {
        let source = sh.read_file(Path::new(stem).join("src/lib.rs"))?;
        // An example that reads its own package's files is no user's.
        if let Ok(example) = doc_example(&source)
            && !["include_bytes!", "CARGO_MANIFEST_DIR"].iter().any(|it| example.contains(it))
        {
            writeln!(library, "#[doc = {example:?}] pub mod {} {{}}", name.replace('-', "_"))?;
        }
    }
    sh.write_file("a-user/src/lib.rs", library)?;
    Ok(cmd!(sh, "cargo test --quiet --doc {chosen...}").run()?)
}

/// Runs the README's program with the README's dependency. Git has only what is committed.
fn from_git(sh: &Shell, packages: &[Package]) -> Result<()> {
    let _directory = sh.push_dir(sh.create_dir("git")?);
    let readme = sh.read_file(workspace::root().join("README.md"))?;
    let url = format!("file://{}", workspace::root().display());
    let dependencies = fenced(&readme, "```toml")?.replace(README_URL, &url);
    sh.write_file(
        "Cargo.toml",
        format!("[package]\nname = \"a-user\"\nedition = \"2024\"\n{dependencies}"),
    )?;
    sh.write_file("src/main.rs", fenced(&readme, "```rust")?)?;
    resolve(sh, packages)?;
    Ok(cmd!(sh, "cargo run --quiet").run()?)
}

/// Resolves to the versions that the workspace is tested with, and refuses a namesake from a registry.
fn resolve(sh: &Shell, packages: &[Package]) -> Result<()> {
    sh.copy_file(workspace::root().join("Cargo.lock"), ".")?;
    cmd!(sh, "cargo update --quiet --workspace").quiet().run()?;
    let lock = sh.read_file("Cargo.lock")?;
    let mut names = packages.iter().flat_map(|package| [&package.name, &package.published]);
    match names.find(|name| is_from_a_registry(&lock, name)) {
        Some(stranger) => bail!("a registry's `{stranger}` was pulled in"),
        None => Ok(()),
    }
}

fn is_from_a_registry(lock: &str, name: &str) -> bool {
    let named = format!("\nname = \"{name}\"\n");
    lock.split("[[package]]")
        .any(|entry| entry.starts_with(&named) && entry.contains("\nchecksum = "))
}

/// The first example of a crate's doc.
fn doc_example(source: &str) -> Result<String> {
    let doc =
        Vec::from_iter(source.lines().filter_map(|line| line.strip_prefix("//!")).map(str::trim));
    Ok(format!("```\n{}```", fenced(&doc.join("\n"), "```")?))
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
