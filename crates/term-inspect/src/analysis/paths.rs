//! The shortest path from the root to each node.

use std::hash::BuildHasher;
use std::iter;

use super::graph::{Edge, Graph, NONE, Sort};
use crate::error::{Result, filled, push};

/// A longer path is shown without its middle.
const MOST_STEPS: usize = 24;

pub(super) struct Paths {
    /// The nodes that the root reaches, nearest first. So a node comes after its dominators.
    pub(super) order: Vec<u32>,
    /// For each of those but the root, the node before it and the edge from there.
    last: Vec<(u32, u32)>,
}

/// An edge inside a large map, which says nothing to a reader and changes as the map grows.
fn is_within_map(graph: &Graph, edge: Edge) -> bool {
    edge.sort == Sort::Internal && graph.edge_name(edge) == "node"
}

impl Paths {
    pub(super) fn new(graph: &Graph) -> Result<Paths> {
        let (mut order, mut last, mut done) = (vec![0], filled((NONE, NONE), graph.len())?, 0);
        while let Some(&node) = order.get(done) {
            for edge in graph.edges_of(node) {
                if let Some(target @ 1..) = graph.target(edge)
                    && last[target as usize].0 == NONE
                {
                    last[target as usize] = (node, edge);
                    push(&mut order, target)?;
                }
            }
            done += 1;
        }
        Ok(Paths { order, last })
    }

    /// The steps to `node`, last first: each is a node, and the edge that leaves it.
    pub(super) fn back(&self, graph: &Graph, mut node: u32) -> impl Iterator<Item = (u32, Edge)> {
        iter::from_fn(move || {
            let edge;
            (node, edge) = *self.last.get(node as usize)?;
            Some((node, *graph.edges.get(edge as usize)?))
        })
    }

    /// The path to `node` in words. The tails of a list and the head after them are one step.
    pub(super) fn describe(&self, graph: &Graph, node: u32) -> Vec<String> {
        let is_tail = |(_, edge): &(u32, Edge)| {
            edge.sort == Sort::Internal && graph.edge_name(*edge) == "tail"
        };
        let mut back =
            self.back(graph, node).filter(|&(_, edge)| !is_within_map(graph, edge)).peekable();
        let (mut steps, mut skipped) = (Vec::new(), 0);
        while let Some(step @ (from, edge)) = back.next() {
            let mut tails = || iter::from_fn(|| back.next_if(is_tail)).count();
            steps.push(match (edge.sort, graph.edge_name(edge)) {
                (Sort::Element, _) => format!("element {}", edge.name),
                (Sort::Property, "head") => format!("item {}", tails() + 1),
                _ if is_tail(&step) => format!("from item {}", tails() + 2),
                (Sort::Internal, name) => format!("{name} ({})", graph.name(from)),
                (_, name) => name.into(),
            });
            if steps.len() > MOST_STEPS {
                steps.remove(MOST_STEPS / 2);
                skipped += 1;
            }
        }
        if skipped > 0 {
            steps.insert(MOST_STEPS / 2, format!("{skipped} more"));
        }
        steps.reverse();
        steps
    }

    /// A hash of each node's path. Cells move, so only this tells what is the same in two snapshots.
    pub(super) fn hashes(&self, graph: &Graph, hasher: &impl BuildHasher) -> Result<Vec<u64>> {
        let mut hashes = filled(0, graph.len())?;
        for &node in &self.order {
            if let Some((from, edge)) = self.back(graph, node).next() {
                let position = (edge.sort == Sort::Element).then_some(edge.name);
                hashes[node as usize] = match hashes[from as usize] {
                    hash if is_within_map(graph, edge) => hash,
                    hash => hasher.hash_one((hash, position, graph.edge_name(edge))),
                };
            }
        }
        Ok(hashes)
    }
}
