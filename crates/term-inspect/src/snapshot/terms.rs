//! From cells to nodes and edges.

use hashbrown::HashMap;
use runtime::{Runtime, Term, View, raw};
use term_abi::layout::map_node;
use term_abi::{Kind, Shape};

use super::cells::{CellSet, Numbering, Slot};
use super::file::{Edge, Graph, NodeType};
use super::names;
use crate::error::{NO_MEMORY, Result, push};

/// The graph, and what it has of the memory that several holders share.
pub(super) struct Writer {
    pub(super) runtime: Runtime,
    pub(super) graph: Graph,
    pub(super) contents: bool,
    /// The cells of the persistent terms.
    pub(super) persistent: Numbering,
    /// The node of each buffer, by its address and size.
    pub(super) buffers: HashMap<(usize, usize), u64>,
}

impl Writer {
    /// Adds to `set` the cells that `root` reaches, but for literals, persistent terms and those of `known`.
    pub(super) fn mark<'c>(
        &self,
        set: &mut CellSet<'c>,
        root: Slot<'c>,
        known: Option<&Numbering>,
    ) -> Result<()> {
        let (mut pending, mut slots) = (Vec::new(), &[root][..]);
        loop {
            let Some((&next, rest)) = slots.split_first() else {
                let Some(earlier) = pending.pop() else { return Ok(()) };
                slots = earlier;
                continue;
            };
            slots = rest;
            let is_own = !next.words().is_empty()
                && !raw::is_literal(&self.runtime, next.word())
                && known.into_iter().chain([&self.persistent]).all(|it| it.get(next).is_none());
            if is_own && set.insert(next)? {
                if rest.iter().any(|slot| !slot.words().is_empty()) {
                    push(&mut pending, rest)?;
                }
                slots = next.slots();
            }
        }
    }

    /// Adds an edge from the next node, if `to` is a cell of `set` or of a persistent term.
    pub(super) fn link(&mut self, set: &CellSet<'_>, edge: Edge<'_>, to: Slot<'_>) -> Result<()> {
        let node = set.numbering().get(to).or_else(|| self.persistent.get(to));
        Ok(node.map_or(Ok(()), |node| self.graph.edge(edge, node))?)
    }

    /// Numbers `set`, and adds a node for each of its cells and for each buffer that has none.
    pub(super) fn add_cells(&mut self, set: &mut CellSet<'_>) -> Result<()> {
        set.number(self.graph.next());
        let (end, mut sizes) = (self.graph.next() + set.len as u64, Vec::new());
        for cell in set.iter() {
            self.add_edges(set, cell)?;
            if let Some(buffer @ (_, size)) = cell.buffer() {
                self.buffers.try_reserve(1).or(Err(NO_MEMORY))?;
                let next = end + sizes.len() as u64;
                let node = *self.buffers.entry(buffer).or_insert(next);
                if node == next {
                    push(&mut sizes, size)?;
                }
                self.graph.edge(Edge::Internal("buffer"), node)?;
            }
            let name = names::cell(cell, self.contents);
            self.graph.node(names::node_type(cell), &name, size_of_val(cell.words()))?;
        }
        for size in sizes {
            self.graph.node(NodeType::Native, &"buffer", size)?;
        }
        Ok(())
    }

    fn add_edges(&mut self, set: &CellSet<'_>, cell: Slot<'_>) -> Result<()> {
        let (slots, contents) = (cell.slots(), self.contents);
        let mut link = |edge: Edge<'_>, to: &Slot<'_>| self.link(set, edge, *to);
        let mut entry = |key: &Slot<'_>, value: &Slot<'_>| {
            link(Edge::Internal("a key"), key)?;
            link(Edge::Property(&names::key(key.term(), contents)), value)
        };
        let Some(Shape::Boxed(kind)) = cell.shape() else {
            let is_list = slots[1].shape() == Some(Shape::Cons);
            link(Edge::Property(&"head"), &slots[0])?;
            return link(
                if is_list { Edge::Internal("tail") } else { Edge::Property(&"tail") },
                &slots[1],
            );
        };
        match kind {
            Kind::Tuple => (1..).zip(slots).try_for_each(|(at, to)| link(Edge::Element(at), to)),
            Kind::Map => slots.chunks_exact(2).try_for_each(|pair| entry(&pair[0], &pair[1])),
            Kind::ShapedMap => {
                for (key, value) in slots[0].slots().iter().zip(&slots[1..]) {
                    link(Edge::Property(&names::key(key.term(), contents)), value)?;
                }
                link(Edge::Internal("keys"), &slots[0])
            }
            Kind::TreeMap | Kind::MapNode | Kind::IndexedNode => {
                let is_leaf =
                    kind != Kind::TreeMap && cell.words()[map_node::EDIT] & map_node::LEAF_BIT != 0;
                let (keys, rest) = slots.split_at(slots.len() / 2);
                let (values, nodes) = rest.split_at(if is_leaf { keys.len() } else { 0 });
                keys.iter().zip(values).try_for_each(|(key, value)| entry(key, value))?;
                keys[values.len()..]
                    .iter()
                    .try_for_each(|key| link(Edge::Internal("a key"), key))?;
                nodes.iter().try_for_each(|node| link(Edge::Internal("node"), node))
            }
            Kind::NativeRecord => {
                let Some(View::Record(record)) = cell.term().map(Term::view) else { return Ok(()) };
                record.fields().iter().zip(slots).try_for_each(|(name, to)| {
                    link(Edge::Property(&format_args!("field {name}")), to)
                })
            }
            Kind::FunClosure => (1..)
                .zip(slots)
                .try_for_each(|(at, to)| link(Edge::Property(&format_args!("captured {at}")), to)),
            Kind::SubBinary => link(Edge::Internal("sliced from"), &slots[0]),
            _ => slots.iter().try_for_each(|to| link(Edge::Internal("source"), to)),
        }
    }
}
