//! The part of buffers and pins in a heap with bounded pauses.

use heap_blocks::units::Words;
use off_heap::{Released, Trim};
use term_abi::Word;

use super::{External, Pins};
use crate::areas::{Areas, Chunks, Phase, Tenure};
use crate::host::{Roots, Stopped};

impl External {
    /// [`pass`](Self::pass) that promotes into chunks.
    pub(crate) fn tenure<R: Roots + ?Sized>(
        &mut self,
        areas: &mut Areas,
        space: Tenure,
        roots: &mut Stopped<'_, R>,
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
    pub(crate) fn sweep_step<R: ?Sized>(
        &mut self,
        chunks: &Chunks,
        _: &Stopped<'_, R>,
        work: &mut Words,
        trim: Trim,
    ) -> (Option<Released>, bool) {
        assert_eq!(chunks.phase(), Phase::Sweeping);
        let Some(held) = &mut self.held else { return (None, true) };
        let is_live = |cell: *const Word| chunks.is_visible(cell.addr()) == Some(true);
        // SAFETY: every old cell is in a chunk, and one that is not marked is never used again. The
        // heap is stopped, so no view of a bitstring is in use.
        let (released, is_done) = unsafe { held.list.sweep_step(work, trim, is_live) };
        held.pins.iter_mut().filter(|_| is_done).for_each(|pins| pins.keep_marked());
        (Some(released), is_done)
    }
}
