//! Both heaps as one, through the public API.

mod budgets;
mod collection;
mod faults;
mod handles;
mod model;

use mixed_heap::{Field, Handle, MixedHeap, Objects, impl_trace};
use runtime::{IntoTerm, ProcessOptions, Result, Runtime, Term};

#[global_allocator]
static ALLOCATOR: testkit::FailingAllocator = testkit::FailingAllocator;

struct Table(Field);
impl_trace!(struct Table(field));

fn heap(options: ProcessOptions) -> MixedHeap {
    MixedHeap::new(Runtime::new(Default::default()).unwrap().spawn_with(options).unwrap()).unwrap()
}

/// The default options, and those with bounded pauses.
fn both_collectors() -> [ProcessOptions; 2] {
    [false, true].map(|bounded| ProcessOptions::default().bounded_pauses(bounded))
}

/// A table that holds `{itself, payload}`.
fn cycle<'h>(objects: &mut Objects<'h>, payload: impl IntoTerm<'h>) -> Result<Handle<Table>> {
    let field = objects.field(Term::NIL)?;
    let table = objects.alloc(Table(field))?;
    objects.store(field, (table, payload))?;
    Ok(table)
}

/// The payload of a [`cycle`], printed.
fn payload(heap: &mut MixedHeap, table: Handle<Table>) -> Result<String> {
    heap.enter(|_, objects| {
        let [inner, payload] = objects.load(objects.get(table)?.0)?.as_array().unwrap();
        assert_eq!(objects.handle(inner), Ok(table));
        Ok(payload.to_string())
    })
}

fn scaled(count: usize) -> usize {
    if cfg!(termheap_slow) { count / 10 } else { count }
}
