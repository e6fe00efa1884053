//! The `.heapsnapshot` format, as it is read: once, and with no trust in its counts.

use std::fmt;
use std::io::{BufReader, Read};

use serde_core::de::{self, Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::error::Category;

use super::graph::{Edge, Graph, NONE, Sort};
use crate::error::{Error, Result, push};

fn malformed(why: impl fmt::Display) -> Error {
    Error::Malformed(why.to_string())
}

fn require(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(malformed(otherwise)) }
}

fn narrow(number: u64) -> Result<u32> {
    let fits = u32::try_from(number).ok().filter(|&number| number < NONE);
    fits.ok_or_else(|| malformed("an index or a count is 2^32 - 1 or more"))
}

pub(super) fn read(mut input: impl Read) -> Result<Graph> {
    let (mut start, mut reader) = (Vec::new(), Reader::default());
    input.by_ref().take(3).read_to_end(&mut start)?;
    require(!start.starts_with(b"\x1f\x8b"), "it is compressed with gzip")?;
    require(!matches!(start[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]), "it is UTF-16, not UTF-8")?;
    let start = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&start);
    let input = BufReader::with_capacity(64 << 10, start.chain(input));
    let mut json = serde_json::Deserializer::from_reader(input);
    if let Err(error) = json.deserialize_map(&mut reader).and_then(|()| json.end()) {
        return Err(reader.failure.unwrap_or_else(|| match error.classify() {
            Category::Io => Error::Io(error.into()),
            Category::Eof => Error::Cut,
            // It may quote a string of any length.
            _ => malformed(format_args!("{:.200}", error.to_string())),
        }));
    }
    reader.finish()
}

#[derive(Default)]
struct Reader {
    header: Value,
    graph: Graph,
    /// An error of our own, which the parser can carry only as text.
    failure: Option<Error>,
}

/// The width of the rows that `meta[key]` describes, and the places of `wanted` in them.
fn columns(meta: &Value, key: &str, wanted: [&str; 3]) -> Result<(usize, [usize; 3])> {
    let (fields, mut places) = (meta[key].as_array().map_or(&[][..], Vec::as_slice), [0; 3]);
    for (place, name) in places.iter_mut().zip(wanted) {
        let lacking = || malformed(format_args!("no header lists `{name}` among `{key}`"));
        *place = fields.iter().position(|field| field == name).ok_or_else(lacking)?;
    }
    Ok((fields.len(), places))
}

/// Gathers numbers into rows, and passes on three columns of each.
fn rows(
    (width, places): (usize, [usize; 3]),
    mut each: impl FnMut([u64; 3]) -> Result<()>,
) -> impl FnMut(Option<u64>) -> Result<()> {
    let mut row = Vec::new();
    move |number| {
        // A row waits for what follows it, since its last number may have been cut.
        if row.len() == width {
            each(places.map(|place| row[place]))?;
            row.clear();
        }
        row.extend(number);
        require(number.is_some() || row.is_empty(), "a last row is not whole")
    }
}

/// Gives each item of an array to a closure, and then `None`.
struct Each<'a, T>(&'a mut dyn FnMut(Option<T>) -> Result<()>, &'a mut Option<Error>);

impl<'de, T: Deserialize<'de>> de::DeserializeSeed<'de> for Each<'_, T> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, array: D) -> Result<(), D::Error> {
        array.deserialize_seq(self)
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for Each<'_, T> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        loop {
            let item = items.next_element()?;
            let is_last = item.is_none();
            self.0(item).map_err(|error| stop(self.1, error))?;
            if is_last {
                return Ok(());
            }
        }
    }
}

fn stop<E: de::Error>(failure: &mut Option<Error>, error: Error) -> E {
    E::custom(failure.insert(error))
}

const NODE_COLUMNS: [&str; 3] = ["name", "self_size", "edge_count"];

impl<'de> Visitor<'de> for &mut Reader {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let Reader { header, graph, failure } = self;
        let mut edges_so_far = 0;
        while let Some(key) = entries.next_key::<String>()? {
            let meta = &header["meta"];
            let mut columns =
                |key, wanted| columns(meta, key, wanted).map_err(|it| stop(failure, it));
            match key.as_str() {
                "snapshot" => *header = entries.next_value()?,
                "nodes" => {
                    let mut add =
                        rows(columns("node_fields", NODE_COLUMNS)?, |[name, size, edges]| {
                            push(&mut graph.starts, edges_so_far)?;
                            edges_so_far = narrow(edges.saturating_add(edges_so_far.into()))?;
                            push(&mut graph.names, narrow(name)?)?;
                            push(&mut graph.sizes, size)
                        });
                    entries.next_value_seed(Each(&mut add, failure))?;
                }
                "edges" => {
                    let (width, _) = columns("node_fields", NODE_COLUMNS)?;
                    let places = columns("edge_fields", ["type", "name_or_index", "to_node"])?;
                    let types = &meta["edge_types"][places.1[0]];
                    let mut add =
                        rows(places, |row| push(&mut graph.edges, edge(row, types, width)?));
                    entries.next_value_seed(Each(&mut add, failure))?;
                }
                "strings" => {
                    let mut add =
                        |text: Option<_>| text.map_or(Ok(()), |it| push(&mut graph.strings, it));
                    entries.next_value_seed(Each(&mut add, failure))?;
                }
                _ => entries.next_value::<IgnoredAny>().map(drop)?,
            }
        }
        push(&mut graph.starts, edges_so_far).map_err(|error| stop(failure, error))
    }
}

fn edge([sort, name, to]: [u64; 3], types: &Value, node_width: usize) -> Result<Edge> {
    let sort = match types[narrow(sort)? as usize].as_str() {
        Some("element" | "hidden") => Sort::Element,
        Some("internal") => Sort::Internal,
        Some("weak") => Sort::Weak,
        Some(_) => Sort::Property,
        None => return Err(malformed("an edge has a type that the header does not list")),
    };
    require(to % node_width as u64 == 0, "an edge points into the middle of a node")?;
    Ok(Edge { to: narrow(to / node_width as u64)?, name: narrow(name)?, sort })
}

impl Reader {
    fn finish(self) -> Result<Graph> {
        let Reader { header, graph, .. } = self;
        let (nodes, edges, strings) = (graph.len(), graph.edges.len(), graph.strings.len());
        require(narrow(nodes as u64)? > 0, "it has no nodes")?;
        require(header["node_count"] == nodes, "the header has another number of nodes")?;
        require(header["edge_count"] == edges, "the header has another number of edges")?;
        require(graph.starts[nodes] as usize == edges, "the nodes have another number of edges")?;
        require(graph.edges.iter().all(|it| (it.to as usize) < nodes), "an edge leads to no node")?;
        let named = graph.edges.iter().filter(|edge| edge.sort != Sort::Element);
        let mut names = named.map(|edge| edge.name).chain(graph.names.iter().copied());
        require(names.all(|name| (name as usize) < strings), "a name is not among the strings")?;
        Ok(graph)
    }
}
