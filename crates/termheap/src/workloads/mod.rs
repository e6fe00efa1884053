//! The workloads of `termheap run`. Each, but for those of `objects`, does the work of its namesake in
//! `crates/bench/beam/workloads.erl`, through the safe API, and gives the same checksum.
//!
//! They are written as a compiler would write them. Wherever the Erlang loops or recurses there is a safepoint at each
//! step, and the terms that cross it are in registers or on the process's stack. A function takes its terms in the
//! first registers and leaves its result in the first. Counters and integer sums, which BEAM does not allocate either,
//! are Rust integers.

mod binaries;
mod etf;
mod lists;
mod maps;
mod messages;
mod objects;
mod peer;
mod steps;
mod trees;

use std::time::{Duration, Instant};

use runtime::byte_pool::Backend;
use runtime::{Result, Runtime};
use termheap_cli::failure::Failure;

pub(crate) use objects::ObjectHost;

#[derive(Clone, Copy)]
pub(crate) struct Workload {
    pub(crate) name: &'static str,
    pub(crate) kind: Kind,
}

/// What a workload needs besides a runtime and a scale.
#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Alone(fn(&Runtime, Scale) -> Result<Outcome>),
    /// The number of threads: 1 or 2.
    Messages(fn(&Runtime, Scale, u8) -> Result<Outcome>),
    /// The bytes of a file.
    OnFile(fn(&Runtime, Scale, &[u8]) -> Result<Outcome, Failure>),
    /// A heap of mutable objects, instead of a runtime.
    Objects(fn(ObjectHost<'_>, Scale) -> Result<Outcome>),
    /// The same, and the back end of its strings.
    Strings(fn(ObjectHost<'_>, Scale, Backend) -> Result<Outcome>),
}

const fn workload(name: &'static str, kind: Kind) -> Workload {
    Workload { name, kind }
}

pub(crate) const WORKLOADS: &[Workload] = &[
    workload("binary-trees", Kind::Alone(trees::binary_trees)),
    workload("binary-trees-scoped", Kind::Alone(trees::binary_trees_scoped)),
    workload("list-churn", Kind::Alone(lists::churn)),
    workload("tuple-floats", Kind::Alone(lists::tuple_floats)),
    workload("full-gc", Kind::Alone(trees::full_gc)),
    workload("map-insert", Kind::Alone(maps::insert)),
    workload("map-lookup", Kind::Alone(maps::lookup_integers)),
    workload("map-lookup-binary", Kind::Alone(maps::lookup_binaries)),
    workload("map-lookup-atom", Kind::Alone(maps::lookup_atoms)),
    workload("map-small", Kind::Alone(maps::small)),
    workload("map-fold-update", Kind::Alone(maps::fold_update)),
    workload("binary-append", Kind::Alone(binaries::append)),
    workload("send-small-pingpong", Kind::Messages(messages::ping_pong)),
    workload("send-small-oneway", Kind::Messages(messages::one_way)),
    workload("send-large", Kind::Messages(messages::large)),
    workload("spawn", Kind::Alone(messages::spawn)),
    workload("object-graph", Kind::Objects(objects::graph)),
    workload("string-churn", Kind::Strings(objects::strings)),
    workload("etf-decode", Kind::OnFile(etf::decode)),
    workload("etf-encode", Kind::OnFile(etf::encode)),
];

/// A factor on the size of a workload.
#[derive(Clone, Copy)]
pub(crate) struct Scale(pub(crate) f64);

impl Scale {
    /// The size of a structure, or the length of a loop that has none to grow.
    fn size(self, normal: i64) -> i64 {
        ((normal as f64 * self.0).round() as i64).max(1)
    }

    /// How often the work on one structure is repeated. That shrinks with the scale, but never grows.
    fn rounds(self, normal: i64) -> i64 {
        self.size(normal).min(normal)
    }

    /// The depth of the binary tree whose size is nearest to the scaled one.
    fn depth(self, normal: u32) -> u32 {
        (f64::from(normal) + self.0.log2()).round().max(0.0) as u32
    }
}

pub(crate) struct Outcome {
    /// A number that depends on all of the work.
    pub(crate) checksum: i64,
    /// The time of the work, without its set-up.
    pub(crate) elapsed: Duration,
    /// How much work that was, in nodes, elements, words or operations, to compare two scales by.
    pub(crate) units: i64,
}

/// Times `work`, which returns its checksum.
fn timed(units: i64, work: impl FnOnce() -> Result<i64>) -> Result<Outcome> {
    timed_with(units, work)
}

/// [`timed`] for work with another kind of error.
fn timed_with<E>(units: i64, work: impl FnOnce() -> Result<i64, E>) -> Result<Outcome, E> {
    let start = Instant::now();
    let checksum = work()?;
    Ok(Outcome { checksum, elapsed: start.elapsed(), units })
}
