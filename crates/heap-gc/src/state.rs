//! The state of one heap.
//!
//! Invariants, which hold between calls:
//! - The used words of every area are well-formed cells whose traced slots are terms of the heap.
//! - The *window*, `frame.heap_top..frame.heap_limit`, is the free end of the young block or of the
//!   newest own fragment. That area's `used` lags behind until [`Heap::absorb`].
//! - A cell in the old area points to no young cell, and one below `mark` to none above it.
//! - The owning cells are exactly those on `off_heap`, and `charge` is the areas' capacity.

use std::time::Duration;
use std::{fmt, mem, slice};

use heap_blocks::{Account, AllocError, Charge};
use off_heap::{Holding, OffHeapList};
use term_abi::{FrameState, Word, word};

use crate::area::{Area, Fragments};
use crate::pins::Pins;
use crate::{AreaKind, HeapOptions, HeapStats, Stress, Trigger, sizing};

/// With fewer free words in the block, the window moves to the newest own fragment.
const MIN_WINDOW_WORDS: usize = 64;

/// A heap of terms. It allocates nothing until its first term does.
///
/// It starts with its [`FrameState`], whose heap top and limit are the ones that it allocates
/// from, so generated code and the library share one bump pointer.
#[repr(C)]
pub struct Heap {
    pub(crate) frame: FrameState,
    pub(crate) young: Area,
    /// The young words below this index have survived a collection.
    pub(crate) mark: usize,
    pub(crate) old: Area,
    pub(crate) fragments: Option<Box<Fragments>>,
    /// The words copied in from other heaps since the last collection.
    pub(crate) received: usize,
    pub(crate) off_heap: OffHeapList,
    pub(crate) off_heap_limit: usize,
    /// The limit as the last full sweep, or the last collection under pressure, set it.
    pub(crate) settled_off_heap_limit: usize,
    pub(crate) pins: Option<Box<Pins>>,
    pub(crate) charge: Charge,
    pub(crate) min_heap: usize,
    /// 0 for the minimum.
    pub(crate) first_block: usize,
    /// `usize::MAX` when there is none.
    pub(crate) budget: usize,
    pub(crate) minor_collections: u64,
    pub(crate) full_collections: u64,
    pub(crate) collection_nanos: u64,
    /// `u32::MAX` for never.
    pub(crate) fullsweep_after: u32,
    pub(crate) minors_in_a_row: u32,
    pub(crate) stress: Option<Stress>,
    pub(crate) window_in_fragment: bool,
    pub(crate) requested: bool,
    pub(crate) full_requested: bool,
    /// Buffers reached `off_heap_limit` since the last collection.
    pub(crate) pressure: bool,
    /// The last collection that pressure caused was minor and freed under half.
    pub(crate) pressure_needs_full: bool,
}

// SAFETY: the raw pointers name memory that the heap owns, or a stack that moves with its owner.
// Buffers and parcels are `Send + Sync`.
unsafe impl Send for Heap {}

impl Heap {
    /// An empty heap that charges `account`.
    #[inline]
    pub fn new(account: &Account, options: HeapOptions) -> Heap {
        let mut heap = Heap {
            frame: FrameState::new(),
            young: Area::default(),
            mark: 0,
            old: Area::default(),
            fragments: None,
            received: 0,
            off_heap: OffHeapList::new(),
            off_heap_limit: sizing::MIN_OFF_HEAP_WORDS,
            settled_off_heap_limit: sizing::MIN_OFF_HEAP_WORDS,
            pins: None,
            charge: Charge::empty(account),
            min_heap: 0,
            first_block: 0,
            budget: usize::MAX,
            minor_collections: 0,
            full_collections: 0,
            collection_nanos: 0,
            fullsweep_after: 0,
            minors_in_a_row: 0,
            stress: None,
            window_in_fragment: false,
            requested: false,
            full_requested: false,
            pressure: false,
            pressure_needs_full: false,
        };
        heap.set_options(options);
        heap
    }

    /// The settings in force.
    pub fn options(&self) -> HeapOptions {
        HeapOptions {
            min_heap_words: self.min_heap,
            first_block_words: Some(self.first_block).filter(|&words| words > 0),
            max_heap_bytes: Some(self.budget).filter(|&bytes| bytes != usize::MAX),
            fullsweep_after: Some(self.fullsweep_after).filter(|&count| count != u32::MAX),
            stress: self.stress,
        }
    }

    /// Changes the settings. Sizes follow at the next collection, which a lower budget requests.
    #[inline]
    pub fn set_options(&mut self, options: HeapOptions) {
        let budget = options.max_heap_bytes.unwrap_or(usize::MAX);
        self.full_requested |= budget < self.budget && self.young.capacity > 0;
        self.budget = budget;
        self.min_heap = sizing::heap_size(options.min_heap_words);
        self.first_block = options.first_block_words.unwrap_or(0);
        self.fullsweep_after = options.fullsweep_after.unwrap_or(u32::MAX);
        self.stress = options.stress;
        let cap = sizing::off_heap_limit(self.off_heap_words(), usize::MAX, self.free_words());
        self.off_heap_limit = self.off_heap_limit.min(cap);
        self.refresh_wanted();
    }

    /// The account that the heap charges.
    #[inline]
    pub fn account(&self) -> &Account {
        self.charge.account()
    }

    /// The state that generated code works on. Its stack fields are left to the caller.
    #[inline]
    pub fn frame_state(&self) -> &FrameState {
        &self.frame
    }

    /// The same, for writing.
    ///
    /// # Safety
    /// Of the heap's own fields only `heap_top` may change: forwards, up to `heap_limit`, over
    /// whole cells as for [`allocate`](Self::allocate). `live` stays at most the number of
    /// registers, and the live ones and a non-zero `failure` are terms of this heap.
    #[inline]
    pub unsafe fn frame_state_mut(&mut self) -> &mut FrameState {
        &mut self.frame
    }

    /// Whether [`Sweep::Wanted`](crate::Sweep::Wanted) has work to do. This is one load.
    #[inline(always)]
    pub fn wants_collection(&self) -> bool {
        self.frame.collection_wanted != 0
    }

    /// Asks for a collection of any kind at the next safepoint.
    pub fn request_collection(&mut self) {
        self.requested = true;
        self.refresh_wanted();
    }

    /// Asks for a full sweep at the next safepoint.
    pub fn request_full_sweep(&mut self) {
        self.full_requested = true;
        self.refresh_wanted();
    }

    /// Why a collection is wanted, if one is.
    #[inline]
    pub(crate) fn trigger(&self) -> Option<Trigger> {
        let fragments = self.fragments.as_deref();
        if self.requested || self.full_requested {
            Some(Trigger::Requested)
        } else if self.pressure {
            Some(Trigger::OffHeap)
        } else if fragments.is_some_and(|all| !all.own.is_empty()) {
            Some(Trigger::BlockFull)
        } else if fragments.is_some_and(|all| all.adopted_words >= self.young.capacity.max(1)) {
            Some(Trigger::Messages)
        } else {
            self.stress.map(|_| Trigger::Stress)
        }
    }

    #[inline]
    pub(crate) fn refresh_wanted(&mut self) {
        self.frame.collection_wanted = usize::from(self.trigger().is_some());
    }

    pub(crate) fn own_fragments(&self) -> &[Area] {
        self.fragments.as_ref().map_or(&[], |all| &all.own)
    }

    pub(crate) fn newest_fragment(&mut self) -> Option<&mut Area> {
        self.fragments.as_mut()?.own.last_mut()
    }

    /// Brings the `used` of the window's area up to date.
    #[inline]
    pub(crate) fn absorb(&mut self) {
        let (top, in_fragment) = (self.frame.heap_top, self.window_in_fragment);
        if let Some(area) = self.newest_fragment().filter(|_| in_fragment) {
            area.used = area.used_at(top);
        } else if self.young.capacity > 0 {
            self.young.used = self.young.used_at(top);
        }
    }

    /// Opens the window on the area that the next allocations should use.
    #[inline]
    pub(crate) fn expose(&mut self) {
        let fragment = self.own_fragments().last().filter(|_| self.young.free() < MIN_WINDOW_WORDS);
        let area = fragment.unwrap_or(&self.young);
        let window = (area.top(), area.start().wrapping_add(area.capacity), fragment.is_some());
        (self.frame.heap_top, self.frame.heap_limit, self.window_in_fragment) = window;
    }

    /// The used words of an area, with those that the window has advanced over.
    pub(crate) fn words_of<'a>(&self, area: &'a Area) -> &'a [Word] {
        let window = match self.own_fragments().last() {
            Some(newest) if self.window_in_fragment => newest,
            _ => &self.young,
        };
        if !std::ptr::eq(area, window) || area.capacity == 0 {
            return area.words();
        }
        // SAFETY: the words below the window's top are written.
        unsafe { slice::from_raw_parts(area.start(), area.used_at(self.frame.heap_top)) }
    }

    /// The used words of each area. `term_abi::walk` lists their cells.
    pub fn areas(&self) -> impl Iterator<Item = (AreaKind, &[Word])> {
        let own = self.own_fragments().iter().map(|area| (AreaKind::Fragment, area));
        let adopted = self.fragments.iter().flat_map(|all| &all.adopted);
        [(AreaKind::Old, &self.old), (AreaKind::Young, &self.young)]
            .into_iter()
            .chain(own)
            .chain(adopted.map(|area| (AreaKind::Adopted, area)))
            .map(|(kind, area)| (kind, self.words_of(area)))
            .filter(|(_, words)| !words.is_empty())
    }

    /// The words in use in all areas, dead or alive.
    pub fn used_words(&self) -> usize {
        let own: usize = self.own_fragments().iter().map(|area| self.words_of(area).len()).sum();
        let adopted = self.fragments.as_ref().map_or(0, |all| all.adopted_words);
        self.words_of(&self.young).len() + self.old.used + own + adopted
    }

    /// The number of collections so far. While it stands still, no cell has moved.
    #[inline]
    pub fn collections(&self) -> u64 {
        self.minor_collections + self.full_collections
    }

    /// The buffers that the heap holds, largest first.
    pub fn holdings(&self) -> Result<Vec<Holding>, AllocError> {
        self.off_heap.holdings()
    }

    /// The heap's sizes and history.
    pub fn stats(&self) -> HeapStats {
        let fragments = self.fragments.as_deref();
        HeapStats {
            used_words: self.used_words(),
            block_words: self.young.capacity,
            old_words: self.old.capacity,
            fragment_words: fragments.map_or(0, |all| all.own_capacity() + all.adopted_words),
            fragments: fragments.map_or(0, Fragments::len),
            off_heap_bytes: self.off_heap.held_bytes(),
            charged_bytes: self.charged_bytes(),
            minor_collections: self.minor_collections,
            full_collections: self.full_collections,
            collection_time: Duration::from_nanos(self.collection_nanos),
        }
    }

    /// The words that count towards the off-heap limit.
    #[inline]
    pub(crate) fn off_heap_words(&self) -> usize {
        let retired = self.pins.as_ref().map_or(0, |pins| pins.retired_words());
        self.off_heap.held_bytes().div_ceil(word::BYTES).saturating_add(retired)
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        // SAFETY: no cell survives.
        let released = unsafe { self.off_heap.sweep(true, |_| None) };
        if self.stress.is_some() {
            self.absorb();
            mem::take(&mut self.young).discard(true);
            mem::take(&mut self.old).discard(true);
            self.fragments.iter_mut().for_each(|all| all.discard(true));
        }
        drop(released);
    }
}

impl fmt::Debug for Heap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Heap").field(&self.stats()).finish()
    }
}
