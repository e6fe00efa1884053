//! The buffers that one heap holds, each counted once however many of its cells name it.
//!
//! Invariant: each total is the sum over `by_id`.

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use heap_blocks::AllocError;
use heap_blocks::units::Bytes;

use crate::holdings::Holding;
use crate::owning::Owning;

/// A smaller buffer is of the order of its cell, so who else holds it is not worth a look.
const WEIGHED_FROM: Bytes = Bytes(1024);
/// The most that a heap answers for of a buffer that others hold too. Many such buffers still add up.
const MAX_SHARE: Bytes = Bytes(256 << 10);

#[derive(Debug, Default)]
pub(crate) struct Counts {
    by_id: HashMap<usize, Count>,
    totals: Totals,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Totals {
    pub(crate) held: Bytes,
    /// Of those, in buffers that are charged to the account alone.
    pub(crate) exempt: Bytes,
    /// Of those held, what other owners answer for.
    pub(crate) others: Bytes,
}

#[derive(Debug, Default)]
struct Count {
    cells: usize,
    others: Bytes,
    is_exempt: bool,
}

impl Totals {
    fn add(&mut self, count: &Count, size: Bytes) {
        self.held += size;
        self.exempt += size * usize::from(count.is_exempt);
        self.others += count.others;
    }

    fn remove(&mut self, count: &Count, size: Bytes) {
        self.held -= size;
        self.exempt -= size * usize::from(count.is_exempt);
        self.others -= count.others;
    }
}

impl Counts {
    #[inline]
    pub(crate) fn totals(&self) -> Totals {
        self.totals
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.by_id.is_empty()
    }

    pub(crate) fn add(&mut self, cell: Owning<'_>) -> Result<(), AllocError> {
        self.by_id.try_reserve(1).map_err(|_| AllocError::OutOfMemory)?;
        match self.by_id.entry(cell.id()) {
            Entry::Occupied(count) => count.into_mut().cells += 1,
            // Declared sizes are the host's word, so they can add up to anything.
            _ if self.totals.held + cell.size() == Bytes::MAX => {
                return Err(AllocError::OutOfMemory);
            }
            Entry::Vacant(room) => {
                let is_exempt = cell.buffer().is_charged_to_account_alone();
                self.totals
                    .add(room.insert(Count { cells: 1, others: Bytes(0), is_exempt }), cell.size());
            }
        }
        Ok(())
    }

    pub(crate) fn remove(&mut self, cell: Owning<'_>) {
        if let Entry::Occupied(mut count) = self.by_id.entry(cell.id()) {
            count.get_mut().cells -= 1;
            if count.get().cells == 0 {
                self.totals.remove(&count.remove(), cell.size());
            }
        }
    }

    /// Looks again at who else holds the buffer of a cell, whose size was `before`.
    #[inline]
    pub(crate) fn review(&mut self, cell: Owning<'_>, before: Bytes) {
        if (before >= WEIGHED_FROM || before != cell.size())
            && let Some(count) = self.by_id.get_mut(&cell.id())
        {
            let (buffer, size) = (cell.buffer(), cell.size());
            self.totals.remove(count, before);
            let owners = buffer.owners();
            let share = (size / owners * count.cells).min(MAX_SHARE);
            count.others = if owners > count.cells { size - share } else { Bytes(0) };
            count.is_exempt = buffer.is_charged_to_account_alone();
            self.totals.add(count, size);
        }
    }

    /// Moves to a smaller table if most of this one is empty, and there is memory for that.
    pub(crate) fn shrink(&mut self) {
        crate::table::shrink(&mut self.by_id);
    }

    /// Whether these are the buffers that are counted.
    pub(crate) fn are(&self, holdings: &[Holding]) -> bool {
        let mut totals = Totals::default();
        let is_counted = |held: &Holding| {
            let count = self.by_id.get(&held.id).filter(|count| count.cells == held.cells);
            count.inspect(|count| totals.add(count, Bytes(held.capacity_bytes))).is_some()
        };
        holdings.iter().all(is_counted)
            && (holdings.len(), totals) == (self.by_id.len(), self.totals)
    }
}
