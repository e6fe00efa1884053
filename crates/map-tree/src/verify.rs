//! Checking that a map is well formed.

use term_abi::layout::map::MAX_ENTRIES;
use term_abi::layout::map_node::{KEYS, MAX_KEYS, MIN_KEYS};
use term_abi::layout::tree_map;
use term_abi::{Kind, Word, word};

use crate::{KeyOrder, flat::Flat, node::Node, path::MAX_DEPTH, search::compare, sort};

type Verdict = Result<(), &'static str>;

/// Checks a flat map, a stub, or the root node of an [`Editor`](crate::Editor): the order of its
/// keys, and the fill, depth, counts and first keys of its nodes. A consumed stub passes.
///
/// The inner error says what is wrong. Nodes for which `first_visit` is false count as checked, so
/// a host that remembers them checks many versions of a map in time linear in their cells.
///
/// # Safety
///
/// The word names a cell. Every pointer in a traced slot that it reaches names a whole cell, and
/// `order` can compare the keys.
pub unsafe fn verify<O: KeyOrder>(
    map: Word,
    order: &O,
    first_visit: &mut impl FnMut(Word) -> bool,
) -> Result<Result<(), &'static str>, O::Error> {
    let cell = word::boxed_cell(map);
    // SAFETY: the caller's obligation; each size is checked before the slots are read.
    unsafe {
        let words = word::count(*cell);
        let root = match word::kind(*cell) {
            Some(Kind::Map) if !words.is_multiple_of(2) || words > 2 * MAX_ENTRIES => {
                return Ok(Err("a flat map has a wrong size"));
            }
            Some(Kind::Map) => {
                return Ok(require(sort::ascends(Flat::new(cell).0, order)?, UNORDERED));
            }
            Some(Kind::MapNode) => map,
            Some(Kind::TreeMap) if words == tree_map::WORDS - 1 => *cell.add(tree_map::ROOT),
            _ => return Ok(Err("a cell is not a map")),
        };
        let stated = (root != map).then(|| *cell.add(tree_map::COUNT));
        if root == word::NIL {
            return Ok(require(stated == Some(0), "a consumed map has entries"));
        }
        match node(root, 2) {
            Err(fault) => Ok(Err(fault)),
            Ok(root) if stated.is_some_and(|count| count != root.count()) => Ok(Err(MISCOUNTED)),
            Ok(root) if root.count() <= MAX_ENTRIES => Ok(Err("a tree is small enough to be flat")),
            Ok(root) => verify_tree(root, order, first_visit),
        }
    }
}

const UNORDERED: &str = "the keys of a map are out of order";
const MISCOUNTED: &str = "a map miscounts its entries";
const TOO_DEEP: &str = "a map is too deep";

fn require(holds: bool, fault: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(fault) }
}

/// The node that a word names, if it is one with `min_keys` or more.
///
/// # Safety
///
/// If the word is boxed, it names a whole cell.
unsafe fn node(node: Word, min_keys: usize) -> Result<Node, &'static str> {
    // SAFETY: the caller's obligation.
    let header = if word::is_boxed(node) { unsafe { *word::boxed_cell(node) } } else { 0 };
    require(word::has_kind(header, Kind::MapNode), "a child of a map is not a node")?;
    let slots = (word::count(header) + 1).saturating_sub(KEYS);
    let fits = slots.is_multiple_of(2) && (min_keys..=MAX_KEYS).contains(&(slots / 2));
    require(fits, "a map node has too few or too many keys")?;
    // SAFETY: the cell has a node's shape. This module checks each child before it follows it.
    Ok(unsafe { Node::from_word(node) })
}

/// The height of a node and the last key below it.
///
/// # Safety
///
/// As for [`verify`].
unsafe fn last_key(mut below: Node) -> Result<(usize, Word), &'static str> {
    for height in 0..MAX_DEPTH {
        let last = below.len() - 1;
        if below.is_leaf() {
            return Ok((height, below.keys()[last]));
        }
        // SAFETY: the caller's obligation.
        below = unsafe { node(below.slots()[last], MIN_KEYS) }?;
    }
    Err(TOO_DEEP)
}

/// Checks a node against its children, as if those were sound.
///
/// # Safety
///
/// As for [`verify`].
unsafe fn verify_node<O: KeyOrder>(parent: Node, order: &O) -> Result<Verdict, O::Error> {
    let (mut count, mut previous) = (0usize, None);
    for (&key, &slot) in parent.keys().iter().zip(parent.slots()) {
        // SAFETY: the caller's obligation.
        let child = || unsafe {
            let child = node(slot, MIN_KEYS)?;
            Ok((child.first_key(), child.count(), last_key(child)?))
        };
        let (first, below, (height, last)) =
            match if parent.is_leaf() { Ok((key, 1, (0, key))) } else { child() } {
                Ok(summary) => summary,
                Err(fault) => return Ok(Err(fault)),
            };
        // SAFETY: the caller's obligation.
        unsafe {
            // A flat copy of a tree gives the branch a key of its own, equal to the child's.
            if compare(first, key, order)?.is_ne() {
                return Ok(Err("a branch does not hold the first key of its child"));
            }
            match previous.replace((height, last)) {
                Some((other, _)) if other != height => {
                    return Ok(Err("the leaves of a map differ in depth"));
                }
                Some((_, before)) if compare(before, key, order)?.is_ge() => {
                    return Ok(Err(UNORDERED));
                }
                _ => count = count.saturating_add(below),
            }
        }
    }
    Ok(require(count == parent.count(), MISCOUNTED))
}

/// # Safety
///
/// As for [`verify`].
unsafe fn verify_tree<O: KeyOrder>(
    root: Node,
    order: &O,
    first_visit: &mut impl FnMut(Word) -> bool,
) -> Result<Verdict, O::Error> {
    // The branches that are being walked, each with its next child.
    let mut stack = [(root, 0); MAX_DEPTH];
    let (mut depth, mut next) = (0, root);
    loop {
        if first_visit(next.to_word()) {
            // SAFETY: the caller's obligation.
            if let Err(fault) = unsafe { verify_node(next, order) }? {
                return Ok(Err(fault));
            }
            if !next.is_leaf() {
                let Some(top) = stack.get_mut(depth) else { return Ok(Err(TOO_DEEP)) };
                *top = (next, 0);
                depth += 1;
            }
        }
        while depth > 0 && stack[depth - 1].1 == stack[depth - 1].0.len() {
            depth -= 1;
        }
        let Some((branch, index)) = stack[..depth].last_mut() else { return Ok(Ok(())) };
        // SAFETY: `verify_node` found that the children of this branch are nodes.
        next = unsafe { branch.child(*index) };
        *index += 1;
    }
}
