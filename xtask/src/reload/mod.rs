//! Checks that a term stored in a frame before a safepoint is loaded from it again afterwards, in
//! the machine code that LLVM makes for each target.
//!
//! Two loops that break the rule go through the same check, which must reject them.

mod assembly;
mod program;

use anyhow::{Result, ensure};
use term_abi::Width;
use xshell::{Shell, cmd};

use self::program::Variant;
use crate::tools;

const TARGETS: [(&str, Width); 6] = [
    ("i686-unknown-linux-gnu", Width::W32),
    ("armv7-unknown-linux-gnueabihf", Width::W32),
    ("aarch64-unknown-linux-gnu", Width::W64),
    ("x86_64-unknown-linux-gnu", Width::W64),
    ("i686-pc-windows-msvc", Width::W32),
    ("x86_64-pc-windows-msvc", Width::W64),
];

pub(crate) fn run(sh: &Shell) -> Result<()> {
    ensure!(
        tools::has_program(sh, "opt") && tools::has_program(sh, "llc"),
        "this task needs LLVM's `opt` and `llc`. On Debian or Ubuntu:\n    sudo apt-get install llvm"
    );
    for (triple, width) in TARGETS {
        for level in ["-O0", "-O2"] {
            let compile = |variant| -> Result<String> {
                let source = program::text(triple, width, variant);
                let optimised = cmd!(sh, "opt {level} -S").stdin(source).read()?;
                Ok(cmd!(sh, "llc {level}").stdin(optimised).read()?)
            };
            let slot = program::slot_offset(width);

            let code = compile(Variant::Reloads)?;
            let Some(load) = assembly::reload(&code, slot)? else {
                anyhow::bail!("{triple} {level}: no load of the slot after the safepoint\n{code}");
            };
            // Only an optimiser drops the load from a frame that the safepoint cannot reach.
            let hidden = (level != "-O0").then_some(Variant::HidesFrame);
            for variant in [Variant::KeepsRegister].into_iter().chain(hidden) {
                let code = compile(variant)?;
                ensure!(
                    assembly::reload(&code, slot)?.is_none(),
                    "{triple} {level}: the check passes the faulty loop {variant:?}\n{code}"
                );
            }
            println!("{triple:<30} {level}  {load:<26} faulty loops rejected");
        }
    }
    Ok(())
}
