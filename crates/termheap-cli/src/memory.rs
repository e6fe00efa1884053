//! The flags that size and limit memory.

use clap::Args;
use runtime::{ProcessOptions, RuntimeOptions, Stress};

use crate::size::parse_size;

// A doc comment would become the help of each command that takes these.
#[expect(missing_docs)]
#[derive(Args, Debug, Default, PartialEq, Eq)]
#[command(next_help_heading = "Memory (a number may end in K, M or G, for a power of 1024)")]
pub struct MemoryArgs {
    /// The least size of each process's young block, in words [default: 233]
    #[arg(long, value_name = "WORDS", value_parser = parse_size)]
    min_heap_size: Option<usize>,
    /// Limit each process's heap and the binaries it holds, in bytes [default: no limit]
    #[arg(long, value_name = "BYTES", value_parser = parse_size)]
    pub max_heap: Option<usize>,
    /// Limit each process's stack, in bytes [default: no limit]
    #[arg(long, value_name = "BYTES", value_parser = parse_size)]
    pub max_stack: Option<usize>,
    /// Limit all heaps, stacks, binaries, messages and objects together, in bytes [default: no limit]
    #[arg(long, value_name = "BYTES", value_parser = parse_size)]
    max_memory: Option<usize>,
    /// Collect a large heap in short steps, so that pauses do not grow with it
    #[arg(long)]
    bounded_pauses: bool,
    /// Collect and verify the heap at every safepoint; very slow
    #[arg(long)]
    pub stress_gc: bool,
}

impl MemoryArgs {
    /// Whether none of the flags is given.
    pub fn is_default(&self) -> bool {
        *self == MemoryArgs::default()
    }

    /// The settings that the flags ask for.
    pub fn options(&self) -> RuntimeOptions {
        let process = ProcessOptions::default()
            .max_heap_bytes(self.max_heap)
            .max_stack_bytes(self.max_stack)
            .bounded_pauses(self.bounded_pauses)
            .stress(self.stress_gc.then_some(Stress::Alternating));
        let process = self.min_heap_size.into_iter().fold(process, ProcessOptions::min_heap_words);
        RuntimeOptions::default().process(process).max_memory_bytes(self.max_memory)
    }
}
