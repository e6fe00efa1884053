//! Runs the cases of `cargo xtask oracle`, and prints each disagreement with OTP on a line.
//!
//! Its argument is a file of `{Calls, Outcomes}` terms in the External Term Format.

mod calls;
mod check;

use std::collections::HashSet;

use runtime::{Runtime, RuntimeOptions};
use term_codec::etf::Decoder;
use term_ops::Builtin;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let file = std::fs::read(std::env::args_os().nth(1).ok_or("expected a file of cases")?)?;
    let mut process = Runtime::new(RuntimeOptions::default())?.spawn()?;
    let (mut rest, mut succeeded) = (&file[..], HashSet::new());
    while !rest.is_empty() {
        let case = process.enter(|scope| {
            let (case, used) = Decoder::new().decode_prefix(scope, rest)?;
            rest = &rest[used..];
            Ok::<_, Box<dyn std::error::Error>>(scope.root(case)?)
        })?;
        match check::case(&mut process, &case)? {
            Ok(functions) => succeeded.extend(functions),
            Err(disagreement) => println!("{disagreement}"),
        }
    }
    for untried in Builtin::all().iter().filter(|row| !succeeded.contains(&row.to_string())) {
        println!("no case has a result of {untried}");
    }
    Ok(())
}
