//! Installs the C library as the manual says, and builds the manual's program with pkg-config alone.

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::markdown::fenced;
use crate::{tools, workspace};

/// The shell is outside the checkout.
pub(super) fn check(sh: &Shell) -> Result<()> {
    ensure!(
        tools::has_program(sh, "cargo-cinstall") && tools::has_program(sh, "pkg-config"),
        "the C library is installed by cargo-c, and found by pkg-config:\n    \
         sudo apt-get install pkg-config && cargo install cargo-c"
    );
    let (root, prefix) = (workspace::root(), sh.create_dir("prefix")?);
    let (manifest, libraries) = (root.join("crates/runtime-c/Cargo.toml"), prefix.join("lib"));
    cmd!(sh, "cargo cinstall --debug --locked --manifest-path {manifest} --prefix {prefix}")
        .args(["--libdir", "lib"])
        .run()?;

    sh.write_file("hello.c", fenced(&sh.read_file(root.join("docs/c.md"))?, "```c")?)?;
    let _found = sh.push_env("PKG_CONFIG_PATH", libraries.join("pkgconfig"));
    let build = |linking: &[&str]| -> Result<()> {
        let flags = cmd!(sh, "pkg-config --cflags --libs {linking...} termheap").read()?;
        Ok(cmd!(sh, "cc hello.c -o hello").args(flags.split_whitespace()).run()?)
    };
    let run = || -> Result<()> {
        let printed = cmd!(sh, "./hello").env("LD_LIBRARY_PATH", &libraries).read()?;
        ensure!(printed == "{ok,42}", "the C program printed {printed}");
        Ok(())
    };
    build(&[])?;
    // The program must need only the name that the library gives itself.
    sh.remove_path(libraries.join("libtermheap.so"))?;
    let needed = cmd!(sh, "readelf --dynamic hello").read()?;
    ensure!(needed.contains("[libtermheap.so.1]"), "the program lacks the SONAME:\n{needed}");
    run()?;
    // Now the linker finds only the static library.
    build(&["--static"])?;
    sh.remove_path(libraries.join("libtermheap.so.1"))?;
    run()
}
