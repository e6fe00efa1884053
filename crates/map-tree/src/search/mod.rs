//! Finding a key in a node, and the way down a tree.

mod hints;
mod lanes;

use std::cmp::Ordering;

use term_abi::{Word, word};

use crate::{KeyOrder, node::Node};
use lanes::Lanes;

/// Where a key is, or else where it belongs.
pub(crate) type Position = Result<usize, usize>;

/// A key that is to be compared with many others.
pub(crate) struct Probe<'a, O> {
    key: Word,
    /// The key's prefix, if it is an atom.
    prefix: u64,
    order: &'a O,
}

impl<'a, O: KeyOrder> Probe<'a, O> {
    #[inline(always)]
    pub(crate) fn new(key: Word, order: &'a O) -> Self {
        Probe { key, prefix: if word::is_atom(key) { order.atom_prefix(key) } else { 0 }, order }
    }

    /// How the key compares with `other`. The host is asked only when the words cannot tell.
    ///
    /// # Safety
    ///
    /// Both are live.
    #[inline(always)]
    unsafe fn against(&self, other: Word) -> Result<Ordering, O::Error> {
        if self.key == other || word::is_small(self.key & other) {
            return Ok((self.key as isize).cmp(&(other as isize)));
        }
        if word::is_atom(self.key) && word::is_atom(other) {
            let ordering = self.prefix.cmp(&self.order.atom_prefix(other));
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
    #[inline(never)]
    pub(crate) unsafe fn bisect<T>(
        &self,
        items: &[T],
        key_of: impl Fn(&T) -> Word,
    ) -> Result<Position, O::Error> {
        let (mut low, mut high) = (0, items.len());
        while low < high {
            let middle = (low + high) / 2;
            // SAFETY: the caller's obligation; `middle` is below `high`, which only falls.
            match unsafe { self.against(key_of(items.get_unchecked(middle))) }? {
                Ordering::Less => high = middle,
                Ordering::Equal => return Ok(Ok(middle)),
                Ordering::Greater => low = middle + 1,
            }
        }
        Ok(Err(low))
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
    // SAFETY: the caller's obligation. A key that was found has a slot.
    unsafe {
        if word::is_atom(key) {
            return hints::get(root, key, order);
        }
        let (leaf, position) = descend(root, key, order, |_, _| ())?;
        Ok(position.ok().map(|index| leaf.slot(index)))
    }
}

/// Goes down to the leaf where the key belongs, telling `pass` of each branch and the child taken.
///
/// # Safety
///
/// The key is live.
#[inline(always)]
pub(crate) unsafe fn descend<O: KeyOrder>(
    root: Node,
    key: Word,
    order: &O,
    pass: impl FnMut(Node, usize),
) -> Result<(Node, Position), O::Error> {
    // SAFETY: the caller's obligation. Vector code runs only where the processor has it.
    unsafe {
        if !word::is_small(key) {
            return descend_any(root, key, order, pass);
        }
        #[cfg(target_arch = "x86_64")]
        if lanes::Avx2::is_available() {
            return descend_avx2(root, key, order, pass);
        }
        descend_small::<lanes::Baseline, O>(root, key, order, pass)
    }
}

#[inline(always)]
fn walk<E>(
    mut node: Node,
    mut search: impl FnMut(Node) -> Result<Position, E>,
    mut pass: impl FnMut(Node, usize),
) -> Result<(Node, Position), E> {
    loop {
        let position = search(node)?;
        if node.is_leaf() {
            return Ok((node, position));
        }
        let index = position.unwrap_or_else(|after| after.saturating_sub(1));
        pass(node, index);
        // SAFETY: the node is a branch, and a search of its keys gives at most their number.
        node = unsafe { node.child(index) };
    }
}

/// # Safety
///
/// The key is live.
#[inline(never)]
unsafe fn descend_any<O: KeyOrder>(
    root: Node,
    key: Word,
    order: &O,
    pass: impl FnMut(Node, usize),
) -> Result<(Node, Position), O::Error> {
    let probe = Probe::new(key, order);
    let search = |node: Node| {
        if !word::is_immediate(key) {
            // The cells of the keys arrive together instead of one miss after another.
            node.keys().iter().for_each(|&key| lanes::prefetch(word::cell(key)));
        } else if node.is_leaf()
            && let Some(index) = node.keys().iter().position(|&other| other == key)
        {
            return Ok(Ok(index));
        }
        // SAFETY: the key and the node are live.
        unsafe { probe.bisect(node.keys(), |&key| key) }
    };
    walk(root, search, pass)
}

/// # Safety
///
/// The key is a small integer, and the processor has AVX2.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
unsafe fn descend_avx2<O: KeyOrder>(
    root: Node,
    key: Word,
    order: &O,
    pass: impl FnMut(Node, usize),
) -> Result<(Node, Position), O::Error> {
    // SAFETY: the caller's obligation.
    unsafe { descend_small::<lanes::Avx2, O>(root, key, order, pass) }
}

/// # Safety
///
/// The key is a small integer, and the processor can run `L`.
#[inline(always)]
unsafe fn descend_small<L: Lanes, O: KeyOrder>(
    root: Node,
    key: Word,
    order: &O,
    pass: impl FnMut(Node, usize),
) -> Result<(Node, Position), O::Error> {
    walk(
        root,
        #[inline(always)]
        |node| {
            lanes::prefetch_slots(node);
            let keys = node.keys();
            // SAFETY: a node has a key, and at most all of them are counted. Between two small
            // integers lie only others, so the words can be compared.
            unsafe {
                if !word::is_small(node.first_key() & keys.get_unchecked(keys.len() - 1)) {
                    return Probe::new(key, order).bisect(keys, |&key| key);
                }
                let count = L::count_up_to(node, key);
                let found = count > 0 && *keys.get_unchecked(count - 1) == key;
                Ok(if found { Ok(count - 1) } else { Err(count) })
            }
        },
        pass,
    )
}
