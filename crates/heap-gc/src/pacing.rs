//! Chooses the kind of a collection, and feeds the heap's numbers to the sizing rules.

use crate::sizing::{self, Before};
use crate::{CollectionKind, Heap, Stress, Trigger};

impl Heap {
    /// The window must be absorbed.
    pub(super) fn survey(&self, trigger: Trigger, root_slots: usize) -> Before {
        let own: usize = self.own_fragments().iter().map(|area| area.used).sum();
        let fresh = self.young.used - self.mark + own;
        let pins = self.pins.as_ref().map_or(0, |pins| pins.len());
        Before {
            min_heap: self.min_heap,
            block: self.young.capacity,
            used: self.used_words(),
            roots: root_slots.saturating_add(self.frame.live + pins),
            overflow: own.saturating_sub(self.received),
            busy: trigger == Trigger::BlockFull && self.received < fresh / 2,
        }
    }

    /// The words to obtain for a minor collection's block; `None` if it must be a full sweep.
    pub(super) fn minor_block(&self, trigger: Trigger, before: &Before) -> Option<usize> {
        let by_trigger = matches!(trigger, Trigger::Explicit | Trigger::Hibernate);
        let by_stress = match self.stress {
            Some(Stress::Full) => true,
            Some(Stress::Alternating) => self.minors_in_a_row > 0,
            Some(Stress::Minor) | None => false,
        };
        let old_is_full = self.old.capacity > 0 && self.old.free() < self.mark;
        if by_trigger
            || by_stress
            || old_is_full
            || self.pressure && self.pressure_needs_full
            || self.full_requested
            || self.minors_in_a_row >= self.fullsweep_after
            || self.is_tight()
        {
            return None;
        }
        let old =
            if self.old.capacity > 0 { self.old.capacity } else { sizing::old_area(self.mark) };
        let above_mark = before.used - self.old.used - self.mark;
        let block = before.after_minor(above_mark, old).max(self.young.capacity);
        let fits = |budget| block.saturating_add(old) <= sizing::budget_cap(0, budget);
        self.area_budget_words().is_none_or(fits).then_some(block)
    }

    /// The capacity for the new block, now that its survivors are known.
    pub(super) fn block_capacity(
        &self,
        kind: CollectionKind,
        trigger: Trigger,
        before: &Before,
    ) -> usize {
        let live = self.young.used;
        let wanted = match kind {
            _ if trigger == Trigger::Hibernate => live,
            CollectionKind::Full => before.after_full(live),
            CollectionKind::Minor => before.after_minor(live, self.old.capacity),
        };
        let cap =
            |budget: usize| sizing::budget_cap(live, budget.saturating_sub(self.old.capacity));
        wanted.min(self.area_budget_words().map_or(usize::MAX, cap))
    }
}
