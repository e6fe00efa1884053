//! A term outside any heap.

use heap_blocks::{Account, AllocError, Shared};
use heap_gc::{Heap, Host, Parcel, Plan};
use term_abi::Word;

/// From this size a receiver takes over a message's block instead of copying it.
pub const ADOPT_FROM_WORDS: usize = 512;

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
        let parcel = if parcel.words().is_empty() { None } else { Some(Shared::new(parcel)?) };
        Ok(MessageBuffer { root, parcel })
    }

    /// The term, which can be read in place while the buffer and its literals live.
    #[inline]
    pub fn root(&self) -> Word {
        self.root
    }

    /// The term's cells.
    #[inline]
    pub fn words(&self) -> &[Word] {
        self.parcel.as_ref().map_or(&[], |parcel| parcel.words())
    }

    /// Copies the term into `heap`, keeping whatever sharing it has.
    ///
    /// # Safety
    /// The heap has the host that the buffer was made with.
    #[inline]
    pub unsafe fn copy_into(&self, heap: &mut Heap) -> Result<Word, AllocError> {
        // SAFETY: a parcel is a filled plan.
        unsafe { heap.copy_area(self.words(), self.root) }
    }

    /// Puts the term in `heap`, by adoption if it is large and has no other owner. After a success
    /// the buffer can only be dropped.
    ///
    /// # Safety
    /// As for [`copy_into`](Self::copy_into).
    pub(crate) unsafe fn move_into(&mut self, heap: &mut Heap) -> Result<Word, AllocError> {
        let parcel = self.parcel.as_mut().filter(|parcel| parcel.words().len() >= ADOPT_FROM_WORDS);
        // SAFETY: the caller's promise.
        unsafe {
            let adopted = parcel.and_then(Shared::get_mut).and_then(|parcel| heap.adopt(parcel));
            adopted.map_or_else(|| self.copy_into(heap), Ok)
        }
    }
}
