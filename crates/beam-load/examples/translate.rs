//! Translates every function of the `.beam` files that it is given. With `--print` it shows them.

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;

use beam_load::{Beam, Program};
use term_codegen::Engine;

fn translate(path: &str, print: bool) -> Result<usize, Box<dyn Error>> {
    let engine = Engine::new(&runtime::Runtime::new(Default::default())?, Default::default())?;
    let (program, beam) = (Program::new(&engine)?, Beam::read(&std::fs::read(path)?)?);
    let name = beam.name().to_owned();
    program.load(beam)?;
    let functions = program.translate(&name)?;
    for function in functions.iter().filter(|_| print) {
        writeln!(io::stdout(), "{function}")?;
    }
    Ok(functions.len())
}

fn main() -> ExitCode {
    let (flags, paths): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|it| it == "--print");
    let (mut functions, mut code) = (0, ExitCode::SUCCESS);
    for path in &paths {
        match translate(path, !flags.is_empty()) {
            Ok(count) => functions += count,
            Err(error) => {
                eprintln!("{path}: {error}");
                code = ExitCode::FAILURE;
            }
        }
    }
    eprintln!("{functions} functions in {} files", paths.len());
    code
}
