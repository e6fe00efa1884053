//! Starts a collection, and runs host code only once it is over.

use heap_blocks::units::Bytes;

use super::collection::Collection;
use crate::check;
use crate::error::HeapError;
use crate::host::{Host, Roots, Stopped};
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
    /// A minor collection and a step of a cycle, which it begins if none is [under
    /// way](Heap::is_in_cycle). A heap that is not collected in steps runs a full collection.
    Step,
}

impl Heap {
    /// Collects, and reports what was done; `None` if there was nothing to do, as in a heap that
    /// has never allocated.
    ///
    /// Resources whose last cell died are dropped at the very end, with the heap whole.
    ///
    /// # Errors
    /// `Alloc` if there is no memory for the collection. The heap is left untouched, and after a
    /// wanted one wants no other until it has grown again. In stress mode, `Corrupt` for a fault
    /// that it finds.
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
            Sweep::Step => Some(Trigger::Step),
        };
        let Some(trigger) = trigger else { return Ok(None) };
        verify_under_stress(parts, roots, host)?;
        if parts.areas.charged() == Bytes(0) && parts.external.pins().is_none() {
            parts.pacing.drop_request();
            return Ok(None);
        }
        // SAFETY: the roots are this heap's, and nothing else is used afterwards.
        let (slots, mut stopped) = (roots.slots(), unsafe { Stopped::new(roots) });
        let outcome = Collection::new(parts, trigger, slots).run(parts, &mut stopped);
        let (stats, released) = outcome.inspect_err(|_| {
            if sweep == Sweep::Wanted {
                // Trying again at every safepoint would only make the heap crawl to its end.
                parts.pacing.drop_request();
                parts.areas.excuse();
                parts.external.excuse();
            }
        })?;
        if stats.kind == CollectionKind::Full || stats.ended_cycle {
            parts.external.drop_unmarked_pins();
        } else if parts.areas.chunks().is_none() {
            debug_assert!(check::old_pointer_to_young(&parts.areas).is_none());
        }
        drop(released);
        verify_under_stress(parts, roots, host)?;
        Ok(Some(stats))
    }

    /// Takes the token out of every edit word, so that tokens can be numbered afresh.
    pub fn clear_edit_tokens(&mut self) {
        self.change().areas.clear_edit_tokens();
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
