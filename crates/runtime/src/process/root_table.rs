//! The slots of a process's roots.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use heap_blocks::{Account, Charge, Shared};
use term_abi::{Word, word};

use crate::error::Result;
use crate::tables::identifiers::Pid;

pub(super) struct Slot {
    pub(super) owner: Pid,
    pub(super) word: AtomicUsize,
    /// The root is an unfinished map's, so it is private and may name a node.
    pub(super) unfinished: bool,
}

/// The table entry, and the slot with its count.
const BYTES_EACH: usize = size_of::<Slot>() + 2 * word::BYTES;

pub(super) struct RootTable {
    slots: Vec<Shared<Slot>>,
    charge: Charge,
}

impl RootTable {
    pub(super) fn new(account: &Account) -> RootTable {
        RootTable { slots: Vec::new(), charge: Charge::empty(account) }
    }

    pub(super) fn len(&self) -> usize {
        self.slots.len()
    }

    /// Forgets the roots that have been dropped, and gives back room if most of it is unused.
    pub(super) fn prune(&mut self) {
        self.slots.retain(|slot| !Shared::is_unique(slot));
        if self.slots.capacity() > 8 * self.slots.len().max(4) {
            // Without memory for a smaller table, the larger one will do.
            let _ = self.resize(2 * self.slots.len());
        }
    }

    fn resize(&mut self, capacity: usize) -> Result<()> {
        let mut slots = Vec::new();
        slots.try_reserve_exact(capacity.max(4))?;
        self.charge.resize(slots.capacity().saturating_mul(BYTES_EACH))?;
        slots.append(&mut self.slots);
        self.slots = slots;
        Ok(())
    }

    /// A full table is pruned, and doubles unless that emptied half of it, so adding is O(1).
    pub(super) fn add(&mut self, slot: Slot) -> Result<Shared<Slot>> {
        if self.slots.len() == self.slots.capacity() {
            self.prune();
            if 2 * self.slots.len() >= self.slots.capacity() {
                let grown = self.resize(2 * self.slots.capacity());
                if self.slots.len() == self.slots.capacity() {
                    grown?;
                }
            }
        }
        let slot = Shared::new(slot)?;
        self.slots.push(slot.clone());
        Ok(slot)
    }

    pub(super) fn visit(&self, mut visitor: impl FnMut(&mut Word)) {
        for slot in &self.slots {
            let mut word = slot.word.load(Relaxed);
            visitor(&mut word);
            slot.word.store(word, Relaxed);
        }
    }

    pub(super) fn is_unfinished(&self, root: Word) -> bool {
        self.slots.iter().any(|slot| slot.unfinished && slot.word.load(Relaxed) == root)
    }
}
