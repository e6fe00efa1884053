//! Pids, ports and references. Their numbers are unique in the program and never reused.
//!
//! A runtime takes pid and port numbers from a program-wide counter in runs that double in length,
//! so a few comparisons tell whether it issued one.

use std::fmt;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};

use heap_blocks::Limit;
use term_abi::word;

use crate::runtime::locked;
use crate::{Error, Heap, IntoTerm, Result, Runtime, Term};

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

/// A number that no reference has had.
pub(crate) fn next_reference() -> u64 {
    static COUNTER: AtomicU64 = AtomicU64::new(1);
    COUNTER.fetch_add(1, Relaxed)
}

/// The identifier of a process, outside any scope. [`Runtime::address`] leads to its mailbox.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pid(pub(crate) usize);

/// The identifier of something outside the runtime, such as a socket. The host gives it a meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Port(pub(crate) usize);

impl Pid {
    /// A number that no other pid in the program has had.
    pub fn number(self) -> u64 {
        self.0 as u64
    }
}

impl Port {
    /// A number that no other port in the program has had.
    pub fn number(self) -> u64 {
        self.0 as u64
    }
}

impl Runtime {
    /// A new port.
    pub fn new_port(&self) -> Result<Port> {
        self.0.ports.issue().map(Port)
    }

    /// The pid with this number, if this runtime issued it. Its process may have ended.
    pub fn pid_from_number(&self, number: u64) -> Option<Pid> {
        usize::try_from(number).ok().filter(|&number| self.0.pids.issued(number)).map(Pid)
    }

    /// The port with this number, if this runtime issued it.
    pub fn port_from_number(&self, number: u64) -> Option<Port> {
        usize::try_from(number).ok().filter(|&number| self.0.ports.issued(number)).map(Port)
    }
}

impl<'h> IntoTerm<'h> for Pid {
    #[inline]
    fn into_term(self, heap: &Heap<'h>) -> Result<Term<'h>> {
        Error::check_owner(heap.core().pids.issued(self.0))?;
        // SAFETY: the heap's runtime issued the pid.
        Ok(unsafe { Term::from_word(word::pid(self.0)) })
    }
}

impl<'h> IntoTerm<'h> for Port {
    #[inline]
    fn into_term(self, heap: &Heap<'h>) -> Result<Term<'h>> {
        Error::check_owner(heap.core().ports.issued(self.0))?;
        // SAFETY: the heap's runtime issued the port.
        Ok(unsafe { Term::from_word(word::port(self.0)) })
    }
}

impl fmt::Display for Pid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<0.{}.{}>", self.number() as u32, self.number() >> 32)
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#Port<0.{}>", self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
