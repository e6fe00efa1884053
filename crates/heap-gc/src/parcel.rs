//! One term in a block of its own, outside any heap.
//!
//! Invariant: the area holds well-formed cells that point only into it or to literals, carry no
//! edit token and no right to append, and never change. Its owning cells are on `chain`.

use std::mem;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use heap_blocks::{Account, AllocError, Charge};
use off_heap::Chain;
use term_abi::{Word, word};

use crate::area::Area;
use crate::{Heap, Host, Plan};

/// An immutable copy of one term, in a block of exactly its size, charged to an account.
///
/// A heap can [copy it in](Heap::copy_area), [adopt](Heap::adopt) it or [pin](Heap::pin) it.
#[derive(Debug)]
pub struct Parcel {
    root: Word,
    area: Area,
    chain: Chain,
    charge: Charge,
    retired: AtomicBool,
}

impl Parcel {
    /// Carries out `plan` in a new block.
    ///
    /// # Safety
    /// As for [`Plan::fill`].
    pub unsafe fn new<H: Host>(plan: Plan<'_, H>, account: &Account) -> Result<Parcel, AllocError> {
        let words = plan.words();
        let charge = Charge::new(account, words.saturating_mul(word::BYTES))?;
        let (mut area, mut chain) = (Area::new(words, false)?, Chain::new());
        // SAFETY: the area has the planned size, and keeps its address.
        let root = unsafe { plan.fill(area.start(), &mut chain) };
        area.used = words;
        Ok(Parcel { root, area, chain, charge, retired: AtomicBool::new(false) })
    }

    /// The term. It is valid while the parcel and its literals live.
    #[inline]
    pub fn root(&self) -> Word {
        self.root
    }

    /// The cells.
    #[inline]
    pub fn as_words(&self) -> &[Word] {
        self.area.words()
    }

    /// Says that only heaps which pin it keep it alive now, so that it counts towards their
    /// off-heap limits until they let go.
    pub fn retire(&self) {
        self.retired.store(true, Relaxed);
    }

    pub(crate) fn is_retired(&self) -> bool {
        self.retired.load(Relaxed)
    }

    /// Its own words and those of its buffers.
    pub(crate) fn weight_words(&self) -> usize {
        self.area.used.saturating_add(self.chain.bytes() / word::BYTES)
    }
}

impl Drop for Parcel {
    fn drop(&mut self) {
        self.chain.release();
        // A heap's block would rarely have this exact size, so the cache has no use for it.
        mem::take(&mut self.area.block).free();
    }
}

impl Heap {
    /// Makes the parcel's block a fragment, with its buffers and its charge, and returns its term.
    /// The parcel is then empty.
    ///
    /// `None` leaves both as they were: the heap has no block yet, its budget is tight or lacks the
    /// room, the parcel is charged to another account, or there was no memory to list it in.
    ///
    /// # Safety
    /// The parcel's literals are this heap's too.
    pub unsafe fn adopt(&mut self, parcel: &mut Parcel) -> Option<Word> {
        let suits = self.young.capacity > 0 && !self.is_tight();
        // SAFETY: the caller's promise.
        if suits { unsafe { self.take_over(parcel) } } else { None }
    }

    /// [`adopt`](Self::adopt), for when a copy was refused: it takes nothing more from the account.
    /// The budget may be tight, and a heap with no block gets the parcel's as its block.
    ///
    /// # Safety
    /// As for `adopt`.
    pub unsafe fn take_over(&mut self, parcel: &mut Parcel) -> Option<Word> {
        let (words, bytes) = (parcel.area.used, parcel.charge.bytes());
        if words == 0 || parcel.charge.account() != self.account() {
            return None;
        }
        self.check_budget(bytes).ok()?;
        self.fragments_mut().ok()?.adopted.try_reserve(1).ok()?;
        if !parcel.chain.is_empty() {
            self.attach(&mut parcel.chain, bytes).ok()?;
        }
        let fragments = self.fragments.as_mut()?;
        if self.young.capacity > 0 {
            fragments.adopted.push(mem::take(&mut parcel.area));
            fragments.adopted_words += words;
        } else {
            self.young = mem::take(&mut parcel.area);
            self.expose();
        }
        self.charge.absorb(&mut parcel.charge);
        self.refresh_wanted();
        Some(mem::replace(&mut parcel.root, word::NIL))
    }
}
