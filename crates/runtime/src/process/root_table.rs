//! The slots of a process's roots.
//!
//! Invariant: at most `room` slots have a holder, and the vector has a quarter more places. So
//! pruning a full one frees a fifth of it, and adding is amortised O(1) even where it cannot grow.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use heap_blocks::units::{Bytes, Words};
use heap_blocks::{Account, Charge, Shared};
use term_abi::Word;

use crate::error::Result;
use crate::heap::table_budget::TableBudget;
use crate::tables::identifiers::Pid;

const LEAST_ROOM: usize = 4;

/// The place in the vector, and the slot with its count.
const BYTES_EACH: Bytes = Bytes(size_of::<Slot>() + Words(2).bytes().0);

/// What the slots of one table share.
struct Owner {
    pid: Pid,
    /// The slots that have a holder, or have only just lost their last.
    held: AtomicUsize,
}

struct Slot {
    owner: Shared<Owner>,
    word: AtomicUsize,
    holders: AtomicUsize,
    /// The root is an unfinished map's, so it is private and may name a node.
    unfinished: bool,
}

/// Keeps a slot in its table. It can be dropped on any thread.
pub(super) struct Holder(Shared<Slot>);

impl Holder {
    #[inline]
    pub(super) fn owner(&self) -> Pid {
        self.0.owner.pid
    }

    /// Only the owner may use it.
    #[inline]
    pub(super) fn word(&self) -> &AtomicUsize {
        &self.0.word
    }
}

impl Clone for Holder {
    fn clone(&self) -> Holder {
        let holder = Holder(self.0.clone());
        holder.0.holders.fetch_add(1, Relaxed);
        holder
    }
}

impl Drop for Holder {
    #[inline]
    fn drop(&mut self) {
        if self.0.holders.fetch_sub(1, AcqRel) == 1 {
            self.0.owner.held.fetch_sub(1, Release);
        }
    }
}

pub(super) struct RootTable {
    owner: Shared<Owner>,
    slots: Vec<Shared<Slot>>,
    room: usize,
    charge: Charge,
}

impl RootTable {
    pub(super) fn new(pid: Pid, account: &Account) -> Result<RootTable> {
        let owner = Shared::new(Owner { pid, held: AtomicUsize::new(0) })?;
        Ok(RootTable { owner, slots: Vec::new(), room: 0, charge: Charge::empty(account) })
    }

    pub(super) fn len(&self) -> usize {
        self.slots.len()
    }

    /// Forgets the roots that have been dropped, and gives back room if most of it is unused.
    pub(super) fn prune(&mut self, budget: &mut TableBudget) {
        if self.owner.held.load(Acquire) < self.slots.len() {
            self.slots.retain(|slot| slot.holders.load(Acquire) > 0);
        }
        if self.room > 8 * self.slots.len().max(LEAST_ROOM) {
            // Without memory for a smaller table, the larger one will do.
            let _ = self.resize(LEAST_ROOM.max(2 * self.slots.len()), budget);
        }
    }

    /// Gives back all the room of a table with no slots, and says whether it is one.
    pub(super) fn release(&mut self, budget: &mut TableBudget) -> bool {
        self.slots.is_empty() && self.resize(0, budget).is_ok()
    }

    fn resize(&mut self, room: usize, budget: &mut TableBudget) -> Result<()> {
        let (mut slots, places) = (Vec::new(), room.saturating_add(room.div_ceil(4)));
        let (before, after) = (Bytes(self.charge.bytes()), BYTES_EACH * places);
        budget.resize(&mut self.charge, before.max(after))?;
        let reserved = slots.try_reserve_exact(places);
        budget.resize(&mut self.charge, if reserved.is_ok() { after } else { before })?;
        reserved?;
        slots.append(&mut self.slots);
        (self.slots, self.room) = (slots, room);
        Ok(())
    }

    /// The room doubles if the limits allow, and otherwise grows by an eighth.
    pub(super) fn add(
        &mut self,
        word: Word,
        unfinished: bool,
        budget: &mut TableBudget,
    ) -> Result<Holder> {
        if self.owner.held.load(Acquire) >= self.room {
            let (doubled, modest) = (LEAST_ROOM.max(2 * self.room), self.room + self.room / 8 + 1);
            self.resize(doubled, budget).or_else(|_| self.resize(modest, budget))?;
        }
        if self.slots.len() == self.slots.capacity() {
            self.prune(budget);
        }
        let (word, holders) = (AtomicUsize::new(word), AtomicUsize::new(1));
        let slot = Shared::new(Slot { owner: self.owner.clone(), word, holders, unfinished })?;
        self.owner.held.fetch_add(1, Relaxed);
        self.slots.push(slot.clone());
        Ok(Holder(slot))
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
