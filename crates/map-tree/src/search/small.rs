//! Searching for a small integer by comparing words.
//!
//! The search does not stop to ask whether a node's keys are small integers too. Its result counts
//! if it ends at the key's own word, or if every node on the way began and ended with a small
//! integer, since only others lie between two of those. Otherwise it gives `None`.

use term_abi::{Word, word};

use super::Place;
use super::lanes::{self, Lanes};
use crate::node::Node;

#[inline(always)]
pub(super) fn get(root: Node, key: Word) -> Option<Option<Word>> {
    // Both results come back in registers this way.
    const ABSENT: Word = 0;
    let value = dispatch(
        root,
        key,
        |_, _, _| (),
        |place| {
            // SAFETY: a key that was found has a slot.
            place.position.map_or(ABSENT, |index| unsafe { place.leaf.slot(index) })
        },
    )?;
    Some((value != ABSENT).then_some(value))
}

#[inline(always)]
pub(super) fn descend(
    root: Node,
    key: Word,
    pass: impl FnMut(usize, Node, usize),
) -> Option<Place> {
    dispatch(root, key, pass, |place| place)
}

#[inline(always)]
fn dispatch<T>(
    root: Node,
    key: Word,
    pass: impl FnMut(usize, Node, usize),
    end: impl FnOnce(Place) -> T,
) -> Option<T> {
    #[cfg(target_arch = "x86_64")]
    if lanes::Avx2::is_available() {
        // SAFETY: the processor has it.
        return unsafe { with_avx2(root, key, pass, end) };
    }
    with_baseline(root, key, pass, end)
}

/// # Safety
///
/// The processor has AVX2.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn with_avx2<T>(
    root: Node,
    key: Word,
    pass: impl FnMut(usize, Node, usize),
    end: impl FnOnce(Place) -> T,
) -> Option<T> {
    // SAFETY: this function runs only with AVX2.
    unsafe { walk::<lanes::Avx2>(root, key, pass) }.map(end)
}

#[inline(never)]
fn with_baseline<T>(
    root: Node,
    key: Word,
    pass: impl FnMut(usize, Node, usize),
    end: impl FnOnce(Place) -> T,
) -> Option<T> {
    // SAFETY: every processor of the target can run the baseline.
    unsafe { walk::<lanes::Baseline>(root, key, pass) }.map(end)
}

/// # Safety
///
/// The processor can run `L`.
#[inline(always)]
unsafe fn walk<L: Lanes>(
    mut node: Node,
    key: Word,
    mut pass: impl FnMut(usize, Node, usize),
) -> Option<Place> {
    // A child begins with a key of its parent, so only the root's first key needs a look.
    let (mut ends, mut depth) = (node.first_key(), 0);
    loop {
        lanes::prefetch_slots(node);
        // SAFETY: a node has a key, and whatever its words, at most all of them are counted.
        unsafe {
            let (keys, count) = (node.keys(), L::count_up_to(node, key));
            ends &= keys.get_unchecked(keys.len() - 1);
            let index = count.saturating_sub(1);
            if node.is_leaf() {
                let position =
                    if *keys.get_unchecked(index) == key { Ok(index) } else { Err(count) };
                return (position.is_ok() || word::is_small(ends)).then_some(Place {
                    leaf: node,
                    depth,
                    position,
                });
            }
            pass(depth, node, index);
            (node, depth) = (node.child(index), depth + 1);
        }
    }
}
