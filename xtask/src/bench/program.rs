//! Running one side of a benchmark, and reading what it prints.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::Read;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use wait4::{ResourceUsage, Wait4};

/// A command whose last line is `name checksum milliseconds`.
#[derive(Clone, Debug)]
pub(super) struct Program {
    path: PathBuf,
    arguments: Vec<OsString>,
    /// The arguments with which it starts and ends without doing any work.
    idle: Vec<OsString>,
}

/// A program, or why it cannot be run here.
pub(super) type Available = Result<Program, String>;

/// What one run printed and used.
#[derive(Debug, PartialEq)]
pub(super) struct Sample {
    pub(super) checksum: i128,
    pub(super) milliseconds: f64,
    pub(super) peak_bytes: u64,
    /// From start to exit.
    pub(super) whole: Duration,
    /// Of all its threads, from start to exit.
    pub(super) processor: Duration,
    /// The `key=number` pairs of the lines that start with `#`.
    pub(super) notes: BTreeMap<String, f64>,
}

impl Program {
    pub(super) fn new<A: Into<OsString>>(
        path: impl Into<PathBuf>,
        idle: impl IntoIterator<Item = A>,
    ) -> Self {
        Self {
            path: path.into(),
            arguments: Vec::new(),
            idle: idle.into_iter().map(Into::into).collect(),
        }
    }

    /// The same program with more arguments.
    pub(super) fn with<A: Into<OsString>>(&self, arguments: impl IntoIterator<Item = A>) -> Self {
        let mut program = self.clone();
        program.arguments.extend(arguments.into_iter().map(Into::into));
        program
    }

    pub(super) fn sample(&self) -> Result<Sample> {
        let started = Instant::now();
        let (output, usage) = self.execute(&self.arguments)?;
        parse(&output, usage.maxrss, started.elapsed(), usage.utime + usage.stime).with_context(
            || {
                format!(
                    "{} did not print `name checksum milliseconds`:\n{output}",
                    self.path.display()
                )
            },
        )
    }

    /// The peak resident size of a run that does nothing.
    pub(super) fn idle_bytes(&self) -> Result<u64> {
        Ok(self.execute(&self.idle)?.1.maxrss)
    }

    /// Returns both output streams as one, and what it used.
    fn execute(&self, arguments: &[OsString]) -> Result<(String, ResourceUsage)> {
        let (mut reader, writer) = std::io::pipe()?;
        let child = Command::new(&self.path)
            .args(arguments)
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()
            .with_context(|| format!("cannot start {}", self.path.display()))?;
        let mut output = String::new();
        let read = reader.read_to_string(&mut output);
        let end = child.wait4()?;
        read?;
        ensure!(
            end.status.success(),
            "{} {arguments:?} failed ({}):\n{output}",
            self.path.display(),
            end.status
        );
        Ok((output, end.rusage))
    }
}

fn parse(output: &str, peak_bytes: u64, whole: Duration, processor: Duration) -> Option<Sample> {
    let (notes, results): (Vec<_>, Vec<_>) = output.lines().partition(|line| line.starts_with('#'));
    let [_name, checksum, milliseconds] =
        results.last()?.split_whitespace().collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let pairs = notes
        .iter()
        .flat_map(|line| line.split_whitespace())
        .filter_map(|pair| pair.split_once('='));
    Some(Sample {
        checksum: checksum.parse().ok()?,
        milliseconds: milliseconds.parse().ok()?,
        peak_bytes,
        whole,
        processor,
        notes: pairs
            .filter_map(|(key, value)| Some((key.to_owned(), value.parse().ok()?)))
            .collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_last_result_and_every_note() {
        let sample = parse(
            "warming up\n# a=1 b=2.5\nspawn 42 7.5\n# c=3\n",
            9,
            Duration::ZERO,
            Duration::ZERO,
        )
        .unwrap();
        assert_eq!((sample.checksum, sample.milliseconds, sample.peak_bytes), (42, 7.5, 9));
        assert_eq!(sample.notes.into_values().collect::<Vec<_>>(), [1.0, 2.5, 3.0]);
    }

    #[test]
    fn refuses_output_without_a_result() {
        for output in ["", "# a=1\n", "spawn 42\n", "spawn many 7.5\n"] {
            assert_eq!(parse(output, 0, Duration::ZERO, Duration::ZERO), None, "{output:?}");
        }
    }
}
