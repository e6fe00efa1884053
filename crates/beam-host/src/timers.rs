//! The timers that have not fired. They fire in the order of their deadlines, and of their starts among equals,
//! whichever task the scheduler wakes first.

use std::collections::BTreeMap;
use std::time::Instant;

use hashbrown::HashMap;
use runtime::MessageBuffer;
use term_signals::{Destination, Ref};
use tokio::task::AbortHandle;

pub(crate) struct Timer {
    pub(crate) reference: Ref,
    pub(crate) to: Destination,
    pub(crate) message: MessageBuffer,
    /// It sleeps until the deadline.
    pub(crate) task: AbortHandle,
}

/// A deadline, and the number of the start.
type Place = (Instant, u64);

#[derive(Default)]
pub(crate) struct Timers {
    places: HashMap<Ref, Place>,
    queue: BTreeMap<Place, Timer>,
    started: u64,
}

impl Timers {
    pub(crate) fn add(&mut self, at: Instant, timer: Timer) {
        self.started += 1;
        self.places.insert(timer.reference, (at, self.started));
        self.queue.insert((at, self.started), timer);
    }

    pub(crate) fn get(&self, reference: Ref) -> Option<(Instant, &Timer)> {
        let place = self.places.get(&reference)?;
        Some((place.0, self.queue.get(place)?))
    }

    /// Takes out a timer, and stops its task.
    pub(crate) fn remove(&mut self, reference: Ref) -> Option<Timer> {
        self.queue.remove(&self.places.remove(&reference)?).inspect(|timer| timer.task.abort())
    }

    /// Removes the first timer, unless it is due after `time`.
    pub(crate) fn next_due(&mut self, time: Instant) -> Option<Timer> {
        let (_, first) = self.queue.first_key_value().filter(|((at, _), _)| *at <= time)?;
        self.remove(first.reference)
    }

    pub(crate) fn clear(&mut self) {
        std::mem::take(self).queue.values().for_each(|timer| timer.task.abort());
    }
}
