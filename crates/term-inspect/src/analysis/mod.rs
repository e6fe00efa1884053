//! What a snapshot says: which terms retain the most, and what has grown.

mod choose;
mod dominators;
mod graph;
mod paths;
mod read;

use std::fmt;
use std::io::Read;

use choose::Terms;
use graph::{Graph, Sort};
use hashbrown::HashMap;
use paths::Paths;

use crate::error::{NO_MEMORY, Result};

/// A snapshot that has been read, with each node's retained size and shortest path from a root.
///
/// A node *retains* the bytes that would be freed without it. What two processes share, neither retains.
///
/// ```
/// use term_inspect::{Analysis, Snapshot};
///
/// let runtime = runtime::Runtime::new(Default::default())?;
/// let mut process = runtime.spawn()?;
/// let mut log_and_look = |lines| -> term_inspect::Result<Analysis> {
///     process.enter(|scope| {
///         let log = scope.list_from_iter((0..lines).map(|_| scope.binary(&[b'.'; 1000])))?;
///         scope.dictionary().put(scope.atom("log")?, log).map(drop)
///     })?;
///     let (snapshot, mut file) = (Snapshot::new(&runtime, Default::default()), Vec::new());
///     snapshot.add(&mut process.inspect());
///     snapshot.write(&mut file)?;
///     Analysis::read(&file[..])
/// };
/// let (old, new) = (log_and_look(10)?, log_and_look(100)?);
/// let grown = &new.grown_since(&old, 1)?[0];
/// assert_eq!(grown.path[1..], ["dictionary", "key log"]);
/// assert!(grown.grown_bytes > 90_000);
/// # Ok::<(), term_inspect::Error>(())
/// ```
pub struct Analysis {
    graph: Graph,
    paths: Paths,
    retained: Vec<u64>,
    terms: Terms,
}

/// A term, or a holder of terms, that is worth a look. Its text is the file's, so escape it for a terminal.
/// It is for people to read, and its wording may change.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// What it is, such as `map of 5000 keys`.
    pub name: String,
    /// The bytes that would be freed without it.
    pub retained_bytes: u64,
    /// How many more those are than in the older snapshot; all of them if there is none.
    pub grown_bytes: u64,
    /// The shortest way to it, such as `process <0.7.0> cache`, `roots`, `root 0`, `element 2`.
    pub path: Vec<String>,
}

impl Analysis {
    /// Reads a `.heapsnapshot` file. It takes time and memory about linear in the size of the file.
    ///
    /// # Errors
    /// If reading fails or memory runs out, or the file is cut short, damaged or no snapshot.
    pub fn read(input: impl Read) -> Result<Analysis> {
        let mut graph = read::read(input)?;
        let (dominators, paths) = (dominators::immediate(&graph)?, Paths::new(&graph)?);
        let mut retained = std::mem::take(&mut graph.sizes);
        for &node in paths.order[1..].iter().rev() {
            let own = retained[node as usize];
            let above = &mut retained[dominators[node as usize] as usize];
            *above = above.saturating_add(own);
        }
        let terms = Terms::new(&paths.order, dominators, |node, dominator| {
            let last = paths.back(&graph, node).next();
            last.is_some_and(|(from, edge)| {
                from == dominator && from != 0 && edge.sort == Sort::Internal
            })
        })?;
        Ok(Analysis { graph, paths, retained, terms })
    }

    /// The size of all that the roots reach.
    pub fn total_bytes(&self) -> u64 {
        self.retained[0]
    }

    /// Up to `count` places that retain the most, largest first.
    ///
    /// A holder is left out for the few things that have four fifths of its bytes. A list or map is one
    /// finding, and what is inside it gets its own only with over a tenth of its size.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn largest(&self, count: usize) -> Result<Vec<Finding>> {
        self.findings(&self.retained, count)
    }

    /// The same for what has grown since `older`, a snapshot of the same runtime. Two terms are the same
    /// one if they have the same path.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn grown_since(&self, older: &Analysis, count: usize) -> Result<Vec<Finding>> {
        let hasher = std::hash::RandomState::new();
        let mut before = HashMap::<u64, u64>::new();
        let hashes = older.paths.hashes(&older.graph, &hasher)?;
        for term in older.paths.order.iter().flat_map(|&node| older.terms.inside(node)) {
            before.try_reserve(1).or(Err(NO_MEMORY))?;
            let bytes = before.entry(hashes[term as usize]).or_default();
            *bytes = bytes.saturating_add(older.retained[term as usize]);
        }
        let mut growth = self.paths.hashes(&self.graph, &hasher)?;
        for (hash, now) in growth.iter_mut().zip(&self.retained) {
            *hash = now.saturating_sub(before.get(hash).copied().unwrap_or(0));
        }
        self.findings(&growth, count)
    }

    fn findings(&self, weights: &[u64], count: usize) -> Result<Vec<Finding>> {
        // A process is one step from the root, and a group of its roots two.
        let is_term = |node| self.paths.back(&self.graph, node).nth(2).is_some();
        let finding = |node: u32| Finding {
            name: self.graph.name(node).into(),
            retained_bytes: self.retained[node as usize],
            grown_bytes: weights[node as usize],
            path: self.paths.describe(&self.graph, node),
        };
        Ok(self.terms.choose(weights, count, is_term)?.into_iter().map(finding).collect())
    }
}

impl fmt::Debug for Analysis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut analysis = f.debug_struct("Analysis");
        analysis
            .field("nodes", &self.graph.len())
            .field("total_bytes", &self.total_bytes())
            .finish()
    }
}
