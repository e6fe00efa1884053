//! The way from a root to the place of one key.

use std::mem::MaybeUninit;

use crate::cell::{MAX_DEPTH, Node};
use crate::index::Digest;
use crate::live::{Live, Position};

/// A branch, and the index of a child in it.
pub(crate) type Step = (Node, usize);

/// The end of the way down.
pub(super) struct Place {
    pub(super) leaf: Node,
    /// The number of branches above the leaf.
    pub(super) depth: usize,
    pub(super) position: Position,
}

/// How an absent key fits the indexes on its path.
#[derive(Clone, Copy)]
pub(crate) struct Fit {
    /// The key has this many of the first bytes of the leaf's keys, or at least all that are skipped.
    pub(crate) common: usize,
    /// The digest from there of the leaf's first key.
    pub(crate) head: Digest,
    /// The key's digest in the leaf, once that skips no more than `common`.
    pub(crate) digest: Digest,
}

/// Room for the branches of a [`Path`].
pub(crate) struct Trail([MaybeUninit<Step>; MAX_DEPTH]);

/// A path through a live tree that has not changed since.
#[derive(Clone, Copy)]
pub(crate) struct Path<'a> {
    /// From the root down; never empty.
    pub(crate) branches: &'a [Step],
    pub(crate) leaf: Node,
    pub(crate) position: Position,
    /// `None` if the key is present, the path has no index, or the host gives no key bytes.
    pub(crate) fit: Option<Fit>,
    /// Whether it is known that no node on it has an index.
    pub(crate) is_plain: bool,
}

impl Trail {
    #[inline(always)]
    pub(crate) fn new() -> Trail {
        Trail([const { MaybeUninit::uninit() }; MAX_DEPTH])
    }

    /// A search notes its steps from the root down, and may start again from any of them.
    #[inline(always)]
    pub(super) fn note(&mut self, depth: usize, branch: Node, child: usize) {
        self.0[depth].write((branch, child));
    }

    /// The steps to a place that a search with this trail has found.
    #[inline(always)]
    pub(super) fn steps(&self, place: &Place) -> &[Step] {
        // SAFETY: only the searches make a `Place`, and each has noted the `depth` steps above it.
        unsafe { self.0[..place.depth].assume_init_ref() }
    }

    #[inline(always)]
    pub(super) fn path(&self, place: Place, fit: Option<Fit>, is_plain: bool) -> Path<'_> {
        Path {
            branches: self.steps(&place),
            leaf: place.leaf,
            position: place.position,
            fit,
            is_plain,
        }
    }
}

impl Path<'_> {
    #[inline(always)]
    pub(crate) fn root(&self) -> Node {
        self.branches[0].0
    }

    /// The index in the leaf, whether or not the key is there.
    #[inline(always)]
    pub(crate) fn at(&self) -> usize {
        self.position.unwrap_or_else(|at| at)
    }

    /// The key's value.
    #[inline(always)]
    pub(crate) fn value(&self) -> Option<Live> {
        self.position.ok().map(|at| self.leaf.slots()[at])
    }

    /// The number of entries before the key.
    pub(crate) fn rank(&self) -> usize {
        let before = |&(node, child): &Step| (0..child).map(move |at| node.child(at).count());
        self.branches.iter().flat_map(before).sum::<usize>() + self.at()
    }
}
