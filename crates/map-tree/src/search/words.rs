//! Searching nodes that have no index for a small integer, by comparing words.
//!
//! The search does not stop to ask whether a node's keys are small integers too. Its result counts
//! if it ends at the key's own word, or if every node on the way began and ended with a small
//! integer, since only others lie between two of those. Otherwise it gives `None`.

use term_abi::word;

use super::lanes::{self, Lanes};
use super::path::{Place, Trail};
use crate::{cell::Node, live::Live};

#[inline(always)]
pub(super) fn get(root: Node, key: Live) -> Option<Option<Live>> {
    // Both results come back in registers this way. No value is the root.
    let absent = root.live();
    let value = move |(), place: Place| place.position.map_or(absent, |at| place.leaf.slots()[at]);
    let value = search(root, key, (), value)?;
    Some((value != absent).then_some(value))
}

/// Takes the steps of a search.
pub(super) trait Notes {
    fn note(&mut self, depth: usize, branch: Node, child: usize);
}

impl Notes for () {
    #[inline(always)]
    fn note(&mut self, _: usize, _: Node, _: usize) {}
}

impl Notes for &mut Trail {
    #[inline(always)]
    fn note(&mut self, depth: usize, branch: Node, child: usize) {
        Trail::note(self, depth, branch, child);
    }
}

/// Runs `end` on the key's place. It is compiled for the same instructions as the search.
#[inline(always)]
pub(super) fn search<N: Notes, T>(
    root: Node,
    key: Live,
    notes: N,
    end: impl FnOnce(N, Place) -> T,
) -> Option<T> {
    #[cfg(target_arch = "x86_64")]
    if let Some(lanes) = lanes::Avx2::detect() {
        // SAFETY: an `Avx2` exists only if the processor has both features.
        return unsafe { with_avx2(lanes, root, key, notes, end) };
    }
    with_baseline(root, key, notes, end)
}

/// # Safety
///
/// The processor has both features.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,popcnt")]
fn with_avx2<N: Notes, T>(
    lanes: lanes::Avx2,
    root: Node,
    key: Live,
    mut notes: N,
    end: impl FnOnce(N, Place) -> T,
) -> Option<T> {
    let place = walk(lanes, root, key, &mut notes)?;
    Some(end(notes, place))
}

#[inline(never)]
fn with_baseline<N: Notes, T>(
    root: Node,
    key: Live,
    mut notes: N,
    end: impl FnOnce(N, Place) -> T,
) -> Option<T> {
    let place = walk(lanes::Baseline, root, key, &mut notes)?;
    Some(end(notes, place))
}

#[inline(always)]
fn walk(lanes: impl Lanes, mut node: Node, key: Live, notes: &mut impl Notes) -> Option<Place> {
    // A child begins with a key of its parent, so only the root's first key needs a look.
    let (mut ends, mut depth) = (node.first_key().word(), 0);
    while !node.is_indexed() {
        lanes::prefetch_rest(node);
        let (keys, count) =
            (node.keys(), lanes::count_up_to(lanes, node.traced(), node.keys().len(), key));
        ends &= keys[keys.len() - 1].word();
        let at = count.saturating_sub(1);
        if node.is_leaf() {
            let position = if keys[at] == key { Ok(at) } else { Err(count) };
            let counts = position.is_ok() || word::is_small(ends);
            return counts.then_some(Place { leaf: node, depth, position });
        }
        let child = node.child(at);
        notes.note(depth, node, at);
        (node, depth) = (child, depth + 1);
    }
    None
}
