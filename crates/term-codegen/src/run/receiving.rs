//! What a task remembers of its receives.

use runtime::Marker;
use runtime::clock::Instant;

const MARKERS: usize = 8;

#[derive(Debug, Default)]
pub(crate) struct Receiving {
    /// When the present receive times out, once it has waited.
    pub(crate) deadline: Option<Instant>,
    /// The task has stopped in a wait.
    pub(crate) is_waiting: bool,
    markers: Vec<Named>,
    /// The number of the last marker, which fits a small integer on every target.
    last: u32,
}

#[derive(Clone, Copy, Debug)]
struct Named {
    number: u32,
    reference: Option<u64>,
    marker: Marker,
}

impl Receiving {
    /// Remembers a marker in the place of the oldest, and returns its number.
    pub(crate) fn remember(&mut self, marker: Marker) -> runtime::Result<u32> {
        if self.markers.len() == MARKERS {
            self.markers.remove(0);
        }
        self.markers.try_reserve_exact(1)?;
        self.last = (self.last + 1) % (1 << 27);
        self.markers.push(Named { number: self.last, reference: None, marker });
        Ok(self.last)
    }

    pub(crate) fn bind(&mut self, number: i64, reference: u64) {
        let named = self.markers.iter_mut().rfind(|named| i64::from(named.number) == number);
        named.into_iter().for_each(|named| named.reference = Some(reference));
    }

    pub(crate) fn by_number(&self, number: i64) -> Option<Marker> {
        self.markers
            .iter()
            .rfind(|named| i64::from(named.number) == number)
            .map(|named| named.marker)
    }

    pub(crate) fn by_reference(&self, reference: u64) -> Option<Marker> {
        self.markers
            .iter()
            .rfind(|named| named.reference == Some(reference))
            .map(|named| named.marker)
    }
}
