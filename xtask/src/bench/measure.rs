//! Running a row: ours and each rival in turn, round after round, so that a slow spell of the machine hits both.

use anyhow::{Context, Result, ensure};

use super::plan::{Place, Row};
use super::program::{Program, Sample};
use super::summary::median;

/// What all the runs of one program came to.
#[derive(Clone, Copy, Debug)]
pub(super) struct Side {
    /// The median of the rounds.
    pub(super) milliseconds: f64,
    /// The greatest peak resident size, less the program's idle size.
    pub(super) peak_bytes: u64,
}

/// Our collections, from a run of their own: recording them takes time and memory.
#[derive(Clone, Copy, Debug)]
pub(super) struct Collections {
    /// The most that one process's block and old area took after a collection.
    pub(super) heap_bytes: f64,
    pub(super) longest_microseconds: f64,
    pub(super) p99_microseconds: f64,
}

#[derive(Debug)]
pub(super) struct Figures {
    pub(super) ours: Side,
    pub(super) theirs: Side,
    /// The median over the rounds of their time divided by ours.
    pub(super) ratio: f64,
    pub(super) collections: Option<Collections>,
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

pub(super) fn measure(row: &Row, rounds: u32) -> Result<Vec<Comparison>> {
    let pairs: Vec<_> =
        row.rivals.iter().map(|rival| Ok((row.ours.as_ref()?, rival.program.as_ref()?))).collect();
    let runnable: Vec<_> = pairs.iter().flatten().collect();
    let mut our_samples = Vec::new();
    let mut their_samples: Vec<Vec<Sample>> = pairs.iter().map(|_| Vec::new()).collect();
    let mut stats = None;
    if let Some((ours, _)) = runnable.first() {
        for _ in 0..rounds {
            our_samples.push(ours.sample()?);
            for (pair, samples) in pairs.iter().zip(&mut their_samples) {
                samples.extend(pair.ok().map(|(_, theirs)| theirs.sample()).transpose()?);
            }
        }
        stats = row.has_stats.then(|| with_stats(ours)).transpose()?;
    }

    let mut comparisons = Vec::new();
    for ((rival, pair), samples) in row.rivals.iter().zip(&pairs).zip(&their_samples) {
        let figures = match *pair {
            Err(reason) => Err(String::clone(reason)),
            Ok((ours, theirs)) => {
                let work = if rival.same_size {
                    check_sums(&our_samples, samples)
                        .with_context(|| format!("{} against {}", row.name, rival.name))?;
                    1.0
                } else {
                    units(stats.as_ref())? / units(Some(&with_stats(theirs)?))?
                };
                Ok(Figures {
                    ours: summarise(ours, &our_samples)?,
                    theirs: summarise(theirs, samples)?,
                    ratio: median_ratio(&our_samples, samples) * work,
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
        heap_bytes: note("peak_heap_words")? * size_of::<usize>() as f64,
        longest_microseconds: note("longest_pause_us")?,
        p99_microseconds: note("p99_pause_us")?,
    })
}

fn check_sums(ours: &[Sample], theirs: &[Sample]) -> Result<()> {
    for (ours, theirs) in ours.iter().zip(theirs) {
        ensure!(
            ours.checksum == theirs.checksum,
            "checksums differ: {} and {}",
            ours.checksum,
            theirs.checksum
        );
    }
    Ok(())
}

fn summarise(program: &Program, samples: &[Sample]) -> Result<Side> {
    let peak = samples.iter().map(|sample| sample.peak_bytes).max().unwrap_or(0);
    Ok(Side {
        milliseconds: median(samples.iter().map(|sample| sample.milliseconds)),
        peak_bytes: peak.saturating_sub(program.idle_bytes()?),
    })
}

/// There is at least one round.
fn median_ratio(ours: &[Sample], theirs: &[Sample]) -> f64 {
    median(ours.iter().zip(theirs).map(|(ours, theirs)| theirs.milliseconds / ours.milliseconds))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn samples(checksum: i128, times: &[f64]) -> Vec<Sample> {
        times
            .iter()
            .map(|&milliseconds| Sample {
                checksum,
                milliseconds,
                peak_bytes: 0,
                processor: Default::default(),
                notes: [].into(),
            })
            .collect()
    }

    #[test]
    fn the_ratio_pairs_the_runs_of_one_round() {
        assert_eq!(
            median_ratio(&samples(0, &[1.0, 10.0, 2.0]), &samples(0, &[9.0, 20.0, 6.0])),
            3.0
        );
        assert_eq!(median_ratio(&samples(0, &[1.0, 1.0]), &samples(0, &[4.0, 2.0])), 3.0);
    }

    #[test]
    fn another_checksum_is_an_error() {
        assert!(check_sums(&samples(5, &[1.0]), &samples(5, &[2.0])).is_ok());
        let error = check_sums(&samples(5, &[1.0]), &samples(6, &[1.0])).unwrap_err();
        assert_eq!(error.to_string(), "checksums differ: 5 and 6");
    }
}
