//! The operations' tests. `vectors.txt` holds OTP's own results, so none needs OTP.

#[path = "../../examples/cases/calls.rs"]
mod calls;
#[path = "../../examples/cases/check.rs"]
mod check;
mod exhaustion;
mod limits;
mod match_cells;
mod pausing;
mod sharing;
mod vectors;

use runtime::{Heap, Process, Runtime, Term};

#[global_allocator]
static ALLOCATOR: testkit::FailingAllocator = testkit::FailingAllocator;

fn spawn() -> Process {
    Runtime::new(Default::default()).unwrap().spawn().unwrap()
}

fn parse<'h>(heap: &Heap<'h>, text: &str) -> Term<'h> {
    term_codec::text::parse(heap, text).unwrap()
}

/// The lines of `vectors.txt`.
fn vectors() -> impl Iterator<Item = &'static str> {
    include_str!("vectors.txt").lines().skip(1)
}
