//! Runs the tests under the compiler's sanitizers.

use anyhow::{Result, ensure};
use clap::ValueEnum;
use xshell::{Shell, cmd};

use crate::{tools, workspace};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The one sanitizer to use [default: each in turn]
    sanitizer: Option<Sanitizer>,
    /// Test only this package
    #[arg(short, long)]
    package: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Sanitizer {
    /// Stale and wild pointers, and leaks
    Address,
    /// Data races
    Thread,
}

pub(crate) fn run(sh: &Shell, args: &Args) -> Result<()> {
    let chosen = args.sanitizer.as_ref().map_or(Sanitizer::value_variants(), std::slice::from_ref);
    ensure!(
        !chosen.contains(&Sanitizer::Thread) || tools::has_rust_source(sh)?,
        "the thread sanitizer needs the standard library's source:\n    \
         rustup component add rust-src"
    );
    let packages = &workspace::portable_packages(sh, &args.package)?;
    let directory = workspace::target_dir(sh)?.join("sanitize");
    let host = tools::host_triple(sh)?;
    for sanitizer in chosen {
        // The thread sanitizer must see the synchronisation inside the standard library.
        let (name, build_std) = match sanitizer {
            Sanitizer::Address => ("address", None),
            Sanitizer::Thread => ("thread", Some("-Zbuild-std")),
        };
        let flags = format!("-Zsanitizer={name} --cfg termheap_no_cache --cfg termheap_slow");
        cmd!(sh, "cargo test {packages...} --tests --no-fail-fast {build_std...} --target {host}")
            .env("CARGO_TARGET_DIR", &directory)
            .env("RUSTC_BOOTSTRAP", "1")
            .env("RUSTFLAGS", workspace::rustflags(sh, &flags))
            // Tests ask for more memory than there is, and expect a refusal.
            .env("ASAN_OPTIONS", "detect_leaks=1:allocator_may_return_null=1")
            .env("TSAN_OPTIONS", "halt_on_error=1:allocator_may_return_null=1")
            .run()?;
    }
    Ok(())
}
