//! The first step of a term's way out of its heap: sizing the copy.

use heap_blocks::units::{Bytes, Words};
use heap_blocks::{Account, AllocError, Limit};
use term_abi::{Word, word};

use crate::budget;
use crate::copy::{Plan, Sharing};
use crate::external::Pins;
use crate::host::Host;
use crate::state::Heap;

/// The most words in a copy, unless its [`Source`] says otherwise.
pub const DEFAULT_MAX_COPY_WORDS: usize = if word::BYTES == 8 { 1 << 27 } else { 1 << 24 };

/// Where a copy comes from, and how it is made. The host's literals are never copied.
///
/// ```
/// use heap_gc::{Heap, Source};
///
/// # let account = heap_blocks::Account::new(None)?;
/// # let mut heap = heap_gc::Heap::new(&account, Default::default());
/// let term = heap.bitstring(&[off_heap::Bits::new(b"text").unwrap()])?;
/// let mut other = Heap::new(&account, Default::default());
/// // SAFETY: the term is the source heap's, and both heaps have the host `()`.
/// unsafe {
///     assert!(other.copy_from(&Source::new(&heap, &()).max_words(1), term).is_err());
///     let (copy, words) = other.copy_from(&Source::new(&heap, &()), term)?;
///     assert!(other.owns(copy) && words == heap.used_words());
/// }
/// # Ok::<(), heap_gc::HeapError>(())
/// ```
#[derive(Debug)]
pub struct Source<'a, H> {
    heap: &'a Heap,
    host: &'a H,
    sharing: Sharing,
    max_words: usize,
}

impl<'a, H: Host> Source<'a, H> {
    /// For flat copies of up to [`DEFAULT_MAX_COPY_WORDS`] out of `heap`.
    #[inline]
    pub fn new(heap: &'a Heap, host: &'a H) -> Self {
        Source { heap, host, sharing: Sharing::Flatten, max_words: DEFAULT_MAX_COPY_WORDS }
    }

    /// Sets what happens to shared cells.
    #[inline]
    pub fn sharing(self, sharing: Sharing) -> Self {
        Source { sharing, ..self }
    }

    /// Sets the most words in a copy.
    #[inline]
    pub fn max_words(self, max_words: usize) -> Self {
        Source { max_words, ..self }
    }

    /// Sizes a copy of `term` that will be charged to `account`. Sizing stops as soon as it passes
    /// the most words in a copy, or what is free in the account.
    ///
    /// # Errors
    /// `LimitExceeded` if it passes either, and `OutOfMemory` if the host has no memory to walk the
    /// term with.
    ///
    /// # Safety
    /// `term` is a term of the source heap.
    #[inline(always)]
    pub unsafe fn plan(&self, term: Word, account: &Account) -> Result<Plan<'a, H>, AllocError> {
        let room = account.free_bytes().map_or(Words::MAX, |free| Bytes(free).whole_words());
        // SAFETY: the term is the source heap's.
        unsafe { self.plan_within(term, room, |words| budget::refusal(account, words)) }
    }

    /// # Safety
    /// `term` is a term of the source heap.
    #[inline(always)]
    pub(super) unsafe fn plan_within(
        &self,
        term: Word,
        room: Words,
        refuse: impl FnOnce(Words) -> AllocError,
    ) -> Result<Plan<'a, H>, AllocError> {
        let held = || {
            let pinned = self.heap.parts().external.pins().map_or(Words(0), Pins::words);
            self.heap.used_words() + pinned.0
        };
        // SAFETY: the source heap has this host. A plan that stopped early is dropped below.
        let plan =
            unsafe { Plan::new(term, self.host, self.sharing, room.0.min(self.max_words), held) }?;
        Limit::MessageWords.check(plan.words(), self.max_words)?;
        if plan.words() > room.0 { Err(refuse(Words(plan.words()))) } else { Ok(plan) }
    }
}
