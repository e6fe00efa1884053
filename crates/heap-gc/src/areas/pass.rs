//! One pass: moves the live cells to a new block, sweeps the off-heap list and frees from-space.

use std::mem;

use off_heap::Released;
use term_abi::{REGISTERS, word};

use super::evacuate::{Elsewhere, Evacuator, moved};
use crate::area::{Area, Span};
use crate::{Heap, Roots};

impl Heap {
    /// Makes `block` the young block. A `MINOR` pass promotes the first `mature` young words; any
    /// other also empties the old area. The window and the charge are left for the caller to set.
    ///
    /// # Safety
    /// The roots are terms of this heap, and its window is absorbed. `block` and the old area have
    /// room for all the words that could go to them.
    pub(super) unsafe fn pass<const MINOR: bool, R: Roots + ?Sized>(
        &mut self,
        mut block: Area,
        mature: usize,
        roots: &mut R,
    ) -> Released {
        let mut pins = self.pins.as_deref_mut().filter(|_| !MINOR);
        pins.iter_mut().for_each(|pins| pins.unmark());
        let mut elsewhere = Elsewhere { own: &[], adopted: &[], pins };
        if let Some(fragments) = &mut self.fragments {
            fragments.adopted.sort_unstable_by_key(Area::start);
            (elsewhere.own, elsewhere.adopted) = (&fragments.own, &fragments.adopted);
        }
        let mut evacuator = Evacuator::<MINOR> {
            block: self.young.span(),
            mature_bytes: mature * word::BYTES,
            old: self.old.span(),
            fragment: elsewhere.own.last().map_or(Span::default(), Area::span),
            elsewhere: &mut elsewhere,
            young_top: block.start(),
            old_top: self.old.top(),
        };

        let frame = &mut self.frame;
        let failure = Some(&mut frame.failure).filter(|failure| **failure != 0);
        // SAFETY: each root is a term of the heap and is visited once; the scan starts where the
        // copies do.
        let (young_top, old_top) = unsafe {
            let registers = frame.x[..frame.live.min(REGISTERS)].iter_mut();
            registers.chain(failure).for_each(|slot| evacuator.slot(slot));
            roots.visit(|slot| evacuator.slot(slot));
            evacuator.finish(block.start(), self.old.top())
        };
        block.used = block.used_at(young_top);
        self.old.used = self.old.used_at(old_top);

        let promoted_to = if MINOR { self.old.span() } else { Span::default() };
        // SAFETY: the pass has finished, and from-space is still there.
        let released = unsafe { self.off_heap.sweep(!MINOR, |cell| moved(cell, promoted_to)) };

        let stress = self.stress.is_some();
        self.fragments.iter_mut().for_each(|fragments| fragments.discard(stress));
        if !MINOR {
            mem::take(&mut self.old).discard(stress);
        }
        mem::replace(&mut self.young, block).discard(stress);
        released
    }
}
