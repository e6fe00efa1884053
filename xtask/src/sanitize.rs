//! Runs the tests under the compiler's sanitizers.

use anyhow::{Result, ensure};
use clap::ValueEnum;
use xshell::{Shell, cmd};

use crate::steps::{self, OnFailure};
use crate::{tools, workspace};

#[derive(clap::Args, Default)]
pub(crate) struct Args {
    /// The one pass to make [default: each in turn]
    pass: Option<Pass>,
    /// Test only this package
    #[arg(short, long)]
    package: Vec<String>,
    /// As in CI: only the libraries with `unsafe` code, and for `thread` those of them that start threads
    #[arg(long, conflicts_with = "package")]
    quick: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Pass {
    /// Stale and wild pointers, and leaks. The caches would hide them, so they are off
    Address,
    /// The same for the caches themselves, in heap-blocks
    Caches,
    /// Data races. The caches are on, because threads hand cached blocks to each other
    Thread,
}

impl Args {
    pub(crate) fn quick() -> Args {
        Args { quick: true, ..Args::default() }
    }

    fn packages(&self, sh: &Shell, pass: Pass) -> Result<Vec<String>> {
        let mut packages = match pass {
            Pass::Caches => return workspace::portable_packages(sh, &["heap-blocks".to_owned()]),
            _ if !self.quick => return workspace::portable_packages(sh, &self.package),
            _ => workspace::libraries_mentioning(sh, &["unsafe {"])?,
        };
        if pass == Pass::Thread {
            let threaded =
                workspace::libraries_mentioning(sh, &["thread::spawn", "thread::scope"])?;
            packages.retain(|package| threaded.contains(package));
        }
        // It would bring in Cranelift, whose code no sanitizer sees into.
        packages.retain(|package| package != "--package=beam-host");
        Ok(packages)
    }
}

pub(crate) fn run(sh: &Shell, args: &Args) -> Result<()> {
    let chosen = args.pass.as_ref().map_or(Pass::value_variants(), std::slice::from_ref);
    ensure!(
        !chosen.contains(&Pass::Thread) || tools::has_rust_source(sh)?,
        "the thread sanitizer needs the standard library's source:\n    \
         rustup component add rust-src"
    );
    let host = tools::host_triple(sh)?;
    let libraries = cmd!(sh, "rustc --print target-libdir").read()?;
    let directory = workspace::target_dir(sh)?.join("sanitize");
    steps::run(steps::named("sanitize", chosen), OnFailure::KeepGoing, |pass| {
        // The thread sanitizer must see the synchronisation inside the standard library.
        let (flags, runtime, build_std) = match pass {
            Pass::Address => ("-Zsanitizer=address --cfg termheap_no_cache", "asan", None),
            Pass::Caches => ("-Zsanitizer=address", "asan", None),
            Pass::Thread => ("-Zsanitizer=thread", "tsan", Some("-Zbuild-std")),
        };
        // The C client links the sanitizer's runtime that Rust has, as the C compiler's is another version.
        let link = format!(
            "-Wl,--whole-archive,{libraries}/librustc-stable_rt.{runtime}.a,--no-whole-archive"
        );
        let packages = args.packages(sh, pass)?;
        cmd!(sh, "cargo test {packages...} --tests --no-fail-fast {build_std...} --target {host}")
            .arg("--profile=sanitized")
            .env("CARGO_TARGET_DIR", &directory)
            .env("TERMHEAP_LINK", link)
            .env("RUSTC_BOOTSTRAP", "1")
            .env("RUSTFLAGS", workspace::rustflags(sh, &format!("{flags} --cfg termheap_slow")))
            // Tests ask for more memory than there is, and expect a refusal.
            .env("ASAN_OPTIONS", "detect_leaks=1:allocator_may_return_null=1")
            .env("TSAN_OPTIONS", "halt_on_error=1:allocator_may_return_null=1")
            .run()?;
        Ok(())
    })
}
