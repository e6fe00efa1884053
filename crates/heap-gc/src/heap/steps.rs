//! Takes the cycle of a heap with bounded pauses a step further, at the end of a minor collection.

use heap_blocks::units::Words;
use off_heap::{Released, Trim};

use crate::areas::{Areas, Chunks, Phase};
use crate::host::{Roots, Stopped};
use crate::state::Parts;

/// What a step did.
#[derive(Default)]
pub(super) struct Stepped {
    pub(super) work: Words,
    /// Whether dead old cells were freed.
    pub(super) ended_cycle: bool,
    /// Whether the cycle was given up, so that only a full collection can be trusted to do its job.
    pub(super) gave_up: bool,
    pub(super) released: Option<Released>,
}

/// Does up to `allowed` words of work. If no cycle runs, it begins one if `may_begin`.
pub(super) fn step<R: Roots + ?Sized>(
    Parts { areas, external, .. }: &mut Parts,
    roots: &mut Stopped<'_, R>,
    allowed: Words,
    may_begin: bool,
    trim: Trim,
) -> Stepped {
    let (mut left, mut stepped) = (allowed, Stepped::default());
    let phase = |areas: &Areas| areas.chunks().map(Chunks::phase);
    if may_begin && phase(areas) == Some(Phase::Resting) {
        areas.begin_cycle(roots);
        external.begin_cycle();
    }
    if let Some(chunks) = areas.chunks_mut().filter(|chunks| chunks.phase() == Phase::Marking) {
        chunks.mark(&mut left, &mut |address| external.mark_pin(address));
        match chunks.phase() {
            Phase::Sweeping => external.begin_sweep(),
            phase => stepped.gave_up = phase != Phase::Marking,
        }
    }
    if let Some(chunks) = areas.chunks().filter(|chunks| chunks.phase() == Phase::Sweeping) {
        (stepped.released, stepped.ended_cycle) =
            external.sweep_step(chunks, roots, &mut left, trim);
    }
    if stepped.ended_cycle {
        areas.end_cycle();
    } else {
        // Not in the same step, so that a step which ends a cycle never begins the next.
        areas.clear_marks(&mut left);
    }
    Stepped { work: allowed - left, ..stepped }
}
