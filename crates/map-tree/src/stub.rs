//! The cell that makes a tree a term.

use std::ptr::NonNull;

use term_abi::layout::tree_map::{COUNT, EDIT, ROOT, WORDS};
use term_abi::{Kind, Word, word};

use crate::{Map, NodeAllocator, node::Node};

/// A stub that is live for as long as the value is used.
#[derive(Clone, Copy)]
pub(crate) struct Stub(*mut Word);

impl Stub {
    /// # Safety
    ///
    /// The cell is a stub that stays live while the result is used.
    #[inline(always)]
    pub(crate) unsafe fn new(cell: *mut Word) -> Stub {
        Stub(cell)
    }

    #[inline(always)]
    pub(crate) fn count(self) -> usize {
        // SAFETY: the stub is live.
        unsafe { *self.0.add(COUNT) }
    }

    #[inline(always)]
    pub(crate) fn token(self) -> usize {
        // SAFETY: the stub is live.
        unsafe { *self.0.add(EDIT) >> 1 }
    }

    #[inline(always)]
    pub(crate) fn root(self) -> Node {
        // SAFETY: a live stub names a live node.
        unsafe { Node::from_word(*self.0.add(ROOT)) }
    }

    /// Gives up the token, as the nodes are about to be shared.
    #[inline(always)]
    pub(crate) fn share(self) {
        // Other threads may be reading a stub that has no token, so it is not written.
        if self.token() != 0 {
            // SAFETY: a stub with a token belongs to this thread.
            unsafe { self.0.add(EDIT).write(0) }
        }
    }

    /// # Safety
    ///
    /// The stub is fresh or its token is current.
    #[inline(always)]
    pub(crate) unsafe fn set_root(self, root: Node) {
        // SAFETY: such a stub is this thread's, and as young as any node.
        unsafe {
            self.0.add(COUNT).write(root.count());
            self.0.add(ROOT).write(root.to_word());
        }
    }

    /// Lets go of the tree.
    ///
    /// # Safety
    ///
    /// The stub is this thread's, and is never used as a map again.
    #[inline(always)]
    pub(crate) unsafe fn consume(self) {
        // SAFETY: the caller's obligation. No pointer is stored, so the stub may be old.
        unsafe {
            self.0.add(COUNT).write(0);
            self.0.add(EDIT).write(0);
            self.0.add(ROOT).write(word::NIL);
        }
    }
}

/// An allocator that adds room for a stub to the one request that it gets.
pub(crate) struct WithStub<'a, A> {
    heap: &'a mut A,
    stub: Option<NonNull<Word>>,
}

// SAFETY: the words come from `heap`, and the stub's are not among those handed out.
unsafe impl<A: NodeAllocator> NodeAllocator for WithStub<'_, A> {
    type Error = A::Error;

    #[inline(always)]
    fn allocate(&mut self, words: usize) -> Result<NonNull<Word>, A::Error> {
        debug_assert!(self.stub.is_none());
        let start = self.heap.allocate(WORDS + words)?;
        self.stub = Some(start);
        // SAFETY: the allocation is longer than a stub.
        unsafe {
            start.write_bytes(0, WORDS);
            Ok(start.add(WORDS))
        }
    }
}

/// Makes a map with `token` of the root that `make` returns, in the same allocation.
///
/// `make` allocates once at most. Until it returns, the stub's words are filler.
#[inline(always)]
pub(crate) fn with_stub<A: NodeAllocator>(
    token: usize,
    heap: &mut A,
    make: impl FnOnce(&mut WithStub<A>) -> Result<Node, A::Error>,
) -> Result<Map, A::Error> {
    let mut heap = WithStub { heap, stub: None };
    let root = make(&mut heap)?;
    let cell = match heap.stub {
        Some(cell) => cell.as_ptr(),
        None => heap.heap.allocate(WORDS)?.as_ptr(),
    };
    // SAFETY: the cell is four fresh words.
    unsafe {
        cell.write(word::header(Kind::TreeMap, WORDS - 1));
        cell.add(EDIT).write(token << 1);
        Stub(cell).set_root(root);
    }
    Ok(Map::from_word(word::boxed(cell)))
}
