//! What a heap may still take. The account's limit acts as a budget of what the heap has plus what
//! is free in the account.

use heap_blocks::units::{Bytes, Words};
use heap_blocks::{Account, AllocError, Limit};

/// After this many collections in a row that leave too much alive, the heap is held to its share.
const MAX_CROWDED: u8 = 3;

/// A heap's own limit, and the two ways in which a collection adjusts it until the next.
///
/// Invariant: while `crowded` is under [`MAX_CROWDED`], `adjustment` is room lent beyond the limit,
/// and is 0 unless the last collection found the live data within that. From there on it is the
/// share of the limit that the heap is held to.
#[derive(Debug)]
pub(crate) struct Budget {
    /// [`Bytes::MAX`] when there is none.
    limit: Bytes,
    adjustment: Bytes,
    max_live_percent: Option<u8>,
    crowded: u8,
}

/// What a collection found, for [`Budget::review`].
pub(crate) struct Findings {
    /// The cells and budgeted buffers that survived.
    pub(crate) live: Bytes,
    /// How much more that is than after the collection before, and what was allocated in between.
    pub(crate) growth: Bytes,
    pub(crate) allocated: Bytes,
    pub(crate) roots: Words,
    /// Whether the heap asked for the collection itself.
    pub(crate) was_wanted: bool,
}

impl Budget {
    pub(crate) const NONE: Budget =
        Budget { limit: Bytes::MAX, adjustment: Bytes(0), max_live_percent: None, crowded: 0 };

    #[inline]
    pub(crate) fn settings(&self) -> (Option<Bytes>, Option<u8>) {
        (Some(self.limit).filter(|&limit| limit != Bytes::MAX), self.max_live_percent)
    }

    /// Says whether the limit was lowered.
    #[inline]
    pub(crate) fn set(&mut self, limit: Option<Bytes>, max_live_percent: Option<u8>) -> bool {
        let before = self.limit;
        if (limit, max_live_percent) != self.settings() {
            *self = Budget { limit: limit.unwrap_or(Bytes::MAX), max_live_percent, ..Budget::NONE };
        }
        self.limit < before
    }

    #[inline]
    pub(crate) fn room(&self, areas: Bytes, buffers: Bytes, account: &Account) -> Room {
        let (limit, name, lent) = if self.crowded < MAX_CROWDED {
            (self.limit, Limit::Heap, self.adjustment)
        } else {
            (self.adjustment, Limit::LiveData, Bytes(0))
        };
        Room { limit, name, lent, areas, buffers, shared: account.free_bytes().map(Bytes) }
    }

    /// Adjusts the limit after a collection. `room` is as it was before this.
    #[inline]
    pub(crate) fn review(&mut self, found: &Findings, room: Room) {
        self.adjustment = if self.limit == Bytes::MAX { Bytes(0) } else { self.loan(found) };
        let Some(percent) = self.max_live_percent else { return };
        let shared = room.shared.map_or(Bytes::MAX, |free| free + room.areas + room.buffers);
        let most = self.limit.min(shared);
        let share = Bytes((most.0 as u128 * u128::from(percent.min(100)) / 100) as usize);
        let is_crowded = most != Bytes::MAX && found.live > share && self.adjustment == Bytes(0);
        self.crowded =
            if is_crowded { self.crowded.saturating_add(found.was_wanted.into()) } else { 0 };
        if self.crowded >= MAX_CROWDED {
            self.adjustment = share;
        }
    }

    /// Every collection visits every root, so roots that far outnumber the budget's words would make
    /// each allocated word cost more and more. They have limits of their own, and bring room with
    /// them: as much as they take, but no more than the live data, growing as it last did, can fill.
    fn loan(&self, found: &Findings) -> Bytes {
        let for_roots = found.roots.bytes() * 2 - self.limit;
        let allocated_for_each_kept = found.allocated.0 / found.growth.0.max(1);
        for_roots.min((self.limit - found.live) * allocated_for_each_kept.saturating_sub(1))
    }
}

/// A budget and what is charged to it, at one moment.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Room {
    limit: Bytes,
    name: Limit,
    lent: Bytes,
    areas: Bytes,
    buffers: Bytes,
    /// What is free in the account, if that has a limit.
    shared: Option<Bytes>,
}

impl Room {
    /// The heap's own limit, if it has one.
    pub(crate) fn limit(self) -> Option<Bytes> {
        Some(self.limit).filter(|&limit| limit != Bytes::MAX)
    }

    /// What counts against the budget: the capacity of all areas and the buffers held, without
    /// what has been lent.
    #[inline]
    pub(crate) fn charged(self) -> Bytes {
        let taken = self.areas + self.buffers;
        taken.min(self.limit.max(taken - self.lent))
    }

    /// What is left if the heap keeps only `kept` of its areas, if anything limits it.
    #[inline]
    fn free_beside(self, kept: Bytes) -> Option<Bytes> {
        let own = (self.limit != Bytes::MAX).then(|| self.limit + self.lent - self.buffers - kept);
        match (own, self.shared.map(|free| free + (self.areas - kept))) {
            (Some(own), Some(shared)) => Some(own.min(shared)),
            (own, shared) => own.or(shared),
        }
    }

    /// The words that the heap could still take.
    #[inline]
    pub(crate) fn free_words(self) -> Option<Words> {
        self.free_beside(self.areas).map(Bytes::whole_words)
    }

    /// The words that the areas may come to together.
    #[inline]
    pub(crate) fn for_areas(self) -> Option<Words> {
        self.free_beside(Bytes(0)).map(Bytes::whole_words)
    }

    /// Whether a quarter of the budget is charged.
    #[inline]
    pub(crate) fn is_tight(self) -> bool {
        self.free_beside(self.areas).is_some_and(|free| (self.areas + self.buffers) * 3 >= free)
    }

    /// Refuses `bytes` more if the heap's own budget lacks them.
    #[inline]
    pub(crate) fn check(self, bytes: Bytes) -> Result<(), AllocError> {
        self.name.check((self.areas + self.buffers + bytes - self.lent).0, self.limit.0)
    }
}

/// The error for `words` that were more than `account` had free.
pub(crate) fn refusal(account: &Account, words: Words) -> AllocError {
    let asked = Bytes(account.used_bytes()) + words.bytes();
    Limit::Memory.exceeded(asked.0, account.limit_bytes().unwrap_or(usize::MAX))
}
