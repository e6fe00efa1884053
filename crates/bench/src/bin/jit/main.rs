//! A JIT on Termheap: Cranelift compiles binary-trees and a list comprehension at run time, as
//! `docs/generated-code.md` describes. It needs a 64-bit host.
//!
//! `jit binary-trees` times the workload. `jit check` runs both programs normally and in each stress mode.

mod emit;
mod host;
mod module;
mod programs;
mod terms;

use anyhow::{Result, bail, ensure};
use runtime_c::{TH_STRESS_ALTERNATING, TH_STRESS_FULL, TH_STRESS_MINOR, th_process_options};
use term_abi::{Word, word};

use crate::host::{Outcome, Process};
use crate::module::Module;
use crate::programs::Function;

fn main() -> Result<()> {
    match &std::env::args().skip(1).collect::<Vec<_>>().join(" ")[..] {
        "--list" => println!("binary-trees"),
        "binary-trees" => measure(&Module::compile()?)?,
        "check" => check(&Module::compile()?)?,
        _ => bail!("usage: jit binary-trees | check | --list"),
    }
    Ok(())
}

fn measure(module: &Module) -> Result<()> {
    let mut process = Process::new(module, th_process_options::default())?;
    let start = std::time::Instant::now();
    let outcome = process.call(Function::BinaryTrees, word::small(18))?;
    let elapsed = start.elapsed();
    let Outcome::Returned(checksum) = outcome else { bail!("{outcome:?}") };
    println!("{}", bench::Outcome { checksum: checksum.parse()?, elapsed }.line("binary-trees"));
    Ok(())
}

/// Each process has a runtime of its own, so only the first reads the literal cache.
fn check(module: &Module) -> Result<()> {
    for stress in [0, TH_STRESS_MINOR, TH_STRESS_FULL, TH_STRESS_ALTERNATING] {
        let options = th_process_options { stress, ..Default::default() };
        let mut process = Process::new(module, options)?;
        let (depth, count) = if stress == 0 { (12, 30_000) } else { (6, 300) };
        let squares: Vec<_> =
            (1..=count).step_by(2).map(|x| format!("{{square,{x},{}}}", x * x)).collect();
        let mut expect = |function, argument: Word, expected: Outcome| -> Result<()> {
            let outcome = process.call(function, argument)?;
            ensure!(
                outcome == expected,
                "{function:?} gave {outcome:.200?} in stress mode {stress}"
            );
            Ok(())
        };
        expect(
            Function::BinaryTrees,
            word::small(depth),
            Outcome::Returned(nodes(depth).to_string()),
        )?;
        expect(
            Function::OddSquaresTo,
            word::small(count),
            Outcome::Returned(format!("[{}]", squares.join(","))),
        )?;
        expect(Function::OddSquares, word::OK, Outcome::Failed("badarg".into()))?;
        expect(Function::OddSquaresTo, word::NIL, Outcome::Failed("badarg".into()))?;
        let collections = process.collections()?;
        ensure!(collections > if stress == 0 { 0 } else { 5000 }, "too few collections");

        exhaust(module, th_process_options { max_heap_bytes: 1 << 14, ..options }, "heap")?;
        exhaust(module, th_process_options { max_stack_bytes: 320, ..options }, "stack")?;
        println!("stress mode {stress}: passed, with {collections} collections");
    }
    Ok(())
}

/// A tree that is too large for the limit unwinds, and the process can go on.
fn exhaust(module: &Module, options: th_process_options, limit: &str) -> Result<()> {
    let mut process = Process::new(module, options)?;
    let outcome = process.call(Function::BinaryTrees, word::small(30))?;
    ensure!(matches!(&outcome, Outcome::Exhausted(cause) if cause.contains(limit)), "{outcome:?}");
    let outcome = process.call(Function::BinaryTrees, word::small(4))?;
    ensure!(outcome == Outcome::Returned(nodes(4).to_string()), "afterwards, {outcome:?}");
    Ok(())
}

/// The checksum of binary-trees, by arithmetic.
fn nodes(max: isize) -> i64 {
    let tree = |depth: isize| (2 << depth) - 1;
    let short: i64 = (4..=max).step_by(2).map(|depth| tree(depth) << (max - depth + 4)).sum();
    tree(max + 1) + short + tree(max)
}
