//! The phases of a collection: choose its kind, obtain all its memory, move the live cells, settle
//! the sizes, and only then run host code.

mod evacuate;
mod pass;
mod policy;

use std::time::Instant;

use heap_blocks::AllocError;
use term_abi::layout::map_node;
use term_abi::{Kind, Shape, word};

pub(crate) use evacuate::copy_cell;

use crate::area::{Area, Fragments};
use crate::sizing::{self, Before};
use crate::{CollectionKind, CollectionStats, Heap, HeapError, Host, Roots, Trigger};

/// Which collection to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sweep {
    /// Whichever the heap wants, if any. This is what a safepoint runs.
    Wanted,
    /// A full sweep.
    Full,
    /// A full sweep into a block of exactly the live words, even below the minimum.
    Hibernate,
}

impl Heap {
    /// Collects, and reports what was done; `None` if there was nothing to do, as in a heap that
    /// has never allocated. Without memory for the collection the heap is left untouched.
    ///
    /// Values whose last handle died are dropped at the very end, with the heap whole.
    ///
    /// # Safety
    /// Every root is a term of this heap, and no reservation is open. Afterwards only the roots are.
    pub unsafe fn collect<R: Roots + ?Sized>(
        &mut self,
        sweep: Sweep,
        roots: &mut R,
        host: &impl Host,
    ) -> Result<Option<CollectionStats>, HeapError> {
        let trigger = match sweep {
            Sweep::Wanted => self.trigger(),
            Sweep::Full => Some(Trigger::Explicit),
            Sweep::Hibernate => Some(Trigger::Hibernate),
        };
        let Some(trigger) = trigger else { return Ok(None) };
        self.verify_under_stress(roots, host)?;
        if self.young.capacity + self.old.capacity == 0 && self.pins.is_none() {
            self.clear_requests();
            return Ok(None);
        }
        let started = Instant::now();
        self.absorb();
        let before = self.survey(trigger, roots.slots());
        let fragments_merged = self.fragments.as_deref().map_or(0, Fragments::len);
        let (old_before, off_heap_before) = (self.old.used, self.off_heap_words());

        let minor_block = self.minor_block(trigger, &before);
        // SAFETY: the caller's promise.
        let (kind, released) = unsafe {
            match minor_block {
                Some(words) => (CollectionKind::Minor, self.collect_minor(words, roots)?),
                None => (CollectionKind::Full, self.collect_fully(&before, roots)?),
            }
        };
        let capacity = self.block_capacity(kind, trigger, &before);
        // SAFETY: the roots were just rewritten to terms of this heap.
        unsafe { self.resize_block(capacity, sweep == Sweep::Hibernate, roots) };
        self.settle(kind, off_heap_before);

        let time = started.elapsed();
        self.collection_nanos += time.as_nanos() as u64;
        let stats = CollectionStats {
            kind,
            trigger,
            words_before: before.used,
            live_words: self.young.used + self.old.used,
            promoted_words: self.old.used.saturating_sub(old_before),
            block_words: self.young.capacity,
            old_words: self.old.capacity,
            fragments_merged,
            stack_capacity_words: roots.stack_capacity_words(),
            off_heap_words: self.off_heap_words(),
            time,
        };
        debug_assert!(kind == CollectionKind::Full || self.old_points_to_young().is_none());
        if kind == CollectionKind::Full {
            self.pins.iter_mut().for_each(|pins| pins.drop_unmarked());
            self.pins.take_if(|pins| pins.len() == 0);
        }
        drop(released);
        self.verify_under_stress(roots, host)?;
        if sweep == Sweep::Hibernate {
            self.fragments = None;
        }
        Ok(Some(stats))
    }

    /// Having no memory to verify with is no reason not to collect.
    fn verify_under_stress<R: Roots + ?Sized>(
        &self,
        roots: &mut R,
        host: &impl Host,
    ) -> Result<(), HeapError> {
        match self.stress.map(|_| self.verify(roots, host)) {
            Some(corrupt @ Err(HeapError::Corrupt(_))) => corrupt,
            _ => Ok(()),
        }
    }

    /// # Safety
    /// As for [`collect`](Self::collect).
    unsafe fn collect_minor<R: Roots + ?Sized>(
        &mut self,
        block_words: usize,
        roots: &mut R,
    ) -> Result<off_heap::Released, AllocError> {
        let block = Area::new(block_words, self.stress.is_none())?;
        if self.old.capacity == 0 && self.mark > 0 {
            self.old = Area::new(sizing::old_area(self.mark), self.stress.is_none())?;
        }
        // SAFETY: `minor_block` sized the block for all that is above the mark, and found room in
        // the old area for all that is below it.
        Ok(unsafe { self.pass::<true, R>(block, self.mark, roots) })
    }

    /// # Safety
    /// As for [`collect`](Self::collect).
    unsafe fn collect_fully<R: Roots + ?Sized>(
        &mut self,
        before: &Before,
        roots: &mut R,
    ) -> Result<off_heap::Released, AllocError> {
        let wanted =
            before.after_full(before.used).min(self.area_budget_words().unwrap_or(usize::MAX));
        let block = Area::new(wanted.max(before.used), self.stress.is_none())?;
        // SAFETY: the block has room for every used word.
        Ok(unsafe { self.pass::<false, R>(block, 0, roots) })
    }

    /// Sets the new block's capacity. That happens in place, unless the block must be `exact` or
    /// would waste most of its allocation. With no memory to move to, it happens in place anyway:
    /// the cells have moved once already, so it is too late to fail.
    ///
    /// # Safety
    /// A pass has just finished, with these roots.
    unsafe fn resize_block<R: Roots + ?Sized>(
        &mut self,
        capacity: usize,
        exact: bool,
        roots: &mut R,
    ) {
        let allocation = self.young.block.words();
        self.young.capacity = capacity.min(allocation).max(self.young.used);
        let capacity = self.young.capacity;
        if (sizing::worth_recopying(allocation, capacity) || exact && allocation > capacity)
            && let Ok(block) = Area::new(capacity, self.stress.is_none() && !exact)
        {
            // SAFETY: the block has room for the survivors. All survive again, so none is released.
            unsafe { self.pass::<true, R>(block, 0, roots) };
        }
    }

    /// Restores the heap's invariants, and sets what will make it want the next collection.
    fn settle(&mut self, kind: CollectionKind, off_heap_before: usize) {
        let bytes = |heap: &Heap| (heap.young.capacity + heap.old.capacity) * word::BYTES;
        if self.charge.resize(bytes(self)).is_err() {
            // Another heap took the room meanwhile. The live words were charged all along.
            (self.young.capacity, self.old.capacity) = (self.young.used, self.old.used);
            self.charge.force_resize(bytes(self));
        }
        self.mark = self.young.used;
        self.received = 0;
        self.pins.iter_mut().for_each(|pins| pins.count_retired());
        let survivors = self.off_heap_words();
        self.off_heap_limit = sizing::off_heap_limit(survivors, self.young.used, self.free_words());
        if kind == CollectionKind::Full {
            self.full_collections += 1;
            self.minors_in_a_row = 0;
            self.pressure_needs_full = false;
        } else {
            self.minor_collections += 1;
            self.minors_in_a_row = self.minors_in_a_row.saturating_add(1).min(u32::MAX - 1);
            if self.pressure {
                self.pressure_needs_full = survivors > off_heap_before / 2;
            }
        }
        if kind == CollectionKind::Full || self.pressure {
            self.settled_off_heap_limit = self.off_heap_limit;
        }
        self.expose();
        self.clear_requests();
        if sizing::off_heap_has_crept(survivors, self.settled_off_heap_limit) {
            (self.pressure, self.pressure_needs_full) = (true, true);
            self.refresh_wanted();
        }
    }

    fn clear_requests(&mut self) {
        (self.requested, self.full_requested, self.pressure) = (false, false, false);
        self.refresh_wanted();
    }

    /// Takes the token out of every edit word, so that tokens can be numbered afresh.
    pub fn clear_edit_tokens(&mut self) {
        for (_, words) in self.areas() {
            let (start, len) = (word::cell(words.as_ptr().expose_provenance()), words.len());
            let mut index = 0;
            while index < len {
                // SAFETY: the rest of the area is whole cells, borrowed only until one is measured.
                let rest = unsafe { std::slice::from_raw_parts(start.add(index), len - index) };
                let Some(Ok(cell)) = term_abi::walk(rest).next() else { break };
                if matches!(cell.shape, Shape::Boxed(Kind::TreeMap | Kind::MapNode)) {
                    // SAFETY: both kinds have this slot, and `&mut self` excludes other readers.
                    unsafe { *start.add(index + map_node::EDIT) &= map_node::LEAF_BIT };
                }
                index += cell.words;
            }
        }
    }
}
