//! The phases of one collection: choose its kind, obtain all its memory, move the live cells, take a
//! step if there is a cycle, and settle the sizes.

use heap_blocks::AllocError;
use heap_blocks::clock::Instant;
use heap_blocks::units::{Bytes, Words};
use off_heap::{Released, Trim};

use super::steps::{self, Stepped};
use crate::areas::{Extent, Phase};
use crate::budget::Findings;
use crate::external::Pins;
use crate::host::{Roots, Stopped};
use crate::pacing::Request;
use crate::sizing::{self, Before, Pauses};
use crate::state::Parts;
use crate::stats::{CollectionKind, CollectionStats, Trigger};

/// How the live cells move.
enum Way {
    /// To a block of this size, and the old area.
    Minor(Words),
    /// To a block of this size, and the chunks.
    Tenure(Words, Pauses),
    Full,
}

/// How much of the heap a collection would go through. See [`Heap::outlook`](crate::Heap::outlook).
#[doc(hidden)] // For the workspace's own crates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outlook {
    /// The young generation, and perhaps a step of a cycle that is under way.
    Minor,
    /// That, and a cycle is due to begin, as it will under [`Sweep::Step`](crate::Sweep::Step).
    Cycle,
    /// All of it.
    Full,
    /// All of it, because that was requested, as it is when an allocation is refused.
    Requested,
}

/// What is known before a collection.
pub(super) struct Collection {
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
    pub(super) fn new(parts: &Parts, trigger: Trigger, root_slots: usize) -> Collection {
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
            waits: parts.pacing.waits(),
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

    /// Whether something calls for a look at the old generation, which a cycle can give as well.
    #[inline]
    fn is_old_due(&self, parts: &Parts) -> bool {
        // Buffers must have paid for going through the old generation before they can call for that.
        let is_paid = || parts.pacing.since_full(self.allocated) >= self.extent.old;
        self.is_full_overdue
            || self.trigger == Trigger::Step
            || parts.pacing.has_had_its_minors()
            || parts.external.calls_for_full() && is_paid()
    }

    /// `block`, within what bounded pauses allow for these survivors.
    #[inline]
    fn capped(&self, parts: &Parts, block: Words, survivors: Words) -> Words {
        let cap =
            |pauses: Pauses| pauses.block_cap(survivors, self.sizes.roots, self.sizes.min_heap);
        parts.pacing.pauses().map_or(block, |pauses| block.min(cap(pauses)))
    }

    #[inline]
    fn way(&self, parts: &Parts) -> Way {
        let (Extent { block, mature, old, old_capacity, .. }, room) = (self.extent, parts.room());
        let (chunks, fresh) = (parts.areas.chunks(), self.extent.fresh());
        let in_steps = parts.pacing.pauses().filter(|pauses| match chunks {
            Some(all) => {
                all.phase() != Phase::Resting
                    || !pauses.should_compact(old + mature, old_capacity, all.count())
            }
            None => pauses.needs_chunks(old + mature),
        });
        let old_after = match in_steps {
            _ if parts.pacing.calls_for_full(self.trigger) || room.is_tight() => return Way::Full,
            Some(pauses) => old_capacity + parts.areas.next_chunk(pauses),
            None if chunks.is_some() || self.is_old_due(parts) => return Way::Full,
            None if old_capacity == Words(0) => sizing::old_area(mature),
            None if old_capacity - old < mature => return Way::Full,
            None => old_capacity,
        };
        let block = self.capped(parts, self.sizes.after_minor(fresh, old_after).max(block), fresh);
        match in_steps {
            _ if room.for_areas().is_some_and(|most| block + old_after > most / 2) => Way::Full,
            Some(pauses) => Way::Tenure(block, pauses),
            None => Way::Minor(block),
        }
    }

    /// Whether this would be a full collection, or would or could begin a cycle.
    pub(super) fn outlook(&self, parts: &Parts) -> Outlook {
        let (phase, (used, live)) =
            parts.areas.chunks().map(|all| (all.phase(), all.growth())).unwrap_or_default();
        match self.way(parts) {
            Way::Full if parts.pacing.is_full_requested() => Outlook::Requested,
            Way::Full => Outlook::Full,
            Way::Tenure(_, pauses)
                if phase == Phase::Resting
                    && (pauses
                        .is_cycle_due(used.max(self.extent.old) + self.extent.mature, live)
                        || self.is_old_due(parts)) =>
            {
                Outlook::Cycle
            }
            Way::Minor(_) | Way::Tenure(..) => Outlook::Minor,
        }
    }

    /// The step that what was allocated pays for.
    #[inline(never)]
    fn step<R: Roots + ?Sized>(
        &self,
        parts: &mut Parts,
        roots: &mut Stopped<'_, R>,
        pauses: Pauses,
        trim: Trim,
    ) -> Stepped {
        let (used, live) = parts.areas.chunks().map(|chunks| chunks.growth()).unwrap_or_default();
        // Cells that became old where they are cost no time, so they pay only as a full block would.
        let promoted = (used - self.extent.old).min(pauses.idle_step());
        let buffers = self.allocated.words() - self.extent.fresh();
        let mut work = pauses.step(promoted, self.extent.fresh(), buffers, self.external, live);
        if self.trigger == Trigger::Step {
            work = work.max(pauses.idle_step());
        }
        let may_begin = pauses.is_cycle_due(used, live) || self.is_old_due(parts);
        steps::step(parts, roots, work, may_begin, trim)
    }

    #[inline(always)]
    pub(super) fn run<R: Roots + ?Sized>(
        mut self,
        parts: &mut Parts,
        roots: &mut Stopped<'_, R>,
    ) -> Result<(CollectionStats, [Option<Released>; 2]), AllocError> {
        let (fragments_merged, _) = parts.areas.fragments();
        let (will_idle, now) =
            (self.trigger == Trigger::Hibernate, parts.pacing.clock(self.allocated));
        let trim = match self.trigger {
            Trigger::Hibernate => Trim::All,
            Trigger::Explicit => Trim::Stalled(now),
            _ => Trim::Idle(now),
        };
        let (way, most) = (self.way(parts), parts.room().for_areas());
        let Parts { areas, external, .. } = parts;
        let (kind, released) = match way {
            Way::Minor(block) => {
                let space = areas.minor_space(block)?;
                (CollectionKind::Minor, external.pass(areas, space, roots, trim))
            }
            Way::Tenure(block, pauses) => {
                let space = areas.tenure_space(block, pauses)?;
                (CollectionKind::Minor, external.tenure(areas, space, roots, trim))
            }
            Way::Full => {
                self.sizes.roots += Words(roots.widen());
                let wanted = self.sizes.after_full(self.sizes.used);
                let space = areas.full_space(wanted.min(most.unwrap_or(Words::MAX)))?;
                (CollectionKind::Full, external.pass(areas, space, roots, trim))
            }
        };
        let promoted = parts.areas.extent().old - self.extent.old;
        let (stepped, copied_old) = match way {
            Way::Tenure(_, pauses) => {
                let is_copied = !pauses.keeps_in_place(self.extent.mature);
                (self.step(parts, roots, pauses, trim), promoted * usize::from(is_copied))
            }
            _ => (Stepped::default(), promoted),
        };
        let covered_all = kind == CollectionKind::Full || stepped.ended_cycle;
        let capacity = self.review(parts, kind, covered_all);
        let space = parts.areas.resize_block(capacity, will_idle);
        let passes = 1 + usize::from(space.is_some());
        if let Some(space) = space {
            // All cells survive again, so none is released.
            parts.external.pass(&mut parts.areas, space, roots, Trim::Nothing);
        }
        parts.areas.settle(will_idle);
        let after = parts.areas.extent();
        let work = sizing::collection_work(after.young, self.sizes.roots);
        parts.external.settle(covered_all, self.external, work, parts.room());
        let time = self.started.elapsed();
        parts.pacing.record(kind, covered_all, self.allocated, time);
        if stepped.gave_up {
            parts.pacing.request(Request::Full);
        }
        let stats = CollectionStats {
            kind,
            trigger: self.trigger,
            words_before: self.sizes.used.0,
            live_words: after.used().0,
            promoted_words: promoted.0,
            copied_words: (copied_old + after.young * passes).0,
            step_words: stepped.work.0,
            ended_cycle: stepped.ended_cycle,
            visited: (self.sizes.roots * passes).0.saturating_add(fragments_merged),
            block_words: after.block.0,
            old_words: after.old_capacity.0,
            fragments_merged,
            stack_capacity_words: roots.stack_capacity_words(),
            off_heap_words: parts.external.words().0,
            time,
        };
        Ok((stats, [released, stepped.released]))
    }

    /// Tells the parts what survived, and returns the capacity for the new block.
    #[inline]
    fn review(&self, parts: &mut Parts, kind: CollectionKind, covered_all: bool) -> Words {
        parts.external.count_retired();
        let after = parts.areas.extent();
        let held = after.used() + parts.external.words();
        let held_after_last = self.sizes.used + self.external - self.allocated.words();
        if covered_all {
            parts.pacing.learn_from_full(self.is_full_overdue, held_after_last, held);
        }
        let found = Findings {
            live: after.used().bytes() + parts.external.budgeted(),
            growth: (held - held_after_last).bytes(),
            allocated: self.allocated,
            roots: self.sizes.roots,
            was_wanted: !matches!(
                self.trigger,
                Trigger::Explicit | Trigger::Hibernate | Trigger::Step
            ),
        };
        parts.budget.review(&found, parts.room());
        let wanted = match kind {
            _ if self.trigger == Trigger::Hibernate => after.young,
            CollectionKind::Full => self.sizes.after_full(after.young),
            CollectionKind::Minor => self.sizes.after_minor(after.young, after.old_capacity),
        };
        let wanted = self.capped(parts, wanted, after.young);
        let cap = |budget| sizing::budget_cap(after.young, budget - after.old_capacity);
        wanted.min(parts.room().for_areas().map_or(Words::MAX, cap))
    }
}
