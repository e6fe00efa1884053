//! A term outside any heap, with any number of owners.

use heap_blocks::{Account, AllocError, Shared};
use heap_gc::{Foreign, Heap, Host, Parcel, Plan};
use term_abi::Word;

/// One immutable term, in a block of exactly its size that is never collected. Clones share it.
///
/// An immediate or a literal needs no block.
///
/// ```
/// # let account = heap_blocks::Account::new(None)?;
/// # let mut heap = heap_gc::Heap::new(&account, Default::default());
/// let term = heap.bitstring(&[off_heap::Bits::new(b"text").unwrap()])?;
/// let mut other = heap_gc::Heap::new(&account, Default::default());
/// // SAFETY: the term is the heap's and does not change, and both heaps have the host `()`.
/// unsafe {
///     let plan = heap_gc::Source::new(&heap, &()).plan(term, &account)?;
///     let message = msg::MessageBuffer::new(plan, &account)?;
///     drop(heap);
///     let copy = message.copy_into(&mut other)?;
///     assert_eq!(off_heap::cell::bits(copy).as_bytes(), Some(&b"text"[..]));
/// }
/// # Ok::<(), msg::SendError>(())
/// ```
#[derive(Clone, Debug)]
pub struct MessageBuffer {
    pub(crate) root: Word,
    pub(crate) parcel: Option<Shared<Parcel>>,
}

#[doc(hidden)] // For the workspace's own crates.
impl From<Shared<Parcel>> for MessageBuffer {
    fn from(parcel: Shared<Parcel>) -> MessageBuffer {
        let root = parcel.root();
        MessageBuffer { root, parcel: Some(parcel).filter(|parcel| !parcel.as_words().is_empty()) }
    }
}

impl MessageBuffer {
    /// Makes the copy that `plan` sized, charged to `account`.
    ///
    /// # Errors
    /// `LimitExceeded` for the account's limit, and `OutOfMemory` if the host has no memory.
    ///
    /// # Safety
    /// The plan's term has not changed since it was sized.
    #[inline(never)]
    pub unsafe fn new<H: Host>(
        plan: Plan<'_, H>,
        account: &Account,
    ) -> Result<MessageBuffer, AllocError> {
        // SAFETY: a parcel asks only that the term is as it was sized, which this function requires.
        let parcel = unsafe { Parcel::new(plan, account) }?;
        let root = parcel.root();
        let parcel = if parcel.as_words().is_empty() { None } else { Some(Shared::new(parcel)?) };
        Ok(MessageBuffer { root, parcel })
    }

    /// Makes the copy that `plan` sized in its own block, and says whether it could: it must have no
    /// clone, and the block must [take it](Parcel::refill).
    ///
    /// # Safety
    /// The plan's term has not changed since it was sized, and nothing reads the old term again.
    #[doc(hidden)] // For the workspace's own crates.
    #[inline]
    pub unsafe fn refill<H: Host>(&mut self, plan: Plan<'_, H>) -> bool {
        let Some(parcel) = self.parcel.as_mut().and_then(Shared::get_mut) else { return false };
        // SAFETY: a heap that points into a parcel owns a share of it, and this is the only one.
        let is_done = unsafe { parcel.refill(plan) };
        self.root = parcel.root();
        is_done
    }

    /// The term, which can be read in place while this value and its literals live.
    #[inline]
    pub fn root(&self) -> Word {
        self.root
    }

    /// The block, unless the term needs none.
    #[doc(hidden)] // For the workspace's own crates.
    #[inline]
    pub fn parcel(&self) -> Option<&Shared<Parcel>> {
        self.parcel.as_ref()
    }

    /// The term's cells.
    #[inline]
    pub fn as_words(&self) -> &[Word] {
        self.parcel.as_ref().map_or(&[], |parcel| parcel.as_words())
    }

    /// Copies the term into `heap`, keeping whatever sharing it has.
    ///
    /// # Errors
    /// As for [`Heap::allocate`].
    ///
    /// # Safety
    /// The heap has the host that the term was copied with.
    #[inline]
    pub unsafe fn copy_into(&self, heap: &mut Heap) -> Result<Word, AllocError> {
        // SAFETY: `new` filled these cells from a plan, and with one host their literals are the heap's.
        unsafe { heap.take_in(Foreign::cells(self.as_words(), self.root)) }
    }
}
