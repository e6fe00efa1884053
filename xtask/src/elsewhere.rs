//! The targets of `cross` that are not Linux: WebAssembly is run, and macOS and Windows are type-checked.

use std::fmt::Write;

use anyhow::{Result, ensure};
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::workspace::{self, items};
use crate::{steps, tools};

/// A name for the command line, and the triple.
pub(crate) type Target = (&'static str, &'static str);

pub(crate) static TARGETS: [Target; 4] = [
    ("wasm", "wasm32-unknown-unknown"),
    ("wasi", "wasm32-wasip1"),
    ("macos", "aarch64-apple-darwin"),
    ("windows", "x86_64-pc-windows-msvc"),
];

/// Where Debian's `wasi-libc` is.
const WASI_LIBC: &str = "/usr/lib/wasm32-wasi";

/// Some tests catch a panic, for which the standard library is built again.
const WASM_FLAGS: &str = "--cfg termheap_slow -Cpanic=unwind";

/// For the packages that are tested: the harness of `testkit`, and a stack as large as on Linux.
const HARNESS: [&str; 3] = [
    "-Zcrate-attr=feature(custom_test_frameworks)",
    "-Zcrate-attr=test_runner(testkit::wasm::run)",
    "-Clink-arg=-zstack-size=8388608",
];

pub(crate) fn run(sh: &Shell, targets: &[&Target], named: &[String]) -> Result<()> {
    ensure!(
        tools::has_rust_source(sh)?,
        "these targets need the standard library's source:\n    rustup component add rust-src"
    );
    let _unstable = sh.push_env("RUSTC_BOOTSTRAP", "1");
    let steps = targets.iter().map(|&&(name, triple)| (format!("cross {name}"), triple));
    steps::run(steps, steps::OnFailure::KeepGoing, |triple| {
        let options = ["-Zbuild-std", "--profile=emulated", "--target", triple];
        if triple.starts_with("wasm") {
            return test(sh, triple, &options, named);
        }
        let packages = workspace::portable_packages(sh, named)?;
        Ok(cmd!(sh, "cargo check {packages...} {options...} --all-features").run()?)
    })
}

fn test(sh: &Shell, triple: &str, options: &[&str], named: &[String]) -> Result<()> {
    ensure!(tools::has_program(sh, "node"), "WebAssembly is run by Node.js 20 or later");
    let own = if triple.ends_with("unknown") {
        "--cfg getrandom_backend=\"custom\"".to_owned()
    } else if tools::has_rust_target(sh, triple)? {
        String::new()
    } else {
        ensure!(
            sh.path_exists(WASI_LIBC),
            "WASI needs its C library:\n    rustup target add {triple}    # or: sudo apt-get install wasi-libc"
        );
        format!("-Lnative={WASI_LIBC}")
    };
    let names =
        if named.is_empty() { workspace::names(sh, has_portable_tests)? } else { named.to_vec() };
    let host = workspace::root().join("xtask/src/wasm.mjs");
    let mut config = format!("target.{triple}.runner = ['node', '--no-warnings', {host:?}]\n");
    for name in &names {
        writeln!(config, "profile.emulated.package.{name}.rustflags = {HARNESS:?}")?;
    }
    let (packages, file) =
        (workspace::package_options(&names), workspace::target_dir(sh)?.join("wasm.toml"));
    sh.write_file(&file, config)?;
    cmd!(sh, "cargo test {packages...} {options...} --test it --no-fail-fast -Zprofile-rustflags --config {file}")
        .env("RUSTFLAGS", workspace::rustflags(sh, &format!("{WASM_FLAGS} {own}")))
        .run()?;
    Ok(())
}

/// Whether a package's tests have the harness, and need no files.
fn has_portable_tests(package: &Value) -> bool {
    let uses = |name: &str| items(&package["dependencies"]).any(|it| it["name"] == name);
    uses("testkit") && !uses("insta") && !uses("tempfile")
}
