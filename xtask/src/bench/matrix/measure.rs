//! Timing one cell: both sides warm up, and then take turns, so that a slow spell of the machine hits both.

use std::time::Duration;

use anyhow::{Result, ensure};

use super::cell::{Cell, Measured};
use super::side::Side;
use crate::bench::summary::median_by;

/// Each timing lasts about `length`.
pub(super) fn measure(
    cell: Cell,
    [ours, theirs]: [&mut dyn Side; 2],
    rounds: u32,
    length: Duration,
) -> Result<Measured> {
    ours.prepare(&cell)?;
    theirs.prepare(&cell)?;
    let (checksum, expected) = (ours.checksum()?, theirs.checksum()?);
    ensure!(checksum == expected, "checksums differ: ours is {checksum}, and BEAM's {expected}");

    let passes = (warm_up(ours, length)?, warm_up(theirs, length)?);
    let time = |side: &mut dyn Side, passes| side.run(passes).map(|all| all / passes as f64);
    let times: Vec<_> = (0..rounds)
        .map(|_| Ok((time(ours, passes.0)?, time(theirs, passes.1)?)))
        .collect::<Result<_>>()?;
    let (ours, theirs) = median_by(times, |(ours, theirs)| theirs / ours);
    Ok(Measured { cell, checksum, ours, theirs, ratio: theirs / ours })
}

/// Runs ever more passes until they take a fifth of `length`, and returns how many would take all of it.
fn warm_up(side: &mut dyn Side, length: Duration) -> Result<u64> {
    let (length, mut passes) = (length.as_nanos() as f64, 1);
    loop {
        let time = side.run(passes)?.max(1.0);
        if time >= length / 5.0 {
            return Ok(((passes as f64 * length / time) as u64).max(1));
        }
        passes *= 4;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Its checksum, and the time of its pass.
    struct Steady(u64, f64);

    impl Side for Steady {
        fn prepare(&mut self, _: &Cell) -> Result<()> {
            Ok(())
        }

        fn checksum(&mut self) -> Result<u64> {
            Ok(self.0)
        }

        fn run(&mut self, passes: u64) -> Result<f64> {
            Ok(self.1 * passes as f64)
        }
    }

    fn against(mut theirs: Steady) -> Result<Measured> {
        let cell = "terms equal small 6 1 true".parse()?;
        measure(cell, [&mut Steady(7, 20.0), &mut theirs], 3, Duration::from_millis(1))
    }

    #[test]
    fn the_ratio_is_per_pass_though_the_sides_do_different_numbers() {
        let measured = against(Steady(7, 50.0)).unwrap();
        assert_eq!((measured.ours, measured.theirs, measured.ratio), (20.0, 50.0, 2.5));
    }

    #[test]
    fn another_checksum_is_an_error() {
        let error = against(Steady(8, 50.0)).unwrap_err();
        assert_eq!(error.to_string(), "checksums differ: ours is 7, and BEAM's 8");
    }
}
