//! Checking that a map is well formed.

use term_abi::layout::map::MAX_ENTRIES;
use term_abi::layout::map_node::MIN_KEYS;
use term_abi::layout::{shaped_map, tree_map};
use term_abi::{Kind, Width, Word, word};

use crate::cell::{Directory, MAX_DEPTH, Node};
use crate::live::{Live, singly};
use crate::{host::KeyOrder, sort};

/// Why a check stopped.
enum Stop<E> {
    Fault(&'static str),
    Host(E),
}

type Verdict<T, O> = Result<T, Stop<<O as KeyOrder>::Error>>;

const UNORDERED: &str = "the keys of a map are out of order";
const MISCOUNTED: &str = "a map miscounts its entries";
const TOO_DEEP: &str = "a map is too deep";

/// Checks a small map, a stub, or the root node of a [builder](crate::Editor): the order of its
/// keys, and the fill, depth, counts, first keys and indexes of its nodes. A consumed stub passes.
///
/// Nodes for which `first_visit` is false count as checked, so a host that remembers them checks
/// many versions of a map in time linear in their cells.
///
/// # Errors
///
/// The outer error is that of `order`, if a comparison fails. The inner one says what is wrong with
/// the map.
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
    // SAFETY: every word that is reached names a whole cell, whose kind and size are checked first.
    match verify_map(unsafe { Live::new(map) }, order, first_visit) {
        Ok(()) => Ok(Ok(())),
        Err(Stop::Fault(fault)) => Ok(Err(fault)),
        Err(Stop::Host(error)) => Err(error),
    }
}

fn require<E>(holds: bool, fault: &'static str) -> Result<(), Stop<E>> {
    if holds { Ok(()) } else { Err(Stop::Fault(fault)) }
}

/// The kind of a cell whose size suits it.
fn sized_kind(cell: Live) -> Option<Kind> {
    word::kind(cell.header()).filter(|&kind| Width::HOST.allows(kind, word::count(cell.header())))
}

/// The words of a cell. Only those that its kind traces are live.
fn words<'a>(cell: Live) -> &'a [Live] {
    let len = 1 + word::count(cell.header());
    assert!(word::is_boxed(cell.word()));
    // SAFETY: the word is boxed, and its header counts the words that follow.
    unsafe { std::slice::from_raw_parts(word::boxed_cell(cell.word()).cast(), len) }
}

fn verify_map<O: KeyOrder>(
    map: Live,
    order: &O,
    first_visit: &mut impl FnMut(Word) -> bool,
) -> Verdict<(), O> {
    let (root, stated) = match sized_kind(map) {
        Some(Kind::Map) => {
            let entries = words(map)[1..].as_chunks::<2>().0;
            return require(sort::ascends(entries, order).map_err(Stop::Host)?, UNORDERED);
        }
        Some(Kind::ShapedMap) => {
            let (tuple, len) =
                (words(map)[shaped_map::KEYS], words(map).len() - shaped_map::VALUES);
            require(
                tuple.header() == word::header(Kind::Tuple, len),
                "a shaped map lacks a tuple of its keys",
            )?;
            let is_new = first_visit(tuple.word());
            let keys = singly(&words(tuple)[1..]);
            return require(!is_new || sort::ascends(keys, order).map_err(Stop::Host)?, UNORDERED);
        }
        Some(Kind::TreeMap) => {
            (words(map)[tree_map::ROOT], Some(words(map)[tree_map::COUNT].word()))
        }
        _ if Node::is_kind_of(map.header()) => (map, None),
        _ if word::has_kind(map.header(), Kind::Map) => {
            return Err(Stop::Fault("a flat map has a wrong size"));
        }
        _ => return Err(Stop::Fault("a cell is not a map")),
    };
    if root == Live::NIL {
        return require(stated == Some(0), "a consumed map has entries");
    }
    let root = node(root, 2)?;
    require(stated.is_none_or(|count| count == root.count()), MISCOUNTED)?;
    require(root.count() > MAX_ENTRIES, "a tree is small enough to be flat")?;
    verify_tree(root, order, first_visit)?;
    let Some(cell) = root.directory() else { return Ok(()) };
    let is_right =
        !first_visit(cell.word()) || Directory::describes(cell, root, order).map_err(Stop::Host)?;
    require(is_right, "a tree has a wrong directory")
}

/// The node that a word names, if it is one with `min_keys` or more. Only a root has a directory.
fn node<E>(cell: Live, min_keys: usize) -> Result<Node, Stop<E>> {
    require(Node::is_kind_of(cell.header()), "a child of a map is not a node")?;
    let fits =
        |node: &Node| node.len() >= min_keys && (min_keys < MIN_KEYS || node.directory().is_none());
    Node::new(cell).filter(fits).ok_or(Stop::Fault("a map node has too few or too many keys"))
}

/// The height of a node and the last key below it.
fn last_key<E>(mut below: Node) -> Result<(usize, Live), Stop<E>> {
    for height in 0..MAX_DEPTH {
        let last = below.len() - 1;
        if below.is_leaf() {
            return Ok((height, below.keys()[last]));
        }
        below = node(below.slots()[last], MIN_KEYS)?;
    }
    Err(Stop::Fault(TOO_DEEP))
}

/// Checks a node against its children, as if those were sound.
fn verify_node<O: KeyOrder>(parent: Node, order: &O) -> Verdict<(), O> {
    let compare = |a: Live, b| a.compare(b, order).map_err(Stop::Host);
    let (mut count, mut previous) = (0usize, None);
    for (&key, &slot) in parent.keys().iter().zip(parent.slots()) {
        let (first, below, (height, last)) = if parent.is_leaf() {
            (key, 1, (0, key))
        } else {
            let child = node(slot, MIN_KEYS)?;
            (child.first_key(), child.count(), last_key(child)?)
        };
        // A flat copy of a tree gives the branch a key of its own, equal to the child's.
        require(compare(first, key)?.is_eq(), "a branch does not hold the first key of its child")?;
        if let Some((other, before)) = previous.replace((height, last)) {
            require(other == height, "the leaves of a map differ in depth")?;
            require(compare(before, key)?.is_lt(), UNORDERED)?;
        }
        count = count.saturating_add(below);
    }
    require(count == parent.count(), MISCOUNTED)?;
    let Some((index, (_, last))) = parent.index().zip(previous) else { return Ok(()) };
    require(index.describes(parent.keys(), last, order), "a map node has a wrong index")
}

fn verify_tree<O: KeyOrder>(
    root: Node,
    order: &O,
    first_visit: &mut impl FnMut(Word) -> bool,
) -> Verdict<(), O> {
    // The branches that are being walked, each with its next child.
    let mut stack = [(root, 0); MAX_DEPTH];
    let (mut depth, mut next) = (0, root);
    loop {
        if first_visit(next.live().word()) {
            verify_node(next, order)?;
            if !next.is_leaf() {
                *stack.get_mut(depth).ok_or(Stop::Fault(TOO_DEEP))? = (next, 0);
                depth += 1;
            }
        }
        while depth > 0 && stack[depth - 1].1 == stack[depth - 1].0.len() {
            depth -= 1;
        }
        let Some((branch, at)) = stack[..depth].last_mut() else { return Ok(()) };
        next = branch.child(*at);
        *at += 1;
    }
}
