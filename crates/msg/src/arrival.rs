//! A message in flight, and a queue of them.
//!
//! Invariant: an [`Arrival`] owns one allocation of `layout(node.words)`: a [`Node`], then the
//! words of a small message. It is charged to the account that it is later freed with.

use std::alloc::{Layout, alloc, dealloc};
use std::ptr::NonNull;
use std::{mem, slice};

use heap_blocks::{Account, AllocError};
use heap_gc::{Heap, Host, Plan};
use off_heap::Chain;
use term_abi::{Word, word};

use crate::{ADOPT_FROM_WORDS, MessageBuffer};

struct Node {
    next: Option<NonNull<Node>>,
    /// How many words follow the node; under [`ADOPT_FROM_WORDS`].
    words: usize,
    body: Body,
}

enum Body {
    Behind { root: Word, chain: Chain },
    Buffer(MessageBuffer),
}

/// Dropping an arrival leaks it; [`free`](Self::free) it.
#[must_use]
pub(crate) struct Arrival(NonNull<Node>);

#[inline]
fn layout(words: usize) -> Layout {
    // SAFETY: the size is a few thousand bytes at most, and the alignment is a type's.
    unsafe {
        Layout::from_size_align_unchecked(
            size_of::<Node>() + words * word::BYTES,
            align_of::<Node>(),
        )
    }
}

impl Arrival {
    /// A node with room for `words` behind it, which holds `[]` so far.
    #[inline]
    fn allocate(words: usize, account: &Account) -> Result<Arrival, AllocError> {
        let layout = layout(words);
        account.charge(layout.size())?;
        // SAFETY: the size is not zero.
        let Some(node) = NonNull::new(unsafe { alloc(layout) }.cast::<Node>()) else {
            account.release(layout.size());
            return Err(AllocError::OutOfMemory);
        };
        let body = Body::Behind { root: word::NIL, chain: Chain::new() };
        // SAFETY: the allocation starts with room for a node.
        unsafe { node.write(Node { next: None, words, body }) };
        Ok(Arrival(node))
    }

    /// Makes the copy that `plan` sized: behind the node if it is small, and else in a buffer.
    ///
    /// # Safety
    /// The plan's term has not changed since it was sized.
    #[inline]
    pub(crate) unsafe fn of_plan<H: Host>(
        plan: Plan<'_, H>,
        account: &Account,
    ) -> Result<Arrival, AllocError> {
        if plan.words() >= ADOPT_FROM_WORDS {
            // SAFETY: the caller's promise.
            let buffer = unsafe { MessageBuffer::new(plan, account) }?;
            return Arrival::of_buffer(buffer, account).map_err(|(error, _)| error);
        }
        let mut arrival = Arrival::allocate(plan.words(), account)?;
        let mut chain = Chain::new();
        // SAFETY: there is room behind the node, which never moves.
        let root = unsafe { plan.fill(arrival.behind(), &mut chain) };
        arrival.node().body = Body::Behind { root, chain };
        Ok(arrival)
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
    #[inline]
    pub(crate) fn free(self, account: &Account) -> Option<MessageBuffer> {
        // SAFETY: the arrival owns its node, which is not used again.
        let Node { words, body, .. } = unsafe { self.0.read() };
        let (_released, buffer) = match body {
            Body::Behind { mut chain, .. } => (Some(chain.release()), None),
            Body::Buffer(buffer) => (None, Some(buffer)),
        };
        // SAFETY: it was allocated with this layout.
        unsafe { dealloc(self.0.as_ptr().cast(), layout(words)) };
        account.release(layout(words).size());
        buffer
    }
}

/// Arrivals, oldest first. Dropping a queue leaks them; [`clear`](Self::clear) it.
#[derive(Debug, Default)]
pub(crate) struct Queue {
    head: Option<NonNull<Node>>,
    /// The last node, while there is a first.
    tail: Option<NonNull<Node>>,
}

// SAFETY: the queue owns its nodes, whose contents are `Send`.
unsafe impl Send for Queue {}

impl Queue {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.head.is_none()
    }

    #[inline]
    pub(crate) fn push(&mut self, arrival: Arrival) {
        match self.head.and(self.tail) {
            // SAFETY: the queue owns its last node.
            Some(mut tail) => unsafe { tail.as_mut().next = Some(arrival.0) },
            None => self.head = Some(arrival.0),
        }
        self.tail = Some(arrival.0);
    }

    #[inline]
    fn pop(&mut self) -> Option<Arrival> {
        let mut arrival = Arrival(self.head?);
        self.head = arrival.node().next.take();
        Some(arrival)
    }

    /// Puts the oldest message in `heap`, and takes its arrival off the queue. A failure leaves it there.
    ///
    /// # Safety
    /// The heap has the host that the messages were made with.
    #[inline]
    pub(crate) unsafe fn unpack(
        &mut self,
        heap: &mut Heap,
    ) -> Result<Option<(Word, Arrival)>, AllocError> {
        let Some(mut oldest) = self.head.map(Arrival) else { return Ok(None) };
        let (behind, node) = (oldest.behind(), oldest.node());
        // SAFETY: the caller's promise; the words behind a node are a filled plan.
        let term = unsafe {
            match &mut node.body {
                Body::Behind { root, .. } => {
                    heap.copy_area(slice::from_raw_parts(behind, node.words), *root)
                }
                Body::Buffer(buffer) => buffer.move_into(heap),
            }
        }?;
        Ok(self.pop().map(|arrival| (term, arrival)))
    }

    /// Frees every arrival, even if dropping a resource in one panics.
    pub(crate) fn clear(&mut self, account: &Account) {
        struct Rest<'a>(Queue, &'a Account);
        impl Drop for Rest<'_> {
            fn drop(&mut self) {
                while let Some(arrival) = self.0.pop() {
                    arrival.free(self.1);
                }
            }
        }
        let mut rest = Rest(mem::take(self), account);
        while let Some(arrival) = rest.0.pop() {
            arrival.free(account);
        }
    }
}
