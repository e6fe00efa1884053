//! A message in flight.
//!
//! Invariant: an [`Arrival`] owns one allocation of `layout(node.words)`: a [`Node`], then the
//! words of a small message. It is charged to the account that it is later freed with.

use std::alloc::{Layout, alloc, dealloc};
use std::ptr::{NonNull, null_mut};
use std::{mem, slice};

use heap_blocks::{Account, AllocError, Ledger, small};
use heap_gc::{Heap, Host, Plan};
use off_heap::Chain;
use term_abi::{Word, word};

use crate::{ADOPT_FROM_WORDS, MessageBuffer};

pub(crate) struct Node {
    /// In the inbox the arrival before this one, and in a queue the one after it.
    next: *mut Node,
    /// How many words follow the node; under [`ADOPT_FROM_WORDS`].
    words: usize,
    body: Body,
}

enum Body {
    Behind { root: Word, chain: Chain },
    Buffer(MessageBuffer),
}

/// Dropping an arrival leaks it; [`free`](Self::free) it.
#[derive(Debug)]
#[must_use]
pub(crate) struct Arrival(NonNull<Node>);

/// The most words that fit behind a node in a small block.
const SMALL_WORDS: usize = small::WORDS - size_of::<Node>() / word::BYTES;

#[inline]
fn layout(words: usize) -> Layout {
    // SAFETY: the size is a few thousand bytes at most, and the alignment is a type's.
    unsafe {
        Layout::from_size_align_unchecked(
            size_of::<Node>() + words.max(SMALL_WORDS) * word::BYTES,
            align_of::<Node>(),
        )
    }
}

impl Arrival {
    /// A node with room for `words` behind it, which holds `[]` so far.
    #[inline(always)]
    fn allocate(words: usize, account: &Account) -> Result<Arrival, AllocError> {
        let layout = layout(words);
        account.charge(layout.size())?;
        let node = if words <= SMALL_WORDS {
            small::allocate().ok().map(NonNull::cast)
        } else {
            // SAFETY: the size is not zero.
            NonNull::new(unsafe { alloc(layout) }.cast::<Node>())
        };
        let Some(node) = node else {
            account.release(layout.size());
            return Err(AllocError::OutOfMemory);
        };
        let body = Body::Behind { root: word::NIL, chain: Chain::new() };
        // SAFETY: the allocation starts with room for a node.
        unsafe { node.write(Node { next: null_mut(), words, body }) };
        Ok(Arrival(node))
    }

    /// Makes the copy that `plan` sized: behind the node if it is small, and else in a buffer.
    ///
    /// # Safety
    /// The plan's term has not changed since it was sized.
    #[inline(always)]
    pub(crate) unsafe fn of_plan<H: Host>(
        plan: Plan<'_, H>,
        account: &Account,
    ) -> Result<Arrival, AllocError> {
        if plan.words() >= ADOPT_FROM_WORDS {
            // SAFETY: the caller's promise.
            return unsafe { Arrival::of_large_plan(plan, account) };
        }
        let mut arrival = Arrival::allocate(plan.words(), account)?;
        let mut chain = Chain::new();
        // SAFETY: there is room behind the node, which never moves.
        let root = unsafe { plan.fill(arrival.behind(), &mut chain) };
        arrival.node().body = Body::Behind { root, chain };
        Ok(arrival)
    }

    /// # Safety
    /// As for [`of_plan`](Self::of_plan).
    #[inline(never)]
    unsafe fn of_large_plan<H: Host>(
        plan: Plan<'_, H>,
        account: &Account,
    ) -> Result<Arrival, AllocError> {
        // SAFETY: the caller's promise.
        let buffer = unsafe { MessageBuffer::new(plan, account) }?;
        Arrival::of_buffer(buffer, account).map_err(|(error, _)| error)
    }

    pub(crate) fn of_buffer(
        buffer: MessageBuffer,
        account: &Account,
    ) -> Result<Arrival, (AllocError, MessageBuffer)> {
        match Arrival::allocate(0, account) {
            Ok(mut arrival) => {
                arrival.node().body = Body::Buffer(buffer);
                Ok(arrival)
            }
            Err(error) => Err((error, buffer)),
        }
    }

    /// # Safety
    /// `node` is null, or an arrival that the caller owns.
    #[inline]
    pub(crate) unsafe fn from_ptr(node: *mut Node) -> Option<Arrival> {
        NonNull::new(node).map(Arrival)
    }

    #[inline]
    pub(crate) fn as_ptr(&self) -> *mut Node {
        self.0.as_ptr()
    }

    #[inline]
    pub(crate) fn next(&mut self) -> *mut Node {
        self.node().next
    }

    /// Links it to `next`, and returns the link that it had.
    #[inline]
    pub(crate) fn set_next(&mut self, next: *mut Node) -> *mut Node {
        mem::replace(&mut self.node().next, next)
    }

    /// What it is charged, without a buffer's block.
    pub(crate) fn bytes(&mut self) -> usize {
        layout(self.node().words).size()
    }

    /// Puts the message in `heap`. After a success the arrival can only be freed.
    ///
    /// # Safety
    /// The heap has the host that the message was made with.
    #[inline(always)]
    pub(crate) unsafe fn unpack(&mut self, heap: &mut Heap) -> Result<Word, AllocError> {
        let (behind, node) = (self.behind(), self.node());
        // SAFETY: the caller's promise; the words behind a node are a filled plan.
        unsafe {
            match &mut node.body {
                Body::Behind { root, .. } => {
                    heap.copy_area(slice::from_raw_parts(behind, node.words), *root)
                }
                Body::Buffer(buffer) => buffer.move_into(heap),
            }
        }
    }

    #[inline]
    fn node(&mut self) -> &mut Node {
        // SAFETY: the arrival owns its node.
        unsafe { self.0.as_mut() }
    }

    #[inline]
    fn behind(&self) -> *mut Word {
        self.0.as_ptr().wrapping_add(1).cast()
    }

    /// Frees the node, and gives back the buffer that it held, if any. This can run host code.
    #[inline(always)]
    pub(crate) fn free(self, account: &Account) -> Option<MessageBuffer> {
        // SAFETY: the arrival owns its node, which is not used again.
        let Node { words, body, .. } = unsafe { self.0.read() };
        let (_released, buffer) = match body {
            Body::Behind { mut chain, .. } => (Some(chain.release()), None),
            Body::Buffer(buffer) => (None, Some(buffer)),
        };
        // SAFETY: it was allocated in this way.
        unsafe {
            if words <= SMALL_WORDS {
                small::free(self.0.cast());
            } else {
                dealloc(self.0.as_ptr().cast(), layout(words));
            }
        }
        account.release(layout(words).size());
        buffer
    }
}
