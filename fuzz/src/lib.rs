//! What the targets share.

pub mod code;
pub mod mutate;

use runtime::{Heap, Process, Runtime, RuntimeOptions, Term};
use term_codec::etf;

/// What a decoder may make of one input.
pub const MAX_BYTES: usize = 1 << 20;

/// Lends a process of a new runtime. Afterwards it must verify and collect, and leave nothing charged.
pub fn with_process(body: impl FnOnce(&mut Process)) {
    let runtime = Runtime::new(RuntimeOptions::default().max_memory_bytes(64 * MAX_BYTES)).unwrap();
    let (account, mut process) = (runtime.account().clone(), runtime.spawn().unwrap());
    body(&mut process);
    process.verify().unwrap();
    process.collect().unwrap();
    process.verify().unwrap();
    drop((runtime, process));
    assert_eq!(account.used_bytes(), 0);
}

/// Checks that a decoded term prints, and comes back equal from being encoded.
pub fn exercise<'h>(heap: &Heap<'h>, term: Term<'h>) {
    assert!(!term.abbreviated(500).to_string().is_empty());
    let bytes = etf::encode(heap, term).unwrap();
    assert_eq!(etf::decode(heap, &bytes).unwrap(), term);
}
