//! References that hold Rust values.

use std::hash::{BuildHasher, RandomState};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier};
use std::thread;

use runtime::{Atomics, Error, Limit, MessageBuffer, ProcessOptions, Reference, Resource, Result};
use runtime::{Runtime, RuntimeOptions, Term, View};
use testkit::fail_each_allocation;

use crate::support::{in_every_mode, with_runtime};

/// Counts the drops of the values that it makes.
#[derive(Default)]
struct Drops(Arc<AtomicUsize>);

struct Counted(Arc<AtomicUsize>);

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.fetch_add(1, SeqCst);
    }
}

impl Drops {
    fn value(&self) -> Counted {
        Counted(self.0.clone())
    }

    fn count(&self) -> usize {
        self.0.load(SeqCst)
    }
}

fn reference(term: Term<'_>) -> Reference<'_> {
    let View::Reference(reference) = term.view() else { panic!("{term} is no reference") };
    reference
}

#[test]
fn a_value_is_dropped_once_when_its_last_holder_goes() {
    in_every_mode(|runtime| {
        let drops = Drops::default();
        let (mut first, mut second) = (runtime.spawn()?, runtime.spawn()?);
        let resource = runtime.resource(drops.value(), 1000)?;
        let root = first.enter(|scope| {
            scope.send_to(second.pid(), (&resource, &resource))?;
            scope.root(resource)
        })?;
        let message = second.enter(|scope| scope.message(scope.mailbox().receive()?.unwrap()))?;
        assert_eq!([&first, &second].map(|process| process.stats().heap.off_heap_bytes), [1000; 2]);
        first.collect()?;
        drop((root, second));
        first.collect()?;
        assert_eq!((drops.count(), first.stats().heap.off_heap_bytes), (0, 0));

        // Only the buffer holds it now.
        let (taken, _) =
            message.read(|pair| pair.to::<(Resource<Counted>, Resource<Counted>)>())?;
        drop(message);
        assert_eq!(taken.0.load(SeqCst), 0);
        drop(taken);
        assert_eq!(drops.count(), 1);
        Ok(())
    });
}

#[test]
fn a_handle_is_its_number_to_everything_but_its_value() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        runtime.spawn()?.enter(|scope| {
            let handle = scope.term(runtime.resource(7u32, 4)?)?;
            let plain = scope.reference_from_number(reference(handle).number())?;
            let hasher = RandomState::new();
            assert_eq!(
                (handle, handle.to_string(), hasher.hash_one(handle)),
                (plain, plain.to_string(), hasher.hash_one(plain))
            );
            assert!(handle < scope.new_reference()?);
            assert_eq!(
                [handle, plain].map(|term| reference(term).resource::<u32>()),
                [Some(&7), None]
            );
            assert!(reference(handle).resource::<i32>().is_none());
            for wrong in [plain, Term::NIL, scope.binary(&[0; 100])?] {
                assert!(matches!(wrong.to::<Resource<u32>>(), Err(Error::WrongType { .. })));
            }
            assert!(handle.to::<Resource<i32>>().is_err());
            Ok(())
        })
    });
}

#[test]
fn a_number_gives_the_value_only_in_its_runtime_and_while_it_lives() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        let holds = |runtime: &Runtime, number| {
            let message = runtime.message(|heap| heap.resource_from_number(number)).unwrap();
            message.read(|term| {
                assert_eq!(reference(term).number(), number);
                reference(term).resource::<u32>().copied()
            })
        };
        let (resource, other) =
            (runtime.resource(7u32, 4)?, Runtime::new(RuntimeOptions::default())?);
        let number =
            runtime.message(|heap| heap.term(&resource))?.read(|term| reference(term).number());
        assert_eq!((holds(runtime, number), holds(&other, number)), (Some(7), None));
        assert_eq!(other.message(|heap| heap.term(&resource)).unwrap_err(), Error::WrongOwner);
        drop(resource);
        assert_eq!(holds(runtime, number), None);
        Ok(())
    });
}

#[test]
fn decoding_a_number_races_with_the_last_drop() {
    let rounds = if cfg!(termheap_slow) { 30 } else { 300 };
    with_runtime(RuntimeOptions::default(), |runtime| {
        let (drops, start) = (Drops::default(), Barrier::new(2));
        for round in 0..rounds {
            let message = runtime.message(|heap| heap.term(runtime.resource(drops.value(), 8)?))?;
            let number = message.read(|term| reference(term).number());
            thread::scope(|threads| {
                threads.spawn(|| (start.wait(), drop(message)));
                start.wait();
                for _ in 0..20 {
                    let decoded =
                        runtime.message(|heap| heap.resource_from_number(number)).unwrap();
                    let seen = decoded
                        .read(|term| reference(term).resource::<Counted>().map(|_| drops.count()));
                    assert!(seen.is_none_or(|dropped| dropped == round));
                }
            });
            assert_eq!(drops.count(), round + 1);
        }
        Ok(())
    });
}

#[test]
fn atomics_are_shared_by_processes_on_many_threads() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        let atomics = runtime.atomics(3)?;
        let message = runtime.message(|heap| heap.term(&atomics))?;
        let count = || {
            runtime.spawn()?.enter(|scope| {
                let atomics = reference(scope.term(&message)?).resource::<Atomics>().unwrap();
                (0..1000).for_each(|_| _ = atomics[1].fetch_add(1, SeqCst));
                Result::<usize>::Ok(scope.stats().heap.off_heap_bytes)
            })
        };
        thread::scope(|threads| {
            for thread in [(); 4].map(|()| threads.spawn(count)) {
                assert_eq!(thread.join().unwrap(), Ok(24));
            }
        });
        assert!(atomics.iter().map(|atomic| atomic.load(SeqCst)).eq([0, 4000, 0]));
        for len in [usize::MAX, usize::MAX / 8, usize::MAX / 16] {
            assert!(matches!(runtime.atomics(len), Err(Error::LimitExceeded { .. })), "{len}");
        }
        Ok(())
    });
}

#[test]
fn declared_sizes_cause_collections_and_count_against_a_budget() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        let (drops, mut process) = (Drops::default(), runtime.spawn()?);
        for made in 0..50 {
            assert!(made - drops.count() <= 2);
            process
                .enter(|scope| scope.term(runtime.resource(drops.value(), 1 << 20)?).map(drop))?;
            process.safepoint();
        }
        let mut small = runtime.spawn_with(ProcessOptions::default().max_heap_bytes(10_000))?;
        let refused = small.enter(|scope| scope.term(runtime.resource((), 10_001)?).map(drop));
        assert!(matches!(refused, Err(Error::LimitExceeded { limit: Limit::Heap, .. })));
        Ok(())
    });
}

#[test]
fn a_long_chain_of_resources_is_dropped_on_a_small_stack() {
    let links = if cfg!(termheap_slow) { 5000 } else { 100_000 };
    with_runtime(RuntimeOptions::default(), |runtime| {
        let (drops, mut chain) = (Drops::default(), None::<MessageBuffer>);
        for _ in 0..links {
            let link = runtime.resource((drops.value(), chain), 0)?;
            chain = Some(runtime.message(|heap| heap.term(link))?);
        }
        let dropper = thread::Builder::new().stack_size(64 << 10).spawn(|| drop(chain));
        dropper.unwrap().join().unwrap();
        assert_eq!(drops.count(), links);
        Ok(())
    });
}

#[test]
fn a_panicking_drop_leaves_the_heap_whole_and_drops_the_others() {
    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            std::panic::resume_unwind(Box::new("bomb"));
        }
    }
    in_every_mode(|runtime| {
        let (drops, mut process) = (Drops::default(), runtime.spawn()?);
        let root = process.enter(|scope| {
            let counted = || runtime.resource(drops.value(), 100);
            scope.term((counted()?, runtime.resource(Bomb, 100)?, counted()?))?;
            scope.root((1.5, counted()?))
        })?;
        assert!(catch_unwind(AssertUnwindSafe(|| process.collect())).is_err());
        process.verify()?;
        assert_eq!((drops.count(), process.stats().heap.off_heap_bytes), (2, 100));
        assert_eq!(
            process.enter(|scope| scope.get(&root)?.to::<(f64, Resource<Counted>)>())?.0,
            1.5
        );
        Ok(())
    });
}

#[test]
fn a_value_that_cannot_become_a_resource_is_given_back() {
    let drops = Drops::default();
    let refusals = fail_each_allocation(
        || (Runtime::new(RuntimeOptions::default()).unwrap(), Some(drops.value()), drops.count()),
        |(runtime, value, _)| runtime.resource(value.take().unwrap(), 100),
        |(runtime, _, dropped), outcome, refused| {
            assert_eq!((outcome.is_err(), drops.count()), (refused, dropped));
            drop(outcome);
            assert_eq!((drops.count(), runtime.memory_bytes()), (dropped + 1, 0));
        },
    );
    assert!(refusals > 0);
}
