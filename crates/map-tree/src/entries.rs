//! Reading entries by position.

use std::{iter::FusedIterator, ops::Range, ptr};

use term_abi::Word;

use crate::{flat::Flat, node::Node};

/// Some entries of a map, in key order. See [`Map::entries`](crate::Map::entries).
#[derive(Clone, Copy, Debug)]
pub struct Entries {
    /// `None` for a flat map, whose cursors never run out before the range does.
    root: Option<Node>,
    start: usize,
    end: usize,
    /// At `start`.
    front: Cursor,
    /// At the entry before `end`.
    back: Cursor,
}

/// A place in a leaf or a flat map.
#[derive(Clone, Copy, Debug)]
struct Cursor {
    key: *const Word,
    /// The leaf's branch as a word, or 0, which saves most searches for the next leaf.
    parent: Word,
    child: u8,
    /// The entries that can be read from `key` on, in the cursor's direction.
    left: u8,
    /// The words from a key to its value.
    gap: u8,
    /// The words from a key to the next.
    stride: u8,
}

/// The branch, the child and the index in that leaf of the entry at `rank`, which exists.
fn seek(root: Node, mut rank: usize) -> (Node, usize, usize) {
    assert!(rank < root.count());
    let (mut branch, mut index) = (root, 0);
    loop {
        // SAFETY: the root is a branch, and the counts of a branch's children add up to its own.
        let child = unsafe { branch.child(index) };
        if rank >= child.count() {
            rank -= child.count();
            index += 1;
        } else if child.is_leaf() {
            return (branch, index, rank);
        } else {
            (branch, index) = (child, 0);
        }
    }
}

impl Cursor {
    const UNSET: Cursor =
        Cursor { key: ptr::null(), parent: 0, child: 0, left: 0, gap: 0, stride: 1 };

    /// The cursor at `rank`, which is just past this one's leaf, unless this one is unset.
    #[inline(never)]
    fn onward(self, root: Node, rank: usize, forward: bool) -> Cursor {
        let next = usize::from(self.child).wrapping_add_signed(if forward { 1 } else { -1 });
        // SAFETY: `parent` is a branch of the live tree, and both ways give one of its children.
        unsafe {
            let (parent, child, index) =
                match (self.parent != 0).then(|| Node::from_word(self.parent)) {
                    Some(parent) if next < parent.len() => {
                        (parent, next, if forward { 0 } else { parent.child(next).len() - 1 })
                    }
                    _ => seek(root, rank),
                };
            let leaf = parent.child(child);
            Cursor {
                key: leaf.key_ptr().add(index),
                parent: parent.to_word(),
                child: child as u8,
                left: if forward { leaf.len() - index } else { index + 1 } as u8,
                gap: leaf.len() as u8,
                stride: 1,
            }
        }
    }

    /// Reads the entry at `rank`, where the cursor stands, and moves on.
    #[inline(always)]
    fn step(&mut self, root: Option<Node>, rank: usize, forward: bool) -> (Word, Word) {
        if self.left == 0
            && let Some(root) = root
        {
            *self = self.onward(root, rank, forward);
        }
        // SAFETY: the entry exists, so `left` is not 0, and the map is live while it is iterated.
        let entry = unsafe { (*self.key, *self.key.add(self.gap.into())) };
        let stride = isize::from(self.stride);
        self.key = self.key.wrapping_offset(if forward { stride } else { -stride });
        self.left -= 1;
        entry
    }
}

impl Entries {
    #[inline]
    pub(crate) fn of_flat(flat: Flat<'_>, range: Range<usize>) -> Entries {
        let end = range.end.min(flat.0.len());
        let start = range.start.min(end);
        let at = |index: usize| Cursor {
            key: flat.0.as_ptr().wrapping_add(index).cast(),
            left: (end - start) as u8,
            gap: 1,
            stride: 2,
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
}

impl Iterator for Entries {
    type Item = (Word, Word);

    #[inline(always)]
    fn next(&mut self) -> Option<(Word, Word)> {
        if self.start == self.end {
            return None;
        }
        self.start += 1;
        Some(self.front.step(self.root, self.start - 1, true))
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
        Some(self.back.step(self.root, self.end, false))
    }
}

impl ExactSizeIterator for Entries {}

impl FusedIterator for Entries {}
