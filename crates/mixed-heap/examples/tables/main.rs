//! A small language with mutable tables and variables, whose other values are terms.
//!
//! ```sh
//! cargo run -p mixed-heap --example tables -- crates/mixed-heap/examples/tables/programs/cycles.txt
//! ```
//!
//! | Form | Means |
//! |---|---|
//! | `(let NAME VALUE BODY...)`, `(set NAME VALUE)` | A variable, which its own value can see; a change to it |
//! | `(fn (NAME...) BODY...)`, `(F ARGUMENT...)` | A closure; a call, which takes no memory in tail position |
//! | `(if TEST THEN ELSE)`, `(do BODY...)` | A choice, in which only `false` and `nil` fail; a sequence |
//! | `(table)`, `(get TABLE KEY)`, `(put TABLE KEY VALUE)` | A mutable table, with any values as keys |
//! | `(tuple VALUE...)`, `(nth TUPLE INDEX)` | An immutable tuple |
//! | `+`, `-`, `<`, `=`, `print` | As usual. `;` starts a comment |

mod builtins;
mod machine;
mod reader;

use std::process::ExitCode;

use mixed_heap::runtime::{ProcessOptions, Stress};

/// It covers the terms and the tables together.
const BUDGET_BYTES: usize = 4 << 20;

fn run(arguments: &[String]) -> Result<(), Box<dyn std::error::Error>> {
    let (stress, path) = match arguments {
        [path] => (None, path),
        [flag, path] if flag == "--stress" => (Some(Stress::Alternating), path),
        _ => return Err("usage: tables [--stress] FILE".into()),
    };
    let source = std::fs::read_to_string(path).map_err(|error| format!("{path}: {error}"))?;
    let options = ProcessOptions::default().max_heap_bytes(BUDGET_BYTES).stress(stress);
    machine::run(&source, options, &mut |line| println!("{line}"))
}

fn main() -> ExitCode {
    let Err(error) = run(&Vec::from_iter(std::env::args().skip(1))) else {
        return ExitCode::SUCCESS;
    };
    eprintln!("tables: {error}");
    ExitCode::FAILURE
}

#[cfg(test)]
mod tests {
    use super::*;

    fn output(source: &str, options: ProcessOptions) -> Result<Vec<String>, String> {
        let mut lines = vec![];
        machine::run(source, options, &mut |line| lines.push(line))
            .map_err(|error| error.to_string())?;
        Ok(lines)
    }

    #[test]
    fn closures_share_variables_and_tables_whenever_they_are_collected() {
        for stress in [None, Some(Stress::Minor), Some(Stress::Alternating)] {
            let lines = output(
                include_str!("programs/accounts.txt"),
                ProcessOptions::default().stress(stress),
            );
            assert_eq!(lines.unwrap(), ["{130,5}", "130", "true", "nil"]);
        }
    }

    #[test]
    fn dead_cycles_fit_a_budget_that_live_ones_exhaust() {
        let source = include_str!("programs/cycles.txt").replace("100000", "1000");
        let options = ProcessOptions::default().max_heap_bytes(100_000);
        assert_eq!(output(&source, options).unwrap(), ["1"]);
        let hoarding = source.replace("(make n nil)", "(make n last)");
        assert!(output(&hoarding, options).unwrap_err().contains("heap limit exceeded"));
    }

    #[test]
    fn a_wrong_program_is_an_error() {
        let error = |source| output(source, ProcessOptions::default()).unwrap_err();
        assert_eq!(error("(print 1"), "a `(` is never closed");
        assert_eq!(error("1)"), "a `)` closes nothing");
        assert_eq!(error("\u{feff}(get 1 2)\r\n"), "expected a mutable object");
        assert_eq!(error("(print x)"), "expected a name that is bound");
        assert_eq!(error("((fn (x) x))"), "expected exactly 1 items");
    }
}
