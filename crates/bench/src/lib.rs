//! The programs that Termheap is measured against, and what they share. `cargo xtask bench` builds and runs them.
//!
//! | Where | What |
//! |---|---|
//! | `beam/workloads.erl` | The definition of each workload and of its checksum, and the BEAM side |
//! | `beam/soak` | A service whose memory must stay flat |
//! | `src/bin/matrix`, `beam/matrix` | The two sides of the matrix; ours needs the feature `matrix` |
//! | `src/bin/peers` | The same work on Rust libraries; needs the feature `peers` |
//! | `src/bin/objects` | `slot-arena`, `byte-pool` and `mixed-heap` beside their peers; needs the feature `objects`, and `lua5.4` |
//! | `src/bin/derives.rs` | Derived conversions beside hand-written ones; needs the feature `derives` |
//! | `src/bin/tokio-messages.rs` | The message workloads on Termheap under tokio; needs the feature `tokio` |
//! | `src/bin/generated` | The workloads in the form of `term-codegen`; needs the feature `generated` |
//! | `ocaml`, `boehm` | The same work on OCaml's collector and on Boehm's |
//!
//! Every program but `derives`, the service and those of the matrix ends its output with the line `name checksum milliseconds`.
//!
//! ```
//! let outcome = bench::timed(|| (1..=100).sum());
//! assert!(outcome.line("sum").starts_with("sum 5050 "));
//! ```

use std::hint::black_box;
use std::time::{Duration, Instant};

/// What one run of a workload gave.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    /// A number that depends on all of the work, and is the same in every implementation.
    pub checksum: i64,
    /// The time of the work, without its set-up.
    pub elapsed: Duration,
}

impl Outcome {
    /// The line that the driver reads: `name checksum milliseconds`.
    pub fn line(&self, name: &str) -> String {
        format!("{name} {} {:.1}", self.checksum, self.elapsed.as_secs_f64() * 1e3)
    }
}

/// Times `work`, which returns its checksum.
pub fn timed(work: impl FnOnce() -> i64) -> Outcome {
    timed_then(work, |checksum| checksum)
}

/// Times `work`, then takes the checksum of its result and drops it, off the clock.
pub fn timed_then<T>(work: impl FnOnce() -> T, checksum: impl FnOnce(T) -> i64) -> Outcome {
    let start = Instant::now();
    let result = black_box(work());
    let elapsed = start.elapsed();
    Outcome { checksum: checksum(result), elapsed }
}
