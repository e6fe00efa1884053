//! The parts of a heap, and the one place that works out whether it wants a collection.
//!
//! Invariant: `collection_wanted` is set exactly when [`Parts::trigger`] gives a reason. The parts
//! change only through a [`Changing`], which sees to that, or in the [`Window`], which has no say.

use std::ops::{Deref, DerefMut};

use heap_blocks::units::Words;
use heap_blocks::{Account, AllocError};
use term_abi::Word;

use crate::areas::{Areas, Chunks, Window};
use crate::budget::{self, Budget, Room};
use crate::external::External;
use crate::pacing::{Pacing, Request};
use crate::stats::Trigger;

/// A heap of terms. It allocates nothing until its first term does.
///
/// It starts with its [`FrameState`](term_abi::FrameState), whose heap top and limit are the ones
/// that it allocates from, so generated code and the library share one bump pointer.
///
/// ```
/// use heap_gc::{Heap, HeapOptions, Sweep};
/// use off_heap::Bits;
///
/// let account = heap_blocks::Account::new(None)?;
/// let mut heap = Heap::new(&account, HeapOptions::default());
/// let mut roots = [heap.bitstring(&[Bits::new(b"kept").unwrap()])?];
/// heap.bitstring(&[Bits::new(&[0; 1000]).unwrap()])?;
/// assert_eq!(heap.stats().off_heap_bytes, 1000);
/// // SAFETY: the root is a bitstring of this heap, before the collection and after it.
/// unsafe {
///     heap.collect(Sweep::Full, &mut roots[..], &())?;
///     assert_eq!(off_heap::cell::bits(roots[0]).as_bytes(), Some(&b"kept"[..]));
/// }
/// assert_eq!(heap.stats().off_heap_bytes, 0);
/// # Ok::<(), heap_gc::HeapError>(())
/// ```
#[repr(C)]
pub struct Heap(Parts);

// SAFETY: the raw pointers name memory that the heap owns, or a stack that moves with its owner.
// Buffers and parcels are `Send + Sync`.
unsafe impl Send for Heap {}

/// Each keeps an invariant of its own, which its module states.
#[repr(C)]
pub(crate) struct Parts {
    /// First, because it starts with the `FrameState`.
    pub(crate) areas: Areas,
    pub(crate) external: External,
    pub(crate) budget: Budget,
    pub(crate) pacing: Pacing,
}

/// The parts of a heap while they may change.
pub(crate) struct Changing<'a>(&'a mut Parts);

impl Heap {
    #[inline]
    pub(crate) fn empty(account: &Account) -> Heap {
        let areas = Areas::new(account);
        Heap(Parts { areas, external: External::NEW, budget: Budget::NONE, pacing: Pacing::NEW })
    }

    #[inline(always)]
    pub(crate) fn parts(&self) -> &Parts {
        &self.0
    }

    #[inline(always)]
    pub(crate) fn change(&mut self) -> Changing<'_> {
        Changing(&mut self.0)
    }

    /// Counts a wait of the heap's process. One that often waits needs no large block to keep its
    /// collections a small part of its time.
    #[doc(hidden)] // For `runtime`.
    #[inline]
    pub fn note_wait(&mut self) {
        self.0.pacing.note_wait();
    }

    #[inline(always)]
    pub(crate) fn window(&mut self) -> &mut Window {
        self.0.areas.window_mut()
    }
}

impl Parts {
    /// Why a collection is wanted, if one is.
    #[inline]
    pub(crate) fn trigger(&self) -> Option<Trigger> {
        if self.pacing.is_requested() {
            Some(Trigger::Requested)
        } else if self.external.is_pressed() {
            Some(Trigger::OffHeap)
        } else {
            self.areas.trigger().or(self.pacing.is_stressed().then_some(Trigger::Stress))
        }
    }

    #[inline]
    pub(crate) fn room(&self) -> Room {
        self.budget.room(self.areas.charged(), self.external.budgeted(), self.areas.account())
    }

    /// The most words that one allocation could take within the limits.
    #[inline]
    pub(crate) fn largest_allocation(&self) -> Words {
        self.room().free_words().map_or(Words::MAX, |free| free.max(self.areas.largest_gap()))
    }

    /// The error for a request that was more than that.
    pub(crate) fn refusal(&self, words: Words) -> AllocError {
        let own = self.room().check(words.bytes()).err();
        own.unwrap_or_else(|| budget::refusal(self.areas.account(), words))
    }

    /// Asks for a full collection, so that the caller can try again after a safepoint.
    #[cold]
    pub(crate) fn refused(&mut self, error: AllocError) -> AllocError {
        self.pacing.request(Request::Full);
        error
    }

    /// The cells of the own area or pinned parcel that holds `address`. Once a cycle's marks are
    /// complete that is no unmarked cell or pin, since the cycle will free those.
    pub(crate) fn readable_around(&self, address: usize) -> Option<&[Word]> {
        let only_marked = self.areas.chunks().is_some_and(Chunks::only_marked);
        self.areas.around(address).or_else(|| self.external.pins()?.around(address, only_marked))
    }
}

impl Deref for Changing<'_> {
    type Target = Parts;

    #[inline(always)]
    fn deref(&self) -> &Parts {
        self.0
    }
}

impl DerefMut for Changing<'_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Parts {
        self.0
    }
}

impl Drop for Changing<'_> {
    #[inline]
    fn drop(&mut self) {
        let wanted = self.trigger().is_some();
        self.areas.window_mut().set_collection_wanted(wanted);
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        // SAFETY: the areas are dropped only after this, and nothing reads them in between.
        drop(unsafe { self.0.external.release() });
    }
}
