//! The `.heapsnapshot` format, as it is written.
//!
//! Its header has the counts, and its nodes, edges and strings are three arrays. So each array goes to a
//! spool of its own, and they are joined at the end. A node is added after its edges.

use std::fmt::{self, Write as _};
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;

use hashbrown::HashMap;
use tempfile::SpooledTempFile;

const META: &str = concat!(
    r#"{"node_fields":["type","name","id","self_size","edge_count"],"#,
    r#""node_types":[["hidden","array","string","object","code","closure","regexp","number","#,
    r#""native","synthetic","concatenated string","sliced string","symbol","bigint"],"#,
    r#""string","number","number","number"],"edge_fields":["type","name_or_index","to_node"],"#,
    r#""edge_types":[["context","element","property","internal","hidden","shortcut","weak"],"#,
    r#""string_or_number","node"],"trace_function_info_fields":[],"trace_node_fields":[],"#,
    r#""sample_fields":["timestamp_us","last_assigned_id"],"#,
    r#""location_fields":["object_index","script_id","line","column"]}"#,
);
const NODE_FIELDS: u64 = 5;

/// A spool stays in memory up to this size.
const SPOOL_BYTES: usize = 256 << 10;
/// The most names of edges and binaries that are remembered, so as not to write them again.
const KNOWN_NAMES: usize = 4096;

/// By its place in [`META`]. DevTools list objects and native nodes by name, and the rest by type.
#[derive(Clone, Copy)]
pub(super) enum NodeType {
    String = 2,
    Object = 3,
    Closure = 5,
    Number = 7,
    Native = 8,
    Synthetic = 9,
}

#[derive(Clone, Copy)]
pub(super) enum Edge<'a> {
    /// A position in a tuple, from 1.
    Element(usize),
    /// To another term.
    Property(&'a dyn fmt::Display),
    /// To a further cell of the same term.
    Internal(&'a str),
}

/// The items of one array, each after a comma.
struct Spool {
    out: BufWriter<SpooledTempFile>,
    len: u64,
}

impl Spool {
    fn new(folder: &Path) -> Spool {
        let file = tempfile::spooled_tempfile_in(SPOOL_BYTES, folder);
        Spool { out: BufWriter::with_capacity(64 << 10, file), len: 0 }
    }

    /// Gives the row's index.
    fn add(&mut self, row: &[u64]) -> io::Result<u64> {
        for &number in row {
            self.out.write_all(b",")?;
            self.out.write_all(itoa::Buffer::new().format(number).as_bytes())?;
        }
        self.end_item()
    }

    fn end_item(&mut self) -> io::Result<u64> {
        self.len += 1;
        self.out.write_all(b"\n").map(|()| self.len - 1)
    }

    /// The first `skipped` bytes are left out.
    fn copy(self, skipped: u64, out: &mut dyn Write) -> io::Result<()> {
        let mut file = self.out.into_inner()?;
        file.seek(io::SeekFrom::Start(skipped))?;
        io::copy(&mut file, out).map(drop)
    }
}

pub(super) struct Graph {
    /// All but the root, which is node 0 and is known last.
    nodes: Spool,
    edges: Spool,
    root_edges: Spool,
    /// The edges that belong to nodes.
    closed: u64,
    strings: Spool,
    /// DevTools add up the nodes whose names have one index, so these are never forgotten.
    classes: HashMap<String, u64>,
    known: HashMap<String, u64>,
    text: String,
}

impl Graph {
    pub(super) fn new(folder: &Path) -> Graph {
        let [mut nodes, edges, root_edges, strings] = [folder; 4].map(Spool::new);
        nodes.len = 1;
        let (closed, classes, known, text) = Default::default();
        Graph { nodes, edges, root_edges, closed, strings, classes, known, text }
    }

    /// The number of the next node.
    pub(super) fn next(&self) -> u64 {
        self.nodes.len
    }

    fn string(&mut self, name: &dyn fmt::Display, is_class: bool) -> io::Result<u64> {
        self.text.clear();
        write!(self.text, "{name}").or(Err(io::ErrorKind::OutOfMemory))?;
        let known = if is_class { &mut self.classes } else { &mut self.known };
        if let Some(&index) = known.get(&self.text) {
            return Ok(index);
        }
        if !is_class && known.len() == KNOWN_NAMES {
            known.clear();
        }
        known.insert(self.text.clone(), self.strings.len);
        self.strings.out.write_all(b",")?;
        serde_json::to_writer(&mut self.strings.out, &self.text)?;
        self.strings.end_item()
    }

    fn row(&mut self, edge: Edge<'_>, to: u64) -> io::Result<[u64; 3]> {
        let (kind, name) = match edge {
            Edge::Element(position) => (1, position as u64),
            Edge::Property(name) => (2, self.string(name, false)?),
            Edge::Internal(name) => (3, self.string(&name, false)?),
        };
        Ok([kind, name, to * NODE_FIELDS])
    }

    /// Adds an edge from the next node.
    pub(super) fn edge(&mut self, edge: Edge<'_>, to: u64) -> io::Result<()> {
        let row = self.row(edge, to)?;
        self.edges.add(&row).map(drop)
    }

    pub(super) fn root_edge(&mut self, name: &dyn fmt::Display, to: u64) -> io::Result<()> {
        let row = self.row(Edge::Property(name), to)?;
        self.root_edges.add(&row).map(drop)
    }

    /// Adds a node with the edges since the last, and gives its number.
    pub(super) fn node(
        &mut self,
        kind: NodeType,
        name: &dyn fmt::Display,
        bytes: usize,
    ) -> io::Result<u64> {
        let edges = self.edges.len - std::mem::replace(&mut self.closed, self.edges.len);
        let name = self.string(name, !matches!(kind, NodeType::String))?;
        let row = [kind as u64, name, 2 * self.next() + 1, bytes as u64, edges];
        self.nodes.add(&row)
    }

    pub(super) fn finish(mut self, out: &mut dyn Write) -> io::Result<()> {
        let (name, root_edges) = (self.string(&"runtime", true)?, self.root_edges.len);
        let (nodes, edges) = (self.nodes.len, self.edges.len + root_edges);
        write!(out, r#"{{"snapshot":{{"meta":{META},"node_count":{nodes},"edge_count":{edges},"#)?;
        writeln!(out, r#""trace_function_count":0}},"#)?;
        writeln!(out, r#""nodes":[{},{name},1,0,{root_edges}"#, NodeType::Synthetic as u8)?;
        self.nodes.copy(0, out)?;
        write!(out, "],\n\"edges\":[")?;
        // Only what the root reaches has edges, so the first of all is the root's.
        self.root_edges.copy(1, out)?;
        self.edges.copy(0, out)?;
        write!(out, "],\n\"trace_function_infos\":[],\n\"trace_tree\":[],\n\"samples\":[],\n")?;
        write!(out, "\"locations\":[],\n\"strings\":[")?;
        self.strings.copy(1, out)?;
        writeln!(out, "]}}")?;
        out.flush()
    }
}
