//! Reading entries by position.

use std::{iter::FusedIterator, ops::Range, ptr};

use term_abi::Word;

use crate::cell::{Node, Small};
use crate::live::{Entry, Live};

/// Some entries of a map, in key order. See [`Map::entries`](crate::Map::entries).
///
/// `arena` is that of [the crate's example](crate).
///
/// ```
#[doc = include_str!("doc_setup.txt")]
/// let squares: Vec<_> = (0..100).map(|n| [small(n), small(n * n)]).collect();
/// // SAFETY: the entries are sorted immediates, and the arena outlives the map and the iterator.
/// let middle = unsafe { map_tree::Map::from_sorted(&squares, &mut arena)?.entries(50..53) };
/// assert!(middle.rev().map(|(key, _)| key).eq([52, 51, 50].map(small)));
/// # Ok::<(), Infallible>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Entries {
    /// `None` for a small map, whose cursors never run out before the range does.
    root: Option<Node>,
    start: usize,
    end: usize,
    /// At `start`.
    front: Cursor,
    /// At the entry before `end`.
    back: Cursor,
}

/// A place in a leaf or a small map.
#[derive(Clone, Copy, Debug)]
struct Cursor {
    key: *const Live,
    value: *const Live,
    /// The leaf's branch, which saves most searches for the next leaf.
    parent: Option<Node>,
    child: u8,
    /// The entries that can be read from `key` on, in the cursor's direction.
    left: u8,
    /// The words from a key or value to the next.
    stride: u8,
}

/// The branch, the child and the index in that leaf of the entry at `rank`, which exists.
fn seek(mut branch: Node, mut rank: usize) -> (Node, usize, usize) {
    let mut at = 0;
    loop {
        let child = branch.child(at);
        if rank >= child.count() {
            rank -= child.count();
            at += 1;
        } else if child.is_leaf() {
            return (branch, at, rank);
        } else {
            (branch, at) = (child, 0);
        }
    }
}

impl Cursor {
    const UNSET: Cursor =
        Cursor { key: ptr::null(), value: ptr::null(), parent: None, child: 0, left: 0, stride: 1 };

    /// The cursor at `rank`, which is just past the leaf that is `child` of `parent`, if there is one.
    #[inline(never)]
    fn onward(parent: Option<Node>, child: u8, root: Node, rank: usize, forward: bool) -> Cursor {
        let next = usize::from(child).wrapping_add_signed(if forward { 1 } else { -1 });
        let (parent, child, at) = match parent {
            Some(parent) if next < parent.len() => {
                (parent, next, if forward { 0 } else { usize::MAX })
            }
            _ => seek(root, rank),
        };
        let leaf = parent.child(child);
        let at = at.min(leaf.len() - 1);
        Cursor {
            key: leaf.keys().as_ptr().wrapping_add(at),
            value: leaf.slots().as_ptr().wrapping_add(at),
            parent: Some(parent),
            child: child as u8,
            left: if forward { leaf.len() - at } else { at + 1 } as u8,
            stride: 1,
        }
    }

    /// Reads the entry at `rank`, where the cursor stands, and moves on.
    #[inline(always)]
    fn step(&mut self, root: Option<Node>, rank: usize, forward: bool) -> Entry {
        if self.left == 0
            && let Some(root) = root
        {
            *self = Cursor::onward(self.parent, self.child, root, rank, forward);
        }
        // SAFETY: the entry exists, so `left` is not 0, and the map is live while it is iterated.
        let entry = unsafe { [*self.key, *self.value] };
        let stride = if forward { isize::from(self.stride) } else { -isize::from(self.stride) };
        (self.key, self.value) =
            (self.key.wrapping_offset(stride), self.value.wrapping_offset(stride));
        self.left -= 1;
        entry
    }
}

impl Entries {
    #[inline]
    pub(crate) fn of_small<'a, S: Small<'a, N>, const N: usize>(
        map: S,
        range: Range<usize>,
    ) -> Entries {
        let end = range.end.min(map.keys().len());
        let start = range.start.min(end);
        let at = |index: usize| Cursor {
            key: map.keys().as_ptr().wrapping_add(index).cast(),
            value: map.slots().as_ptr().wrapping_add(S::value_slot(index)),
            left: (end - start) as u8,
            stride: N as u8,
            ..Cursor::UNSET
        };
        Entries { root: None, start, end, front: at(start), back: at(end.saturating_sub(1)) }
    }

    #[inline]
    pub(crate) fn of_tree(root: Node, range: Range<usize>) -> Entries {
        let end = range.end.min(root.count());
        let start = range.start.min(end);
        Entries { root: Some(root), start, end, front: Cursor::UNSET, back: Cursor::UNSET }
    }

    /// The next leaf of a whole tree, which is read by nothing but this.
    pub(crate) fn next_leaf(&mut self) -> Option<Node> {
        let root = self.root.filter(|_| self.start < self.end)?;
        self.front = Cursor::onward(self.front.parent, self.front.child, root, self.start, true);
        self.start += usize::from(std::mem::take(&mut self.front.left));
        Some(self.front.parent?.child(self.front.child.into()))
    }

    #[inline(always)]
    pub(crate) fn step(&mut self) -> Option<Entry> {
        if self.start == self.end {
            return None;
        }
        self.start += 1;
        Some(self.front.step(self.root, self.start - 1, true))
    }
}

impl Entries {
    /// Moves both past what is left of a subtree, if their last steps led into one that their maps
    /// share. So a map and its update compare in time that follows the changes, not the size.
    #[doc(hidden)] // For the workspace's own crates.
    #[inline]
    pub fn skip_shared(&mut self, other: &mut Entries) {
        if self.front.left > 0
            && self.front.value == other.front.value
            && let (Some(ours), Some(theirs)) = (self.root, other.root)
            && self.len().min(other.len()) > 0
        {
            let shared = shared_from((ours, self.start), (theirs, other.start));
            let skipped = shared.min(self.len()).min(other.len());
            for entries in [self, other] {
                (entries.start, entries.front) = (entries.start + skipped, Cursor::UNSET);
            }
        }
    }
}

/// The entries from these ranks, which exist, to the end of the highest node that holds both.
#[inline(never)]
fn shared_from(mut a: (Node, usize), mut b: (Node, usize)) -> usize {
    let down = |(node, mut rank): (Node, usize)| {
        let mut at = 0;
        while !node.is_leaf() && rank >= node.child(at).count() {
            (rank, at) = (rank - node.child(at).count(), at + 1);
        }
        (if node.is_leaf() { node } else { node.child(at) }, rank)
    };
    while !ptr::eq(a.0.keys(), b.0.keys()) || a.1 != b.1 {
        if a.0.is_leaf() && b.0.is_leaf() {
            return 0;
        }
        (a, b) = (down(a), down(b));
    }
    a.0.count() - a.1
}

impl Iterator for Entries {
    type Item = (Word, Word);

    #[inline(always)]
    fn next(&mut self) -> Option<(Word, Word)> {
        self.step().map(|[key, value]| (key.word(), value.word()))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.end - self.start, Some(self.end - self.start))
    }

    fn nth(&mut self, skipped: usize) -> Option<(Word, Word)> {
        let skipped = skipped.min(self.len());
        if skipped > self.front.left.into() {
            (self.start, self.front) = (self.start + skipped, Cursor::UNSET);
        } else {
            (0..skipped).for_each(|_| _ = self.next());
        }
        self.next()
    }
}

impl DoubleEndedIterator for Entries {
    #[inline(always)]
    fn next_back(&mut self) -> Option<(Word, Word)> {
        if self.start == self.end {
            return None;
        }
        self.end -= 1;
        let [key, value] = self.back.step(self.root, self.end, false);
        Some((key.word(), value.word()))
    }
}

impl ExactSizeIterator for Entries {}

impl FusedIterator for Entries {}
