//! A message in flight. All the raw memory of this crate is here.
//!
//! Invariant: an [`Arrival`] owns one allocation of `layout(node.words)`: a [`Node`], then that many
//! words that a plan filled. It is charged to the account that it is later freed with. Outside a
//! [`List`], its `next` means nothing.

mod list;

use std::alloc::{Layout, alloc, dealloc};
use std::ptr::NonNull;
use std::slice;

use heap_blocks::units::{Bytes, Words};
use heap_blocks::{Account, AllocError, Ledger, Shared, small};
use heap_gc::{Foreign, Heap, Host, Parcel, Plan};
pub(crate) use list::List;
use off_heap::Chain;
use term_abi::{Kind, Word, word};

use crate::MessageBuffer;
use crate::weight::{Weight, buffer_bytes};

/// From this size a message travels in a parcel, which its receiver can adopt.
pub(crate) const PARCEL_FROM_WORDS: usize = Foreign::ADOPT_FROM_WORDS;

/// The term is in the words behind the node, or in the parcel. With both, it is the tuple behind the
/// node, with the parcel's term as its last element.
pub(crate) struct Node {
    /// An address and no pointer: a sender may link to a node that is freed, and another made in its
    /// place, before the link takes effect.
    next: usize,
    words: u32,
    /// An attempt to unpack it has failed.
    refused: bool,
    weight: Weight,
    root: Word,
    chain: Chain,
    parcel: Option<Shared<Parcel>>,
}

/// Dropping an arrival leaks it; [`free`](Self::free) it.
#[derive(Debug)]
#[must_use]
pub(crate) struct Arrival(NonNull<Node>);

// SAFETY: an arrival is the only way to its node, whose chain and parcel are `Send`.
unsafe impl Send for Arrival {}

/// The most words that fit behind a node in a small block.
pub(crate) const SMALL_WORDS: usize = small::WORDS - size_of::<Node>() / word::BYTES;

/// What a node with `words` behind it takes.
#[inline]
pub(crate) fn node_bytes(words: usize) -> Bytes {
    Bytes(Words(words.max(SMALL_WORDS)).bytes().0.saturating_add(size_of::<Node>()))
}

#[inline]
fn layout(words: usize) -> Option<Layout> {
    Layout::from_size_align(node_bytes(words).0, align_of::<Node>()).ok()
}

impl Arrival {
    /// A node with room for `words` behind it, which holds `[]` so far.
    #[inline(always)]
    fn allocate(words: usize, account: &Account) -> Result<Arrival, AllocError> {
        let (weight, chain) = (Weight::new(node_bytes(words)), Chain::new());
        let count = u32::try_from(words).or(Err(AllocError::OutOfMemory))?;
        account.charge(weight.bytes())?;
        let (next, refused, root, parcel) = (0, false, word::NIL, None);
        // SAFETY: either kind of memory starts with room for a node, so no layout has the size zero.
        let node = unsafe {
            let memory: Option<NonNull<Node>> = match words <= SMALL_WORDS {
                true => small::allocate().ok().map(NonNull::cast),
                false => layout(words).and_then(|layout| NonNull::new(alloc(layout).cast())),
            };
            memory.inspect(|memory| {
                memory.write(Node { next, words: count, refused, weight, root, chain, parcel })
            })
        };
        node.map(Arrival).ok_or_else(|| {
            account.release(weight.bytes());
            AllocError::OutOfMemory
        })
    }

    /// Makes the copy that `plan` sized: in a parcel if it has `parcel_from` words or more, and else
    /// behind the node.
    ///
    /// # Safety
    /// The plan's term has not changed since it was sized.
    #[inline(always)]
    pub(crate) unsafe fn pack<H: Host>(
        plan: Plan<'_, H>,
        parcel_from: usize,
        account: &Account,
    ) -> Result<Arrival, AllocError> {
        // SAFETY: both copies ask for the unchanged term. The node has the planned words behind it,
        // and never moves, so its owning cells stay where the chain has them.
        let (mut arrival, root, chain) = unsafe {
            if plan.words() >= parcel_from {
                let parcel = MessageBuffer::new(plan, account)?;
                return Arrival::of_parcel(parcel, account).map_err(|(error, _)| error);
            }
            let (arrival, mut chain) = (Arrival::allocate(plan.words(), account)?, Chain::new());
            let root = plan.fill(arrival.behind(), &mut chain);
            (arrival, root, chain)
        };
        arrival.node().root = root;
        if chain.is_empty() { Ok(arrival) } else { arrival.with_buffers(chain, account) }
    }

    #[inline(never)]
    fn with_buffers(mut self, chain: Chain, account: &Account) -> Result<Arrival, AllocError> {
        let (bytes, node) = (buffer_bytes(&chain), self.node());
        (node.chain, node.weight) = (chain, node.weight.plus(bytes.unwrap_or(Bytes(0))));
        match bytes {
            Ok(_) => Ok(self),
            Err(error) => {
                self.free(account);
                Err(error)
            }
        }
    }

    #[inline(never)]
    pub(crate) fn of_parcel(
        message: MessageBuffer,
        account: &Account,
    ) -> Result<Arrival, (AllocError, MessageBuffer)> {
        let buffers = message.parcel.as_ref().map_or(Ok(Bytes(0)), |own| buffer_bytes(own.chain()));
        match buffers.and_then(|buffers| Ok((buffers, Arrival::allocate(0, account)?))) {
            Ok((buffers, mut arrival)) => {
                let node = arrival.node();
                node.weight =
                    node.weight.plus(Words(message.as_words().len()).bytes()).plus(buffers);
                (node.root, node.parcel) = (message.root, message.parcel);
                Ok(arrival)
            }
            Err(error) => Err((error, message)),
        }
    }

    /// Makes `last` the last element, if the message is a tuple behind the node that ends in `[]`.
    /// It allocates nothing, so without memory to tell them apart a buffer weighs once for each cell.
    pub(crate) fn set_last(&mut self, last: &MessageBuffer) -> bool {
        let node = self.node();
        if node.words == 0 || node.parcel.is_some() || !word::is_boxed(node.root) {
            return false;
        }
        // SAFETY: with words behind the node, the root is one of their cells, which the arrival owns.
        // The count in a tuple's header is the index of its last word.
        let slot = unsafe {
            let cell = word::boxed_cell(node.root);
            word::has_kind(*cell, Kind::Tuple).then(|| &mut *cell.add(word::count(*cell)))
        };
        let Some(slot) = slot.filter(|slot| **slot == word::NIL) else { return false };
        let Some(parcel) = &last.parcel else {
            *slot = last.root;
            return true;
        };
        let buffers =
            buffer_bytes(parcel.chain()).unwrap_or_else(|_| Bytes(parcel.chain().bytes()));
        node.weight = node.weight.plus(Words(parcel.as_words().len()).bytes()).plus(buffers);
        node.parcel = Some(parcel.clone());
        true
    }

    /// Puts the message in `heap`. After a success the arrival can only be freed.
    ///
    /// # Safety
    /// The heap has the host that the message was made with.
    #[inline(always)]
    pub(crate) unsafe fn unpack(&mut self, heap: &mut Heap) -> Result<Word, AllocError> {
        let (behind, node) = (self.behind(), self.node());
        // SAFETY: plans filled the words behind the node and those of the parcel, with the heap's host.
        // With both, `set_last` has found a tuple behind the node; its copy is newer than the element.
        unsafe {
            let cells = slice::from_raw_parts(behind, node.words as usize);
            let Some(shared) = &mut node.parcel else {
                return heap.take_in(Foreign::cells(cells, node.root));
            };
            let term = match Shared::get_mut(shared).filter(|_| cells.is_empty()) {
                Some(parcel) => heap.take_in(Foreign::parcel(parcel))?,
                None => heap.take_in(Foreign::cells(shared.as_words(), shared.root()))?,
            };
            if cells.is_empty() {
                return Ok(term);
            }
            let tuple = word::boxed_cell(heap.take_in(Foreign::cells(cells, node.root))?);
            tuple.add(word::count(*tuple)).write(term);
            Ok(word::boxed(tuple))
        }
    }

    /// [`free`](Self::free)s an arrival that has been unpacked. That runs no host code, as the heap now
    /// holds all that it does.
    #[inline(always)]
    pub(crate) fn free_unpacked(mut self, account: &Account) {
        let node = self.node();
        if node.words as usize <= SMALL_WORDS && node.chain.is_empty() && node.parcel.is_none() {
            self.free(account);
        } else {
            self.free_slowly(account);
        }
    }

    #[cold]
    #[inline(never)]
    fn free_slowly(self, account: &Account) {
        self.free(account);
    }

    /// Frees the node, and gives back the parcel that it held, if any. This can run host code.
    #[inline(always)]
    pub(crate) fn free(self, account: &Account) -> MessageBuffer {
        // SAFETY: the arrival is consumed, so its node is read once. The chain lets go of the cells
        // before their memory goes, by the way that `allocate` chose for this many words.
        let (words, _released, contents) = unsafe {
            let Node { words, root, mut chain, parcel, .. } = self.0.read();
            let (words, released) = (words as usize, (!chain.is_empty()).then(|| chain.release()));
            if words <= SMALL_WORDS {
                small::free(self.0.cast());
            } else if let Some(layout) = layout(words) {
                dealloc(self.0.as_ptr().cast(), layout);
            }
            (words, released, MessageBuffer { root, parcel })
        };
        account.release(node_bytes(words).0);
        contents
    }

    #[inline]
    pub(crate) fn weight(&mut self) -> Weight {
        self.node().weight
    }

    /// What it is charged, without a parcel's block.
    pub(crate) fn own_bytes(&mut self) -> Bytes {
        node_bytes(self.node().words as usize)
    }

    pub(crate) fn refused(&mut self) -> &mut bool {
        &mut self.node().refused
    }

    /// Links it to the arrival at `next`, or to none for 0, and returns its own address.
    #[inline]
    pub(crate) fn link(&mut self, next: usize) -> usize {
        self.node().next = next;
        self.0.as_ptr().expose_provenance()
    }

    #[inline]
    fn node(&mut self) -> &mut Node {
        // SAFETY: `allocate` wrote the node, and the arrival that owns it is borrowed mutably.
        unsafe { self.0.as_mut() }
    }

    #[inline]
    fn behind(&self) -> *mut Word {
        self.0.as_ptr().wrapping_add(1).cast()
    }
}
