//! Which nodes to show.
//!
//! By retained size alone, one leak would fill the list: its process, each term on the way to it, and
//! each tail of its list. So a term's own cells count as one, and a holder gives way to the term that
//! explains most of it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::iter;

use super::graph::NONE;
use crate::error::{Result, filled, push};

/// More holders in a row than this are the links of a chain, which is shown by its first.
const LONGEST_WAY: usize = 32;

/// The dominator tree of the terms.
pub(super) struct Terms {
    first: Vec<u32>,
    next: Vec<u32>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    weight: u64,
    is_chosen: bool,
    /// Of equals, the earlier node comes first.
    node: Reverse<u32>,
    place: Place,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    /// The chosen terms that it is inside of.
    nesting: u8,
    /// What weighs no more than this is not worth a line.
    floor: u64,
}

impl Terms {
    /// `order` starts with the root, and has each node after its dominator. A node that `is_part` counts
    /// as one term with its dominator.
    pub(super) fn new(
        order: &[u32],
        mut owners: Vec<u32>,
        is_part: impl Fn(u32, u32) -> bool,
    ) -> Result<Terms> {
        let mut terms =
            Terms { first: filled(NONE, owners.len())?, next: filled(NONE, owners.len())? };
        // For the nodes that have been passed, the dominator gives way to the term that they belong to.
        owners[0] = 0;
        for &node in &order[1..] {
            let dominator = owners[node as usize];
            let owner = owners[dominator as usize];
            if is_part(node, dominator) {
                owners[node as usize] = owner;
            } else {
                owners[node as usize] = node;
                terms.next[node as usize] =
                    std::mem::replace(&mut terms.first[owner as usize], node);
            }
        }
        Ok(terms)
    }

    pub(super) fn inside(&self, term: u32) -> impl Iterator<Item = u32> {
        let exists = |node: u32| Some(node).filter(|&node| node != NONE);
        iter::successors(exists(self.first[term as usize]), move |&it| {
            exists(self.next[it as usize])
        })
    }

    /// Up to `count` terms, heaviest first. What `is_term` denies is a process or a group of roots.
    pub(super) fn choose(
        &self,
        weights: &[u64],
        count: usize,
        is_term: impl Fn(u32) -> bool,
    ) -> Result<Vec<u32>> {
        let weight = |node: u32| weights[node as usize];
        let offer = |heap: &mut BinaryHeap<_>, node, place: Place, is_chosen| -> Result<()> {
            if weight(node) > place.floor && place.nesting < 2 {
                heap.try_reserve(1)?;
                let (weight, node) = (weight(node), Reverse(node));
                heap.push(Candidate { weight, is_chosen, node, place });
            }
            Ok(())
        };
        let (mut heap, mut chosen) = (BinaryHeap::new(), Vec::new());
        self.inside(0).try_for_each(|node| offer(&mut heap, node, Place::default(), false))?;
        while chosen.len() < count
            && let Some(Candidate { weight: whole, is_chosen, node, place }) = heap.pop()
        {
            if is_chosen {
                push(&mut chosen, node.0)?;
                continue;
            }
            let explains = |&node: &u32| weight(node) >= whole - whole / 5;
            let heaviest =
                |&term: &u32| self.inside(term).max_by_key(|&it| weight(it)).filter(explains);
            let way: Vec<_> = iter::successors(Some(node.0), heaviest).take(LONGEST_WAY).collect();
            let is_chain = way.len() == LONGEST_WAY;
            let first_term = way.iter().position(|&node| is_term(node)).filter(|_| is_chain);
            let last = first_term.unwrap_or(way.len() - 1);
            let (above, end) = (&way[..last], way[last]);
            let floor = weight(end) / 10;
            let shown = self.inside(end).map(weight).filter(|&part| part > floor);
            if is_term(end) || shown.fold(0, u64::saturating_add) < weight(end) - weight(end) / 5 {
                offer(&mut heap, end, place, true)?;
            }
            for other in above.iter().flat_map(|&it| self.inside(it)).filter(|it| !way.contains(it))
            {
                offer(&mut heap, other, place, false)?;
            }
            let within = Place { nesting: place.nesting + u8::from(is_term(end)), floor };
            for part in self.inside(end).filter(|it| !way.contains(it)) {
                offer(&mut heap, part, within, false)?;
            }
        }
        Ok(chosen)
    }
}
