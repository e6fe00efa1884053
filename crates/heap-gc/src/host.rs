//! What a heap needs from the layer above it.

use term_abi::{Kind, Word};

/// The words outside a heap that a collection keeps alive and rewrites.
///
/// The live registers and the failure word of the heap's own `FrameState` are roots already.
///
/// ```
/// use term_abi::Word;
///
/// struct Machine {
///     accumulator: Word,
/// }
///
/// // SAFETY: the one slot is visited once.
/// unsafe impl heap_gc::Roots for Machine {
///     fn slots(&self) -> usize {
///         1
///     }
///
///     fn visit(&mut self, mut visitor: impl FnMut(&mut Word)) {
///         visitor(&mut self.accumulator);
///     }
/// }
///
/// # let account = heap_blocks::Account::new(None)?;
/// # let mut heap = heap_gc::Heap::new(&account, Default::default());
/// let term = heap.bitstring(&[off_heap::Bits::new(b"text").unwrap()])?;
/// let mut machine = Machine { accumulator: term };
/// // SAFETY: the root is a term of this heap.
/// unsafe { heap.collect(heap_gc::Sweep::Full, &mut machine, &()) }?;
/// assert!(heap.owns(machine.accumulator) && !heap.owns(term));
/// # Ok::<(), heap_gc::HeapError>(())
/// ```
///
/// # Safety
/// `visit` gives each slot once, the same slots on every call, and does not panic.
pub unsafe trait Roots {
    /// About how many slots there are, which keeps the heap large enough to pay for visiting them.
    fn slots(&self) -> usize;

    /// Calls `visitor` on every slot.
    fn visit(&mut self, visitor: impl FnMut(&mut Word));

    /// Makes `visit` give every slot for the rest of this collection, which is about to go through the
    /// old generation. Returns about how many that adds. Until then `visit` may leave out any slot that
    /// does not hold a [young](crate::Heap::young_addresses) cell or one made since the last collection.
    #[doc(hidden)] // For the workspace's own crates.
    #[inline(always)]
    fn widen(&mut self) -> usize {
        0
    }

    /// The words that the stack has room for. Only statistics use it.
    fn stack_capacity_words(&self) -> usize {
        0
    }

    /// Whether this root may name a map node, as the state of an unfinished map does.
    fn may_be_node(&self, _root: Word) -> bool {
        false
    }
}

// SAFETY: a slice gives each of its slots once.
unsafe impl Roots for [Word] {
    fn slots(&self) -> usize {
        self.len()
    }

    fn visit(&mut self, visitor: impl FnMut(&mut Word)) {
        self.iter_mut().for_each(visitor);
    }
}

// SAFETY: there are no slots.
unsafe impl Roots for () {
    #[inline(always)]
    fn slots(&self) -> usize {
        0
    }

    #[inline(always)]
    fn visit(&mut self, _: impl FnMut(&mut Word)) {}
}

// SAFETY: two values that are borrowed mutably at once share no slot.
unsafe impl<A: Roots, B: Roots> Roots for (&mut A, &mut B) {
    #[inline(always)]
    fn slots(&self) -> usize {
        self.0.slots() + self.1.slots()
    }

    #[inline(always)]
    fn visit(&mut self, mut visitor: impl FnMut(&mut Word)) {
        self.1.visit(&mut visitor);
        self.0.visit(visitor);
    }

    #[inline(always)]
    fn widen(&mut self) -> usize {
        self.0.widen() + self.1.widen()
    }

    fn stack_capacity_words(&self) -> usize {
        self.0.stack_capacity_words() + self.1.stack_capacity_words()
    }

    fn may_be_node(&self, root: Word) -> bool {
        self.0.may_be_node(root) || self.1.may_be_node(root)
    }
}

/// The owner of the things that terms name outside any heap. `()` has no literals and accepts
/// every atom, pid, port and definition.
///
/// ```
/// use term_abi::{Word, word};
///
/// struct TenAtoms;
///
/// // SAFETY: there are no literals.
/// unsafe impl heap_gc::Host for TenAtoms {
///     fn issued(&self, immediate: Word) -> bool {
///         word::is_atom(immediate) && word::atom_number(immediate) < 10
///     }
/// }
///
/// # let account = heap_blocks::Account::new(None)?;
/// # let heap = heap_gc::Heap::new(&account, Default::default());
/// assert!(heap.admit(word::atom(9), &TenAtoms).is_ok());
/// assert!(heap.admit(word::atom(10), &TenAtoms).is_err());
/// # Ok::<(), heap_gc::HeapError>(())
/// ```
///
/// # Safety
/// A literal area holds well-formed cells that point only to literals, never changes, and outlives
/// every heap and copy that points into it. The two literal methods agree, and none panics.
pub unsafe trait Host {
    /// The literal area that holds `address`.
    fn literal_area(&self, _address: usize) -> Option<&[Word]> {
        None
    }

    /// Whether a list or boxed word points to a literal. A copy asks this of every pointer.
    #[inline]
    fn is_literal(&self, term: Word) -> bool {
        self.literal_area(term).is_some()
    }

    /// Whether this atom, pid or port is one of the host's.
    fn issued(&self, _immediate: Word) -> bool {
        true
    }

    /// Whether `address` is a definition of the host's that suits a fun or record cell with this
    /// many captured values or fields.
    fn defines(&self, _kind: Kind, _address: usize, _values: usize) -> bool {
        true
    }
}

// SAFETY: there are no literals.
unsafe impl Host for () {}

/// The roots of a heap that is being collected. Holding this shows that no other word of the heap,
/// and no view of its bitstrings, is in use, so the code that it is passed to may move any cell.
pub(crate) struct Stopped<'a, R: ?Sized>(&'a mut R);

impl<'a, R: Roots + ?Sized> Stopped<'a, R> {
    /// # Safety
    /// As for [`Heap::collect`](crate::Heap::collect), and it is used with that heap's parts alone.
    pub(crate) unsafe fn new(roots: &'a mut R) -> Self {
        Stopped(roots)
    }

    #[inline(always)]
    pub(crate) fn visit(&mut self, visitor: impl FnMut(&mut Word)) {
        self.0.visit(visitor);
    }

    #[inline(always)]
    pub(crate) fn widen(&mut self) -> usize {
        self.0.widen()
    }

    pub(crate) fn stack_capacity_words(&self) -> usize {
        self.0.stack_capacity_words()
    }
}
