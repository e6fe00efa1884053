//! Finding a key in a node, and the way down a tree.

mod hints;
mod lanes;
mod small;

use std::{cmp::Ordering, hint::select_unpredictable};

use term_abi::{Word, word};

use crate::{KeyOrder, node::Node};
use hints::Hint;

/// Where a key is, or else where it belongs.
pub(crate) type Position = Result<usize, usize>;

/// A key that is to be compared with many others.
pub(crate) struct Probe<'a, O> {
    key: Word,
    /// The key's prefix, if it is an atom.
    prefix: u64,
    cell_prefix: Option<Word>,
    order: &'a O,
}

impl<'a, O: KeyOrder> Probe<'a, O> {
    /// # Safety
    ///
    /// The key is live.
    #[inline(always)]
    pub(crate) unsafe fn new(key: Word, order: &'a O) -> Self {
        // SAFETY: the caller's obligation.
        unsafe {
            let prefix = if word::is_atom(key) { order.atom_prefix(key) } else { 0 };
            Probe { key, prefix, cell_prefix: order.cell_prefix(key), order }
        }
    }

    /// How the key compares with `other`. The host is asked only when the words cannot tell.
    ///
    /// # Safety
    ///
    /// Both are live.
    #[inline(always)]
    unsafe fn against(&self, other: Word) -> Result<Ordering, O::Error> {
        // SAFETY: the caller's obligation.
        let prefixes =
            self.cell_prefix.and_then(|own| Some((own, unsafe { self.order.cell_prefix(other) }?)));
        if let Some((own, others)) = prefixes
            && own != others
        {
            return Ok(if own < others { Ordering::Less } else { Ordering::Greater });
        }
        if self.key == other || word::is_small(self.key & other) {
            return Ok((self.key as isize).cmp(&(other as isize)));
        }
        if word::is_atom(self.key) && word::is_atom(other) {
            // SAFETY: the caller's obligation.
            let ordering = self.prefix.cmp(&unsafe { self.order.atom_prefix(other) });
            if ordering.is_ne() {
                return Ok(ordering);
            }
        }
        // SAFETY: the caller's obligation.
        unsafe { self.order.compare(self.key, other) }
    }

    /// Binary search of sorted items.
    ///
    /// # Safety
    ///
    /// All the keys are live.
    #[inline(always)]
    pub(crate) unsafe fn bisect<T>(
        &self,
        items: &[T],
        key_of: impl Fn(&T) -> Word,
    ) -> Result<Position, O::Error> {
        // SAFETY: the caller's obligation. Each index is below `base + size`, which never grows.
        let against = |index| unsafe { self.against(key_of(items.get_unchecked(index))) };
        // The key is after the item at `base`, unless that is the first, and before `base + size`.
        let (mut base, mut size) = (0, items.len());
        while size > 1 {
            let middle = base + size / 2;
            let ordering = against(middle)?;
            if ordering.is_eq() {
                return Ok(Ok(middle));
            }
            base = select_unpredictable(ordering.is_gt(), middle, base);
            size -= size / 2;
        }
        if base > 0 || size == 0 {
            return Ok(Err(base + size));
        }
        let ordering = against(0)?;
        Ok(if ordering.is_eq() { Ok(0) } else { Err(usize::from(ordering.is_gt())) })
    }
}

/// Compares two keys.
///
/// # Safety
///
/// Both are live.
#[inline(always)]
pub(crate) unsafe fn compare<O: KeyOrder>(
    a: Word,
    b: Word,
    order: &O,
) -> Result<Ordering, O::Error> {
    // SAFETY: the caller's obligation.
    unsafe { Probe::new(a, order).against(b) }
}

/// The value of a key.
///
/// # Safety
///
/// The key is live.
#[inline(always)]
pub(crate) unsafe fn get<O: KeyOrder>(
    root: Node,
    key: Word,
    order: &O,
) -> Result<Option<Word>, O::Error> {
    let known = if word::is_atom(key) {
        hints::follow(root, key).map(Some)
    } else if word::is_small(key) {
        small::get(root, key)
    } else {
        None
    };
    // SAFETY: the caller's obligation.
    known.map_or_else(|| unsafe { get_by_order(root, key, order) }, Ok)
}

/// # Safety
///
/// The key is live.
#[inline(never)]
unsafe fn get_by_order<O: KeyOrder>(
    root: Node,
    key: Word,
    order: &O,
) -> Result<Option<Word>, O::Error> {
    let mut hint = Hint::default();
    // SAFETY: the caller's obligation.
    let found = unsafe { by_order(root, key, order, |depth, _, index| hint.note(depth, index)) }?;
    let Ok(index) = found.position else { return Ok(None) };
    if word::is_atom(key) {
        hint.note(found.depth, index);
        hint.keep(root, key);
    }
    Ok(Some(found.leaf.slots()[index]))
}

/// The end of the way down.
pub(crate) struct Place {
    pub(crate) leaf: Node,
    /// The number of branches above the leaf.
    pub(crate) depth: usize,
    pub(crate) position: Position,
}

/// Goes down to the leaf where the key belongs. `pass` is told the depth of each branch, the branch
/// and the child taken; if it is told of a depth again, the last word counts.
///
/// # Safety
///
/// The key is live.
#[inline(always)]
pub(crate) unsafe fn descend<O: KeyOrder>(
    root: Node,
    key: Word,
    order: &O,
    mut pass: impl FnMut(usize, Node, usize),
) -> Result<Place, O::Error> {
    if word::is_small(key)
        && let Some(place) = small::descend(root, key, &mut pass)
    {
        return Ok(place);
    }
    // SAFETY: the caller's obligation.
    unsafe { by_order(root, key, order, pass) }
}

/// [`descend`] for any key.
///
/// # Safety
///
/// The key is live.
#[inline]
unsafe fn by_order<O: KeyOrder>(
    mut node: Node,
    key: Word,
    order: &O,
    mut pass: impl FnMut(usize, Node, usize),
) -> Result<Place, O::Error> {
    // SAFETY: the caller's obligation.
    let (probe, mut depth) = (unsafe { Probe::new(key, order) }, 0);
    loop {
        lanes::prefetch_slots(node);
        if !word::is_immediate(key) {
            // The cells of the keys arrive together instead of one miss after another.
            node.keys().iter().for_each(|&key| lanes::prefetch(word::boxed_cell(key)));
        }
        // SAFETY: the key and the node are live.
        let position = unsafe { probe.bisect(node.keys(), |&key| key) }?;
        if node.is_leaf() {
            return Ok(Place { leaf: node, depth, position });
        }
        let index = position.unwrap_or_else(|after| after.saturating_sub(1));
        pass(depth, node, index);
        // SAFETY: the node is a branch, and a search of its keys gives at most their number.
        (node, depth) = (unsafe { node.child(index) }, depth + 1);
    }
}
