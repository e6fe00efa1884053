//! Merging two maps of like size in one pass, a leaf at a time.
//!
//! The two current leaves and the one that is being filled are brought to the same `skip`. Their
//! digests then order the keys and go into the new index, so most keys are never read.

use std::cmp::Ordering;

use term_abi::layout::map::MAX_ENTRIES;
use term_abi::layout::map_node::{MAX_KEYS, MIN_KEYS};
use term_abi::word;

use crate::cell::{MAX_DEPTH, Node, Space};
use crate::change::{Run, words_for};
use crate::host::{KeyOrder, NodeAllocator};
use crate::index::{Index, divergence};
use crate::{entries::Entries, live::Live, map::Form, tokens::Token};

/// The keys of a new node, which leave room for one more.
const FILL: usize = MAX_KEYS - 1;

/// One of the maps.
struct Side<'a> {
    /// Those of the current leaf, or of a small map. Empty at the end.
    keys: &'a [Live],
    values: &'a [Live],
    at: usize,
    own: Option<&'a Index>,
    /// `own`, at the common `skip`.
    aligned: Index,
    rest: Entries,
}

impl<'a> Side<'a> {
    fn new(map: Form<'_>, room: &'a mut [[Live; MAX_ENTRIES]; 2]) -> Side<'a> {
        let (mut rest, mut len) = (map.entries(0..usize::MAX), 0);
        while let Form::Few(_) = map
            && let Some(entry) = rest.step()
        {
            ([room[0][len], room[1][len]], len) = (entry, len + 1);
        }
        let (keys, values) = (&room[0][..len], &room[1][..len]);
        let mut side = Side { keys, values, at: 0, own: None, aligned: Index::BLANK, rest };
        if len == 0 {
            side.advance();
        }
        side
    }

    fn advance(&mut self) {
        let leaf = self.rest.next_leaf();
        (self.keys, self.values) =
            leaf.map_or((&[][..], &[][..]), |leaf| (leaf.keys(), leaf.slots()));
        (self.at, self.own) = (0, leaf.and_then(Node::index).filter(|index| !index.is_blank()));
    }

    fn left(&self) -> usize {
        self.keys.len() - self.at + self.rest.len()
    }
}

/// Brings the sides and the run to one `skip`, or makes the run's index blank. The run's keys have the
/// skipped bytes of one side at least. Says whether the sides' digests can be compared.
fn align(sides: &mut [Side<'_>; 2], run: &mut Run, order: &impl KeyOrder) -> bool {
    let (len, first_of_run) = (run.len, run.first_key());
    let Some(index) = &mut run.index else { return false };
    let mut most = if len == 0 { usize::MAX } else { index.skip() };
    let mut unfinished = sides.iter().filter(|side| !side.keys.is_empty());
    let all_indexed =
        unfinished.all(|side| side.own.inspect(|own| most = most.min(own.skip())).is_some());
    let [a, b] = sides.each_ref().map(|side| side.keys.first().copied());
    let Some(any) = a.or(b) else { return false };
    let firsts = [a, b].map(|first| first.or(first_of_run).unwrap_or(any));
    let Some((skip, heads)) = all_indexed.then(|| divergence(firsts, most, order)).flatten() else {
        *index = Index::BLANK;
        return false;
    };
    if len == 0 {
        *index = Index::empty(skip);
    } else {
        index.widen_by_key(len, skip, first_of_run.unwrap_or(any), order);
    }
    for (side, head) in sides.iter_mut().zip(heads) {
        if let Some(own) = side.own {
            side.aligned = *own;
            side.aligned.widen(side.keys.len(), skip, head);
        }
    }
    true
}

/// Moves entries to the run until it has `most`, or a side comes to the end of its leaf.
#[inline(always)]
fn interleave<O: KeyOrder>(
    [a, b]: &mut [Side<'_>; 2],
    (run, most): (&mut Run, usize),
    aligned: bool,
    order: &O,
) -> Result<(), O::Error> {
    if a.keys.is_empty() || b.keys.is_empty() {
        let only = if a.keys.is_empty() { b } else { a };
        while run.len < most && only.at < only.keys.len() {
            run.push([only.keys[only.at], only.values[only.at]], only.aligned.get(only.at));
            only.at += 1;
        }
        return Ok(());
    }
    let (mut i, mut j) = (a.at, b.at);
    while run.len < most && i < a.keys.len() && j < b.keys.len() {
        let digests = (a.aligned.get(i), b.aligned.get(j));
        let ordering = match digests.0.cmp(&digests.1) {
            ordering if aligned && ordering.is_ne() => ordering,
            _ => a.keys[i].compare(b.keys[j], order)?,
        };
        let (loser, winner) =
            (([a.keys[i], a.values[i]], digests.0), ([b.keys[j], b.values[j]], digests.1));
        let (entry, digest) =
            std::hint::select_unpredictable(ordering == Ordering::Less, loser, winner);
        run.push(entry, digest);
        (i, j) = (i + usize::from(ordering.is_le()), j + usize::from(ordering.is_ge()));
    }
    (a.at, b.at) = (i, j);
    Ok(())
}

/// The nodes that have no parent yet, from the leaves up. Each level keeps back enough to fill half a node.
struct Levels {
    nodes: [[Option<Node>; FILL + MIN_KEYS]; MAX_DEPTH],
    lens: [usize; MAX_DEPTH],
    indexed: bool,
}

impl Levels {
    /// Writes the run as one or two nodes of this level. It recurses as deep as the tree.
    fn add<A: NodeAllocator>(
        &mut self,
        level: usize,
        run: &Run,
        order: &impl KeyOrder,
        heap: &mut A,
    ) -> Result<(), A::Error> {
        let (left, right) =
            run.write(&mut Space::new(words_for(run.len, self.indexed), Token::NONE, heap)?, order);
        for node in [left].into_iter().chain(right) {
            self.nodes[level][self.lens[level]] = Some(node);
            self.lens[level] += 1;
            if self.lens[level] == FILL + MIN_KEYS {
                let parent =
                    Run::above(self.nodes[level][..FILL].iter().flatten().copied(), self.indexed);
                self.nodes[level].copy_within(FILL.., 0);
                self.lens[level] = MIN_KEYS;
                self.add(level + 1, &parent, order, heap)?;
            }
        }
        Ok(())
    }

    fn root<A: NodeAllocator>(
        &mut self,
        order: &impl KeyOrder,
        heap: &mut A,
    ) -> Result<Node, A::Error> {
        let mut level = 0;
        loop {
            let nodes = &self.nodes[level][..self.lens[level]];
            if let [Some(root)] = *nodes {
                return Ok(root);
            }
            level += 1;
            self.add(
                level,
                &Run::above(nodes.iter().flatten().copied(), self.indexed),
                order,
                heap,
            )?;
        }
    }
}

/// The root of the tree of both maps' entries, of which one at least is a tree and neither is empty.
/// Of equal keys, that of the second is kept.
pub(crate) fn tree<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
    maps: [Form<'_>; 2],
    order: &O,
    heap: &mut A,
) -> Result<Node, O::Error> {
    let is_small =
        |entry: Option<(usize, usize)>| entry.is_some_and(|(key, _)| word::is_small(key));
    let has_only_small = |map: &Form<'_>| {
        let mut all = map.entries(0..usize::MAX);
        is_small({ all }.next()) && is_small(all.next_back())
    };
    let indexed = order.makes_indexes() && !maps.iter().all(has_only_small);
    let [first, second] = &mut [[[Live::NIL; MAX_ENTRIES]; 2]; 2];
    let sides = &mut [Side::new(maps[0], first), Side::new(maps[1], second)];
    let levels = &mut Levels { nodes: [[None; _]; _], lens: [0; _], indexed };
    let (run, mut most) = (&mut Run::empty(true, indexed), FILL);
    while sides.iter().any(|side| !side.keys.is_empty()) {
        // Only one side moves on between two alignments, so the run keeps its bytes in common with the other.
        let aligned = align(sides, run, order);
        interleave(sides, (run, most), aligned, order)?;
        if run.len == most {
            if sides.iter().all(|side| side.left() < MIN_KEYS) {
                // What is left might not fill half a leaf, so it joins this run.
                most = 2 * MAX_KEYS;
            } else {
                levels.add(0, run, order, heap)?;
                run.len = 0;
            }
        }
        if let Some(side) = sides.iter_mut().find(|side| side.at > 0 && side.at == side.keys.len())
        {
            side.advance();
        }
    }
    levels.add(0, run, order, heap)?;
    levels.root(order, heap)
}
