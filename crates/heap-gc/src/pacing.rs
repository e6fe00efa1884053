//! When a heap collects by its own history, and which kind of collection it then runs.
//!
//! Invariant: `clock` is all that the heap had allocated, in cells and buffers, by its last
//! collection, and `clock_at_full` the same by its last full one.

use std::time::Duration;

use heap_blocks::units::{Bytes, Words};

use crate::areas::Extent;
use crate::options::{HeapOptions, Stress};
use crate::sizing::{HeapSize, Minimum, Pauses};
use crate::stats::{CollectionKind, Trigger};

/// The first and the greatest number of words that a heap allocates, for each word that a full
/// collection would have to copy or visit, before it runs one just to look for dead old data.
const PATIENCE: [u8; 2] = [8, 128];
/// It also allocates this much, so that a small heap keeps its generations.
const MIN_BETWEEN_FULL: Words = Words(1 << 20);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Request {
    None,
    Any,
    Full,
}

#[derive(Debug)]
pub(crate) struct Pacing {
    min_heap: HeapSize,
    /// 0 for the same.
    first_block: Words,
    clock: u64,
    clock_at_full: u64,
    minor_collections: u64,
    full_collections: u64,
    collection_nanos: u64,
    /// `u32::MAX` for never.
    fullsweep_after: u32,
    minors_in_a_row: u32,
    /// How often the process has waited since its last collection.
    waits: u16,
    patience: u8,
    stress: Option<Stress>,
    bounded_pauses: bool,
    request: Request,
}

impl Pacing {
    pub(crate) const NEW: Pacing = Pacing {
        min_heap: HeapSize::DEFAULT,
        first_block: Words(0),
        clock: 0,
        clock_at_full: 0,
        minor_collections: 0,
        full_collections: 0,
        collection_nanos: 0,
        fullsweep_after: u32::MAX,
        minors_in_a_row: 0,
        waits: 0,
        patience: PATIENCE[0],
        stress: None,
        bounded_pauses: false,
        request: Request::None,
    };

    /// The settings that are kept here. The rest are their defaults.
    pub(crate) fn options(&self) -> HeapOptions {
        HeapOptions {
            min_heap_words: self.min_heap.words().0,
            first_block_words: Some(self.first_block.0).filter(|&words| words > 0),
            fullsweep_after: Some(self.fullsweep_after).filter(|&count| count != u32::MAX),
            stress: self.stress,
            bounded_pauses: self.bounded_pauses,
            ..HeapOptions::default()
        }
    }

    #[inline]
    pub(crate) fn set_options(&mut self, options: &HeapOptions) {
        self.min_heap = HeapSize::holding(Words(options.min_heap_words));
        self.first_block = Words(options.first_block_words.unwrap_or(0));
        self.fullsweep_after = options.fullsweep_after.unwrap_or(u32::MAX);
        (self.stress, self.bounded_pauses) = (options.stress, options.bounded_pauses);
    }

    #[inline]
    pub(crate) fn minimum(&self) -> Minimum {
        Minimum { heap: self.min_heap.words(), first: self.first_block }
    }

    #[inline]
    pub(crate) fn pauses(&self) -> Option<Pauses> {
        self.bounded_pauses.then_some(if self.is_stressed() {
            Pauses::SMALLEST
        } else {
            Pauses::USUAL
        })
    }

    #[inline]
    pub(crate) fn is_stressed(&self) -> bool {
        self.stress.is_some()
    }

    #[inline]
    pub(crate) fn is_requested(&self) -> bool {
        self.request != Request::None
    }

    pub(crate) fn is_full_requested(&self) -> bool {
        self.request == Request::Full
    }

    #[inline]
    pub(crate) fn request(&mut self, request: Request) {
        self.request = self.request.max(request);
    }

    #[inline]
    pub(crate) fn note_wait(&mut self) {
        self.waits = self.waits.saturating_add(1);
    }

    pub(crate) fn waits(&self) -> usize {
        self.waits.into()
    }

    pub(crate) fn drop_request(&mut self) {
        self.request = Request::None;
    }

    /// The minor and the full collections so far, and their time.
    #[inline]
    pub(crate) fn history(&self) -> (u64, u64, Duration) {
        (self.minor_collections, self.full_collections, Duration::from_nanos(self.collection_nanos))
    }

    #[inline]
    pub(crate) fn collection_nanos(&self) -> u64 {
        self.collection_nanos
    }

    /// The bytes allocated in all, with `allocated` since the last collection.
    pub(crate) fn clock(&self, allocated: Bytes) -> u64 {
        self.clock.wrapping_add(allocated.0 as u64)
    }

    /// The words allocated since the last full collection.
    pub(crate) fn since_full(&self, allocated: Bytes) -> Words {
        let bytes = self.clock(allocated).wrapping_sub(self.clock_at_full);
        Words((bytes / size_of::<usize>() as u64).try_into().unwrap_or(usize::MAX))
    }

    /// Whether what was asked for, or the heap's settings, rule out a minor collection.
    pub(crate) fn calls_for_full(&self, trigger: Trigger) -> bool {
        let by_stress = match self.stress {
            Some(Stress::Full) => true,
            Some(Stress::Alternating) => self.minors_in_a_row > 0,
            Some(Stress::Minor) | None => false,
        };
        matches!(trigger, Trigger::Explicit | Trigger::Hibernate)
            || by_stress
            || self.request == Request::Full
    }

    /// Whether as many minor collections have run in a row as the settings allow.
    pub(crate) fn has_had_its_minors(&self) -> bool {
        self.minors_in_a_row >= self.fullsweep_after
    }

    /// Whether enough has been allocated to pay for a look at what only a full collection can free:
    /// the old area, and the `external` words of buffers and pins.
    pub(crate) fn is_full_overdue(
        &self,
        allocated: Bytes,
        extent: &Extent,
        roots: Words,
        external: Words,
    ) -> bool {
        let work = extent.old + extent.mature + roots;
        let due = (work * self.patience.into() + external).max(MIN_BETWEEN_FULL);
        self.since_full(allocated) >= due
    }

    /// A look that finds little dead makes the next one come later.
    pub(crate) fn learn_from_full(&mut self, was_overdue: bool, before: Words, after: Words) {
        if after <= before - before / 4 {
            self.patience = PATIENCE[0];
        } else if was_overdue {
            self.patience = self.patience.saturating_mul(2).min(PATIENCE[1]);
        }
    }

    /// Ends a collection, which has met any request. It `covered_all` if it was full or ended a cycle.
    #[inline]
    pub(crate) fn record(
        &mut self,
        kind: CollectionKind,
        covered_all: bool,
        allocated: Bytes,
        time: Duration,
    ) {
        (self.clock, self.request, self.waits) = (self.clock(allocated), Request::None, 0);
        self.collection_nanos += time.as_nanos() as u64;
        self.full_collections += u64::from(kind == CollectionKind::Full);
        self.minor_collections += u64::from(kind != CollectionKind::Full);
        self.minors_in_a_row = self.minors_in_a_row.saturating_add(1).min(u32::MAX - 1);
        if covered_all {
            (self.minors_in_a_row, self.clock_at_full) = (0, self.clock);
        }
    }
}
