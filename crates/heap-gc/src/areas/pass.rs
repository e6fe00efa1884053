//! One pass of a collection: obtains its memory, moves the live cells there and frees from-space.

use std::mem;

use heap_blocks::AllocError;
use heap_blocks::units::Words;
use off_heap::Generation;
use term_abi::{Word, word};

use super::chunks::Chunks;
use super::evacuate::{AtTop, Elsewhere, Evacuator};
use super::{Area, Areas, Memory};
use crate::host::{Roots, Stopped};
use crate::sizing;
use crate::span::{Span, Spanned};

/// All the memory that one pass needs. Nothing is allocated between obtaining it and the pass.
///
/// Invariant: `block` has room for every word that could go to it, and the old area, or `new_old`
/// if there is none, for the `promoted` words.
pub(crate) struct ToSpace<const MINOR: bool> {
    block: Area,
    new_old: Option<Area>,
    promoted: Words,
}

/// Tells where cells went, between a pass and the freeing of from-space.
pub(crate) struct Forwarding {
    young: Span,
    /// Cells that became old where they are.
    kept: Span,
}

impl Forwarding {
    pub(super) fn new(young: Span, kept: Span) -> Forwarding {
        Forwarding { young, kept }
    }

    /// Where a cell is now, if it survived.
    ///
    /// # Safety
    /// `cell` is a boxed cell that the pass could have moved.
    #[inline]
    pub(crate) unsafe fn of(&self, cell: *mut Word) -> Option<(*mut Word, Generation)> {
        if self.kept.contains(cell.addr()) {
            return Some((cell, Generation::Old));
        }
        // SAFETY: from-space is freed only after the borrow of `self` has ended.
        let copy = Some(unsafe { *cell }).filter(|&header| !word::is_header(header))?;
        let is_young = self.young.contains(copy);
        Some((word::boxed_cell(copy), if is_young { Generation::Young } else { Generation::Old }))
    }
}

impl Areas {
    /// For a minor collection, with a block of at least `wanted`. The old area has room for the
    /// mature words, unless there is none.
    #[inline]
    pub(crate) fn minor_space(&mut self, wanted: Words) -> Result<ToSpace<true>, AllocError> {
        let (fresh, promoted) = (self.extent().fresh(), self.mark);
        let block = Area::new(wanted.max(fresh), self.memory())?;
        let lacks_room = self.old.free() < promoted;
        assert!(
            !lacks_room || self.old.used() == Words(0),
            "a full old area needs a full collection"
        );
        let new_old = lacks_room.then(|| Area::new(sizing::old_area(promoted), self.memory()));
        Ok(ToSpace { block, new_old: new_old.transpose()?, promoted })
    }

    /// For a full collection, with a block of `wanted` if that can be had.
    pub(crate) fn full_space(&mut self, wanted: Words) -> Result<ToSpace<false>, AllocError> {
        let used = self.extent().used();
        let block = Area::new(wanted.max(used), self.memory()).or_else(|error| {
            let is_worth_it = sizing::may_fit_without(wanted - used, error);
            if is_worth_it { Area::new(used, self.memory()) } else { Err(error) }
        })?;
        Ok(ToSpace { block, new_old: None, promoted: Words(0) })
    }

    /// Sets the capacity of the block that a pass has just filled. That happens in place. If the block
    /// must be `exact`, or wastes most of its allocation, this also gives a block to copy it to; with
    /// no memory for one the survivors stay, since it is too late to fail.
    #[inline]
    pub(crate) fn resize_block(&mut self, capacity: Words, exact: bool) -> Option<ToSpace<true>> {
        self.young.resize_in_place(capacity);
        self.expose();
        let (allocation, capacity) = (self.young.allocation(), self.young.capacity());
        let should_move =
            sizing::worth_recopying(allocation, capacity) || exact && allocation > capacity;
        let memory = if exact { Memory::Exact } else { self.memory() };
        let block = should_move.then(|| Area::new(capacity, memory).ok())??;
        Some(ToSpace { block, new_old: None, promoted: Words(0) })
    }

    /// Moves the live cells to `space`, whose block becomes the young one. A `MINOR` pass promotes;
    /// any other also empties the old area. `outside` hears of each pointer that leaves the areas,
    /// and `sweep` runs while from-space is still there. The caller then [settles](Self::settle).
    pub(crate) fn pass<const MINOR: bool, R: Roots + ?Sized, T>(
        &mut self,
        ToSpace { mut block, new_old, promoted }: ToSpace<MINOR>,
        roots: &mut Stopped<'_, R>,
        outside: &mut dyn FnMut(Word),
        sweep: impl FnOnce(&Forwarding) -> T,
    ) -> T {
        self.absorb();
        new_old.into_iter().for_each(|old| self.old = old);
        let extent = self.extent();
        let to_block = extent.used() - promoted - extent.old * usize::from(MINOR);
        assert!(block.capacity() >= to_block && self.old.free() >= promoted, "the space is stale");
        let (own, adopted) = self.fragments.as_mut().map(|all| all.sorted()).unwrap_or_default();
        let chunks = self.chunks.as_deref().filter(|_| !MINOR).map_or(&[][..], Chunks::all);
        let mut evacuator = Evacuator::<MINOR, _> {
            block: self.young.span(),
            mature_bytes: promoted.bytes().0,
            old: self.old.span(),
            fragment: own.last().map(Area::span).unwrap_or_default(),
            elsewhere: &mut Elsewhere { own, adopted, chunks, outside },
            young_top: block.start(),
            promotion: AtTop { first: self.old.top(), top: self.old.top() },
        };
        // SAFETY: there is room for all of from-space, and each root is visited once. The scans start where the
        // copies do, and end at the tops of what they have written.
        unsafe {
            self.window.roots_to_rewrite().for_each(|slot| evacuator.slot(slot));
            roots.visit(|slot| evacuator.slot(slot));
            let (young_top, old_top) = evacuator.finish(block.start());
            block.set_top(young_top);
            self.old.set_top(old_top);
        }
        let (swept, memory) =
            (sweep(&Forwarding::new(block.span(), Span::default())), self.memory());

        self.fragments.iter_mut().for_each(|fragments| fragments.discard(memory));
        if !MINOR {
            mem::take(&mut self.old).discard(memory);
            self.chunks.take().into_iter().for_each(|chunks| chunks.discard(memory));
        }
        mem::replace(&mut self.young, block).discard(memory);
        self.mark = self.young.used();
        self.expose();
        swept
    }

    /// Charges the areas as the passes of a collection have left them.
    #[inline]
    pub(crate) fn settle(&mut self, will_idle: bool) {
        let capacity = |this: &Areas| (this.young.capacity() + this.old_sizes().1).bytes().0;
        if self.charge.resize(capacity(self)).is_err() {
            // Another heap took the room meanwhile. The live words were charged all along.
            self.young.resize_in_place(Words(0));
            self.old.resize_in_place(Words(0));
            self.charge.force_resize(capacity(self));
            self.expose();
        }
        self.fragments.take_if(|_| will_idle);
    }
}
