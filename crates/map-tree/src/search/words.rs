//! Searching nodes that have no index for a small integer, by comparing words.
//!
//! The search does not stop to ask whether a node's keys are small integers too. Its result counts
//! if it ends at the key's own word, or if every node on the way began and ended with a small
//! integer, since only others lie between two of those. Otherwise it gives `None`.

use term_abi::word;

use super::lanes::{self, Lanes};
use super::path::Place;
use crate::{cell::Node, live::Live};

#[inline(always)]
pub(super) fn get(root: Node, key: Live) -> Option<Option<Live>> {
    // A flag and a word come back in registers.
    let (mut found, value) =
        (false, |place: Place| place.position.ok().map(|at| place.leaf.slots()[at]));
    let value = dispatch(
        root,
        key,
        |_, _, _| (),
        |place| value(place).inspect(|_| found = true).unwrap_or(Live::NIL),
    )?;
    Some(found.then_some(value))
}

#[inline(always)]
pub(super) fn descend(
    root: Node,
    key: Live,
    pass: impl FnMut(usize, Node, usize),
) -> Option<Place> {
    dispatch(root, key, pass, |place| place)
}

#[inline(always)]
fn dispatch<T>(
    root: Node,
    key: Live,
    pass: impl FnMut(usize, Node, usize),
    end: impl FnOnce(Place) -> T,
) -> Option<T> {
    #[cfg(target_arch = "x86_64")]
    if let Some(lanes) = lanes::Avx2::detect() {
        // SAFETY: an `Avx2` exists only if the processor has it.
        return unsafe { with_avx2(lanes, root, key, pass, end) };
    }
    with_baseline(root, key, pass, end)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn with_avx2<T>(
    lanes: lanes::Avx2,
    root: Node,
    key: Live,
    pass: impl FnMut(usize, Node, usize),
    end: impl FnOnce(Place) -> T,
) -> Option<T> {
    walk(lanes, root, key, pass).map(end)
}

#[inline(never)]
fn with_baseline<T>(
    root: Node,
    key: Live,
    pass: impl FnMut(usize, Node, usize),
    end: impl FnOnce(Place) -> T,
) -> Option<T> {
    walk(lanes::Baseline, root, key, pass).map(end)
}

#[inline(always)]
fn walk(
    lanes: impl Lanes,
    mut node: Node,
    key: Live,
    mut pass: impl FnMut(usize, Node, usize),
) -> Option<Place> {
    let (mut ends, mut depth) = (word::TAG_SMALL, 0);
    while !node.is_indexed() {
        lanes::prefetch_rest(node);
        let (keys, count) = (node.keys(), lanes::count_up_to(lanes, node.traced(), key));
        // A child begins with a key of its parent, which is small if the parent's ends are.
        if depth == 0 {
            ends &= keys[0].word();
        }
        ends &= keys[keys.len() - 1].word();
        let at = count.saturating_sub(1);
        if node.is_leaf() {
            let position = if keys[at] == key { Ok(at) } else { Err(count) };
            let counts = position.is_ok() || word::is_small(ends);
            return counts.then_some(Place { leaf: node, depth, position });
        }
        pass(depth, node, at);
        (node, depth) = (node.child(at), depth + 1);
    }
    None
}
