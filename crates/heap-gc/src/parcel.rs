//! One term in a block of its own, outside any heap.
//!
//! Invariant: the area holds well-formed cells that point only into it or to literals, carry no
//! edit token and no right to append, and never change while they are shared. Its owning cells are on `chain`.

use std::mem;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use heap_blocks::units::{Bytes, Words};
use heap_blocks::{Account, AllocError, Charge};
use off_heap::Chain;
use term_abi::{Word, word};

use crate::areas::{Area, Memory};
use crate::copy::Plan;
use crate::host::Host;

/// An immutable copy of one term, in a block of exactly its size, charged to an account.
///
/// A heap can [copy](crate::Heap::copy_area), [adopt](crate::Heap::adopt) or [pin](crate::Heap::pin) it.
///
/// ```
/// use heap_gc::{Parcel, Source};
///
/// # let account = heap_blocks::Account::new(None)?;
/// # let mut heap = heap_gc::Heap::new(&account, Default::default());
/// let term = heap.bitstring(&[off_heap::Bits::new(b"text").unwrap()])?;
/// // SAFETY: the term is the heap's and does not change, and there are no literals.
/// unsafe {
///     let parcel = Parcel::new(Source::new(&heap, &()).plan(term, &account)?, &account)?;
///     let pinned = heap.pin(&heap_blocks::Shared::new(parcel)?)?;
///     assert!(!heap.owns(pinned));
///     assert_eq!(off_heap::cell::bits(pinned).as_bytes(), Some(&b"text"[..]));
/// }
/// # Ok::<(), heap_gc::HeapError>(())
/// ```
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
    /// # Errors
    /// `LimitExceeded` for the account's limit, and `OutOfMemory` if the host has no memory.
    ///
    /// # Safety
    /// As for [`Plan::fill`].
    pub unsafe fn new<H: Host>(plan: Plan<'_, H>, account: &Account) -> Result<Parcel, AllocError> {
        let words = Words(plan.words());
        // A tiny term pays for the parcel instead, so the charge is at least half of both together.
        let least = Bytes(if words > Words(0) { size_of::<Parcel>() } else { 0 });
        let charge = Charge::new(account, words.bytes().max(least).0)?;
        let (mut area, mut chain) = (Area::new(words, Memory::Exact)?, Chain::new());
        // SAFETY: the area has the planned size and keeps its address, and filling writes all of it.
        let root = unsafe {
            let root = plan.fill(area.start(), &mut chain);
            area.set_top(area.start().add(words.0));
            root
        };
        Ok(Parcel { root, area, chain, charge, retired: AtomicBool::new(false) })
    }

    /// Carries out `plan` over its term, and says whether it could: the two must be of one size, and
    /// the old one must own no buffer.
    ///
    /// # Safety
    /// As for [`Plan::fill`]. Nothing points into the old term, the new one included.
    #[doc(hidden)] // For the workspace's own crates.
    #[inline]
    pub unsafe fn refill<H: Host>(&mut self, plan: Plan<'_, H>) -> bool {
        let fits = Words(plan.words()) == self.area.used() && self.chain.is_empty();
        if fits {
            // SAFETY: the area has the planned size, and filling writes all of it.
            self.root = unsafe { plan.fill(self.area.start(), &mut self.chain) };
        }
        fits
    }

    /// The term. It is valid while the parcel and its literals live.
    #[inline]
    pub fn root(&self) -> Word {
        self.root
    }

    /// What its account is charged for it, without its buffers.
    #[doc(hidden)] // For the workspace's own crates.
    #[inline]
    pub fn charged_bytes(&self) -> usize {
        self.charge.bytes()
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

    /// The cells that own buffers.
    #[doc(hidden)] // For the workspace's own crates.
    #[inline]
    pub fn chain(&self) -> &Chain {
        &self.chain
    }

    pub(crate) fn account(&self) -> &Account {
        self.charge.account()
    }

    /// Its own words and those of its buffers.
    pub(crate) fn weight(&self) -> Words {
        self.area.used() + Bytes(self.chain.bytes()).whole_words()
    }

    /// Hands its owning cells to `attach` and, if that takes them all, its area and charge to
    /// `adopt`. It then holds `[]`, and this is the term that it held.
    pub(crate) fn give_up(
        &mut self,
        attach: impl FnOnce(&mut Chain) -> Result<(), AllocError>,
        adopt: impl FnOnce(Area, &mut Charge),
    ) -> Option<Word> {
        if !self.chain.is_empty() {
            attach(&mut self.chain).ok()?;
        }
        self.charge.force_resize(self.area.used().bytes().0);
        adopt(mem::take(&mut self.area), &mut self.charge);
        Some(mem::replace(&mut self.root, word::NIL))
    }
}

impl Drop for Parcel {
    fn drop(&mut self) {
        let _released = self.chain.release();
        // A heap's block would rarely have this exact size, so the cache has no use for it.
        mem::take(&mut self.area).discard(Memory::Exact);
    }
}
