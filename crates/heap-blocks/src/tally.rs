//! A count of bytes that threads change without writing to a common cache line.
//!
//! Invariant: the count is all that was added less all that was taken, modulo the word size. Only
//! the thread that has a lane to itself writes that lane's totals.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crossbeam_utils::CachePadded;

use crate::error::AllocError;
use crate::lane::{self, LANES};

#[derive(Clone, Copy)]
pub(crate) enum Direction {
    Added,
    Taken,
    /// The same two for buffers, which are also counted on their own.
    BufferAdded,
    BufferTaken,
}

/// By [`Direction`].
type Totals = CachePadded<[AtomicUsize; 4]>;

#[derive(Debug)]
pub(crate) struct Tally {
    lanes: Vec<Totals>,
    /// For threads with no lane of their own.
    common: Totals,
}

impl Tally {
    pub(crate) fn new() -> Result<Tally, AllocError> {
        let mut lanes = Vec::new();
        lanes.try_reserve_exact(LANES)?;
        lanes.resize_with(LANES, Totals::default);
        Ok(Tally { lanes, common: Totals::default() })
    }

    #[inline(always)]
    pub(crate) fn record(&self, direction: Direction, bytes: usize) {
        match self.lanes.get(lane::exclusive()) {
            Some(totals) => {
                let total = &totals[direction as usize];
                total.store(total.load(Relaxed).wrapping_add(bytes), Release);
            }
            None => self.record_in_common(direction, bytes),
        }
    }

    #[cold]
    fn record_in_common(&self, direction: Direction, bytes: usize) {
        // A thread that had not asked has a lane from now on.
        lane::lane();
        self.common[direction as usize].fetch_add(bytes, Release);
    }

    pub(crate) fn count(&self) -> usize {
        self.balance(Direction::Added, Direction::Taken).wrapping_add(self.count_buffers())
    }

    pub(crate) fn count_buffers(&self) -> usize {
        self.balance(Direction::BufferAdded, Direction::BufferTaken)
    }

    /// Bytes are added before they are taken, so reading what was taken first never gives too
    /// little. It gives too much by what came and went meanwhile, hence the lesser of two readings.
    fn balance(&self, added: Direction, taken: Direction) -> usize {
        let sum = |direction: Direction| {
            let totals = self.lanes.iter().chain([&self.common]);
            totals
                .map(|totals| totals[direction as usize].load(Acquire))
                .fold(0, usize::wrapping_add)
        };
        let read = || {
            let taken = sum(taken);
            sum(added).wrapping_sub(taken)
        };
        read().min(read())
    }
}
