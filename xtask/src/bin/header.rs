//! Prints the C header, from cbindgen and the numbers of `term-abi`. It is a program of its own, so
//! that the other tasks never wait for cbindgen to compile.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use term_abi::layout::external;
use term_abi::{Kind, word};

fn main() -> Result<()> {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates");
    let config = cbindgen::Config::from_file(crates.join("runtime-c/cbindgen.toml"));
    let mut config = config.map_err(|error| anyhow!(error))?;
    config.after_includes.get_or_insert_default().push_str(&numbers()?);
    let exports = std::env::args().nth(1).context("usage: header EXPANDED.rs")?;
    let builder = cbindgen::Builder::new().with_config(config);
    let mut text = Vec::new();
    builder
        .with_src(crates.join("term-abi/src/frame.rs"))
        .with_src(exports)
        .generate()?
        .write(&mut text);
    // The header states the contract once, at its top. Rustdoc's links mean nothing in C.
    let text = String::from_utf8(text)?;
    let mut sections = text.split("//\n// # Safety\n");
    let first = sections.next().unwrap_or_default();
    let rest = sections.map(|section| section.split_once('\n').map_or(section, |(_, rest)| rest));
    let text: String = [first].into_iter().chain(rest).collect();
    print!("{}", text.replace("[`", "`").replace("`]", "`"));
    Ok(())
}

/// The numbers of `term-abi`, many of which are expressions that cbindgen cannot evaluate.
fn numbers() -> Result<String> {
    macro_rules! named {
        ($prefix:literal, $module:ident: $($name:ident)*) => {
            [$((concat!($prefix, stringify!($name)).to_owned(), $module::$name as usize)),*]
        };
    }
    let words = named!("", word:
        TAG_MASK TAG_LIST TAG_BOXED TAG_SMALL TAG_PID TAG_PORT TAG_ATOM
        NUMBER_SHIFT ATOM_SHIFT KIND_SHIFT COUNT_SHIFT
        NIL EMPTY_TUPLE
    );
    let atoms = named!("ATOM_", word: FALSE TRUE UNDEFINED OK ERROR);
    let externals = named!("EXTERNAL_", external: PID PORT REFERENCE);
    let kinds = Kind::ALL
        .iter()
        .map(|&kind| (format!("KIND_{}", kind.name().to_uppercase()), kind as usize));
    let mut text = String::new();
    for (name, value) in words.into_iter().chain(atoms).chain(kinds).chain(externals) {
        write!(text, "\n#define TH_{name} ((th_term){value:#x})")?;
    }
    Ok(text)
}
