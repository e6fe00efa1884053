//! Prints the C header, from cbindgen and the numbers of `term-abi`. It is a program of its own, so
//! that the other tasks never wait for cbindgen to compile.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Result, anyhow};
use term_abi::layout::external;
use term_abi::{Kind, word};

fn main() -> Result<()> {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates");
    let config = cbindgen::Config::from_file(crates.join("runtime-c/cbindgen.toml"));
    let mut config = config.map_err(|error| anyhow!(error))?;
    config.after_includes.get_or_insert_default().push_str(&numbers()?);
    let sources = ["term-abi/src/frame.rs", "runtime-c/src/lib.rs"].map(|file| crates.join(file));
    let builder = cbindgen::Builder::new().with_config(config);
    let mut text = Vec::new();
    sources.iter().fold(builder, cbindgen::Builder::with_src).generate()?.write(&mut text);
    // Rustdoc's links mean nothing in C.
    print!("{}", String::from_utf8(text)?.replace("[`", "`").replace("`]", "`"));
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
