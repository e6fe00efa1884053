//! Runs the tests for each supported processor, under QEMU where the host cannot run its code.

use std::fmt::Write;
use std::process::{Command, Output};
use std::thread;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::steps::{self, OnFailure};
use crate::{elsewhere, tools, workspace};

/// Code that holds one of these has other instructions on each processor.
const TARGET_SPECIFIC: [&str; 2] = ["target_feature", "::arch::"];

#[derive(clap::Args, Default)]
pub(crate) struct Args {
    /// i686, armv7, aarch64, x86_64, wasm, wasi, macos or windows, or the whole triple of one [default: all]
    #[arg(value_parser = known_target)]
    target: Vec<String>,
    /// Test only this package
    #[arg(short, long)]
    package: Vec<String>,
    /// As in CI: take only Linux, leave out the host, and emulate only the libraries that use the processor's own instructions
    #[arg(long, conflicts_with = "package")]
    quick: bool,
}

impl Args {
    pub(crate) fn quick() -> Args {
        Args { quick: true, ..Args::default() }
    }
}

struct Target {
    triple: &'static str,
    /// The prefix of its GNU tools, and the directory of its C library in `/usr`.
    gnu: &'static str,
    /// Debian's name for the architecture.
    debian: &'static str,
    qemu: &'static str,
}

static TARGETS: [Target; 4] = [
    Target {
        triple: "i686-unknown-linux-gnu",
        gnu: "i686-linux-gnu",
        debian: "i386",
        qemu: "qemu-i386",
    },
    Target {
        triple: "armv7-unknown-linux-gnueabihf",
        gnu: "arm-linux-gnueabihf",
        debian: "armhf",
        qemu: "qemu-arm",
    },
    Target {
        triple: "aarch64-unknown-linux-gnu",
        gnu: "aarch64-linux-gnu",
        debian: "arm64",
        qemu: "qemu-aarch64",
    },
    Target {
        triple: "x86_64-unknown-linux-gnu",
        gnu: "x86_64-linux-gnu",
        debian: "amd64",
        qemu: "qemu-x86_64",
    },
];

impl Target {
    fn named(name: &str) -> Result<&'static Target> {
        let is_it = |target: &&Target| {
            target.triple == name || target.triple.split('-').next() == Some(name)
        };
        TARGETS
            .iter()
            .find(is_it)
            .context("the targets are i686, armv7, aarch64, x86_64, wasm, wasi, macos and windows")
    }

    fn compiler(&self) -> String {
        format!("{}-gcc", self.gnu)
    }

    /// An x86_64 processor runs i686 programs itself.
    fn is_emulated(&self) -> bool {
        !(cfg!(target_arch = "x86_64") && self.debian == "i386")
    }

    fn runner(&self) -> Option<String> {
        self.is_emulated().then(|| format!("{} -L /usr/{}", self.qemu, self.gnu))
    }

    /// The variable that holds one of Cargo's settings for this target.
    fn setting(&self, name: &str) -> String {
        format!("CARGO_TARGET_{}_{name}", self.triple.to_uppercase().replace('-', "_"))
    }

    /// The Debian packages that this target needs and the machine lacks.
    fn missing_packages(&self, sh: &Shell) -> impl Iterator<Item = String> {
        let has_libc = sh.path_exists(format!("/usr/{}/lib/libc.so", self.gnu));
        let can_load = |file| self.is_emulated() || sh.path_exists(file);
        let needs = [
            (!self.is_emulated() || tools::has_program(sh, self.qemu), "qemu-user".to_owned()),
            (can_load("/lib/ld-linux.so.2"), "libc6-i386".to_owned()),
            (can_load("/usr/lib32/libgcc_s.so.1"), "lib32gcc-s1".to_owned()),
            (
                tools::has_program(sh, &self.compiler()),
                format!("gcc-{}", self.gnu).replace('_', "-"),
            ),
            (has_libc, format!("libc6-dev-{}-cross", self.debian)),
        ];
        needs.into_iter().filter(|(found, _)| !found).map(|(_, package)| package)
    }
}

/// The triple of the target with this name.
fn known_target(name: &str) -> Result<String> {
    match elsewhere::TARGETS.iter().find(|&&(short, triple)| name == short || name == triple) {
        Some(&(_, triple)) => Ok(triple.into()),
        None => Ok(Target::named(name)?.triple.into()),
    }
}

pub(crate) fn run(sh: &Shell, args: &Args) -> Result<()> {
    let wants = |triple: &str| args.target.is_empty() || args.target.iter().any(|it| it == triple);
    on_linux(sh, args, TARGETS.iter().filter(|target| wants(target.triple)).collect())?;
    let others = Vec::from_iter(elsewhere::TARGETS.iter().filter(|it| !args.quick && wants(it.1)));
    if others.is_empty() { Ok(()) } else { elsewhere::run(sh, &others, &args.package) }
}

fn on_linux(sh: &Shell, args: &Args, chosen: Vec<&Target>) -> Result<()> {
    let host = tools::host_triple(sh)?;
    let (native, foreign): (Vec<_>, Vec<_>) =
        chosen.into_iter().partition(|target| target.triple == host);
    let packages = workspace::portable_packages(sh, &args.package)?;
    let specific = workspace::libraries_mentioning(sh, &TARGET_SPECIFIC)?;
    let build_std = check_installed(sh, &foreign)?;
    let (emulated, direct): (Vec<_>, Vec<_>) = foreign.into_iter().partition(|it| it.is_emulated());
    let groups = [(direct, &packages), (emulated, if args.quick { &specific } else { &packages })];
    let groups = ["cross, run here", "cross, emulated"].map(String::from).into_iter().zip(groups);
    let groups = groups.filter(|(_, (targets, _))| !targets.is_empty());
    steps::run(groups, OnFailure::KeepGoing, |(targets, packages)| {
        test(sh, &targets, packages, build_std)
    })?;
    if !native.is_empty() && !args.quick {
        cmd!(sh, "cargo test {packages...} --tests").run()?;
    }
    Ok(())
}

fn test(sh: &Shell, targets: &[&Target], packages: &[String], build_std: bool) -> Result<()> {
    let cargo_test = |targets: &[&Target]| {
        let mut command = cmd!(sh, "cargo test {packages...} --tests --profile emulated")
            .env("RUSTFLAGS", workspace::rustflags(sh, "--cfg termheap_slow"));
        if packages.iter().any(|package| package.ends_with("=runtime-c")) {
            command = command.arg("--features=runtime-c/checked-admission");
        }
        if packages.iter().any(|package| package.ends_with("=term-codegen")) {
            command = command.arg("--features=term-codegen/native");
        }
        if build_std {
            command = command.arg("-Zbuild-std").env("RUSTC_BOOTSTRAP", "1");
        }
        targets.iter().fold(command, |command, target| {
            command
                .args(["--target", target.triple])
                .env(target.setting("LINKER"), target.compiler())
                .envs(target.runner().map(|runner| (target.setting("RUNNER"), runner)))
        })
    };
    // One build for all keeps the cores busy while each standard library compiles on one.
    cargo_test(targets).arg("--no-run").run()?;
    // The targets run side by side, because a few long tests would otherwise leave cores idle.
    let outputs = thread::scope(|threads| {
        let runs = targets.iter().map(|&target| {
            let mut command = Command::from(cargo_test(&[target]).arg("--no-fail-fast"));
            command.env("TERMHEAP_CC", target.compiler());
            command.env("TERMHEAP_RUNNER", target.runner().unwrap_or_default());
            threads.spawn(move || command.output())
        });
        Vec::from_iter(
            Vec::from_iter(runs).into_iter().map(|run| run.join().expect("it only waits")),
        )
    });
    for (target, output) in targets.iter().zip(outputs) {
        let Output { status, stdout, stderr } = output?;
        println!("== {}\n{}", target.triple, String::from_utf8_lossy(&stdout));
        ensure!(
            status.success(),
            "the tests failed on {}:\n{}",
            target.triple,
            String::from_utf8_lossy(&stderr)
        );
    }
    Ok(())
}

/// Says everything that must be installed, or returns whether the standard library must be built.
fn check_installed(sh: &Shell, targets: &[&Target]) -> Result<bool> {
    let mut packages: Vec<_> = targets.iter().flat_map(|it| it.missing_packages(sh)).collect();
    packages.sort();
    packages.dedup();
    let mut unbuilt = Vec::new();
    for target in targets {
        if !tools::has_rust_target(sh, target.triple)? {
            unbuilt.push(target.triple);
        }
    }

    let mut advice = String::new();
    if !packages.is_empty() {
        write!(advice, "\n    sudo apt-get install {}", packages.join(" "))?;
    }
    if !unbuilt.is_empty() && !tools::has_rust_source(sh)? {
        write!(advice, "\n    rustup target add {}", unbuilt.join(" "))?;
        write!(advice, "    # or: rustup component add rust-src")?;
    }
    ensure!(
        advice.is_empty(),
        "tools are missing. On Debian or Ubuntu, install them with:{advice}"
    );
    Ok(!unbuilt.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_is_named_by_its_processor_or_its_triple() {
        for name in ["armv7", "armv7-unknown-linux-gnueabihf"] {
            assert_eq!(Target::named(name).unwrap().qemu, "qemu-arm");
        }
        assert!(Target::named("arm").is_err());
    }

    #[test]
    fn each_missing_tool_is_named_by_its_package() {
        let absent =
            Target { triple: "x_1-none", gnu: "x_1-gnu", debian: "x1", qemu: "qemu-absent" };
        let sh = workspace::shell().unwrap();
        let missing: Vec<_> = absent.missing_packages(&sh).collect();
        assert_eq!(missing, ["qemu-user", "gcc-x-1-gnu", "libc6-dev-x1-cross"]);
    }
}
