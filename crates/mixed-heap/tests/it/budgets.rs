//! One budget for both heaps, whether it is the process's or the runtime's.

use mixed_heap::{MixedHeap, Objects};
use runtime::{Error, Limit, Result, Runtime, RuntimeOptions, Scope};

use crate::{both_collectors, cycle, scaled};

const BUDGET: usize = 4 << 20;

fn limited() -> impl Iterator<Item = (MixedHeap, Limit)> {
    both_collectors().into_iter().flat_map(|options| {
        let runtime = Runtime::new(RuntimeOptions::default().max_memory_bytes(BUDGET)).unwrap();
        let by_runtime = MixedHeap::new(runtime.spawn_with(options).unwrap()).unwrap();
        [(crate::heap(options.max_heap_bytes(BUDGET)), Limit::Heap), (by_runtime, Limit::Memory)]
    })
}

/// Each makes about 100 KB and returns a field that keeps it.
type Load = for<'h> fn(&Scope<'h>, &mut Objects<'h>) -> Result<mixed_heap::Field>;
const LOADS: [Load; 4] = [
    |scope, objects| {
        cycle(objects, scope.binary(&[7; 100_000])).and_then(|table| objects.field(table))
    },
    |scope, objects| {
        let tuple = scope.tuple(&[runtime::Term::NIL; 100_000 / size_of::<usize>()]);
        cycle(objects, tuple).and_then(|table| objects.field(table))
    },
    |_, objects| {
        let bytes = objects.alloc(String::with_capacity(100_000))?;
        cycle(objects, bytes).and_then(|table| objects.field(table))
    },
    |_, objects| {
        let slots = (0..100).map(|_| objects.alloc(Slot([0; 1000]))).collect::<Result<Vec<_>>>()?;
        objects.field(slots)
    },
];

struct Slot(#[expect(dead_code)] [u8; 1000]);
mixed_heap::impl_trace!(struct Slot(_));

#[test]
fn garbage_in_either_heap_never_exhausts_the_budget() {
    for (mut heap, _) in limited() {
        let mut live = [None; 5];
        // Each load alone, and then all in turn.
        for step in 0..5 * scaled(600) {
            let load = LOADS.get(step / scaled(600)).unwrap_or(&LOADS[step % 4]);
            live[step % 5] = Some(heap.enter(load).unwrap());
            heap.safepoint(&live);
            assert!(heap.process().stats().heap.charged_bytes <= BUDGET);
        }
    }
}

/// Keeps loads until one is refused, and says how many fit.
fn fill(heap: &mut MixedHeap, loads: &[Load], limit: Limit) -> usize {
    let mut kept = vec![];
    loop {
        let load = loads[kept.len() % loads.len()];
        match heap.enter_with_retry(&mut kept, |scope, objects, _| load(scope, objects)) {
            Ok(field) => kept.push(field),
            Err(Error::LimitExceeded { limit: named, allowed: BUDGET, .. }) if named == limit => {
                return kept.len();
            }
            Err(error) => panic!("{error}"),
        }
        heap.safepoint(&kept);
    }
}

#[test]
fn live_data_can_fill_the_budget_from_either_heap_and_no_further() {
    for (mut heap, limit) in limited() {
        // What one fill leaves is garbage to the next.
        for loads in [&LOADS[..], &LOADS[3..], &LOADS[..1], &LOADS[2..3], &LOADS[1..2], &LOADS[3..]]
        {
            let count = fill(&mut heap, loads, limit);
            assert!((37..=41).contains(&count), "{count} in {heap:?}");
        }
    }
}

#[test]
fn after_a_refusal_in_one_heap_a_safepoint_takes_the_room_from_the_other() {
    for (mut heap, limit) in limited() {
        fill(&mut heap, &LOADS[3..], limit);
        let large = vec![7; BUDGET - 300_000];
        let term = |heap: &mut MixedHeap| {
            heap.enter(|scope, objects| scope.binary(&large).and_then(|it| objects.field(it)))
        };
        let object = |heap: &mut MixedHeap| {
            heap.enter(|_, objects| objects.alloc(String::with_capacity(large.len())))
        };
        assert!(term(&mut heap).unwrap_err().is_memory());
        heap.safepoint(&());
        term(&mut heap).unwrap();
        assert!(object(&mut heap).unwrap_err().is_memory());
        heap.safepoint(&());
        object(&mut heap).unwrap();
    }
}

#[test]
fn a_retry_puts_back_the_message_that_a_refused_object_was_for() {
    for (mut heap, _) in limited() {
        for number in 0..10 {
            let message = heap.process().runtime().message(|heap| heap.term(number)).unwrap();
            heap.process().address().send_buffer(message).unwrap();
            let received = heap.enter_with_retry(&mut (), |scope, objects, ()| {
                let message = scope.mailbox().receive()?.unwrap();
                objects.alloc(String::with_capacity(BUDGET / 3 * 2))?;
                message.to()
            });
            assert_eq!(received, Ok(number));
        }
    }
}
