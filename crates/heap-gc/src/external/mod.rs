//! What a heap keeps alive outside its areas, buffers and pinned parcels, and the pressure to
//! collect that this causes.
//!
//! Invariant: the heap's owning cells are exactly those on `list`. `is_pressed` says that the words
//! held have reached `limit` since the last collection.

mod cycle;
mod pins;

use heap_blocks::units::{Bytes, Words};
use heap_blocks::{Account, AllocError, Shared, try_box};
use off_heap::{Bits, Chain, OffHeapList, Released, Trim};
pub(crate) use pins::Pins;
use term_abi::Word;

use crate::areas::{Areas, Forwarding, ToSpace};
use crate::budget::Room;
use crate::host::{Roots, Stopped};
use crate::parcel::Parcel;
use crate::sizing::{self, Survivors};

/// It is two words until the heap holds something, since many never do.
#[derive(Debug)]
pub(crate) struct External {
    held: Option<Box<Held>>,
    limit: Words,
}

#[derive(Debug)]
struct Held {
    list: OffHeapList,
    pins: Option<Box<Pins>>,
    /// What the heap's owner holds elsewhere under the same budget.
    beside: Bytes,
    /// The words held after the last collection.
    survivors: Words,
    /// Minor collections count dead old buffers as survivors, so frequent ones keep the limit ahead
    /// of those for ever. More survivors than this call for a full one.
    creep_limit: Words,
    is_pressed: bool,
    /// The last collection that pressure caused was minor and freed under half.
    needs_full: bool,
}

impl External {
    pub(crate) const NEW: External = External { held: None, limit: sizing::MIN_OFF_HEAP };

    #[inline]
    pub(crate) fn list(&self) -> Option<&OffHeapList> {
        self.held.as_ref().map(|held| &held.list)
    }

    /// The size of all the buffers on the list.
    #[inline]
    pub(crate) fn buffers(&self) -> Bytes {
        Bytes(self.list().map_or(0, OffHeapList::held_bytes))
    }

    /// The size of those that count against the budget.
    #[inline]
    pub(crate) fn budgeted(&self) -> Bytes {
        self.held.as_ref().map_or(Bytes(0), |held| held.list.budgeted() + held.beside)
    }

    pub(crate) fn set_beside(&mut self, bytes: Bytes) -> Result<(), AllocError> {
        self.adding(|held| {
            held.beside = bytes;
            Ok(())
        })
    }

    #[inline]
    pub(crate) fn pins(&self) -> Option<&Pins> {
        self.held.as_ref()?.pins.as_deref()
    }

    #[inline]
    pub(crate) fn is_pressed(&self) -> bool {
        self.held.as_ref().is_some_and(|held| held.is_pressed)
    }

    pub(crate) fn calls_for_full(&self) -> bool {
        self.held.as_ref().is_some_and(|held| held.is_pressed && held.needs_full)
    }

    /// The words that count towards the limit: buffers, and pinned parcels that are retired.
    #[inline]
    pub(crate) fn words(&self) -> Words {
        self.held.as_deref().map_or(Words(0), Held::words)
    }

    /// Those that were added since the last collection.
    #[inline]
    pub(crate) fn fresh(&self) -> Words {
        self.held.as_ref().map_or(Words(0), |held| held.words() - held.survivors)
    }

    /// Runs `add`, and notices if that has taken the words held to their limit.
    fn adding<T>(
        &mut self,
        add: impl FnOnce(&mut Held) -> Result<T, AllocError>,
    ) -> Result<T, AllocError> {
        let held = match &mut self.held {
            Some(held) => held,
            none => none.insert(try_box(Held {
                list: OffHeapList::new(),
                pins: None,
                beside: Bytes(0),
                survivors: Words(0),
                creep_limit: self.limit * 2,
                is_pressed: false,
                needs_full: false,
            })?),
        };
        let (before, outcome) = (held.words(), add(held));
        held.is_pressed |= held.words() > before && held.words() >= self.limit;
        outcome
    }

    /// Lists the cells of `chain`, if there is room for their buffers and `beside` more.
    pub(crate) fn attach(
        &mut self,
        chain: &mut Chain,
        room: Room,
        beside: Bytes,
    ) -> Result<(), AllocError> {
        self.adding(|held| held.list.attach(chain, |added| room.check(beside + Bytes(added))))
    }

    /// See [`OffHeapList::grow`].
    ///
    /// # Safety
    /// `bitstring` is a bitstring of this heap.
    pub(crate) unsafe fn grow(
        &mut self,
        bitstring: Word,
        more: Bits<'_>,
        room: Room,
    ) -> Result<bool, AllocError> {
        if self.held.is_none() {
            return Ok(false);
        }
        // SAFETY: the list is that of the bitstring's heap.
        self.adding(|held| unsafe { held.list.grow(bitstring, more, |added| room.check(added)) })
    }

    #[inline]
    pub(crate) fn has_pinned(&self, parcel: &Parcel) -> bool {
        self.pins().is_some_and(|pins| pins.has(parcel))
    }

    pub(crate) fn pin(
        &mut self,
        parcel: &Shared<Parcel>,
        account: &Account,
    ) -> Result<(), AllocError> {
        self.adding(|held| match &mut held.pins {
            Some(pins) => pins.add(parcel),
            none => none.insert(try_box(Pins::new(account))?).add(parcel),
        })
    }

    /// Keeps the limit within half of what a new budget leaves.
    #[inline]
    pub(crate) fn fit_limit(&mut self, room: Room) {
        if let Some(free) = room.free_words() {
            self.limit = self.limit.min(self.words() + free / 2);
        }
    }

    /// Runs a pass over `areas`, and sweeps the list. A full one also marks the pins.
    pub(crate) fn pass<const MINOR: bool, R: Roots + ?Sized>(
        &mut self,
        areas: &mut Areas,
        space: ToSpace<MINOR>,
        roots: &mut Stopped<'_, R>,
        trim: Trim,
    ) -> Option<Released> {
        let (list, pins) = self.held.as_mut().map(|held| (&mut held.list, &mut held.pins)).unzip();
        let mut mark = pins.and_then(Option::as_deref_mut).filter(|_| !MINOR).map(Pins::marker);
        let mut outside = |address| mark.iter_mut().for_each(|mark| mark(address));
        // SAFETY: the cells that the sweep visits are those of from-space, and the copies stay. No
        // view of a bitstring outlives a collection.
        unsafe {
            areas.pass(space, roots, &mut outside, |to: &Forwarding| {
                list.map(|list| list.sweep_and_trim(!MINOR, trim, |cell| to.of(cell)))
            })
        }
    }

    fn pins_mut(&mut self) -> Option<&mut Pins> {
        self.held.as_mut()?.pins.as_deref_mut()
    }

    /// Counts the parcels that have been retired since, as a collection does once it has marked them.
    #[inline]
    pub(crate) fn count_retired(&mut self) {
        self.pins_mut().into_iter().for_each(Pins::count_retired);
    }

    /// Sets what will cause pressure next, after a collection that began with `before` words held.
    #[inline]
    pub(crate) fn settle(&mut self, covered_all: bool, before: Words, work: Words, room: Room) {
        let own = |held: &Held| held.list.own_share().words() + held.retired();
        let survivors =
            Survivors { all: self.words(), own: self.held.as_deref().map_or(Words(0), own) };
        self.limit = survivors.limit(work, room.free_words());
        let Some(held) = &mut self.held else { return };
        held.survivors = survivors.all;
        if covered_all || held.is_pressed {
            held.needs_full = !covered_all && survivors.all > before / 2;
            held.creep_limit = survivors.creep_limit(self.limit);
        }
        held.is_pressed = survivors.all > held.creep_limit;
        held.needs_full |= held.is_pressed;
    }

    /// Lets the pressure wait until an eighth more is held, after a collection that could not run.
    pub(crate) fn excuse(&mut self) {
        if self.held.as_mut().is_some_and(|held| std::mem::take(&mut held.is_pressed)) {
            self.limit = self.words() + self.words() / 8;
        }
    }

    /// Ends a full collection. This can run host code.
    pub(crate) fn drop_unmarked_pins(&mut self) {
        self.pins_mut().into_iter().for_each(Pins::drop_unmarked);
        self.held.iter_mut().for_each(|held| _ = held.pins.take_if(|pins| pins.len() == 0));
        self.held.take_if(|held| {
            held.pins.is_none()
                && held.beside == Bytes(0)
                && held.list.chains().all(Chain::is_empty)
        });
    }

    /// Releases every buffer.
    ///
    /// # Safety
    /// The heap's cells are still there, and are never used again.
    #[inline]
    pub(crate) unsafe fn release(&mut self) -> Option<Released> {
        // SAFETY: no cell survives, so none has to stay anywhere.
        self.held.as_mut().map(|held| unsafe { held.list.sweep(true, |_| None) })
    }
}

impl Held {
    #[inline]
    fn retired(&self) -> Words {
        self.pins.as_deref().map_or(Words(0), Pins::retired)
    }

    #[inline]
    fn words(&self) -> Words {
        Bytes(self.list.held_bytes()).words() + self.retired()
    }
}
