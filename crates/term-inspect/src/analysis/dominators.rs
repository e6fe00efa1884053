//! Immediate dominators, by Lengauer and Tarjan's simple algorithm: O(m log n), and no recursion.

use super::graph::{Graph, NONE};
use crate::error::{Result, filled, push};

/// A node, by its number in a depth-first search. So are its fields, but for `node`.
#[derive(Clone, Copy)]
struct Vertex {
    node: u32,
    /// Its parent in the search, and once it is linked, an ancestor in the forest.
    ancestor: u32,
    semi: u32,
    /// The vertex with the least `semi` on the way to `ancestor`.
    least: u32,
    /// The next in its bucket, until its dominator is known.
    dominator: u32,
    /// The first of those whose `semi` it is.
    bucket: u32,
}

/// The last node that every path from the root to each node passes. It is `NONE` for the root, and for
/// a node that the root does not reach.
pub(super) fn immediate(graph: &Graph) -> Result<Vec<u32>> {
    let (mut all, mut numbers) = search(graph)?;
    let (starts, sources) = predecessors(graph, &all, &numbers)?;
    let mut path = Vec::new();
    for own in (1..all.len()).rev() {
        let parent = all[own].ancestor;
        for &source in &sources[starts[own] as usize..starts[own + 1] as usize] {
            let least = evaluate(&mut all, source, own as u32 + 1, &mut path)?;
            all[own].semi = all[own].semi.min(all[least as usize].semi);
        }
        let semi = all[own].semi as usize;
        all[own].dominator = std::mem::replace(&mut all[semi].bucket, own as u32);
        let mut next = std::mem::replace(&mut all[parent as usize].bucket, NONE);
        while next != NONE {
            let least = evaluate(&mut all, next, own as u32, &mut path)?;
            let is_lower = all[least as usize].semi < all[next as usize].semi;
            let dominator = if is_lower { least } else { parent };
            next = std::mem::replace(&mut all[next as usize].dominator, dominator);
        }
    }
    numbers[0] = NONE;
    for own in 1..all.len() {
        if all[own].dominator != all[own].semi {
            all[own].dominator = all[all[own].dominator as usize].dominator;
        }
        numbers[all[own].node as usize] = all[all[own].dominator as usize].node;
    }
    Ok(numbers)
}

/// The vertices, and each node's number.
fn search(graph: &Graph) -> Result<(Vec<Vertex>, Vec<u32>)> {
    let (mut all, mut numbers) = (Vec::new(), filled(NONE, graph.len())?);
    all.try_reserve_exact(graph.len())?;
    let mut pending = vec![(0, NONE)];
    while let Some((node, ancestor)) = pending.pop() {
        if numbers[node as usize] == NONE {
            let own = all.len() as u32;
            numbers[node as usize] = own;
            all.push(Vertex {
                node,
                ancestor,
                semi: own,
                least: own,
                dominator: NONE,
                bucket: NONE,
            });
            let mut targets = graph.edges_of(node).filter_map(|edge| graph.target(edge));
            targets.try_for_each(|target| push(&mut pending, (target, own)))?;
        }
    }
    Ok((all, numbers))
}

/// The vertices with an edge to vertex `v` are `sources[starts[v]..starts[v + 1]]`.
fn predecessors(graph: &Graph, all: &[Vertex], numbers: &[u32]) -> Result<(Vec<u32>, Vec<u32>)> {
    let edges = || {
        (0u32..).zip(all).flat_map(|(source, vertex)| {
            let targets = graph.edges_of(vertex.node).filter_map(|edge| graph.target(edge));
            targets.map(move |target| (source, numbers[target as usize] as usize))
        })
    };
    let mut starts = filled(0, all.len() + 1)?;
    edges().for_each(|(_, target)| starts[target] += 1);
    (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
    let mut sources = filled(0, starts[all.len()] as usize)?;
    for (source, target) in edges() {
        starts[target] -= 1;
        sources[starts[target] as usize] = source;
    }
    Ok((starts, sources))
}

/// The vertex with the least `semi` on the way from `vertex` up through those that are linked, which are
/// the ones from `linked` on. It shortens that way.
fn evaluate(all: &mut [Vertex], vertex: u32, linked: u32, path: &mut Vec<u32>) -> Result<u32> {
    if vertex < linked {
        return Ok(vertex);
    }
    let mut top = vertex;
    while all[top as usize].ancestor >= linked {
        push(path, top)?;
        top = all[top as usize].ancestor;
    }
    while let Some(below) = path.pop() {
        let (above, own) = (all[top as usize], all[below as usize]);
        if all[above.least as usize].semi < all[own.least as usize].semi {
            all[below as usize].least = above.least;
        }
        (all[below as usize].ancestor, top) = (above.ancestor, below);
    }
    Ok(all[vertex as usize].least)
}

#[cfg(test)]
mod tests {
    use super::super::graph::{Edge, Sort};
    use super::*;

    /// The nodes that the root reaches when `without` is taken out.
    fn reached(graph: &Graph, without: u32) -> Vec<bool> {
        let (mut seen, mut pending) = (vec![false; graph.len()], vec![0]);
        while let Some(node) = pending.pop() {
            if node != without && !std::mem::replace(&mut seen[node as usize], true) {
                pending.extend(graph.edges_of(node).filter_map(|edge| graph.target(edge)));
            }
        }
        seen
    }

    fn agrees_with_the_definition(nodes: u8, pairs: Vec<(u8, u8)>) {
        let len = u32::from(nodes % 24) + 1;
        let mut graph = Graph { names: vec![0; len as usize], starts: vec![0], ..Graph::default() };
        for node in 0..len {
            let own = pairs.iter().filter(|pair| u32::from(pair.0) % len == node);
            let edge = |to: u8| Edge { to: u32::from(to) % len, name: 0, sort: Sort::Element };
            graph.edges.extend(own.map(|pair| edge(pair.1)));
            graph.starts.push(graph.edges.len() as u32);
        }
        let (dominators, all) = (immediate(&graph).unwrap(), reached(&graph, NONE));
        for dominator in 0..len {
            let rest = reached(&graph, dominator);
            for node in 0..len {
                let above = |&node: &u32| Some(dominators[node as usize]).filter(|&it| it != NONE);
                let claimed = std::iter::successors(above(&node), above).any(|it| it == dominator);
                assert_eq!(
                    claimed,
                    node != dominator && all[node as usize] && !rest[node as usize]
                );
            }
        }
    }

    #[test]
    fn a_node_dominates_exactly_what_is_lost_without_it() {
        testkit::check(1000, 60, agrees_with_the_definition as fn(_, _));
    }
}
