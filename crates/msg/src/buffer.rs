//! A term outside any heap.

use heap_blocks::{Account, AllocError, Shared};
use heap_gc::{Heap, Host, Parcel, Plan};
use term_abi::Word;

/// From this size a receiver takes over a message's block instead of copying it.
pub(crate) const ADOPT_FROM_WORDS: usize = 512;

/// One immutable term, in a block of exactly its size that is never collected. Clones share it.
///
/// An immediate or a literal needs no block.
#[derive(Clone, Debug)]
pub struct MessageBuffer {
    root: Word,
    parcel: Option<Shared<Parcel>>,
}

impl MessageBuffer {
    /// Makes the copy that `plan` sized, charged to `account`.
    ///
    /// # Safety
    /// The plan's term has not changed since it was sized.
    pub unsafe fn new<H: Host>(
        plan: Plan<'_, H>,
        account: &Account,
    ) -> Result<MessageBuffer, AllocError> {
        // SAFETY: the caller's promise.
        let parcel = unsafe { Parcel::new(plan, account) }?;
        let root = parcel.root();
        let parcel = if parcel.as_words().is_empty() { None } else { Some(Shared::new(parcel)?) };
        Ok(MessageBuffer { root, parcel })
    }

    /// The term, which can be read in place while the buffer and its literals live.
    #[inline]
    pub fn root(&self) -> Word {
        self.root
    }

    /// The term's cells.
    #[inline]
    pub fn as_words(&self) -> &[Word] {
        self.parcel.as_ref().map_or(&[], |parcel| parcel.as_words())
    }

    /// Copies the term into `heap`, keeping whatever sharing it has.
    ///
    /// # Safety
    /// The heap has the host that the buffer was made with.
    #[inline]
    pub unsafe fn copy_into(&self, heap: &mut Heap) -> Result<Word, AllocError> {
        // SAFETY: a parcel is a filled plan.
        unsafe { heap.copy_area(self.as_words(), self.root) }
    }

    /// Puts the term in `heap`. With no other owner it is adopted if it is large, or if there is no
    /// memory for a copy. After a success the buffer can only be dropped.
    ///
    /// # Safety
    /// As for [`copy_into`](Self::copy_into).
    pub(crate) unsafe fn move_into(&mut self, heap: &mut Heap) -> Result<Word, AllocError> {
        let large = self.as_words().len() >= ADOPT_FROM_WORDS;
        // SAFETY: the caller's promise.
        unsafe {
            match self.sole_parcel().filter(|_| large).and_then(|parcel| heap.adopt(parcel)) {
                Some(term) => Ok(term),
                None => self.copy_into(heap).or_else(|error| {
                    self.sole_parcel().and_then(|parcel| heap.take_over(parcel)).ok_or(error)
                }),
            }
        }
    }

    fn sole_parcel(&mut self) -> Option<&mut Parcel> {
        self.parcel.as_mut().and_then(Shared::get_mut)
    }
}
