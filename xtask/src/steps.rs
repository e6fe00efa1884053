//! Runs named steps in order, and reports the time and outcome of each.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::ValueEnum;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OnFailure {
    Stop,
    KeepGoing,
}

/// The parts of a task, each named as its command line names it.
pub(crate) fn named<S: ValueEnum + Copy>(task: &str, parts: &[S]) -> Vec<(String, S)> {
    let named = parts.iter().filter_map(|&part| Some((part.to_possible_value()?, part)));
    named.map(|(value, part)| (format!("{task} {}", value.get_name()), part)).collect()
}

/// Fails if any step did, and names those.
pub(crate) fn run<S>(
    steps: impl IntoIterator<Item = (String, S)>,
    on_failure: OnFailure,
    mut perform: impl FnMut(S) -> Result<()>,
) -> Result<()> {
    let (mut lines, mut failed, mut total) = (Vec::new(), Vec::new(), Duration::ZERO);
    let line = |name: &str, time: Duration| format!("{name:<20}{:>7.1} s", time.as_secs_f64());
    for (name, step) in steps {
        eprintln!("== {name}");
        let start = Instant::now();
        let (outcome, time) = (perform(step), start.elapsed());
        total += time;
        lines.push(line(&name, time) + if outcome.is_ok() { "" } else { "  FAILED" });
        if let Err(error) = outcome {
            eprintln!("error in `{name}`: {error:#}");
            failed.push(name);
            if on_failure == OnFailure::Stop {
                break;
            }
        }
    }
    eprintln!("{}\n{}", lines.join("\n"), line("total", total));
    ensure!(failed.is_empty(), "failed: {}", failed.join(", "));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_is_reported_whether_or_not_later_steps_run() {
        for (on_failure, expected) in
            [(OnFailure::Stop, "failed: 1"), (OnFailure::KeepGoing, "failed: 1, 3")]
        {
            let steps = (0..5).map(|number| (number.to_string(), number));
            let outcome = run(steps, on_failure, |number| {
                ensure!(number % 2 == 0);
                Ok(())
            });
            assert_eq!(outcome.unwrap_err().to_string(), expected);
        }
    }
}
