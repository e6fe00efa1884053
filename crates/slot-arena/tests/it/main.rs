//! The heap, through its public API.

mod handles;
mod limits;
mod model;
mod panics;
mod scale;
mod shrinking;
mod triggers;
mod weak;

use slot_arena::{Handle, Heap, impl_trace};

#[global_allocator]
static ALLOCATOR: testkit::FailingAllocator = testkit::FailingAllocator;

struct Link(Option<Handle<Link>>);
impl_trace!(struct Link(next));

fn chain(heap: &mut Heap, length: usize) -> Option<Handle<Link>> {
    (0..length).fold(None, |next, _| Some(heap.alloc(Link(next)).unwrap()))
}
