//! Running a row: ours and each rival in turn, round after round, so that a slow spell of the machine hits both.

use anyhow::{Context, Result, ensure};

use super::plan::{Place, Row};
use super::program::{Program, Sample};
use super::summary::median_by;

/// One program in the median round.
#[derive(Clone, Copy, Debug)]
pub(super) struct Side {
    /// For as much work as ours does.
    pub(super) milliseconds: f64,
    /// The peak resident size, less the program's idle size.
    pub(super) peak_bytes: u64,
}

/// Our collections, from a run of their own: recording them takes time and memory.
#[derive(Clone, Copy, Debug)]
pub(super) struct Collections {
    /// The most that one process's block and old area took after a collection.
    pub(super) heap_bytes: u64,
    pub(super) longest_microseconds: f64,
    pub(super) p99_microseconds: f64,
}

#[derive(Debug)]
pub(super) struct Figures {
    pub(super) ours: Side,
    pub(super) theirs: Side,
    pub(super) collections: Option<Collections>,
}

impl Figures {
    pub(super) fn ratio(&self) -> f64 {
        self.theirs.milliseconds / self.ours.milliseconds
    }
}

/// One line of the report.
#[derive(Debug)]
pub(super) struct Comparison {
    pub(super) workload: String,
    pub(super) rival: &'static str,
    pub(super) target: Option<f64>,
    pub(super) place: Place,
    /// The figures, or why the line was skipped.
    pub(super) figures: Result<Figures, String>,
}

/// Each round has a run of each program, in their order.
pub(super) fn in_turns(programs: &[&Program], rounds: u32) -> Result<Vec<Vec<Sample>>> {
    (0..rounds).map(|_| programs.iter().map(|program| program.sample()).collect()).collect()
}

/// The round in which the time of the program `theirs`, divided by that of the first, is the median.
pub(super) fn median_round(rounds: &[Vec<Sample>], theirs: usize) -> &[Sample] {
    median_by(rounds, |round| round[theirs].milliseconds / round[0].milliseconds)
}

/// Fails unless the program `theirs` gave the checksum of the first in every round.
pub(super) fn check_sums(rounds: &[Vec<Sample>], theirs: usize) -> Result<()> {
    for (ours, theirs) in rounds.iter().map(|round| (round[0].checksum, round[theirs].checksum)) {
        ensure!(ours == theirs, "checksums differ: {ours} and {theirs}");
    }
    Ok(())
}

pub(super) fn measure(row: &Row, rounds: u32) -> Result<Vec<Comparison>> {
    let pairs: Vec<_> =
        row.rivals.iter().map(|rival| Ok((row.ours.as_ref()?, rival.program.as_ref()?))).collect();
    let ours = pairs.iter().flatten().next().map(|pair| pair.0);
    let programs =
        Vec::from_iter(ours.into_iter().chain(pairs.iter().flatten().map(|pair| pair.1)));
    let rounds = in_turns(&programs, rounds)?;
    let stats = ours.filter(|_| row.has_stats).map(with_stats).transpose()?;

    let (mut comparisons, mut column) = (Vec::new(), 0);
    for (rival, pair) in row.rivals.iter().zip(pairs) {
        let figures = match pair {
            Err(reason) => Err(String::clone(reason)),
            Ok((ours, theirs)) => {
                column += 1;
                let work = if rival.same_size {
                    check_sums(&rounds, column)
                        .with_context(|| format!("{} against {}", row.name, rival.name))?;
                    1.0
                } else {
                    units(stats.as_ref())? / units(Some(&with_stats(theirs)?))?
                };
                let round = median_round(&rounds, column);
                Ok(Figures {
                    ours: side(ours, &round[0], 1.0)?,
                    theirs: side(theirs, &round[column], work)?,
                    collections: stats.as_ref().and_then(collections),
                })
            }
        };
        comparisons.push(Comparison {
            workload: row.name.clone(),
            rival: rival.name,
            target: rival.target,
            place: rival.place,
            figures,
        });
    }
    Ok(comparisons)
}

fn with_stats(program: &Program) -> Result<Sample> {
    program.with(["--stats"]).sample()
}

fn units(stats: Option<&Sample>) -> Result<f64> {
    stats
        .and_then(|sample| sample.notes.get("units").copied())
        .context("--stats did not give the units of work")
}

fn collections(stats: &Sample) -> Option<Collections> {
    let note = |key| stats.notes.get(key).copied();
    Some(Collections {
        heap_bytes: note("peak_heap_words")? as u64 * size_of::<usize>() as u64,
        longest_microseconds: note("longest_pause_us")?,
        p99_microseconds: note("p99_pause_us")?,
    })
}

fn side(program: &Program, sample: &Sample, work: f64) -> Result<Side> {
    Ok(Side {
        milliseconds: sample.milliseconds * work,
        peak_bytes: sample.peak_bytes.saturating_sub(program.idle_bytes()?),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn round(runs: &[(i128, f64)]) -> Vec<Sample> {
        let sample = |&(checksum, milliseconds): &(i128, f64)| Sample {
            checksum,
            milliseconds,
            peak_bytes: 0,
            whole: Default::default(),
            processor: Default::default(),
            notes: [].into(),
        };
        runs.iter().map(sample).collect()
    }

    #[test]
    fn each_rival_has_its_own_median_round() {
        let times = [[1.0, 9.0, 2.0], [10.0, 20.0, 10.0], [2.0, 6.0, 8.0]];
        let rounds = times.map(|times| round(&times.map(|time| (0, time))));
        assert_eq!(median_round(&rounds, 1), rounds[2]);
        assert_eq!(median_round(&rounds, 2), rounds[0]);
    }

    #[test]
    fn another_checksum_in_any_round_is_an_error() {
        let rounds = [round(&[(5, 1.0), (5, 2.0)]), round(&[(5, 1.0), (6, 1.0)])];
        assert!(check_sums(&rounds[..1], 1).is_ok());
        assert_eq!(check_sums(&rounds, 1).unwrap_err().to_string(), "checksums differ: 5 and 6");
    }
}
