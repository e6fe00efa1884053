//! Searching for any key: its bytes are made once and matched against each node's index, and whole
//! keys are compared only where digests tie.

use std::ops::Range;

use super::lanes::prefetch_rest;
use super::path::{Fit, Place, Trail};
use crate::bytes::{KeyBytes, KeyWriter, MAX_BYTES};
use crate::cell::Node;
use crate::host::KeyOrder;
use crate::index::digest;
use crate::live::{Live, Position, singly};

/// The bytes past the root's that a search starts with. Few trees need more, and a long key is then
/// not written out.
const LOOKAHEAD: usize = 56;

/// The keys of a node that only a comparison can tell from the one with these bytes, or `None` if
/// too few of its bytes were made.
#[inline(always)]
fn ties(node: Node, bytes: Option<&KeyBytes<'_>>) -> Option<Range<usize>> {
    match node.index().zip(bytes) {
        Some((index, bytes)) if index.skip() <= bytes.reach() => {
            Some(index.ties(digest(bytes, index.skip()), node.len()))
        }
        Some((index, _)) if !index.is_blank() => None,
        _ => Some(0..node.len()),
    }
}

#[inline(never)]
fn break_tie<O: KeyOrder>(
    node: Node,
    ties: Range<usize>,
    key: Live,
    order: &O,
) -> Result<Position, O::Error> {
    let position = key.bisect(singly(&node.keys()[ties.clone()]), order)?;
    Ok(position.map(|at| ties.start + at).map_err(|at| ties.start + at))
}

/// The leaf where a key would be if it is present, its depth, and the ties in it.
type Reached = (Node, usize, Range<usize>);

/// `None` as for [`ties`].
#[inline(always)]
fn walk<O: KeyOrder>(
    mut node: Node,
    (key, bytes): (Live, Option<&KeyBytes<'_>>),
    order: &O,
    mut pass: impl FnMut(usize, Node, usize),
) -> Result<Option<Reached>, O::Error> {
    let mut depth = 0;
    loop {
        prefetch_rest(node);
        let Some(ties) = ties(node, bytes) else { return Ok(None) };
        if node.is_leaf() {
            return Ok(Some((node, depth, ties)));
        }
        let position =
            if ties.is_empty() { Err(ties.start) } else { break_tie(node, ties, key, order)? };
        let child = position.unwrap_or_else(|after| after.saturating_sub(1));
        pass(depth, node, child);
        (node, depth) = (node.child(child), depth + 1);
    }
}

#[inline(always)]
fn in_leaf<O: KeyOrder>(
    leaf: Node,
    ties: Range<usize>,
    key: Live,
    order: &O,
) -> Result<Option<usize>, O::Error> {
    Ok(match ties.len() {
        0 => None,
        1 => key.equals(leaf.keys()[ties.start], order)?.then_some(ties.start),
        _ => break_tie(leaf, ties, key, order)?.ok(),
    })
}

#[inline(always)]
fn first_reach(root: Node) -> usize {
    root.index().map_or(0, |index| index.skip().min(MAX_BYTES)) + LOOKAHEAD
}

#[inline(never)]
pub(super) fn get<O: KeyOrder>(root: Node, key: Live, order: &O) -> Result<Option<Live>, O::Error> {
    let mut reach = first_reach(root);
    loop {
        let mut out = KeyWriter::reaching(reach);
        let bytes = key.bytes(&mut out, order);
        if let Some((leaf, _, ties)) = walk(root, (key, bytes.as_ref()), order, |_, _, _| ())? {
            return Ok(in_leaf(leaf, ties, key, order)?.map(|at| leaf.slots()[at]));
        }
        reach = MAX_BYTES;
    }
}

/// The place of a key that is absent is right only if `EXACT`.
#[inline(never)]
pub(super) fn descend<O: KeyOrder, const EXACT: bool>(
    root: Node,
    key: Live,
    order: &O,
    trail: &mut Trail,
) -> Result<(Place, Option<Fit>), O::Error> {
    let mut reach = first_reach(root);
    loop {
        let mut out = KeyWriter::reaching(reach);
        let bytes = key.bytes(&mut out, order);
        let pass = |depth, node, child| trail.note(depth, node, child);
        if let Some((leaf, depth, ties)) = walk(root, (key, bytes.as_ref()), order, pass)? {
            let position = match ties.len() {
                _ if !EXACT => in_leaf(leaf, ties, key, order)?.ok_or(0),
                0 => Err(ties.start),
                _ => break_tie(leaf, ties, key, order)?,
            };
            let mut place = Place { leaf, depth, position };
            let absent = bytes.filter(|_| EXACT && position.is_err());
            let fit = absent.and_then(|bytes| settle(&mut place, &bytes, order, trail));
            return Ok((place, fit));
        }
        reach = MAX_BYTES;
    }
}

fn skip_of(node: Node) -> usize {
    node.index().filter(|index| !index.is_blank()).map_or(0, |index| index.skip())
}

/// Checks the bytes that the search for an absent key skipped. If the key lacks those of a node, it
/// belongs before or after all the keys below that node, and the place moves there.
#[inline(always)]
fn settle(
    place: &mut Place,
    bytes: &KeyBytes<'_>,
    order: &impl KeyOrder,
    trail: &mut Trail,
) -> Option<Fit> {
    let nodes = trail.steps(place).iter().map(|&(node, _)| node).chain([place.leaf]);
    let most = nodes.clone().map(skip_of).max()?;
    let mut out = KeyWriter::reaching(most);
    let first = place.leaf.first_key().bytes(&mut out, order)?;
    let common = bytes.common(&first, most);
    let mut head = digest(&first, common);
    if common < most {
        let (mut depth, mut node) = nodes.enumerate().find(|&(_, node)| skip_of(node) > common)?;
        let after = digest(bytes, common) > head;
        while !node.is_leaf() {
            let child = if after { node.len() - 1 } else { 0 };
            trail.note(depth, node, child);
            (node, depth) = (node.child(child), depth + 1);
        }
        if node != place.leaf {
            head =
                digest(&node.first_key().bytes(&mut KeyWriter::reaching(common), order)?, common);
        }
        *place = Place { leaf: node, depth, position: Err(if after { node.len() } else { 0 }) };
    }
    Some(Fit { common, head, digest: digest(bytes, skip_of(place.leaf).min(common)) })
}
