//! The inspector, a module a topic.

mod support;

#[cfg(all(feature = "metrics", feature = "tracing"))]
mod facades;
mod findings;
#[cfg(not(any(termheap_slow, loom)))]
mod peer;
mod reading;
mod snapshots;
mod surveys;
mod totals;
