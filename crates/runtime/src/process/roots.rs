//! Handles that keep a term alive outside any scope.
//!
//! A root and its process's table share a slot. Dropping the root touches only the slot's count, so
//! it can happen on any thread; the process notices when it next prunes its table.
//!
//! Invariant: while the owner lives and the root has a holder, the slot is in the owner's table, and
//! only the owner reads or writes its word.

use std::fmt;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use heap_blocks::{Charge, Shared, try_box};
use term_abi::{Word, word};

use crate::{Error, IntoTerm, Pid, Result, Scope, Term};

/// A term of one process that is kept alive across safepoints. See [`Scope::root`].
///
/// Clones name the same slot. It can be dropped on any thread at any time, and using it with
/// another process is [`Error::WrongOwner`].
#[derive(Clone)]
pub struct Root(Shared<Slot>);

struct Slot {
    owner: Pid,
    word: AtomicUsize,
    /// The root is an unfinished map's, so it is private and may name a node.
    unfinished: bool,
}

/// The table entry, and the slot with its count.
const BYTES_EACH: usize = size_of::<Slot>() + 2 * word::BYTES;

pub(super) struct RootTable {
    slots: Vec<Shared<Slot>>,
    charge: Charge,
}

impl RootTable {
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
    fn add(&mut self, slot: Slot) -> Result<Root> {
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
        Ok(Root(slot))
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

impl Root {
    /// The process whose term this is.
    pub fn owner(&self) -> Pid {
        self.0.owner
    }
}

impl<'h> Scope<'h> {
    /// Keeps a term alive until the root and its clones are dropped.
    pub fn root(&self, term: impl IntoTerm<'h>) -> Result<Root> {
        // SAFETY: the word is a term of this heap.
        unsafe { self.root_word(self.term(term)?.to_word(), false) }
    }

    /// The term of one of this process's roots.
    #[inline]
    pub fn get(&self, root: &Root) -> Result<Term<'h>> {
        // SAFETY: a root that users hold is a term, which every collection has rewritten.
        self.word_of(root).map(|word| unsafe { Term::from_word(word) })
    }

    /// Makes one of this process's roots, and its clones, hold another term.
    #[inline]
    pub fn set(&self, root: &Root, term: impl IntoTerm<'h>) -> Result<()> {
        self.word_of(root)?;
        root.0.word.store(self.term(term)?.to_word(), Relaxed);
        Ok(())
    }

    #[inline]
    pub(crate) fn word_of(&self, root: &Root) -> Result<Word> {
        Error::check_owner(root.0.owner == self.pid()).map(|()| root.0.word.load(Relaxed))
    }

    /// # Safety
    /// `word` is a term of this heap. If `unfinished` it may be a map node, and users never get the root.
    pub(crate) unsafe fn root_word(&self, word: Word, unfinished: bool) -> Result<Root> {
        let slot = Slot { owner: self.pid(), word: AtomicUsize::new(word), unfinished };
        // SAFETY: nothing else runs during the borrow.
        let added = match unsafe { &mut *self.roots.get() } {
            Some(table) => table.add(slot),
            none => {
                let charge = Charge::empty(self.runtime().account());
                none.insert(try_box(RootTable { slots: Vec::new(), charge })?).add(slot)
            }
        };
        added.map_err(|error| self.refused(error))
    }
}

/// An arena's object holds a term by a root, until a collection of the arena drops the object.
#[cfg(feature = "slot-arena")]
impl slot_arena::Trace for Root {
    #[inline]
    fn trace(&self, _: &mut slot_arena::Tracer<'_>) {}
}

impl fmt::Debug for Root {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Root({})", self.0.owner)
    }
}
