//! The part of buffers and pins in a heap with bounded pauses.

use heap_blocks::units::Words;
use off_heap::{Released, Trim};
use term_abi::Word;

use super::{External, Pins};
use crate::areas::{Areas, Chunks, Tenure};
use crate::host::Roots;

impl External {
    /// [`pass`](Self::pass) that promotes into chunks.
    ///
    /// # Safety
    /// As for `pass`.
    pub(crate) unsafe fn tenure<R: Roots + ?Sized>(
        &mut self,
        areas: &mut Areas,
        space: Tenure,
        roots: &mut R,
        trim: Trim,
    ) -> Option<Released> {
        let list = self.held.as_mut().map(|held| &mut held.list);
        // SAFETY: the sweep visits the young cells, which the pass could move, and the copies stay. No
        // view of a bitstring outlives a collection.
        unsafe {
            areas.tenure(space, roots, |to| {
                list.map(|list| list.sweep_and_trim(false, trim, |cell| to.of(cell)))
            })
        }
    }

    pub(crate) fn begin_cycle(&mut self) {
        self.pins_mut().into_iter().for_each(Pins::unmark);
    }

    /// Keeps the pin that `address` is in, if any, through the cycle.
    #[inline]
    pub(crate) fn mark_pin(&mut self, address: usize) {
        self.pins_mut().into_iter().for_each(|pins| pins.mark(address));
    }

    /// Sets aside the cells that are old now, for [`sweep_step`](Self::sweep_step).
    pub(crate) fn begin_sweep(&mut self) {
        self.held.iter_mut().for_each(|held| held.list.begin_sweep_in_steps());
    }

    /// Releases the buffers of unmarked cells until `work` is used up, and says whether that was all.
    /// If so, the pins that were not marked are ready to be [dropped](Self::drop_unmarked_pins).
    ///
    /// # Safety
    /// The marks of this heap's `chunks` are complete, and no view of a bitstring is in use.
    pub(crate) unsafe fn sweep_step(
        &mut self,
        chunks: &Chunks,
        work: &mut Words,
        trim: Trim,
    ) -> (Option<Released>, bool) {
        let Some(held) = &mut self.held else { return (None, true) };
        let is_live = |cell: *const Word| chunks.is_visible(cell.addr()) == Some(true);
        // SAFETY: every old cell is in a chunk, and one that is not marked is never used again.
        let (released, is_done) = unsafe { held.list.sweep_step(work, trim, is_live) };
        held.pins.iter_mut().filter(|_| is_done).for_each(|pins| pins.keep_marked());
        (Some(released), is_done)
    }
}
