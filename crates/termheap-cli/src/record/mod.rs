//! The collections of a run, and the three ways to show them.

mod plot;
mod trace;

use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use runtime::{CollectionKind, CollectionStats, Pid, slot_arena};

pub use plot::write_plot;
pub use trace::write_trace;

/// One collection.
#[derive(Debug)]
pub struct Event {
    /// When it ended, from the start of the recording.
    end: Duration,
    of: Collected,
}

#[derive(Debug)]
enum Collected {
    /// The number in the pid of the process, and its figures.
    Process(u64, CollectionStats),
    /// The heap of mutable objects, and the bytes that it is charged afterwards.
    Objects(slot_arena::CollectionStats, usize),
}

const fn words(bytes: usize) -> usize {
    bytes / size_of::<usize>()
}

impl Event {
    fn process(&self) -> Option<u64> {
        match self.of {
            Collected::Process(process, _) => Some(process),
            Collected::Objects(..) => None,
        }
    }

    fn time(&self) -> Duration {
        match self.of {
            Collected::Process(_, stats) => stats.time,
            Collected::Objects(stats, _) => stats.time,
        }
    }

    fn live_words(&self) -> usize {
        match self.of {
            Collected::Process(_, stats) => stats.live_words,
            Collected::Objects(stats, _) => words(stats.live_bytes),
        }
    }

    fn heap_words(&self) -> usize {
        match self.of {
            Collected::Process(_, stats) => stats.block_words + stats.old_words,
            Collected::Objects(_, charged_bytes) => words(charged_bytes),
        }
    }

    fn is_full(&self) -> bool {
        !matches!(self.of, Collected::Process(_, stats) if stats.kind != CollectionKind::Full)
    }
}

/// Gathers the collections of all processes of a runtime, from any thread.
#[derive(Debug)]
pub struct Recorder {
    start: Instant,
    sender: Sender<Event>,
    receiver: Receiver<Event>,
}

impl Recorder {
    /// Starts the clock.
    pub fn start() -> Recorder {
        let (sender, receiver) = channel();
        Recorder { start: Instant::now(), sender, receiver }
    }

    /// What [`runtime::RuntimeOptions::observer`] takes.
    pub fn observer(&self) -> impl Fn(Pid, &CollectionStats) + Send + Sync + use<> {
        let (start, sender) = (self.start, self.sender.clone());
        // Sending fails only once the recording is over.
        move |pid, &stats| {
            _ = sender
                .send(Event { end: start.elapsed(), of: Collected::Process(pid.number(), stats) })
        }
    }

    /// Records a collection of the heap of mutable objects, which has just ended.
    pub fn objects(&self, stats: slot_arena::CollectionStats, charged_bytes: usize) {
        let of = Collected::Objects(stats, charged_bytes);
        _ = self.sender.send(Event { end: self.start.elapsed(), of });
    }

    /// The length of the recording, and its collections in the order of their ends.
    pub fn finish(self) -> (Duration, Vec<Event>) {
        let length = self.start.elapsed();
        let mut events: Vec<_> = self.receiver.try_iter().collect();
        events.sort_by_key(|event| event.end);
        (length, events)
    }
}

/// The counts and pauses, as `key=number` pairs.
pub fn summary(events: &[Event]) -> String {
    let mut pauses: Vec<_> = events.iter().map(Event::time).collect();
    pauses.sort_unstable();
    format!(
        "collections={} full={} peak_heap_words={} total_pause_us={:.1} longest_pause_us={:.1} p99_pause_us={:.1}",
        events.len(),
        events.iter().filter(|event| event.is_full()).count(),
        events.iter().map(Event::heap_words).max().unwrap_or(0),
        microseconds(pauses.iter().sum()),
        microseconds(percentile(&pauses, 100)),
        microseconds(percentile(&pauses, 99)),
    )
}

/// The least of the `sorted` times that `percent` of them do not exceed, or zero if there are none.
fn percentile(sorted: &[Duration], percent: u64) -> Duration {
    let rank = (sorted.len() as u64 * percent).div_ceil(100) as usize;
    sorted[..rank].last().copied().unwrap_or_default()
}

fn microseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e3
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentile_is_the_nearest_rank() {
        let times: Vec<_> = (1..=200).map(Duration::from_secs).collect();
        let of = |count, percent| percentile(&times[..count], percent).as_secs();
        assert_eq!(
            [of(200, 99), of(200, 100), of(10, 99), of(1, 99), of(0, 99)],
            [198, 200, 10, 1, 0]
        );
    }
}
