//! The group `threads`: many processes on one thread and on two. See `matrix_threads.erl`.
//!
//! Every message goes by pid. Each thread brings its own share of the work, so with perfect scaling a
//! pass takes as long on two threads as on one. The second name of a cell says who runs the processes:
//!
//! | Name | Processes are | Like for like |
//! |---|---|---|
//! | `tokio-N` | Tasks of tokio's executor, with N workers | Yes |
//! | `turns-N` | Run in turn by a loop on each of N threads | No: only BEAM has a scheduler |

mod tasks;
mod turns;

use runtime::{Result, Runtime};

use crate::cell::{Cell, Job};
use crate::inputs::Inputs;
use crate::loops::give;

/// The messages, round trips or processes of one thread in one pass.
const WORK: i64 = 100_000;
/// A parent waits for this many children before it spawns more.
const BROOD: i64 = 100;

/// What a pass does on each thread. The number is the cell's size.
#[derive(Clone, Copy)]
enum Workload {
    /// This many pairs play ping-pong.
    Pairs(i64),
    /// This many senders write to the one receiver that all threads have in common.
    FanIn(i64),
    /// One sender writes to this many receivers in turn.
    FanOut(i64),
    /// A parent spawns children, each of which sends it one message and ends.
    Spawn,
}

const WORKLOADS: [(&str, i64, Workload); 6] = [
    ("pairs", 4, Workload::Pairs(4)),
    ("fan-in", 8, Workload::FanIn(8)),
    ("fan-out", 10, Workload::FanOut(10)),
    ("fan-out", 1000, Workload::FanOut(1000)),
    ("fan-out", 20_000, Workload::FanOut(20_000)),
    ("spawn", WORK, Workload::Spawn),
];

pub(crate) fn cells() -> Vec<Cell> {
    let mut cells = Vec::new();
    for (name, size, workload) in WORKLOADS {
        for (driver, threads) in [("tokio", 1), ("tokio", 2), ("turns", 1), ("turns", 2)] {
            let like_for_like = driver == "tokio";
            let prepare = move |inputs: &Inputs| {
                let mut builder = tokio::runtime::Builder::new_multi_thread();
                let executor = builder.worker_threads(threads).build()?;
                job(inputs, move |runtime| match like_for_like {
                    true => executor.block_on(tasks::run(runtime, workload, threads)),
                    false => executor.block_on(turns::run(runtime, workload, threads)),
                })
            };
            let cell = Cell::new(name, &format!("{driver}-{threads}"), size as usize, prepare);
            cells.push(Cell { threads, like_for_like, ..cell });
        }
    }
    cells
}

/// A pass gives the sum of the numbers that were received.
fn job(inputs: &Inputs, pass: impl Fn(&Runtime) -> Result<i64> + 'static) -> anyhow::Result<Job> {
    Job::new(inputs.runtime.spawn()?, move |process| {
        pass(process.runtime()).and_then(|sum| give(process, sum))
    })
}
