//! A bytecode interpreter for a small language with closures and mutable, cyclic data.
//!
//! ```text
//! cargo run -p slot-arena --example interpreter -- [--stress] FILE
//! ```
//!
//! `programs/` shows the language. `objects.rs` declares the nine arenas, and `machine.rs` the
//! roots and the safepoint; the rest is what any interpreter has.

mod builtins;
mod code;
mod compiler;
mod lexer;
mod machine;
mod objects;
mod operators;
mod show;
#[cfg(all(test, not(termheap_slow)))]
mod tests;
mod upvalues;

use std::io::Write;
use std::process::ExitCode;

use slot_arena::{Heap, Options};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Compiles and runs `source`, with its objects in `heap`.
fn interpret(source: &str, heap: &mut Heap, output: &mut dyn Write) -> Result<()> {
    let program = compiler::compile(source, heap)?;
    machine::Machine::new(program, heap, output)?.run()
}

fn run(arguments: &[String]) -> Result<()> {
    let (stress, path) = match arguments {
        [flag, path] if flag == "--stress" => (true, path),
        [path] if !path.starts_with('-') => (false, path),
        _ => return Err("usage: interpreter [--stress] FILE".into()),
    };
    let source = std::fs::read_to_string(path).map_err(|error| format!("{path}: {error}"))?;
    let mut heap = Heap::with_options(Options::new().stress(stress))?;
    interpret(&source, &mut heap, &mut std::io::stdout().lock())
        .map_err(|error| format!("{path}: {error}").into())
}

fn main() -> ExitCode {
    let Err(error) = run(&std::env::args().skip(1).collect::<Vec<_>>()) else {
        return ExitCode::SUCCESS;
    };
    eprintln!("{error}");
    ExitCode::FAILURE
}
