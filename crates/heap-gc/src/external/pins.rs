//! The parcels that a heap points into without copying them.
//!
//! A pin lasts until a full sweep finds no pointer into its parcel.

use hashbrown::HashSet;
use heap_blocks::{AllocError, Shared, try_box};
use term_abi::Word;

use crate::area::{Span, find};
use crate::{Heap, Parcel};

#[derive(Debug)]
struct Pin {
    parcel: Shared<Parcel>,
    weight_words: usize,
    reached: bool,
}

impl Pin {
    fn span(&self) -> Span {
        Span::of(self.parcel.as_words())
    }
}

#[derive(Debug, Default)]
pub(crate) struct Pins {
    pins: Vec<Pin>,
    /// The first address of each pinned parcel.
    starts: HashSet<usize>,
    /// The words of the pinned parcels themselves.
    words: usize,
    /// The weight of the retired parcels at the last count.
    retired_words: usize,
    /// The weight pinned since that count.
    uncounted_words: usize,
}

impl Pins {
    pub(crate) fn len(&self) -> usize {
        self.pins.len()
    }

    pub(crate) fn words(&self) -> usize {
        self.words
    }

    pub(crate) fn retired_words(&self) -> usize {
        self.retired_words
    }

    pub(crate) fn areas(&self) -> impl Iterator<Item = &[Word]> {
        self.pins.iter().map(|pin| pin.parcel.as_words())
    }

    pub(crate) fn count_retired(&mut self) {
        let retired = self.pins.iter().filter(|pin| pin.reached && pin.parcel.is_retired());
        self.retired_words = retired.fold(0, |sum, pin| sum.saturating_add(pin.weight_words));
        self.uncounted_words = 0;
    }

    /// Starts a full sweep.
    pub(crate) fn unmark(&mut self) {
        self.pins.sort_unstable_by_key(|pin| pin.span().start);
        self.pins.iter_mut().for_each(|pin| pin.reached = false);
    }

    /// Keeps the parcel that `address` is in, if any.
    pub(crate) fn mark(&mut self, address: usize) {
        if let Some(index) = find(&self.pins, address, Pin::span) {
            self.pins[index].reached = true;
        }
    }

    /// Ends a full sweep. Dropping a parcel can run host code, which can panic.
    pub(crate) fn drop_unmarked(&mut self) {
        self.pins.retain(|pin| {
            if !pin.reached {
                self.starts.remove(&pin.span().start);
                self.words -= pin.parcel.as_words().len();
            }
            pin.reached
        });
    }
}

impl Heap {
    /// Lets the heap point into `parcel`, and returns its term, which is not copied.
    ///
    /// # Safety
    /// The parcel's literals are this heap's too.
    pub unsafe fn pin(&mut self, parcel: &Shared<Parcel>) -> Result<Word, AllocError> {
        if parcel.as_words().is_empty() {
            return Ok(parcel.root());
        }
        let pins = match &mut self.pins {
            Some(pins) => pins,
            none => none.insert(try_box(Pins::default())?),
        };
        let start = parcel.as_words().as_ptr().addr();
        if pins.starts.contains(&start) {
            return Ok(parcel.root());
        }
        pins.pins.try_reserve(1)?;
        pins.starts.try_reserve(1).map_err(|_| AllocError::OutOfMemory)?;
        let weight_words = parcel.weight_words();
        pins.starts.insert(start);
        pins.pins.push(Pin { parcel: parcel.clone(), weight_words, reached: true });
        pins.words += parcel.as_words().len();
        pins.uncounted_words = pins.uncounted_words.saturating_add(weight_words);
        // Counting visits every pin, so it waits until as many words have been pinned.
        if pins.uncounted_words >= pins.len() {
            pins.count_retired();
            self.notice_pressure();
        }
        Ok(parcel.root())
    }
}
