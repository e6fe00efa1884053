//! A wrong `Trace`, panics in the user's code, and a host with no memory.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use mixed_heap::{Field, Handle, MixedHeap, Trace, Tracer};
use runtime::{Error, ProcessOptions, Result, Stress};
use testkit::fail_each_allocation;

use crate::{Table, both_collectors, cycle, heap, payload};

/// Collects the young generation until all in it is old, with freed memory overwritten.
fn age(heap: &mut MixedHeap, roots: &impl Trace) {
    for _ in 0..3 {
        heap.enter(|scope, _| scope.request_collection());
        heap.safepoint(roots);
    }
}

#[test]
fn a_field_that_is_not_traced_keeps_its_term_until_it_is_an_error() {
    struct Forgetful(Field);
    mixed_heap::impl_trace!(struct Forgetful(_));

    let mut heap = heap(ProcessOptions::default().stress(Stress::Minor));
    let object = heap
        .enter(|_, objects| objects.field((1, 2.5)).and_then(|it| objects.alloc(Forgetful(it))))
        .unwrap();
    let read = |heap: &mut MixedHeap| {
        heap.enter(|_, objects| objects.load(objects.get(object)?.0).map(|it| it.to_string()))
    };
    age(&mut heap, &object);
    assert_eq!(read(&mut heap).unwrap(), "{1,2.5}");
    heap.collect(&object).unwrap();
    assert_eq!(read(&mut heap), Err(Error::InvalidHandle));
}

struct Bomb {
    in_trace: bool,
}

impl Trace for Bomb {
    fn trace(&self, _: &mut Tracer<'_>) {
        if self.in_trace {
            resume_unwind(Box::new(()));
        }
    }
}

impl Drop for Bomb {
    fn drop(&mut self) {
        if !self.in_trace {
            resume_unwind(Box::new(()));
        }
    }
}

#[test]
fn a_panic_at_any_stage_of_a_collection_loses_nothing() {
    for (options, stage) in
        both_collectors().into_iter().flat_map(|it| [0, 1, 2].map(|stage| (it, stage)))
    {
        let mut heap = heap(options.stress(Stress::Minor));
        let old = heap.enter(|_, objects| cycle(objects, [1.5])).unwrap();
        let resource = heap.process().runtime().resource(Bomb { in_trace: false }, 0).unwrap();
        let holder = heap.enter(|_, objects| objects.field(&resource)).unwrap();
        age(&mut heap, &(old, holder));
        let young = heap.enter(|_, objects| cycle(objects, [2.5])).unwrap();
        let traced = heap.enter(|_, objects| match stage {
            0 => objects.alloc(Bomb { in_trace: true }).ok(),
            1 => objects.alloc(Bomb { in_trace: false }).ok().and(None),
            _ => None,
        });
        // In the last stage the resource is dropped, when every term has moved.
        let resource = Some(resource).filter(|_| stage < 2);
        assert!(catch_unwind(AssertUnwindSafe(|| heap.collect(&(old, young, traced)))).is_err());
        age(&mut heap, &(old, young));
        assert_eq!(
            [old, young].map(|table| payload(&mut heap, table).unwrap()),
            ["[1.5]", "[2.5]"]
        );
        drop(heap);
        assert_eq!(catch_unwind(AssertUnwindSafe(|| drop(resource))).is_err(), stage < 2);
    }
}

#[test]
fn each_refused_allocation_loses_nothing() {
    type State = (MixedHeap, Vec<Handle<Table>>);
    for options in both_collectors() {
        let setup = || (heap(options.stress(Stress::Minor)), Vec::with_capacity(10));
        let operation = |(heap, tables): &mut State| -> Result<()> {
            let map = heap.enter(|_, objects| objects.weak_map::<Table, Handle<Table>>())?;
            for number in 0..6 {
                tables.push(heap.enter(|_, objects| cycle(objects, (number,)))?);
                heap.safepoint(&(&*tables, map));
            }
            // All but the first are reached through the map alone.
            for pair in tables.windows(2) {
                heap.enter(|_, objects| {
                    Result::<_>::Ok(objects.get_mut(map)?.insert(pair[0], pair[1])?)
                })?;
            }
            heap.collect(&(map, tables[0])).map(drop)
        };
        let check = |(mut heap, tables): State, result: Result<()>, refused| {
            assert!(result.is_ok() || refused && result == Err(Error::OutOfMemory));
            age(&mut heap, &tables);
            for (number, &table) in tables.iter().enumerate() {
                assert_eq!(payload(&mut heap, table), Ok(format!("{{{number}}}")));
            }
            assert_eq!(
                heap.collect(&tables).unwrap().objects.unwrap().live_objects,
                2 * tables.len()
            );
        };
        assert!(fail_each_allocation(setup, operation, check) > 20);
    }
}
