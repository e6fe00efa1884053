//! The numbers of pids and ports, which are unique in the program and never reused.
//!
//! A runtime takes pid and port numbers from a program-wide counter in runs that double in length,
//! so a few comparisons tell whether one is its own. Each thread takes its numbers from the runs a
//! batch at a time, so threads that spawn write to nothing in common.

use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use heap_blocks::{Limit, lane};
use term_abi::word;

use crate::error::Result;
use crate::tables::locked;

const FIRST_RUN: usize = 16;
const MAX_RUNS: usize = (usize::BITS - word::NUMBER_SHIFT - FIRST_RUN.ilog2()) as usize;

/// A batch ends at the next multiple of this, or with its run.
pub(crate) const BATCH: usize = 128;

/// The numbers of one kind that a runtime has issued, through `LANES` batches at a time.
pub(crate) struct Numbers<const LANES: usize> {
    counter: &'static AtomicUsize,
    /// The first number of each run. Run `n` has `FIRST_RUN << n` numbers.
    starts: [AtomicUsize; MAX_RUNS],
    runs: AtomicUsize,
    /// The batches from this one on have never had a number.
    lanes_in_use: AtomicUsize,
    /// The newest run, with those before it as far as they leave no gap.
    unbroken: Range,
    /// The part of the newest run that is in no batch yet.
    rest: Range,
    batches: [Range; LANES],
    /// Held while a batch is taken.
    turn: Mutex<()>,
}

/// Both bounds only grow. `next` is raised before `end` and read after it, so a range that is read
/// while it is replaced is the old one, the new one or empty.
#[derive(Default)]
#[repr(align(64))]
struct Range {
    next: AtomicUsize,
    end: AtomicUsize,
}

impl Range {
    #[inline]
    fn read(&self) -> std::ops::Range<usize> {
        let end = self.end.load(Acquire);
        self.next.load(Acquire)..end
    }

    fn write(&self, next: usize, end: usize) {
        self.next.store(next, Release);
        self.end.store(end, Release);
    }

    #[inline]
    fn take(&self) -> Option<usize> {
        let end = self.end.load(Acquire);
        self.next.fetch_update(Release, Relaxed, |next| (next < end).then(|| next + 1)).ok()
    }
}

impl<const LANES: usize> Numbers<LANES> {
    pub(crate) fn pids() -> Self {
        static COUNTER: AtomicUsize = AtomicUsize::new(1);
        Numbers::new(&COUNTER)
    }

    pub(crate) fn ports() -> Self {
        static COUNTER: AtomicUsize = AtomicUsize::new(1);
        Numbers::new(&COUNTER)
    }

    fn new(counter: &'static AtomicUsize) -> Self {
        Numbers {
            counter,
            starts: [const { AtomicUsize::new(0) }; MAX_RUNS],
            runs: AtomicUsize::new(0),
            lanes_in_use: AtomicUsize::new(0),
            unbroken: Range::default(),
            rest: Range::default(),
            batches: std::array::from_fn(|_| Range::default()),
            turn: Mutex::new(()),
        }
    }

    #[inline]
    pub(crate) fn issue(&self) -> Result<usize> {
        let lane = lane() % LANES;
        self.batches[lane].take().map_or_else(|| self.issue_from_new_batch(lane), Ok)
    }

    #[cold]
    fn issue_from_new_batch(&self, lane: usize) -> Result<usize> {
        let _turn = locked(self.turn.lock());
        if let Some(number) = self.batches[lane].take() {
            return Ok(number);
        }
        let (mut rest, run) = (self.rest.read(), self.runs.load(Relaxed));
        if rest.is_empty() {
            let len = FIRST_RUN << run;
            let take = |start: usize| Some(start + len).filter(|&end| end <= word::MAX_NUMBER);
            let start = self.counter.fetch_update(Relaxed, Relaxed, take);
            let start =
                start.map_err(|at| Limit::Identifiers.exceeded(at + len, word::MAX_NUMBER))?;
            rest = start..start + len;
            self.starts[run].store(start, Relaxed);
            self.runs.store(run + 1, Release);
            let before = self.unbroken.read();
            self.unbroken.write(if before.end == start { before.start } else { start }, rest.end);
        }
        let end = (rest.start + 1).next_multiple_of(BATCH).min(rest.end);
        if lane >= self.lanes_in_use.load(Relaxed) {
            self.lanes_in_use.store(lane + 1, Relaxed);
        }
        self.batches[lane].write(rest.start + 1, end);
        self.rest.write(end, rest.end);
        Ok(rest.start)
    }

    /// Whether `number` is this runtime's, given that some runtime has issued it.
    #[inline]
    pub(crate) fn owns(&self, number: usize) -> bool {
        self.unbroken.read().contains(&number) || self.is_in_a_run(number)
    }

    #[inline(never)]
    fn is_in_a_run(&self, number: usize) -> bool {
        let in_run = |(run, start): (usize, &AtomicUsize)| {
            number.wrapping_sub(start.load(Relaxed)) < FIRST_RUN << run
        };
        self.starts.iter().take(self.runs.load(Acquire)).enumerate().rev().any(in_run)
    }

    /// Whether this runtime has issued `number`, which may be any.
    pub(crate) fn issued(&self, number: usize) -> bool {
        number < self.rest.next.load(Acquire) && self.owns(number) && {
            let mut batches = self.batches.iter().take(self.lanes_in_use.load(Relaxed));
            !batches.any(|batch| batch.read().contains(&number))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;

    #[test]
    fn numbers_that_run_out_are_an_error_and_never_wrap() {
        static COUNTER: AtomicUsize = AtomicUsize::new(word::MAX_NUMBER - FIRST_RUN);
        let numbers = Numbers::<1>::new(&COUNTER);
        for expected in word::MAX_NUMBER - FIRST_RUN..word::MAX_NUMBER {
            assert_eq!(numbers.issue(), Ok(expected));
        }
        for _ in 0..2 {
            let refused = numbers.issue();
            assert!(matches!(refused, Err(Error::LimitExceeded { limit: Limit::Identifiers, .. })));
        }
        assert!(numbers.issued(word::MAX_NUMBER - 1) && !numbers.issued(word::MAX_NUMBER));
    }
}
