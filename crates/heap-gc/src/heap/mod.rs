//! What the owner of a [`Heap`] can do with it. This file has its settings and figures.

mod allocate;
mod beside;
mod binaries;
mod collect;
mod collection;
mod intake;
mod source;
mod steps;

use std::fmt;

pub use allocate::Reservation;
pub use collect::Sweep;
pub use collection::Outlook;
use heap_blocks::units::{Bytes, Words};
use heap_blocks::{Account, AllocError};
pub use intake::Foreign;
use off_heap::{Chain, Holding};
pub use source::{DEFAULT_MAX_COPY_WORDS, Source};
use term_abi::{FrameState, Word};

use crate::areas::{AreaKind, Memory, Phase};
use crate::check;
use crate::error::{Corruption, HeapError};
use crate::external::Pins;
use crate::host::{Host, Roots};
use crate::options::HeapOptions;
use crate::pacing::Request;
use crate::state::Heap;
use crate::stats::HeapStats;

impl Heap {
    /// An empty heap that charges `account`.
    #[inline]
    pub fn new(account: &Account, options: HeapOptions) -> Heap {
        let mut heap = Heap::empty(account);
        heap.set_options(options);
        heap
    }

    /// The settings in force.
    pub fn options(&self) -> HeapOptions {
        let (limit, max_live_percent) = self.parts().budget.settings();
        let max_heap_bytes = limit.map(|Bytes(bytes)| bytes);
        HeapOptions { max_heap_bytes, max_live_percent, ..self.parts().pacing.options() }
    }

    /// Changes the settings. Sizes follow at the next collection, which a lower budget requests.
    #[inline]
    pub fn set_options(&mut self, options: HeapOptions) {
        let parts = &mut *self.change();
        let is_lower =
            parts.budget.set(options.max_heap_bytes.map(Bytes), options.max_live_percent);
        if is_lower && parts.areas.has_block() {
            parts.pacing.request(Request::Full);
        }
        parts.pacing.set_options(&options);
        parts.areas.set_memory(options.stress.map_or(Memory::Cached, |_| Memory::Poisoned));
        parts.external.fit_limit(parts.room());
    }

    /// The account that the heap charges.
    #[inline]
    pub fn account(&self) -> &Account {
        self.parts().areas.account()
    }

    /// The state that generated code works on. Its stack fields are left to the caller.
    #[inline]
    pub fn frame_state(&self) -> &FrameState {
        self.parts().areas.window().frame()
    }

    /// The same, for writing.
    ///
    /// # Safety
    /// Of the heap's own fields only `heap_top` may change: forwards, up to `heap_limit`, over
    /// whole cells as for [`allocate`](Self::allocate). `live` stays at most the number of
    /// registers, and the live ones and a non-zero `failure` are terms of this heap.
    #[inline]
    pub unsafe fn frame_state_mut(&mut self) -> &mut FrameState {
        // SAFETY: the rules above are those that keep the window inside its area.
        unsafe { self.window().frame_mut() }
    }

    /// Whether [`Sweep::Wanted`] has work to do. This is one load.
    #[inline(always)]
    pub fn wants_collection(&self) -> bool {
        self.frame_state().collection_wanted != 0
    }

    /// Asks for a collection of any kind at the next safepoint.
    pub fn request_collection(&mut self) {
        self.change().pacing.request(Request::Any);
    }

    /// Asks for a full collection at the next safepoint.
    pub fn request_full_sweep(&mut self) {
        self.change().pacing.request(Request::Full);
    }

    /// Whether a quarter of the budget is charged. Collections are then full ones.
    #[inline]
    pub fn is_tight(&self) -> bool {
        self.parts().room().is_tight()
    }

    /// The used words of each area. `term_abi::walk` lists their cells.
    ///
    /// ```
    /// # let account = heap_blocks::Account::new(None)?;
    /// # let mut heap = heap_gc::Heap::new(&account, Default::default());
    /// heap.bitstring(&[off_heap::Bits::new(b"text").unwrap()])?;
    /// let cells = heap.areas().flat_map(|(_, words)| term_abi::walk(words));
    /// assert_eq!(Vec::from_iter(cells.map(|cell| cell.unwrap().shape.name())), ["heap_binary"]);
    /// # Ok::<(), heap_gc::HeapError>(())
    /// ```
    pub fn areas(&self) -> impl Iterator<Item = (AreaKind, &[Word])> {
        self.parts().areas.iter()
    }

    /// Whether `term` points into the heap's own areas, as opposed to a literal or a pinned parcel.
    #[inline]
    pub fn owns(&self, term: Word) -> bool {
        self.may_overwrite(term) || self.parts().areas.is_in_chunk(term)
    }

    /// Whether an owned update may consume the cell of `term`: it is the heap's own, and not among
    /// old cells that are [collected in steps](HeapOptions::bounded_pauses), whose slots must stay.
    #[inline]
    pub fn may_overwrite(&self, term: Word) -> bool {
        self.parts().areas.movable_around(term).is_some()
    }

    /// Whether a cycle of steps has begun and not yet given all its memory back.
    pub fn is_in_cycle(&self) -> bool {
        self.parts().areas.chunks().is_some_and(|chunks| chunks.phase() != Phase::Resting)
    }

    /// The words in use in all areas, dead or alive.
    pub fn used_words(&self) -> usize {
        self.parts().areas.extent().used().0
    }

    /// The capacity of all areas, which the account is charged for.
    #[doc(hidden)] // For the workspace's own crates.
    #[inline]
    pub fn area_bytes(&self) -> usize {
        self.parts().areas.charged().0
    }

    /// The size of the buffers that the heap's own cells hold, each counted once.
    #[doc(hidden)] // For the workspace's own crates.
    #[inline]
    pub fn buffer_bytes(&self) -> usize {
        self.parts().external.buffers().0
    }

    /// What the account is charged for the table of pins.
    #[doc(hidden)] // For the workspace's own crates.
    #[inline]
    pub fn pin_table_bytes(&self) -> usize {
        self.parts().external.pins().map_or(0, |pins| pins.charged().0)
    }

    /// The number of collections so far. While it stands still, no cell has moved.
    #[inline]
    pub fn collections(&self) -> u64 {
        let (minor, full, _) = self.parts().pacing.history();
        minor + full
    }

    /// The time that they took together, in nanoseconds.
    #[doc(hidden)] // For the workspace's own crates.
    #[inline]
    pub fn collection_nanos(&self) -> u64 {
        self.parts().pacing.collection_nanos()
    }

    /// The heap's sizes and history. This visits each pin.
    pub fn stats(&self) -> HeapStats {
        let parts = self.parts();
        let (extent, (fragments, fragment_words)) = (parts.areas.extent(), parts.areas.fragments());
        let (minor_collections, full_collections, collection_time) = parts.pacing.history();
        let pinned =
            |size: fn(&Pins) -> Words| parts.external.pins().map_or(Words(0), size).bytes();
        HeapStats {
            used_words: extent.used().0,
            block_words: extent.block.0,
            old_words: extent.old_capacity.0,
            fragment_words: fragment_words.0,
            fragments,
            off_heap_bytes: (Bytes(self.buffer_bytes()) + pinned(Pins::retired_now)).0,
            pinned_bytes: pinned(Pins::weight).0,
            charged_bytes: parts.room().charged().0,
            minor_collections,
            full_collections,
            collection_time,
        }
    }

    /// The buffers and pinned parcels that the heap holds, largest first. All that a cell can reach
    /// counts as in view.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory to count with.
    pub fn holdings(&self) -> Result<Vec<Holding>, AllocError> {
        check::holdings(self.parts())
    }

    /// The same, with only what the roots reach in view, and with the buffers of the `unread` messages
    /// that wait for this heap. It takes time linear in the live data.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory to count with.
    #[doc(hidden)] // For the workspace's own crates.
    pub fn live_holdings<'c, R: Roots + ?Sized>(
        &self,
        roots: &mut R,
        unread: impl IntoIterator<Item = &'c Chain>,
    ) -> Result<Vec<Holding>, AllocError> {
        check::live_holdings(self.parts(), roots, unread)
    }

    /// Checks cheaply that `term` looks like a term of this heap: an immediate that the host
    /// issued, or a pointer into an area that the heap may read, to a word of the right sort.
    ///
    /// This cannot see a pointer into the middle of a cell, or a stale one whose memory is in use
    /// again; [`admit_exactly`](Self::admit_exactly) can.
    ///
    /// # Errors
    /// The [`Corruption`] says why it does not look like one.
    pub fn admit(&self, term: Word, host: &impl Host) -> Result<(), Corruption> {
        check::admit(self.parts(), term, host)
    }

    /// Proves that `term` is a term of this heap, and that it reaches no map which an owned update
    /// has consumed. This takes time linear in the size of its area. It trusts the slots of the
    /// heap's own cells, which [`verify`](Self::verify) checks.
    ///
    /// ```
    /// # let account = heap_blocks::Account::new(None)?;
    /// # let mut heap = heap_gc::Heap::new(&account, Default::default());
    /// let term = heap.bitstring(&[off_heap::Bits::new(b"text").unwrap()])?;
    /// assert!(heap.admit_exactly(term, &()).is_ok());
    /// assert!(heap.admit_exactly(term + term_abi::word::BYTES, &()).is_err());
    /// # Ok::<(), heap_gc::HeapError>(())
    /// ```
    ///
    /// # Errors
    /// `Corrupt` if it is no such term, and `Alloc` if there is no memory to check with.
    pub fn admit_exactly(&self, term: Word, host: &impl Host) -> Result<(), HeapError> {
        check::admit_exactly(self.parts(), term, host)
    }

    /// Checks that every area is whole cells in their one form, that each traced slot and root
    /// names the start of a cell that the heap may read, that no old cell points to a young one,
    /// and that the off-heap list and the charges match the cells.
    ///
    /// The order of a map's keys is the host's, and is not checked here.
    ///
    /// # Errors
    /// `Corrupt` for the first fault, and `Alloc` if there is no memory to check with.
    pub fn verify<R: Roots + ?Sized>(
        &self,
        roots: &mut R,
        host: &impl Host,
    ) -> Result<(), HeapError> {
        check::verify(self.parts(), roots, host)
    }
}

impl fmt::Debug for Heap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Heap").field(&self.stats()).finish()
    }
}
