//! For an owner that keeps mutable objects beside the heap, with terms in them.

use std::ops::Range;

use heap_blocks::AllocError;
use heap_blocks::units::Bytes;

use super::collect::Sweep;
use super::collection::{Collection, Outlook};
use crate::state::Heap;

impl Heap {
    /// What [`collect`](Self::collect) would go through now, with this many [root
    /// slots](crate::Roots::slots); `None` if it would do nothing.
    #[doc(hidden)] // For the workspace's own crates.
    pub fn outlook(&self, sweep: Sweep, root_slots: usize) -> Option<Outlook> {
        let trigger = sweep.trigger(self.parts())?;
        Some(Collection::new(self.parts(), trigger, root_slots).outlook(self.parts()))
    }

    /// Where the survivors of the last collection lie that are not old yet. A minor collection moves
    /// no cell but these and newer ones.
    #[doc(hidden)] // For the workspace's own crates.
    pub fn young_addresses(&self) -> Range<usize> {
        let Range { start, end } = self.parts().areas.mature().as_ptr_range();
        start.addr()..end.addr()
    }

    /// Counts `bytes` against the heap's budget, as it does buffers, in place of the last call's. This
    /// charges no account and heeds no limit.
    ///
    /// # Errors
    /// `OutOfMemory` if the last call's were 0, and the host has no memory.
    #[doc(hidden)] // For the workspace's own crates.
    pub fn set_bytes_beside(&mut self, bytes: usize) -> Result<(), AllocError> {
        let parts = &mut *self.change();
        parts.external.set_beside(Bytes(bytes))?;
        parts.external.fit_limit(parts.room());
        Ok(())
    }

    /// The bytes that the heap's own budget allows now and those charged to it, if it has one.
    #[doc(hidden)] // For the workspace's own crates.
    pub fn budget(&self) -> Option<(usize, usize)> {
        let room = self.parts().room();
        room.limit().map(|limit| (limit.0, room.charged().0))
    }
}
