//! More room for a process that computes for long. The collector sizes a young block to fit a cache, which
//! is too small while a large term is being built: that is then copied again and again.

use std::time::{Duration, Instant};

use runtime::Process;

const MOST_WORDS: usize = 1 << 20;
/// The least time over which the share of collections is judged.
const PERIOD: Duration = Duration::from_millis(2);

/// One stretch of computing, from a yield to the next wait.
pub(crate) struct Room {
    since: Instant,
    collecting: Duration,
    words: usize,
}

impl Room {
    pub(crate) fn new(process: &Process) -> Box<Room> {
        Box::new(Room {
            since: Instant::now(),
            collecting: process.stats().heap.collection_time,
            words: 0,
        })
    }

    pub(crate) fn review(&mut self, process: &mut Process) {
        let elapsed = self.since.elapsed();
        if elapsed < PERIOD {
            return;
        }
        let heap = process.stats().heap;
        if (heap.collection_time - self.collecting) * 20 > elapsed {
            self.words = (2 * heap.block_words.max(self.words)).min(MOST_WORDS);
            process.set_min_heap_words(self.words);
        }
        (self.since, self.collecting) = (Instant::now(), heap.collection_time);
    }

    pub(crate) fn withdraw(&self, process: &mut Process) {
        if self.words > 0 {
            process.set_min_heap_words(0);
        }
    }
}
