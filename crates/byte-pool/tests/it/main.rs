//! The pool, through its public API.

mod compaction;
mod limits;
mod model;
mod strings;

use byte_pool::slot_arena::Options;
use byte_pool::{Backend, Pool};

#[global_allocator]
static ALLOCATOR: testkit::FailingAllocator = testkit::FailingAllocator;

const BACKENDS: [Backend; 2] = [Backend::Compacting, Backend::System];

/// A pool of each back end.
fn pools() -> [Pool; 2] {
    BACKENDS.map(|backend| Pool::with_options(backend, Options::new()).unwrap())
}
