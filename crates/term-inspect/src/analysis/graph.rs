//! A snapshot's nodes and edges in memory.
//!
//! Invariant: there is a node 0, the root. Every node and string that is named exists, and the edges of
//! node `n` are `starts[n]..starts[n + 1]`.

use std::ops::Range;

/// No node or edge has this number.
pub(super) const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sort {
    /// Its name is a position, and not a string's index.
    Element,
    Property,
    /// To a further cell of the same term.
    Internal,
    /// It keeps nothing alive.
    Weak,
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) to: u32,
    pub(super) name: u32,
    pub(super) sort: Sort,
}

#[derive(Default)]
pub(super) struct Graph {
    pub(super) names: Vec<u32>,
    pub(super) sizes: Vec<u64>,
    pub(super) starts: Vec<u32>,
    pub(super) edges: Vec<Edge>,
    pub(super) strings: Vec<String>,
}

impl Graph {
    pub(super) fn len(&self) -> usize {
        self.names.len()
    }

    pub(super) fn edges_of(&self, node: u32) -> Range<u32> {
        self.starts[node as usize]..self.starts[node as usize + 1]
    }

    /// What an edge keeps alive.
    pub(super) fn target(&self, edge: u32) -> Option<u32> {
        let edge = self.edges[edge as usize];
        (edge.sort != Sort::Weak).then_some(edge.to)
    }

    pub(super) fn name(&self, node: u32) -> &str {
        &self.strings[self.names[node as usize] as usize]
    }

    /// Empty for an element.
    pub(super) fn edge_name(&self, edge: Edge) -> &str {
        if edge.sort == Sort::Element { "" } else { &self.strings[edge.name as usize] }
    }
}
