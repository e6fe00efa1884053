//! The way from a root to the place of one key.

use std::mem::MaybeUninit;

use term_abi::Word;

use crate::search::{self, Place, Position};
use crate::{KeyOrder, node::Node};

/// More levels than fit in memory, as every node below the root has eight keys or more.
pub(crate) const MAX_DEPTH: usize = usize::BITS as usize / 3;

/// A node, and an index of a child or entry in it.
pub(crate) type Step = (Node, usize);

/// Room for the branches of a [`Path`].
pub(crate) struct Trail([MaybeUninit<Step>; MAX_DEPTH]);

/// A path through a live tree that has not changed since.
#[derive(Clone, Copy)]
pub(crate) struct Path<'a> {
    /// From the root down; never empty.
    pub(crate) branches: &'a [Step],
    pub(crate) leaf: Node,
    pub(crate) position: Position,
}

impl Trail {
    #[inline(always)]
    pub(crate) fn new() -> Trail {
        Trail([const { MaybeUninit::uninit() }; MAX_DEPTH])
    }

    /// # Safety
    ///
    /// The key is live.
    #[inline(always)]
    pub(crate) unsafe fn locate<O: KeyOrder>(
        &mut self,
        root: Node,
        key: Word,
        order: &O,
    ) -> Result<Path<'_>, O::Error> {
        let pass = |depth: usize, node, index| _ = self.0[depth].write((node, index));
        // SAFETY: the caller's obligation, and `depth` steps were written.
        unsafe {
            let Place { leaf, depth, position } = search::descend(root, key, order, pass)?;
            Ok(Path { branches: self.0[..depth].assume_init_ref(), leaf, position })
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
    pub(crate) fn index(&self) -> usize {
        self.position.unwrap_or_else(|index| index)
    }

    /// The key's value.
    #[inline(always)]
    pub(crate) fn value(&self) -> Option<Word> {
        self.position.ok().map(|index| self.leaf.slots()[index])
    }

    /// The number of entries before the key.
    pub(crate) fn rank(&self) -> usize {
        let before = |&(node, index): &Step| {
            // SAFETY: these are branches, and the indices lie below that of a child.
            (0..index).map(move |index| unsafe { node.child(index) }.count())
        };
        self.branches.iter().flat_map(before).sum::<usize>() + self.index()
    }
}

/// Runs `change` on the path to a key, if the tree has it.
///
/// # Safety
///
/// The key is live.
#[inline(always)]
pub(crate) unsafe fn if_found<O: KeyOrder, T>(
    root: Node,
    key: Word,
    order: &O,
    change: impl FnOnce(Path<'_>) -> Result<T, O::Error>,
) -> Result<Option<T>, O::Error> {
    let mut trail = Trail::new();
    // SAFETY: the caller's obligation.
    let path = unsafe { trail.locate(root, key, order) }?;
    if path.position.is_ok() { change(path).map(Some) } else { Ok(None) }
}
