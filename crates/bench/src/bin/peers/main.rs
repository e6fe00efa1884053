//! The workloads on other Rust libraries: `peers PEER WORKLOAD [FILE]`, or `peers --list`.
//!
//! Every peer gets its best setting: mimalloc as the allocator, counts that are not atomic, a fast hasher, and native
//! Rust values where a term would carry a tag.

mod bytes;
mod full_gc;
mod lists;
mod maps;
mod trees;

use std::process::ExitCode;

use bench::Outcome;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

/// What a peer needs in order to run.
enum Run {
    Alone(fn() -> Outcome),
    OnFile(fn(&[u8]) -> Fallible<Outcome>),
}

const PEERS: &[(&str, &str, Run)] = &[
    ("box", "binary-trees", Run::Alone(trees::boxed)),
    ("rc", "binary-trees", Run::Alone(trees::counted)),
    ("bumpalo", "binary-trees-scoped", Run::Alone(trees::bumped)),
    ("gc-arena", "binary-trees-scoped", Run::Alone(trees::traced)),
    ("bumpalo", "list-churn", Run::Alone(lists::churn_bumped)),
    ("gc-arena", "list-churn", Run::Alone(lists::churn_traced)),
    ("gc-arena", "tuple-floats", Run::Alone(lists::tuple_floats)),
    ("gc-arena", "full-gc", Run::Alone(full_gc::traced)),
    ("memcpy", "full-gc", Run::Alone(full_gc::copied)),
    ("imbl-ordered", "map-insert", Run::Alone(maps::insert_ordered)),
    ("rpds", "map-insert", Run::Alone(maps::insert_red_black)),
    ("imbl-hash", "map-lookup", Run::Alone(maps::integers_hashed)),
    ("imbl-ordered", "map-lookup", Run::Alone(maps::integers_ordered)),
    ("imbl-hash", "map-lookup-binary", Run::Alone(maps::binaries_hashed)),
    ("imbl-ordered", "map-lookup-binary", Run::Alone(maps::binaries_ordered)),
    ("imbl-hash", "map-lookup-atom", Run::Alone(maps::atoms_hashed)),
    ("imbl-ordered", "map-fold-update", Run::Alone(maps::fold_update)),
    ("vec", "binary-append", Run::Alone(bytes::append)),
    ("eetf", "etf-decode", Run::OnFile(bytes::decode)),
    ("eetf", "etf-encode", Run::OnFile(bytes::encode)),
];

fn run(arguments: &[String]) -> Fallible<()> {
    match arguments {
        [flag] if flag == "--list" => {
            PEERS.iter().for_each(|(peer, workload, _)| println!("{peer} {workload}"))
        }
        [peer, workload, rest @ ..] => {
            let found = PEERS.iter().find(|entry| entry.0 == peer && entry.1 == workload);
            let outcome = match (&found.ok_or("no such peer and workload; see --list")?.2, rest) {
                (Run::Alone(run), []) => run(),
                (Run::OnFile(run), [file]) => {
                    run(&std::fs::read(file).map_err(|error| format!("{file}: {error}"))?)?
                }
                _ => return Err("the etf workloads take one file, and the others none".into()),
            };
            println!("{}", outcome.line(workload));
        }
        _ => return Err("usage: peers PEER WORKLOAD [FILE], or peers --list".into()),
    }
    Ok(())
}

fn main() -> ExitCode {
    match run(&std::env::args().skip(1).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("peers: {error}");
            ExitCode::FAILURE
        }
    }
}
