//! What a heap keeps alive outside its areas, buffers and pinned parcels, and the pressure to
//! collect that this causes.
//!
//! Invariant: the heap's owning cells are exactly those on `list`. `is_pressed` says that the words
//! held have reached `limit` since the last collection.

mod pins;

use heap_blocks::units::{Bytes, Words};
use heap_blocks::{Account, AllocError, Shared, try_box};
use off_heap::{Bits, Chain, OffHeapList, Released, Trim};
pub(crate) use pins::Pins;
use term_abi::Word;

use crate::areas::{Areas, Forwarding, ToSpace};
use crate::budget::Room;
use crate::host::Roots;
use crate::parcel::Parcel;
use crate::sizing::{self, Survivors};
use crate::stats::CollectionKind;

#[derive(Debug)]
pub(crate) struct External {
    list: OffHeapList,
    pins: Option<Box<Pins>>,
    /// The words held after the last collection.
    survivors: Words,
    limit: Words,
    /// Minor collections count dead old buffers as survivors, so frequent ones keep `limit` ahead of
    /// those for ever. More survivors than this call for a full one.
    creep_limit: Words,
    is_pressed: bool,
    /// The last collection that pressure caused was minor and freed under half.
    needs_full: bool,
}

impl External {
    pub(crate) const NEW: External = External {
        list: OffHeapList::new(),
        pins: None,
        survivors: Words(0),
        limit: sizing::MIN_OFF_HEAP,
        creep_limit: Words(2 * sizing::MIN_OFF_HEAP.0),
        is_pressed: false,
        needs_full: false,
    };

    #[inline]
    pub(crate) fn list(&self) -> &OffHeapList {
        &self.list
    }

    #[inline]
    pub(crate) fn pins(&self) -> Option<&Pins> {
        self.pins.as_deref()
    }

    #[inline]
    pub(crate) fn is_pressed(&self) -> bool {
        self.is_pressed
    }

    pub(crate) fn calls_for_full(&self) -> bool {
        self.is_pressed && self.needs_full
    }

    /// The words that count towards the limit: buffers, and pinned parcels that are retired.
    #[inline]
    pub(crate) fn words(&self) -> Words {
        Bytes(self.list.held_bytes()).words() + self.retired()
    }

    /// Those that were added since the last collection.
    pub(crate) fn fresh(&self) -> Words {
        self.words() - self.survivors
    }

    #[inline]
    fn retired(&self) -> Words {
        self.pins().map_or(Words(0), Pins::retired)
    }

    /// Runs `add`, and notices if that has taken the words held to their limit.
    fn adding<T>(&mut self, add: impl FnOnce(&mut External) -> T) -> T {
        let (before, outcome) = (self.words(), add(self));
        self.is_pressed |= self.words() > before && self.words() >= self.limit;
        outcome
    }

    /// Lists the cells of `chain`, if there is room for their buffers and `beside` more.
    pub(crate) fn attach(
        &mut self,
        chain: &mut Chain,
        room: Room,
        beside: Bytes,
    ) -> Result<(), AllocError> {
        self.adding(|this| this.list.attach(chain, |added| room.check(beside + Bytes(added))))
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
        // SAFETY: the list is that of the bitstring's heap.
        self.adding(|this| unsafe { this.list.grow(bitstring, more, |added| room.check(added)) })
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
        self.adding(|this| match &mut this.pins {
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
    ///
    /// # Safety
    /// As for [`Areas::pass`], and the areas are this heap's.
    pub(crate) unsafe fn pass<const MINOR: bool, R: Roots + ?Sized>(
        &mut self,
        areas: &mut Areas,
        space: ToSpace<MINOR>,
        roots: &mut R,
        trim: Trim,
    ) -> Released {
        let mut mark = self.pins.as_deref_mut().filter(|_| !MINOR).map(Pins::marker);
        let mut outside = |address| mark.iter_mut().for_each(|mark| mark(address));
        // SAFETY: the cells that the sweep visits are those of from-space, and the copies stay. No
        // view of a bitstring outlives a collection.
        unsafe {
            areas.pass(space, roots, &mut outside, |to: &Forwarding| {
                self.list.sweep_and_trim(!MINOR, trim, |cell| to.of(cell))
            })
        }
    }

    /// Counts the parcels that have been retired since, as a collection does once it has marked them.
    pub(crate) fn count_retired(&mut self) {
        self.pins.iter_mut().for_each(|pins| pins.count_retired());
    }

    /// Sets what will cause pressure next, after a collection that began with `before` words held.
    pub(crate) fn settle(&mut self, kind: CollectionKind, before: Words, work: Words, room: Room) {
        let (was_pressed, is_full) = (self.is_pressed, kind == CollectionKind::Full);
        let survivors =
            Survivors { all: self.words(), own: self.list.own_share().words() + self.retired() };
        self.survivors = survivors.all;
        self.limit = survivors.limit(work, room.free_words());
        if is_full || was_pressed {
            self.needs_full = !is_full && survivors.all > before / 2;
            self.creep_limit = survivors.creep_limit(self.limit);
        }
        self.is_pressed = survivors.all > self.creep_limit;
        self.needs_full |= self.is_pressed;
    }

    /// Lets the pressure wait until an eighth more is held, after a collection that could not run.
    pub(crate) fn excuse(&mut self) {
        if std::mem::take(&mut self.is_pressed) {
            self.limit = self.words() + self.words() / 8;
        }
    }

    /// Ends a full collection. This can run host code.
    pub(crate) fn drop_unmarked_pins(&mut self) {
        self.pins.iter_mut().for_each(|pins| pins.drop_unmarked());
        self.pins.take_if(|pins| pins.len() == 0);
    }

    /// Releases every buffer.
    ///
    /// # Safety
    /// The heap's cells are still there, and are never used again.
    #[inline]
    pub(crate) unsafe fn release(&mut self) -> Released {
        // SAFETY: no cell survives, so none has to stay anywhere.
        unsafe { self.list.sweep(true, |_| None) }
    }
}
