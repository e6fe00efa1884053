//! The parcels that a heap points into without copying them.
//!
//! Invariant: `starts` and `words` describe exactly `pins`, and `charge` covers both tables. A pin
//! lasts until a full collection finds no pointer into its parcel.

use hashbrown::HashSet;
use heap_blocks::units::{Bytes, Words};
use heap_blocks::{Account, AllocError, Charge, Shared};
use term_abi::Word;

use crate::parcel::Parcel;
use crate::span::{ByAddress, Span, Spanned, position_in_sorted};

#[derive(Debug)]
struct Pin {
    /// Of the parcel, so that a search need not load that.
    span: Span,
    parcel: Shared<Parcel>,
    /// The parcel's words and those of its buffers.
    weight: Words,
    is_reached: bool,
    /// The same for a cycle of steps, which must not change that until it ends.
    is_marked: bool,
}

impl Spanned for Pin {
    fn span(&self) -> Span {
        self.span
    }
}

/// An entry in each table, of which the set is about half full, and the parcel's own fields, which
/// only the pin accounts for once it is retired.
const BYTES_EACH: usize = size_of::<Pin>() + 2 * size_of::<usize>() + size_of::<Parcel>() / 2;

#[derive(Debug)]
pub(crate) struct Pins {
    pins: ByAddress<Pin>,
    /// The first address of each pinned parcel.
    starts: HashSet<usize>,
    /// Of the pinned parcels themselves.
    words: Words,
    weight: Words,
    /// The weight of the retired parcels at the last count.
    retired: Words,
    /// The weight pinned since that count.
    uncounted: Words,
    charge: Charge,
}

impl Pins {
    pub(super) fn new(account: &Account) -> Pins {
        let (pins, starts, words, weight, retired, uncounted) = Default::default();
        Pins { pins, starts, words, weight, retired, uncounted, charge: Charge::empty(account) }
    }

    pub(crate) fn len(&self) -> usize {
        self.pins.as_slice().len()
    }

    pub(crate) fn words(&self) -> Words {
        self.words
    }

    pub(crate) fn weight(&self) -> Words {
        self.weight
    }

    pub(crate) fn charged(&self) -> Bytes {
        Bytes(self.charge.bytes())
    }

    pub(crate) fn parcels(&self) -> impl Iterator<Item = &Parcel> {
        self.pins.as_slice().iter().map(|pin| &*pin.parcel)
    }

    /// The cells of the parcel that holds `address`, among all or only those that the cycle has marked.
    pub(crate) fn around(&self, address: usize, only_marked: bool) -> Option<&[Word]> {
        let pin = self.pins.find(address).filter(|pin| pin.is_marked || !only_marked)?;
        Some(pin.parcel.as_words())
    }

    /// The weight of the parcels that only pins keep alive, as it is now.
    pub(crate) fn retired_now(&self) -> Words {
        let kept = self.pins.as_slice().iter().filter(|pin| pin.is_reached);
        kept.filter(|pin| pin.parcel.is_retired()).map(|pin| pin.weight).sum()
    }

    /// The same at the last count.
    pub(super) fn retired(&self) -> Words {
        self.retired
    }

    pub(super) fn count_retired(&mut self) {
        (self.retired, self.uncounted) = (self.retired_now(), Words(0));
    }

    #[inline]
    pub(super) fn has(&self, parcel: &Parcel) -> bool {
        self.starts.contains(&parcel.as_words().as_ptr().addr())
    }

    /// Adds a parcel that is not pinned yet.
    pub(super) fn add(&mut self, parcel: &Shared<Parcel>) -> Result<(), AllocError> {
        self.pins.reserve()?;
        self.starts.try_reserve(1).map_err(|_| AllocError::OutOfMemory)?;
        self.charge.resize(self.pins.capacity() * BYTES_EACH)?;
        let (span, weight) = (Span::of(parcel.as_words()), parcel.weight());
        self.starts.insert(span.start);
        self.pins.insert(Pin {
            span,
            parcel: parcel.clone(),
            weight,
            is_reached: true,
            is_marked: true,
        });
        self.words += Words(parcel.as_words().len());
        self.weight += weight;
        self.uncounted += weight;
        // Counting visits every pin, so it waits until as many words have been pinned.
        if self.uncounted.0 >= self.len() {
            self.count_retired();
        }
        Ok(())
    }

    /// Starts a full collection. The result keeps the parcel that an address is in, if any.
    pub(super) fn marker(&mut self) -> impl FnMut(Word) {
        let pins = self.pins.sorted();
        pins.iter_mut().for_each(|pin| pin.is_reached = false);
        |address| {
            position_in_sorted(pins, address).into_iter().for_each(|at| pins[at].is_reached = true)
        }
    }

    /// Starts a cycle of steps.
    pub(super) fn unmark(&mut self) {
        self.pins.sorted().iter_mut().for_each(|pin| pin.is_marked = false);
    }

    /// Keeps the parcel that `address` is in, if any, through this cycle.
    pub(super) fn mark(&mut self, address: usize) {
        self.pins.find_mut(address).into_iter().for_each(|pin| pin.is_marked = true);
    }

    /// Ends a cycle, as if a full collection had found what it did.
    pub(super) fn keep_marked(&mut self) {
        self.pins.sorted().iter_mut().for_each(|pin| pin.is_reached = pin.is_marked);
    }

    /// Ends a full collection. Dropping a parcel can run host code, which can panic.
    pub(super) fn drop_unmarked(&mut self) {
        self.pins.retain(|pin| {
            if !pin.is_reached {
                self.starts.remove(&pin.span.start);
                self.words -= Words(pin.parcel.as_words().len());
                self.weight -= pin.weight;
            }
            pin.is_reached
        });
        let (capacity, mut starts) = (self.pins.capacity(), HashSet::new());
        self.pins.shrink();
        if self.pins.capacity() < capacity && starts.try_reserve(self.pins.capacity()).is_ok() {
            starts.extend(self.starts.drain());
            self.starts = starts;
        }
        self.charge.force_resize(self.charge.bytes().min(self.pins.capacity() * BYTES_EACH));
    }
}
