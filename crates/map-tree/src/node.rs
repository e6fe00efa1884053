//! Leaves and branches, and the fresh words that they are written to.
//!
//! A node is exactly as long as its keys need, so one that gains a key is written anew.

use std::ptr::{self, NonNull};
use std::slice;

use term_abi::layout::map_node::{COUNT, EDIT, KEYS, LEAF_BIT};
use term_abi::{Kind, Word, word};

use crate::NodeAllocator;

/// The size of a node with `len` keys.
#[inline(always)]
pub(crate) const fn node_words(len: usize) -> usize {
    KEYS + 2 * len
}

/// A node's cell. It is live for as long as the value is used, which makes reading it safe.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Node(NonNull<Word>);

impl Node {
    /// # Safety
    ///
    /// The word names a node that stays live while the result, or any node below it, is used.
    #[inline(always)]
    pub(crate) unsafe fn from_word(node: Word) -> Node {
        // SAFETY: a cell is not at address 0.
        Node(unsafe { NonNull::new_unchecked(word::boxed_cell(node)) })
    }

    #[inline(always)]
    pub(crate) fn to_word(self) -> Word {
        word::boxed(self.0.as_ptr())
    }

    #[inline(always)]
    fn fixed(self, slot: usize) -> Word {
        // SAFETY: callers name the header, count, edit word or first key, which every node has.
        unsafe { self.0.add(slot).read() }
    }

    /// The number of keys.
    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        word::count(self.fixed(0)) / 2 - 1
    }

    /// The number of entries below.
    #[inline(always)]
    pub(crate) fn count(self) -> usize {
        self.fixed(COUNT)
    }

    #[inline(always)]
    pub(crate) fn is_leaf(self) -> bool {
        self.fixed(EDIT) & LEAF_BIT != 0
    }

    /// Whether the holder of `token` may change this node.
    #[inline(always)]
    pub(crate) fn is_owned(self, token: usize) -> bool {
        token != 0 && self.fixed(EDIT) >> 1 == token
    }

    #[inline(always)]
    pub(crate) fn first_key(self) -> Word {
        self.fixed(KEYS)
    }

    /// The first key. The slots follow the last.
    #[inline(always)]
    pub(crate) fn key_ptr(self) -> *mut Word {
        self.0.as_ptr().wrapping_add(KEYS)
    }

    /// The keys. Do not hold them across a change to the node.
    #[inline(always)]
    pub(crate) fn keys(&self) -> &[Word] {
        // SAFETY: a live node has `len` keys.
        unsafe { slice::from_raw_parts(self.key_ptr(), self.len()) }
    }

    /// The values or children. Do not hold them across a change to the node.
    #[inline(always)]
    pub(crate) fn slots(&self) -> &[Word] {
        // SAFETY: a live node has `len` slots after its keys.
        unsafe { slice::from_raw_parts(self.key_ptr().add(self.len()), self.len()) }
    }

    /// # Safety
    ///
    /// `index` is below `len`.
    #[inline(always)]
    pub(crate) unsafe fn slot(self, index: usize) -> Word {
        // SAFETY: the caller's obligation.
        unsafe { *self.slots().get_unchecked(index) }
    }

    /// # Safety
    ///
    /// This is a branch, and `index` is below `len`.
    #[inline(always)]
    pub(crate) unsafe fn child(self, index: usize) -> Node {
        // SAFETY: the slots of a live branch are live nodes.
        unsafe { Node::from_word(self.slot(index)) }
    }

    /// The words that [`Space::own`] takes for this node.
    #[inline(always)]
    pub(crate) fn words_to_own(self, token: usize) -> usize {
        if self.is_owned(token) { 0 } else { node_words(self.len()) }
    }

    /// The node that was written straight after this one.
    ///
    /// # Safety
    ///
    /// The result is used only if there is one.
    pub(crate) unsafe fn following(self) -> Node {
        // SAFETY: at most one past the end of the node's allocation.
        Node(unsafe { self.0.add(node_words(self.len())) })
    }

    /// # Safety
    ///
    /// The node is fresh or owned, and `index` is below `len`.
    #[inline(always)]
    pub(crate) unsafe fn set(self, index: usize, key: Word, slot: Word) {
        // SAFETY: the caller's obligation.
        unsafe {
            self.set_slot(index, slot);
            self.key_ptr().add(index).write(key);
        }
    }

    /// # Safety
    ///
    /// As for [`set`](Self::set).
    #[inline(always)]
    pub(crate) unsafe fn set_slot(self, index: usize, slot: Word) {
        // SAFETY: the caller's obligation.
        unsafe { self.key_ptr().add(self.len() + index).write(slot) }
    }

    /// # Safety
    ///
    /// As for [`set`](Self::set).
    #[inline(always)]
    pub(crate) unsafe fn set_child(self, index: usize, child: Node) {
        // SAFETY: the caller's obligation.
        unsafe { self.set(index, child.first_key(), child.to_word()) }
    }

    /// # Safety
    ///
    /// The node is fresh or owned.
    #[inline(always)]
    pub(crate) unsafe fn set_count(self, count: usize) {
        // SAFETY: the caller's obligation.
        unsafe { self.0.add(COUNT).write(count) }
    }

    /// Works out the count from the keys or children.
    ///
    /// # Safety
    ///
    /// The node is fresh or owned, and its slots are written.
    pub(crate) unsafe fn recount(self) {
        // SAFETY: the caller's obligation; only a branch's slots are read as nodes.
        unsafe {
            let below = || (0..self.len()).map(|index| self.child(index).count()).sum();
            self.set_count(if self.is_leaf() { self.len() } else { below() });
        }
    }

    /// Writes keys and as many slots from position `at`.
    ///
    /// # Safety
    ///
    /// The node is fresh or owned, they fit, and they lie outside it.
    #[inline(always)]
    pub(crate) unsafe fn fill(self, at: usize, keys: &[Word], slots: &[Word]) {
        // SAFETY: the caller's obligation.
        unsafe {
            let to = self.key_ptr().add(at);
            ptr::copy_nonoverlapping(slots.as_ptr(), to.add(self.len()), keys.len());
            ptr::copy_nonoverlapping(keys.as_ptr(), to, keys.len());
        }
    }

    /// Makes the node one key shorter, with filler behind it. Its slots must be written again.
    ///
    /// # Safety
    ///
    /// The node is owned and has two keys or more.
    pub(crate) unsafe fn shorten(self) {
        let words = node_words(self.len() - 1);
        // SAFETY: all three words lie in the node as it was.
        unsafe {
            self.0.write(word::header(Kind::MapNode, words - 1));
            self.0.add(words).write_bytes(0, 2);
        }
    }
}

/// The unwritten rest of one allocation. Its nodes get `token`.
pub(crate) struct Space {
    next: NonNull<Word>,
    left: usize,
    token: usize,
}

impl Space {
    /// Obtains `words` words, all of which the caller must use.
    #[inline(always)]
    pub(crate) fn new<A: NodeAllocator>(
        words: usize,
        token: usize,
        heap: &mut A,
    ) -> Result<Space, A::Error> {
        let next = if words == 0 { NonNull::dangling() } else { heap.allocate(words)? };
        Ok(Space { next, left: words, token })
    }

    /// # Safety
    ///
    /// That many words are left.
    #[inline(always)]
    unsafe fn take(&mut self, words: usize) -> NonNull<Word> {
        debug_assert!(words <= self.left, "an update was sized too small");
        let cell = self.next;
        // SAFETY: the caller's obligation.
        self.next = unsafe { cell.add(words) };
        self.left -= words;
        cell
    }

    /// Zeroes the words that are left, so that the heap can be walked before they are used.
    pub(crate) fn make_filler(&mut self) {
        // SAFETY: they are fresh.
        unsafe { self.next.write_bytes(0, self.left) }
    }

    /// Leaves the rest unused. It must be [filler](Self::make_filler).
    pub(crate) fn abandon(&mut self) {
        self.left = 0;
    }

    /// Starts a node.
    ///
    /// # Safety
    ///
    /// It fits, and the caller writes its count, keys and slots before reading them.
    #[inline(always)]
    pub(crate) unsafe fn node(&mut self, len: usize, leaf: bool) -> Node {
        // SAFETY: the node fits.
        unsafe {
            let cell = self.take(node_words(len));
            cell.write(word::header(Kind::MapNode, node_words(len) - 1));
            cell.add(EDIT).write(self.token << 1 | usize::from(leaf));
            Node(cell)
        }
    }

    /// The node itself if the token owns it, and otherwise a copy.
    ///
    /// # Safety
    ///
    /// [`Node::words_to_own`] words are left.
    #[inline(always)]
    pub(crate) unsafe fn own(&mut self, node: Node) -> Node {
        if node.is_owned(self.token) {
            return node;
        }
        let words = node_words(node.len());
        // SAFETY: the copy fits, in words that no cell uses.
        unsafe {
            let cell = self.take(words);
            cell.copy_from_nonoverlapping(node.0, words);
            cell.add(EDIT).write(self.token << 1 | usize::from(node.is_leaf()));
            Node(cell)
        }
    }
}

#[cfg(debug_assertions)]
impl Drop for Space {
    fn drop(&mut self) {
        assert!(self.left == 0 || std::thread::panicking(), "an update was sized too large");
    }
}
