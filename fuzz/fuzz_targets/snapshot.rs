//! Any bytes are refused, or give an analysis whose figures agree. After a first byte of 0 they are the
//! edges of a graph instead, whose retained sizes are checked by removing each node.
#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use serde_json::json;
use term_inspect::{Analysis, Finding};

const NODES: usize = 48;
const WEAK: usize = 3;

/// An edge's source, type, name and target.
type Edge = [usize; 4];

fn findings(analysis: &Analysis, older: &Analysis) -> Vec<Finding> {
    assert_eq!(analysis.grown_since(analysis, 5).unwrap(), []);
    let mut all = analysis.largest(20).unwrap();
    assert!(all.len() <= 20 && all.is_sorted_by(|a, b| a.retained_bytes >= b.retained_bytes));
    all.extend(analysis.grown_since(older, 20).unwrap());
    for finding in &all {
        assert!((1..=finding.retained_bytes).contains(&finding.grown_bytes));
        assert!(finding.retained_bytes <= analysis.total_bytes() && finding.path.len() <= 25);
    }
    all
}

/// Node `n` is named `n`, and has `2^n` bytes.
fn analyse(edges: &[Edge]) -> Analysis {
    let from = |node| edges.iter().filter(move |edge| edge[0] == node);
    let nodes = (0..NODES).flat_map(|node| [3 + node, 1 << node, from(node).count()]);
    let rows = (0..NODES).flat_map(from).flat_map(|&[_, sort, name, to]| [sort, name, 3 * to]);
    let names = (0..NODES).map(|node| node.to_string());
    let strings = ["head", "tail", "node"].map(String::from).into_iter().chain(names);
    let meta = json!({
        "node_fields": ["name", "self_size", "edge_count"],
        "edge_fields": ["type", "name_or_index", "to_node"],
        "edge_types": [["element", "property", "internal", "weak"]],
    });
    let file = format!(
        r#"{{"snapshot":{},"nodes":{:?},"edges":{:?},"strings":{:?}}}"#,
        json!({"meta": meta, "node_count": NODES, "edge_count": edges.len()}),
        Vec::from_iter(nodes),
        Vec::from_iter(rows),
        Vec::from_iter(strings),
    );
    Analysis::read(file.as_bytes()).unwrap()
}

/// The bytes that the root reaches if the edges to `without` are cut.
fn reached(edges: &[Edge], without: usize) -> u64 {
    let (mut before, mut nodes) = (0, 1);
    while std::mem::replace(&mut before, nodes) != nodes {
        for &[from, _, _, to] in edges.iter().filter(|edge| edge[1] != WEAK && edge[3] != without) {
            nodes |= (nodes >> from & 1) << to;
        }
    }
    nodes
}

fn check_graph(bytes: &[u8]) {
    let edges = bytes.as_chunks().0.iter().take(150).map(|edge| edge.map(usize::from));
    let edges = edges.map(|[from, how, to]| [from % NODES, how % 4, how / 4 % 4, to % NODES]);
    let edges = Vec::from_iter(edges);
    let (analysis, total) = (analyse(&edges), reached(&edges, 0));
    assert_eq!(analysis.total_bytes(), total);
    for finding in findings(&analysis, &analyse(&edges[..edges.len() / 2])) {
        assert_eq!(finding.retained_bytes, total - reached(&edges, finding.name.parse().unwrap()));
    }
}

fuzz_target!(|bytes: &[u8]| match (bytes, Analysis::read(bytes)) {
    ([0, edges @ ..], _) => check_graph(edges),
    (_, Ok(analysis)) => drop(findings(&analysis, &analysis)),
    (_, Err(error)) => assert!(error.to_string().chars().count() < 400, "{error}"),
});

fuzz_mutator!(|data: &mut [u8], size: usize, max: usize, seed: u32| {
    fuzz::mutate::words(fuzzer_mutate, data, size, max, seed)
});
