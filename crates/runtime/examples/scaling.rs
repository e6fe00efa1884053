//! Crosses each large holding with each source of pressure, and prints the counted work of a step at
//! N and at 10 N steps. Run it with `cargo run --release -p runtime --example scaling -- [N]`.
//!
//! A step adds one thing to the holding, makes some garbage and reaches a safepoint. Its work is the
//! words that it allocates, and its share of the words that collections copy and of the roots, pins
//! and other entries that they visit.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use runtime::{ProcessOptions, Result, Root, Runtime, RuntimeOptions, Scope, Term};

/// How much the work of a step may grow from N steps to 10 N.
const MOST_GROWTH: f64 = 1.5;
const WORD: usize = size_of::<usize>();
const TUPLE_WORDS: usize = 32;
const BINARY_BYTES: usize = 4096;
/// The size from which a message becomes a fragment of its receiver's heap.
const FRAGMENT_WORDS: usize = 512;

struct Holding {
    name: &'static str,
    /// The most that one step adds to what counts against a budget.
    live_words: usize,
    add: for<'h> fn(&Scope<'h>, usize) -> Result<Option<Root>>,
}

/// Puts `term` on the list in the first register.
fn keep<'h>(scope: &Scope<'h>, term: Option<Term<'h>>) -> Result<Option<Root>> {
    let list = scope.cons(term.expect("it was just stored"), scope.registers().get(0)?)?;
    scope.registers().set(0, list).map(|()| None)
}

const HOLDINGS: [Holding; 7] = [
    Holding {
        name: "stack",
        live_words: 0,
        add: |scope, _| scope.stack().push([Term::OK], []).map(|()| None),
    },
    Holding { name: "roots", live_words: 0, add: |scope, step| scope.root(step).map(Some) },
    Holding {
        name: "mailbox",
        live_words: 0,
        add: |scope, step| {
            scope.send_to(scope.pid(), step)?;
            scope.mailbox().select(|_| None)
        },
    },
    Holding {
        name: "pins",
        live_words: 2,
        add: |scope, step| {
            scope.persistent_terms().put(step, [step])?;
            keep(scope, scope.persistent_terms().get(step)?)
        },
    },
    Holding {
        name: "dictionary",
        live_words: 6,
        add: |scope, step| scope.dictionary().put(step, step).map(|_| None),
    },
    Holding {
        name: "fragments",
        live_words: 9,
        add: |scope, step| {
            if step % 64 > 0 {
                return Ok(None);
            }
            scope.send_to(scope.pid(), scope.tuple(&[Term::OK; FRAGMENT_WORDS])?)?;
            keep(scope, scope.mailbox().receive()?)
        },
    },
    Holding {
        name: "old binaries",
        live_words: 80,
        add: |scope, _| keep(scope, Some(scope.binary(&[1; 100])?)),
    },
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Pressure {
    /// A dead tuple at each step.
    Words,
    /// A dead binary at each step.
    Binaries,
    /// A dead tuple at each step, under a budget of 64 KB more than twice what can be alive.
    Budget,
}

const PRESSURES: [Pressure; 3] = [Pressure::Words, Pressure::Binaries, Pressure::Budget];

fn work_of_a_step(holding: &Holding, pressure: Pressure, steps: usize) -> Result<f64> {
    let collected = Arc::new(AtomicU64::new(0));
    let total = collected.clone();
    let runtime = Runtime::new(RuntimeOptions::default().observer(move |_, stats| {
        total.fetch_add((stats.copied_words + stats.visited) as u64, Relaxed);
    }))?;
    let budget =
        (pressure == Pressure::Budget).then(|| (64 << 10) + 2 * steps * holding.live_words * WORD);
    let mut process = runtime.spawn_with(ProcessOptions::default().max_heap_bytes(budget))?;
    process.enter(|scope| scope.registers().store([Term::NIL]));
    let mut roots = Vec::new();
    for step in 0..steps {
        process.enter(|scope| -> Result<()> {
            match pressure {
                Pressure::Binaries => scope.binary(&[0; BINARY_BYTES])?,
                Pressure::Words | Pressure::Budget => scope.tuple(&[Term::OK; TUPLE_WORDS - 1])?,
            };
            roots.extend((holding.add)(scope, step)?);
            Ok(())
        })?;
        process.safepoint();
    }
    let garbage = if pressure == Pressure::Binaries { BINARY_BYTES / WORD } else { TUPLE_WORDS };
    Ok(garbage as f64 + collected.load(Relaxed) as f64 / steps as f64)
}

/// The work of a step at `steps` steps and at ten times as many.
fn cell(holding: &Holding, pressure: Pressure, steps: usize) -> Result<(f64, f64)> {
    Ok((work_of_a_step(holding, pressure, steps)?, work_of_a_step(holding, pressure, 10 * steps)?))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let steps = std::env::args().nth(1).map_or(Ok(30_000), |steps| steps.parse())?;
    println!("| Holding | Words | Binaries | Budget |\n|---|---|---|---|");
    let mut worst = 0.0;
    for holding in &HOLDINGS {
        print!("| {} |", holding.name);
        for pressure in PRESSURES {
            let (small, large) = cell(holding, pressure, steps)?;
            print!(" {small:.0} to {large:.0} ({:.2}) |", large / small);
            worst = f64::max(worst, large / small);
        }
        println!();
    }
    println!(
        "\nFrom {steps} steps to ten times as many, the worst growth is {worst:.2}; the target is {MOST_GROWTH}."
    );
    Ok(())
}

#[cfg(all(test, not(termheap_slow)))]
mod tests {
    use super::*;

    /// Enough that work which is linear in the holding shows beside a step's own.
    const STEPS: usize = 6000;

    macro_rules! holdings {
        ($($test:ident)*) => {$(
            #[test]
            fn $test() {
                let name = stringify!($test).replace('_', " ");
                let holding = HOLDINGS.iter().find(|holding| holding.name == name).unwrap();
                for pressure in PRESSURES {
                    let (small, large) = cell(holding, pressure, STEPS).unwrap();
                    assert!(large <= MOST_GROWTH * small, "{pressure:?}: {small:.0} to {large:.0}");
                }
            }
        )*};
    }
    holdings!(stack roots mailbox pins dictionary fragments old_binaries);
}
