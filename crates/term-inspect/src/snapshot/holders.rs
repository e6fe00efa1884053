//! The nodes above the terms: processes and their roots, tables, and the persistent terms.

use std::fmt::{self, Display};

use runtime::{Inspection, MessageBuffer, ProcessInfo, RootPlace};
use term_table::Table;

use super::cells::{CellSet, Slot, Stopped};
use super::file::{Edge, NodeType};
use super::names;
use super::terms::Writer;
use crate::error::Result;

/// A process's roots, in the order in which it gives them.
const GROUPS: [&str; 5] = ["registers", "stack", "dictionary", "roots", "mailbox"];

/// The index in [`GROUPS`].
fn group_of(place: RootPlace) -> usize {
    match place {
        RootPlace::Stack { .. } => 1,
        RootPlace::DictionaryKey | RootPlace::DictionaryValue(_) => 2,
        RootPlace::Root(_) => 3,
        RootPlace::Message { .. } => 4,
        _ => 0,
    }
}

fn root_name(place: RootPlace, key: Option<Slot<'_>>, contents: bool) -> impl Display {
    fmt::from_fn(move |f| match place {
        RootPlace::Register(index) => write!(f, "register {index}"),
        RootPlace::Failure => f.write_str("failure"),
        RootPlace::Suspended => f.write_str("suspended state"),
        RootPlace::Stack { frame, slot, .. } => write!(f, "frame {frame} slot {slot}"),
        RootPlace::DictionaryKey => f.write_str("a key"),
        RootPlace::DictionaryValue(_) => names::key(key.and_then(Slot::term), contents).fmt(f),
        RootPlace::Root(index) => write!(f, "root {index}"),
        RootPlace::Message { index, .. } => write!(f, "message {}", index + 1),
        _ => write!(f, "{place:?}"),
    })
}

/// `label` after a space, unless it is empty.
fn spaced(label: &str) -> impl Display {
    fmt::from_fn(move |f| if label.is_empty() { Ok(()) } else { write!(f, " {label}") })
}

/// The name of an edge from a process, and its node.
type Part = (&'static str, u64);

impl Writer {
    pub(super) fn add_process(
        &mut self,
        process: &mut Inspection<'_>,
        garbage: bool,
    ) -> Result<()> {
        let (info, mut process) = (process.info()?, Stopped::new(process));
        let mut live = CellSet::default();
        let (mut outside, mut envelopes, mut is_used) = (0, 0, [false; GROUPS.len()]);
        process.roots(|place, _, root| {
            let before = live.bytes;
            self.mark(&mut live, root, None)?;
            if let RootPlace::Message { envelope_bytes: own @ 1.., .. } = place {
                (outside, envelopes) = (outside + live.bytes - before, envelopes + own);
            }
            is_used[group_of(place)] = true;
            Ok(())
        })?;
        self.add_cells(&mut live)?;

        let mut parts = Vec::new();
        for (group, bytes) in [0, info.stack_bytes, 0, 0, envelopes].into_iter().enumerate() {
            if is_used[group] {
                process.roots(|place, key, root| match group_of(place) == group {
                    true => self.link(
                        &live,
                        Edge::Property(&root_name(place, key, self.contents)),
                        root,
                    ),
                    false => Ok(()),
                })?;
            }
            if is_used[group] || bytes > 0 {
                parts.push(self.add_part(&info, GROUPS[group], bytes)?);
            }
        }
        let mut spare = info.heap_bytes.saturating_sub(live.bytes - outside);
        if garbage {
            spare = spare.saturating_sub(self.add_garbage(&mut process, &live)?);
            parts.push(self.add_part(&info, "garbage", 0)?);
        }
        parts.push(self.add_part(
            &info,
            if garbage { "free room" } else { "free room and garbage" },
            spare,
        )?);
        self.close_process(&info, &parts)
    }

    /// Adds the cells that no root reaches, and edges from the next node to those that no other cell
    /// holds. They get no edges to live cells, which would hide who keeps those. Gives their size.
    fn add_garbage<'c>(
        &mut self,
        process: &mut Stopped<'c, '_>,
        live: &CellSet<'c>,
    ) -> Result<usize> {
        let (mut held, mut dead) = (CellSet::default(), CellSet::default());
        let is_in = |set: &CellSet<'_>, cell| set.numbering().get(cell).is_some();
        process.cells(|cell| match is_in(live, cell) {
            true => Ok(()),
            false => cell.slots().iter().try_for_each(|&slot| held.insert(slot).map(drop)),
        })?;
        process.cells(|cell| self.mark(&mut dead, cell, Some(live.numbering())))?;
        self.add_cells(&mut dead)?;
        for cell in dead.iter().filter(|&cell| !is_in(&held, cell)) {
            self.link(&dead, Edge::Property(&"no root"), cell)?;
        }
        Ok(dead.bytes)
    }

    /// A process that has not answered, with the sizes that it has published.
    pub(super) fn add_silent(&mut self, info: &ProcessInfo) -> Result<()> {
        let mut parts = Vec::new();
        for (name, bytes) in [
            ("stack", info.stack_bytes),
            ("mailbox", info.mailbox_bytes),
            ("heap, which did not answer", info.heap_bytes.saturating_add(info.binary_bytes)),
        ] {
            parts.push(self.add_part(info, name, bytes)?);
        }
        self.close_process(info, &parts)
    }

    fn add_part(&mut self, info: &ProcessInfo, name: &'static str, bytes: usize) -> Result<Part> {
        let counted = format_args!("mailbox of {} messages", info.messages);
        let full: &dyn Display = if name == "mailbox" { &counted } else { &name };
        Ok((name, self.graph.node(NodeType::Synthetic, full, bytes)?))
    }

    fn close_process(&mut self, info: &ProcessInfo, parts: &[Part]) -> Result<()> {
        parts.iter().try_for_each(|(name, node)| self.graph.edge(Edge::Property(name), *node))?;
        self.close_holder("process", &info.pid, &info.label, info.side_table_bytes)
    }

    /// The node's name has no `id`, so that DevTools add up the holders that have one label.
    fn close_holder(
        &mut self,
        sort: &str,
        id: &dyn Display,
        label: &str,
        bytes: usize,
    ) -> Result<()> {
        let label = spaced(label);
        let node = self.graph.node(NodeType::Object, &format_args!("{sort}{label}"), bytes)?;
        Ok(self.graph.root_edge(&format_args!("{sort} {id}{label}"), node)?)
    }

    fn add_terms<'c>(&mut self, terms: &'c [MessageBuffer]) -> Result<CellSet<'c>> {
        let mut set = CellSet::default();
        terms.iter().try_for_each(|term| self.mark(&mut set, Slot::of(term), None))?;
        self.add_cells(&mut set).map(|()| set)
    }

    pub(super) fn add_table(&mut self, table: &Table, rows: &[MessageBuffer]) -> Result<()> {
        let (bytes, set) = (table.own_bytes(), self.add_terms(rows)?);
        for row in rows.iter().map(Slot::of) {
            let key = row.term().and_then(|row| row.as_tuple()?.get(table.key_index()).copied());
            self.link(&set, Edge::Property(&names::key(key, self.contents)), row)?;
        }
        self.close_holder("table", &table.number(), &table.label(), bytes.saturating_sub(set.bytes))
    }

    /// The caller keeps `entries` for as long as it uses the writer, so that no other cell takes the
    /// address of one of theirs.
    pub(super) fn add_constants(&mut self, entries: &[[MessageBuffer; 2]]) -> Result<()> {
        let set = self.add_terms(entries.as_flattened())?;
        for [key, value] in entries.iter().map(|entry| entry.each_ref().map(Slot::of)) {
            self.link(&set, Edge::Internal("a key"), key)?;
            self.link(&set, Edge::Property(&names::key(key.term(), self.contents)), value)?;
        }
        self.persistent = set.into_numbering();
        let shared = self.runtime.shared_bytes();
        for (name, bytes) in
            [("persistent terms", 0), ("literals", shared.literals), ("atoms", shared.atoms)]
        {
            let node = self.graph.node(NodeType::Object, &name, bytes)?;
            self.graph.root_edge(&name, node)?;
        }
        Ok(())
    }
}
