//! The phases of a collection: choose its kind, obtain all its memory, move the live cells, settle
//! the sizes, and only then run host code.

use std::time::Instant;

use heap_blocks::AllocError;
use heap_blocks::units::{Bytes, Words};
use off_heap::{Released, Trim};

use crate::areas::Extent;
use crate::budget::Findings;
use crate::check;
use crate::error::HeapError;
use crate::external::Pins;
use crate::host::{Host, Roots};
use crate::sizing::{self, Before};
use crate::state::{Heap, Parts};
use crate::stats::{CollectionKind, CollectionStats, Trigger};

/// Which collection to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sweep {
    /// Whichever the heap wants, if any. This is what a safepoint runs.
    Wanted,
    /// A full collection.
    Full,
    /// A full collection into a block of exactly the live words, even below the minimum.
    Hibernate,
}

impl Heap {
    /// Collects, and reports what was done; `None` if there was nothing to do, as in a heap that
    /// has never allocated. Without memory for the collection the heap is left untouched, and wants
    /// no other until it has grown again.
    ///
    /// Resources whose last cell died are dropped at the very end, with the heap whole.
    ///
    /// # Safety
    /// Every root is a term of this heap, and no reservation is open. Afterwards only the roots are.
    pub unsafe fn collect<R: Roots + ?Sized>(
        &mut self,
        sweep: Sweep,
        roots: &mut R,
        host: &impl Host,
    ) -> Result<Option<CollectionStats>, HeapError> {
        let parts = &mut *self.change();
        let trigger = match sweep {
            Sweep::Wanted => parts.trigger(),
            Sweep::Full => Some(Trigger::Explicit),
            Sweep::Hibernate => Some(Trigger::Hibernate),
        };
        let Some(trigger) = trigger else { return Ok(None) };
        verify_under_stress(parts, roots, host)?;
        if parts.areas.charged() == Bytes(0) && parts.external.pins().is_none() {
            parts.pacing.drop_request();
            return Ok(None);
        }
        // SAFETY: the roots are this heap's, and nothing else is used afterwards.
        let outcome = unsafe { Collection::new(parts, trigger, roots.slots()).run(parts, roots) };
        let (stats, released) = outcome.inspect_err(|_| {
            if sweep == Sweep::Wanted {
                // Trying again at every safepoint would only make the heap crawl to its end.
                parts.pacing.drop_request();
                parts.areas.excuse();
                parts.external.excuse();
            }
        })?;
        if stats.kind == CollectionKind::Full {
            parts.external.drop_unmarked_pins();
        } else {
            debug_assert!(check::old_pointer_to_young(&parts.areas).is_none());
        }
        drop(released);
        verify_under_stress(parts, roots, host)?;
        Ok(Some(stats))
    }

    /// Takes the token out of every edit word, so that tokens can be numbered afresh.
    pub fn clear_edit_tokens(&mut self) {
        self.change().areas.clear_local_bits();
    }
}

/// Having no memory to verify with is no reason not to collect.
fn verify_under_stress<R: Roots + ?Sized>(
    parts: &Parts,
    roots: &mut R,
    host: &impl Host,
) -> Result<(), HeapError> {
    match parts.pacing.is_stressed().then(|| check::verify(parts, roots, host)) {
        Some(corrupt @ Err(HeapError::Corrupt(_))) => corrupt,
        _ => Ok(()),
    }
}

/// What is known before a collection.
struct Collection {
    trigger: Trigger,
    started: Instant,
    extent: Extent,
    sizes: Before,
    external: Words,
    /// In cells and buffers, since the last collection.
    allocated: Bytes,
    is_full_overdue: bool,
}

impl Collection {
    #[inline]
    fn new(parts: &Parts, trigger: Trigger, root_slots: usize) -> Collection {
        let (extent, window, pins) =
            (parts.areas.extent(), parts.areas.window(), parts.external.pins());
        let roots = Words(root_slots) + Words(window.frame().live + pins.map_or(0, Pins::len));
        let (external, allocated) =
            (parts.external.words(), (extent.fresh() + parts.external.fresh()).bytes());
        let freeable = external + pins.map_or(Words(0), Pins::words);
        let sizes = Before {
            min_heap: parts.pacing.minimum().heap,
            block: extent.block,
            used: extent.used(),
            roots,
            overflow: extent.overflow - window.received(),
            busy: trigger == Trigger::BlockFull
                && window.received() < (extent.fresh() - extent.adopted) / 2,
        };
        let is_full_overdue = (extent.old > Words(0) || pins.is_some())
            && parts.pacing.is_full_overdue(allocated, &extent, roots, freeable);
        Collection {
            trigger,
            started: Instant::now(),
            extent,
            sizes,
            external,
            allocated,
            is_full_overdue,
        }
    }

    /// The words to obtain for a minor collection's block; `None` if it must be a full one.
    #[inline]
    fn minor_block(&self, parts: &Parts) -> Option<Words> {
        let Extent { block, mature, old, old_capacity, .. } = self.extent;
        let has_old = old_capacity > Words(0);
        // Buffers must have paid for copying the old area before they can have it copied.
        let by_buffers =
            parts.external.calls_for_full() && parts.pacing.since_full(self.allocated) >= old;
        let room = parts.room();
        if parts.pacing.calls_for_full(self.trigger)
            || has_old && old_capacity - old < mature
            || by_buffers
            || self.is_full_overdue
            || room.is_tight()
        {
            return None;
        }
        let old_area = if has_old { old_capacity } else { sizing::old_area(mature) };
        let block = self.sizes.after_minor(self.extent.fresh(), old_area).max(block);
        let fits = |budget| block + old_area <= sizing::budget_cap(Words(0), budget);
        room.for_areas().is_none_or(fits).then_some(block)
    }

    /// # Safety
    /// As for [`Heap::collect`].
    unsafe fn run<R: Roots + ?Sized>(
        self,
        parts: &mut Parts,
        roots: &mut R,
    ) -> Result<(CollectionStats, Option<Released>), AllocError> {
        let (fragments_merged, _) = parts.areas.fragments();
        let (will_idle, now) =
            (self.trigger == Trigger::Hibernate, parts.pacing.clock(self.allocated));
        let trim = match self.trigger {
            Trigger::Hibernate => Trim::All,
            Trigger::Explicit => Trim::Stalled(now),
            _ => Trim::Idle(now),
        };
        let (minor_block, most) = (self.minor_block(parts), parts.room().for_areas());
        let Parts { areas, external, .. } = parts;
        let (kind, released) = if let Some(block) = minor_block {
            let space = areas.minor_space(block)?;
            // SAFETY: the space has just been obtained, and the roots are this heap's.
            (CollectionKind::Minor, unsafe { external.pass(areas, space, roots, trim) })
        } else {
            let wanted = self.sizes.after_full(self.sizes.used).min(most.unwrap_or(Words::MAX));
            let space = areas.full_space(wanted)?;
            // SAFETY: the space has just been obtained, and the roots are this heap's.
            (CollectionKind::Full, unsafe { external.pass(areas, space, roots, trim) })
        };
        let capacity = self.review(parts, kind);
        let space = parts.areas.resize_block(capacity, will_idle);
        let passes = 1 + usize::from(space.is_some());
        if let Some(space) = space {
            // SAFETY: the roots were just rewritten. All cells survive again, so none is released.
            unsafe { parts.external.pass(&mut parts.areas, space, roots, Trim::Nothing) };
        }
        parts.areas.settle(will_idle);
        let after = parts.areas.extent();
        let work = sizing::collection_work(after.young, self.sizes.roots);
        parts.external.settle(kind, self.external, work, parts.room());
        let time = self.started.elapsed();
        parts.pacing.record(kind, self.allocated, time);
        let promoted = after.old - self.extent.old;
        let stats = CollectionStats {
            kind,
            trigger: self.trigger,
            words_before: self.sizes.used.0,
            live_words: after.used().0,
            promoted_words: promoted.0,
            copied_words: (promoted + after.young * passes).0,
            visited: (self.sizes.roots * passes).0.saturating_add(fragments_merged),
            block_words: after.block.0,
            old_words: after.old_capacity.0,
            fragments_merged,
            stack_capacity_words: roots.stack_capacity_words(),
            off_heap_words: parts.external.words().0,
            time,
        };
        Ok((stats, released))
    }

    /// Tells the parts what survived, and returns the capacity for the new block.
    #[inline]
    fn review(&self, parts: &mut Parts, kind: CollectionKind) -> Words {
        parts.external.count_retired();
        let after = parts.areas.extent();
        let held = after.used() + parts.external.words();
        let held_after_last = self.sizes.used + self.external - self.allocated.words();
        if kind == CollectionKind::Full {
            parts.pacing.learn_from_full(self.is_full_overdue, held_after_last, held);
        }
        let found = Findings {
            live: after.used().bytes() + parts.external.budgeted(),
            growth: (held - held_after_last).bytes(),
            allocated: self.allocated,
            roots: self.sizes.roots,
            was_wanted: !matches!(self.trigger, Trigger::Explicit | Trigger::Hibernate),
        };
        parts.budget.review(&found, parts.room());
        let wanted = match kind {
            _ if self.trigger == Trigger::Hibernate => after.young,
            CollectionKind::Full => self.sizes.after_full(after.young),
            CollectionKind::Minor => self.sizes.after_minor(after.young, after.old_capacity),
        };
        let cap = |budget| sizing::budget_cap(after.young, budget - after.old_capacity);
        wanted.min(parts.room().for_areas().map_or(Words::MAX, cap))
    }
}
