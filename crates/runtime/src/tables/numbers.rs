//! The numbers of pids and ports, which are unique in the program and never reused.
//!
//! A runtime takes pid and port numbers from a program-wide counter in runs that double in length,
//! so a few comparisons tell whether it issued one.

use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use heap_blocks::Limit;
use term_abi::word;

use crate::error::Result;
use crate::tables::locked;

const FIRST_RUN: usize = 16;
const MAX_RUNS: usize = (usize::BITS - word::NUMBER_SHIFT - FIRST_RUN.ilog2()) as usize;

/// The numbers of one kind that a runtime has issued.
pub(crate) struct Numbers {
    counter: &'static AtomicUsize,
    /// The first number of each run. Run `n` has `FIRST_RUN << n` numbers.
    starts: [AtomicUsize; MAX_RUNS],
    runs: AtomicUsize,
    /// The numbers of the runs below this one are issued.
    next: AtomicUsize,
    /// The end of the newest run. Issuing holds this lock.
    end: Mutex<usize>,
}

impl Numbers {
    pub(crate) fn pids() -> Numbers {
        static COUNTER: AtomicUsize = AtomicUsize::new(1);
        Numbers::new(&COUNTER)
    }

    pub(crate) fn ports() -> Numbers {
        static COUNTER: AtomicUsize = AtomicUsize::new(1);
        Numbers::new(&COUNTER)
    }

    fn new(counter: &'static AtomicUsize) -> Numbers {
        let starts = [const { AtomicUsize::new(0) }; MAX_RUNS];
        let (runs, next) = (AtomicUsize::new(0), AtomicUsize::new(0));
        Numbers { counter, starts, runs, next, end: Mutex::new(0) }
    }

    pub(crate) fn issue(&self) -> Result<usize> {
        let mut end = locked(self.end.lock());
        let mut number = self.next.load(Relaxed);
        if number == *end {
            let run = self.runs.load(Relaxed);
            let len = FIRST_RUN << run;
            let take = |start: usize| Some(start + len).filter(|&end| end <= word::MAX_NUMBER);
            let start = self.counter.fetch_update(Relaxed, Relaxed, take);
            number = start.map_err(|at| Limit::Identifiers.exceeded(at + len, word::MAX_NUMBER))?;
            *end = number + len;
            self.starts[run].store(number, Relaxed);
            self.runs.store(run + 1, Release);
        }
        self.next.store(number + 1, Release);
        Ok(number)
    }

    #[inline]
    pub(crate) fn issued(&self, number: usize) -> bool {
        let in_run = |(run, start): (usize, &AtomicUsize)| {
            number.wrapping_sub(start.load(Relaxed)) < FIRST_RUN << run
        };
        number < self.next.load(Acquire)
            && self.starts.iter().take(self.runs.load(Acquire)).enumerate().rev().any(in_run)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;

    #[test]
    fn numbers_that_run_out_are_an_error_and_never_wrap() {
        static COUNTER: AtomicUsize = AtomicUsize::new(word::MAX_NUMBER - FIRST_RUN);
        let numbers = Numbers::new(&COUNTER);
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
