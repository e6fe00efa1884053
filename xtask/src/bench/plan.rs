//! Which programs are compared, and what the target is.

use anyhow::Result;

use super::program::Available;
use super::sides::Sides;

/// A workload, the least ratio of BEAM's time to ours that we aim for, and its other peers.
pub(super) struct Workload {
    pub(super) name: &'static str,
    target: f64,
    peers: &'static [&'static str],
    place: Place,
}

const fn workload(name: &'static str, target: f64, peers: &'static [&'static str]) -> Workload {
    Workload { name, target, peers, place: Place::Counted }
}

/// A workload in which BEAM pays for a scheduler, or does persistent work that we skip.
const fn unlike(name: &'static str, target: f64, peers: &'static [&'static str]) -> Workload {
    Workload { name, target, peers, place: Place::Marked }
}

/// Where the report puts a comparison.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Place {
    /// In the main table and its mean: both sides do the same work.
    Counted,
    /// In the main table, with a mark and in no mean.
    Marked,
    /// In the short table: a workload run in another way.
    Variant,
    /// Among the peers other than BEAM.
    Peer,
}

pub(super) const WORKLOADS: &[Workload] = &[
    workload("binary-trees", 1.7, &["box", "ocaml", "rc", "boehm"]),
    unlike("binary-trees-scoped", 3.0, &["bumpalo", "gc-arena"]),
    workload("list-churn", 2.0, &["ocaml", "bumpalo", "gc-arena"]),
    workload("tuple-floats", 2.5, &["gc-arena"]),
    workload("full-gc", 1.3, &["gc-arena", "memcpy"]),
    workload("map-insert", 1.7, &["imbl-ordered", "rpds"]),
    workload("map-lookup", 2.5, &["imbl-hash", "imbl-ordered"]),
    workload("map-lookup-binary", 1.0, &["imbl-hash", "imbl-ordered"]),
    workload("map-lookup-atom", 1.0, &["imbl-hash"]),
    workload("map-small", 1.0, &[]),
    unlike("map-fold-update", 3.0, &["imbl-ordered"]),
    workload("binary-append", 2.0, &["vec"]),
    unlike("send-small-pingpong", 3.0, &[]),
    unlike("send-small-oneway", 3.0, &[]),
    unlike("send-large", 2.0, &[]),
    unlike("spawn", 2.0, &[]),
    workload("etf-decode", 2.0, &["eetf"]),
    workload("etf-encode", 2.0, &["eetf"]),
];

/// The peers that collect nothing, or whose maps keep no order.
pub(super) const UNLIKE_PEERS: [&str; 4] = ["bumpalo", "memcpy", "vec", "imbl-hash"];

/// One of our programs and those that it is measured against.
pub(super) struct Row {
    pub(super) name: String,
    pub(super) ours: Available,
    /// Whether `ours` takes `--stats`.
    pub(super) has_stats: bool,
    pub(super) rivals: Vec<Rival>,
}

pub(super) struct Rival {
    pub(super) name: &'static str,
    pub(super) program: Available,
    /// The least ratio of its time to ours that we aim for.
    pub(super) target: Option<f64>,
    /// False if it does another amount of work. Times are then compared per unit of work, and checksums not at all.
    pub(super) same_size: bool,
    pub(super) place: Place,
}

impl Rival {
    pub(super) fn new(name: &'static str, program: Available, target: Option<f64>) -> Self {
        Self { name, program, target, same_size: true, place: Place::Variant }
    }
}

impl Workload {
    /// The rows that measure this workload against BEAM and, with `all_peers`, against everything else and
    /// in its other forms.
    pub(super) fn against_peers(&self, sides: &Sides, all_peers: bool) -> Result<Vec<Row>> {
        let name = self.name;
        let on_beam = name.trim_end_matches("-scoped");
        let beam = Rival::new("BEAM +S 1", sides.beam(on_beam, &["+S", "1"]), Some(self.target));
        let mut rivals = vec![Rival { place: self.place, ..beam }];
        for &peer in self.peers.iter().filter(|_| all_peers) {
            rivals.push(Rival {
                place: Place::Peer,
                ..Rival::new(peer, sides.peer(peer, name)?, None)
            });
        }
        let mut rows = vec![Row {
            name: format!("`{name}`"),
            ours: sides.ours(name, &[]),
            has_stats: true,
            rivals,
        }];
        if name.starts_with("send-") && all_peers {
            let beam = || vec![Rival::new("BEAM", sides.beam(name, &[]), None)];
            let threads = sides.ours(name, &["--threads", "2"]);
            rows.push(Row {
                name: format!("`{name}`, two threads"),
                ours: threads,
                has_stats: true,
                rivals: beam(),
            });
            let tokio = sides.bench_binary("tokio-messages")?.map(|program| program.with([name]));
            rows.push(Row {
                name: format!("`{name}`, tokio"),
                ours: tokio,
                has_stats: false,
                rivals: beam(),
            });
        }
        Ok(rows)
    }

    /// A budget that is not tight should cost under 5%.
    pub(super) fn under_budget(&self, sides: &Sides) -> Row {
        let rival = Rival::new("no budget", sides.ours(self.name, &[]), Some(1.0 / 1.05));
        self.variant(sides, &["--max-heap", "16G"], rival)
    }

    /// At ten times the size, a unit of work should take under 1.5 times as long, or twice as long in a map.
    pub(super) fn scaled(&self, sides: &Sides) -> Row {
        let growth = if self.name.starts_with("map-") { 2.0 } else { 1.5 };
        let rival = Rival::new("--scale 1", sides.ours(self.name, &[]), Some(1.0 / growth));
        let mut row = self.variant(sides, &["--scale", "10"], Rival { same_size: false, ..rival });
        if self.name.starts_with("etf-") {
            row.ours = Err("its file sets its size".into());
        }
        row
    }

    fn variant(&self, sides: &Sides, flags: &[&str], rival: Rival) -> Row {
        let name = format!("`{}`", self.name);
        Row { name, ours: sides.ours(self.name, flags), has_stats: true, rivals: vec![rival] }
    }
}
