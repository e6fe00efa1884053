//! Prints the C header, or a crate's public API. It is a program of its own, so that the other
//! tasks never wait for its libraries to compile.

mod header;

use anyhow::{Result, bail};

/// Traits that the compiler implements and stable code cannot name.
const UNSTABLE: [&str; 3] =
    ["marker::Freeze", "marker::UnsafeUnpin", "marker::StructuralPartialEq"];

fn main() -> Result<()> {
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [what] if what == "header" => header::print(),
        [what, json] if what == "api" => print_api(json),
        _ => bail!("usage: describe header | describe api RUSTDOC.json"),
    }
}

fn print_api(json: &str) -> Result<()> {
    let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?;
    for line in api.items().map(ToString::to_string) {
        // Losing a negative impl breaks nobody.
        if !line.contains(" !core::") && !UNSTABLE.iter().any(|name| line.contains(name)) {
            println!("{line}");
        }
    }
    Ok(())
}
