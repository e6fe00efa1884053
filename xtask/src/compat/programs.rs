//! The release's programs and tests, unchanged, as one package that depends on today's crates.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Cmd, Shell, cmd};

use super::{Places, examples, flags};
use crate::{markdown, release, workspace};

/// The tool's tests that pin its wording, which may change.
const WORDING: [&str; 5] = [
    "help_explains_every_command",
    "bad_input_names_the_file_the_place_and_the_cause",
    "the_report_lists_cells",
    "the_report_of_the_sample",
    "the_sample_is_the_same_through_either_format",
];

pub(super) struct Programs<'a> {
    sh: &'a Shell,
    /// The package's directory, a copy of the release.
    package: PathBuf,
    build: PathBuf,
    /// Where today's tool is built.
    tool: PathBuf,
}

impl<'a> Programs<'a> {
    /// Writes the package, and builds nothing.
    pub(super) fn gather(sh: &'a Shell, places: &Places) -> Result<Programs<'a>> {
        let package = places.scratch.join("programs");
        release::extract(sh, &package)?;
        sh.write_file(package.join("Cargo.toml"), manifest(sh, &package)?)?;
        sh.copy_file("Cargo.lock", &package)?;
        sh.write_file(package.join("src/lib.rs"), examples::library(sh, &package)?)?;
        sh.write_file(package.join("imports.rs"), "")?;
        // The test that compiles the C client looks for these beside its manifest.
        for name in ["include", "tests"] {
            let original = package.join("crates/runtime-c").join(name);
            cmd!(sh, "cp -R {original} {package}").quiet().run()?;
        }
        // A test of the release takes JSON as its example of a format that the tool lacks.
        let usage = package.join("crates/termheap/tests/it/usage.rs");
        sh.write_file(&usage, sh.read_file(&usage)?.replace("--to json", "--to yaml"))?;
        let tool = workspace::target_dir(sh)?.join("debug/termheap");
        Ok(Programs { sh, package, build: places.scratch.join("build"), tool })
    }

    /// Finds what cargo-semver-checks does not look at: a changed type, and a lost re-export.
    pub(super) fn compile(&self, imports: &str) -> Result<()> {
        self.sh.write_file(self.package.join("imports.rs"), format!("{imports}fn main() {{}}"))?;
        Ok(self.cargo("check --tests --examples").run()?)
    }

    pub(super) fn run_examples(&self) -> Result<()> {
        self.test("--example interpreter --example kv-server --example port")?;
        self.test("--doc")
    }

    pub(super) fn run_literals(&self) -> Result<()> {
        self.test("--test term-abi literal")
    }

    pub(super) fn run_c(&self) -> Result<()> {
        self.test("--test runtime-c")?;
        let (sh, _inside) = (self.sh, self.sh.push_dir(&self.package));
        sh.write_file("hello.c", markdown::fenced(&sh.read_file("docs/c.md")?, "```c")?)?;
        let library = self.build.join("debug/deps/libruntime_c.a");
        cmd!(sh, "cc -I include hello.c {library} -pthread -ldl -lm -o hello").run()?;
        let printed = sh.cmd(self.package.join("hello")).read()?;
        ensure!(printed == "{ok,42}", "the manual's C program printed {printed}");
        Ok(())
    }

    pub(super) fn run_tool(&self) -> Result<()> {
        cmd!(self.sh, "cargo build --quiet --package termheap").run()?;
        flags::check(self.sh, &self.package, &self.tool)?;
        self.test(&format!("--test termheap -- --skip {}", WORDING.join(" --skip ")))
    }

    fn test(&self, words: &str) -> Result<()> {
        let output = self.cargo(&format!("test {words}")).ignore_status().output()?;
        let report = String::from_utf8_lossy(&output.stdout);
        print!("{report}");
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        ensure!(!report.contains("running 0 tests"), "`cargo test {words}` found no test");
        Ok(())
    }

    fn cargo(&self, words: &str) -> Cmd<'a> {
        let manifest = self.package.join("Cargo.toml");
        let (command, rest) = words.split_once(' ').unwrap_or((words, ""));
        cmd!(self.sh, "cargo {command} --quiet --manifest-path {manifest}")
            .args(rest.split(' '))
            .env("CARGO_TARGET_DIR", &self.build)
            .env("CARGO_PROFILE_DEV_OPT_LEVEL", "0")
            .env("CARGO_BIN_EXE_termheap", &self.tool)
    }
}

/// The release's root manifest, with its libraries replaced by today's and a test for each crate.
fn manifest(sh: &Shell, release: &Path) -> Result<String> {
    let mut manifest = String::new();
    for line in sh.read_file(release.join("Cargo.toml"))?.lines() {
        match line.split_once(" = { path = \"crates/") {
            Some((name, _)) if name != "testkit" => {
                let today = workspace::root().join("crates").join(name);
                writeln!(manifest, "{name} = {{ path = {today:?} }}")?;
            }
            _ if line.starts_with("members = ") => {}
            // The rest is for packages that are not here.
            _ if line == "[profile.release.package]" => break,
            _ => writeln!(manifest, "{line}")?,
        }
    }
    manifest += include_str!("programs.toml");
    for directory in sh.read_dir(release.join("crates"))? {
        let name = directory.file_name().context("a crate has no name")?;
        let path = directory.join("tests/it/main.rs");
        if sh.path_exists(&path) {
            writeln!(manifest, "\n[[test]]\nname = {name:?}\npath = {path:?}")?;
        }
    }
    Ok(manifest + "\n[lints.rust]\nwarnings = \"allow\"\n")
}
