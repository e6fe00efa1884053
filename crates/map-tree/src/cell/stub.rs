//! The cell that makes a tree a term.

use std::{mem::MaybeUninit, ptr::NonNull};

use term_abi::layout::tree_map::{ALIASED, COUNT, EDIT, ROOT, WORDS};
use term_abi::{Kind, Word, word};

use super::{node::Node, space::Space};
use crate::host::NodeAllocator;
use crate::tokens::{Token, Tokens};

/// A live stub that was not consumed when the value was made.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stub(*mut Word);

impl Stub {
    /// `None` if the stub is consumed: a dead cell may still name one, and a heap walk may read that cell.
    ///
    /// # Safety
    ///
    /// The cell is a stub that stays live while the result is used.
    #[inline(always)]
    pub(crate) unsafe fn new(cell: *mut Word) -> Option<Stub> {
        Some(Stub(cell)).filter(|stub| stub.count() != 0)
    }

    #[inline(always)]
    pub(crate) fn word(self) -> Word {
        word::boxed(self.0)
    }

    #[inline(always)]
    fn read<const SLOT: usize>(self) -> Word {
        const { assert!(SLOT < WORDS) };
        // SAFETY: a live stub has that slot.
        unsafe { *self.0.add(SLOT) }
    }

    /// Every caller has shown that the stub is this thread's, and stores no pointer in an old one.
    #[inline(always)]
    fn write<const SLOT: usize>(self, value: Word) {
        const { assert!(SLOT < WORDS) };
        // SAFETY: a live stub has that slot, and no other thread reads this one.
        unsafe { *self.0.add(SLOT) = value }
    }

    #[inline(always)]
    pub(crate) fn count(self) -> usize {
        self.read::<COUNT>()
    }

    #[inline(always)]
    pub(crate) fn root(self) -> Node {
        // SAFETY: a live stub that is not consumed names a live node, and `consume` takes the value.
        unsafe { Node::new_unchecked(self.read::<ROOT>()) }
    }

    /// Whether the stub still names this root.
    #[inline(always)]
    pub(crate) fn has_root(self, root: Node) -> bool {
        self.read::<ROOT>() == root.live().word()
    }

    /// Gives up the token, as the nodes are about to be shared.
    #[inline(always)]
    pub(crate) fn share(self) {
        // Other threads may be reading a stub that has no token, so it is not written.
        if self.read::<EDIT>() > ALIASED {
            self.write::<EDIT>(0);
        }
    }

    /// Keeps owned updates from consuming the stub. False if the host cannot say whether they might.
    #[inline]
    pub(crate) fn alias(self, heap: &impl NodeAllocator) -> bool {
        let holds =
            if self.read::<EDIT>() == ALIASED { Some(false) } else { heap.holds(self.word()) };
        if holds == Some(true) {
            self.write::<EDIT>(ALIASED);
        }
        holds.is_some()
    }

    /// The result of an update that changed nothing: this stub, if it can be kept from being consumed.
    #[inline]
    pub(crate) fn unchanged<A: NodeAllocator>(self, heap: &mut A) -> Result<Word, A::Error> {
        if self.alias(heap) {
            return Ok(self.word());
        }
        self.share();
        with_stub(Token::NONE, heap, |_| Ok(self.root()))
    }

    /// The token of a stub that is younger than the last collection and shares no node that has it.
    #[inline(always)]
    pub(crate) fn current_token(self, tokens: &Tokens) -> Option<Token> {
        tokens.current(self.read::<EDIT>() >> 1)
    }

    /// The stub is fresh, or has a current token.
    #[inline(always)]
    pub(crate) fn set_root(self, root: Node, token: Token) {
        assert!(self.read::<EDIT>() == token.number() << 1);
        self.write::<COUNT>(root.count());
        self.write::<ROOT>(root.live().word());
    }

    /// Lets go of the tree after an owned update, whose contract makes the stub this thread's.
    #[inline(always)]
    pub(crate) fn consume(self) {
        if self.read::<EDIT>() != ALIASED {
            self.write::<COUNT>(0);
            self.write::<EDIT>(0);
            self.write::<ROOT>(word::NIL);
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
        let mut space = Space::new(WORDS + words, Token::NONE, self.heap)?;
        self.stub = Some(space.address());
        space.take(WORDS).fill(MaybeUninit::new(0));
        space.abandon();
        Ok(space.address())
    }
}

/// Makes a map with `token` of the root that `make` returns, in the same allocation.
///
/// `make` allocates once at most. Until it returns, the stub's words are filler.
#[inline(always)]
pub(crate) fn with_stub<A: NodeAllocator>(
    token: Token,
    heap: &mut A,
    make: impl FnOnce(&mut WithStub<A>) -> Result<Node, A::Error>,
) -> Result<Word, A::Error> {
    let mut heap = WithStub { heap, stub: None };
    let root = make(&mut heap)?;
    let stub = Stub(heap.stub.map_or_else(|| heap.heap.allocate(WORDS), Ok)?.as_ptr());
    stub.write::<0>(word::header(Kind::TreeMap, WORDS - 1));
    stub.write::<EDIT>(token.number() << 1);
    stub.set_root(root, token);
    Ok(stub.word())
}
