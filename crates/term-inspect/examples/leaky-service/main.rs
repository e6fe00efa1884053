//! Starts a service of 3,000 actors with three leaks, and asks it the questions that find them.
//!
//! It writes `old.heapsnapshot` and `new.heapsnapshot` to the folder that it is given, for `termheap why`.

// Emulated and sanitised builds leave tokio out.
#![cfg(not(any(termheap_slow, loom)))]

mod service;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::path::PathBuf;

use service::Service;
use term_inspect::{Figure, Inspector, Result};

fn main() -> Result<()> {
    let folder = std::env::args_os().nth(1).map(PathBuf::from).unwrap_or_default();
    let mut service = Service::start(3000)?;
    let (runtime, inspector) = (service.runtime.clone(), Inspector::new(&service.runtime));
    for (requests, name) in [(10_000, "old.heapsnapshot"), (40_000, "new.heapsnapshot")] {
        service.load(requests)?;
        inspector.snapshot(Default::default()).write(File::create(folder.join(name))?)?;
    }

    let totals = inspector.totals()?;
    println!(
        "{} processes, {} bytes and {} uncharged",
        totals.processes, totals.memory_bytes, totals.uncharged
    );
    for (category, bytes) in totals.categories().filter(|&(_, bytes)| bytes > 0) {
        println!("{bytes:>10}  {category}");
    }
    for figure in [Figure::HeapBytes, Figure::Messages, Figure::BinaryBytes] {
        println!("\nThe top two by {figure:?}");
        for process in inspector.top(figure, 2)? {
            println!("{:>10}  {} {}", figure.of(&process), process.pid, process.label);
        }
    }
    println!("\nBinary bytes that a collection released");
    for released in inspector.collect_all()?.answers.iter().take(1) {
        let process = &released.process;
        println!("{:>10}  {} {}", released.binary_bytes, process.pid, process.label);
    }
    println!("\nBuffers that are mostly out of view");
    for buffer in inspector.oversized_buffers()?.answers {
        let holder = runtime.address(buffer.holders[0]).map(|it| it.info()).transpose()?;
        let label = holder.map(|info| info.label).unwrap_or_default();
        println!(
            "{:>10}  {} {label} views {}",
            buffer.capacity_bytes, buffer.holders[0], buffer.viewed_bytes
        );
    }
    Ok(())
}
