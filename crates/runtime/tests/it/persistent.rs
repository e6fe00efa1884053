//! Terms that are read with no copy, and can be replaced.

use std::sync::Arc;
use std::thread;

use runtime::{Error, Process, ProcessOptions, Result, Root, Runtime, RuntimeOptions, Term};
use testkit::fail_each_allocation;

use crate::actors::{ROUTES, mixed, number, of_words};
use crate::support::{in_every_mode, with_runtime};

const LARGE_WORDS: usize = 20_000;
const LARGE_BYTES: usize = LARGE_WORDS * size_of::<usize>();

fn put_large(runtime: &Runtime, serial: usize) -> Result<()> {
    runtime
        .spawn()?
        .enter(|scope| scope.persistent_terms().put(1, of_words(scope, serial, LARGE_WORDS)))
}

fn hold(process: &mut Process) -> Result<Root> {
    process.enter(|scope| scope.root(scope.persistent_terms().get(1)?.unwrap()))
}

#[test]
fn keys_are_any_terms_compared_exactly() {
    in_every_mode(|runtime| {
        runtime.spawn()?.enter(|scope| -> Result<()> {
            let terms = scope.persistent_terms();
            terms.put(mixed(scope, 1), 1)?;
            terms.put(mixed(scope, 1), mixed(scope, 2))?;
            terms.put(1, "integer")?;
            terms.put(1.0, "float")
        })?;
        runtime.spawn()?.enter(|scope| {
            let terms = scope.persistent_terms();
            assert_eq!(terms.get(mixed(scope, 1))?, Some(mixed(scope, 2)?));
            assert_eq!([terms.erase(1)?, terms.erase(1)?], [true, false]);
            assert_eq!([terms.get(1)?, terms.get(1.0)?], [None, Some(scope.term("float")?)]);
            Ok(())
        })
    });
}

#[test]
fn a_get_copies_nothing_and_is_not_charged_to_the_reader() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        put_large(runtime, 1)?;
        assert_eq!(runtime.memory_bytes(), LARGE_BYTES);
        let place = || -> Result<_> {
            let mut reader = runtime.spawn_with(ProcessOptions::default().max_heap_bytes(1024))?;
            let root = hold(&mut reader)?;
            reader.collect()?;
            reader.verify()?;
            assert_eq!(reader.stats().heap.used_words, 0);
            reader.enter(|scope| scope.get(&root).map(Term::to_word))
        };
        assert_eq!(place()?, place()?);
        Ok(())
    });
}

#[test]
fn a_replaced_value_is_freed_with_its_last_pin() {
    in_every_mode(|runtime| {
        let large_values = || runtime.memory_bytes() / LARGE_BYTES;
        put_large(runtime, 1)?;
        let (mut collects, mut exits) = (runtime.spawn()?, runtime.spawn()?);
        let (root, _other) = (hold(&mut collects)?, hold(&mut exits)?);
        put_large(runtime, 2)?;
        drop(exits);
        collects.safepoint();
        collects.collect()?;
        assert_eq!((collects.enter(|scope| scope.get(&root).map(number))?, large_values()), (1, 2));
        drop(root);
        collects.collect()?;
        assert_eq!(large_values(), 1);
        let _root = hold(&mut collects)?;
        assert!(collects.enter(|scope| scope.persistent_terms().erase(1))?);
        assert_eq!(large_values(), 1);
        drop(collects);
        assert_eq!(large_values(), 0);
        Ok(())
    });
}

#[test]
fn an_old_cell_that_points_inside_a_value_keeps_it() {
    in_every_mode(|runtime| {
        let mut process = runtime.spawn()?;
        let root = process.enter(|scope| {
            let terms = scope.persistent_terms();
            terms.put(1, (0, scope.binary(&[5; 300])))?;
            let [_, binary] = terms.get(1)?.unwrap().as_array().unwrap();
            terms.erase(1)?;
            scope.root([scope.slice(binary, 1, 200)?])
        })?;
        for _ in 0..4 {
            process.enter(|scope| scope.request_collection());
            process.safepoint();
        }
        process.hibernate()?;
        process.verify()?;
        process.enter(|scope| {
            assert_eq!(scope.get(&root)?, scope.term([scope.binary(&[5; 200])])?);
            Ok(())
        })
    });
}

#[test]
fn a_reader_that_allocates_nothing_does_not_pile_up_replaced_values() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        let mut reader = runtime.spawn()?;
        for serial in 0..60 {
            put_large(runtime, serial)?;
            let read =
                reader.enter(|scope| scope.persistent_terms().get(1).map(|term| term.map(number)));
            assert_eq!(read, Ok(Some(serial)));
            reader.safepoint();
            assert!(runtime.memory_bytes() < 12 * LARGE_BYTES);
        }
        Ok(())
    });
}

#[test]
fn replaced_values_are_let_go_before_they_exhaust_the_runtime_limit() {
    with_runtime(RuntimeOptions::default().max_memory_bytes(LARGE_BYTES / 2), |runtime| {
        let mut reader = runtime.spawn()?;
        (0..200).try_for_each(|serial| {
            runtime
                .spawn()?
                .enter(|scope| scope.persistent_terms().put(1, of_words(scope, serial, 300)))?;
            hold(&mut reader)?;
            reader.safepoint();
            Ok(())
        })
    });
}

#[test]
fn whatever_leaves_a_process_has_its_own_copy() {
    in_every_mode(|runtime| {
        for route in ROUTES {
            let (mut sender, mut receiver) = (runtime.spawn()?, runtime.spawn()?);
            sender.enter(|scope| scope.persistent_terms().put(1, mixed(scope, 6)))?;
            route.send(&mut sender, &mut receiver, |heap| {
                Ok(heap.persistent_terms().get(1)?.unwrap())
            })?;
            let literal = sender.enter(|scope| {
                let terms = scope.persistent_terms();
                let value = terms.get(1)?.unwrap();
                terms.put(2, value)?;
                terms.erase(1)?;
                scope.literal(value)
            })?;
            drop(sender);
            let root = receiver.enter(|scope| {
                scope.root([
                    scope.mailbox().receive()?.unwrap(),
                    scope.persistent_terms().get(2)?.unwrap(),
                    scope.term(literal)?,
                ])
            })?;
            receiver.verify()?;
            receiver.enter(|scope| {
                mixed(scope, 6).map(|term| assert_eq!(scope.get(&root), scope.term([term; 3])))
            })?;
        }
        Ok(())
    });
}

#[test]
fn a_value_whose_drop_uses_the_store_does_not_deadlock() {
    struct Reads(Runtime, Arc<()>);
    impl Drop for Reads {
        fn drop(&mut self) {
            let count = Arc::strong_count(&self.1);
            self.0.spawn().unwrap().enter(|scope| scope.persistent_terms().put(2, count)).unwrap();
        }
    }
    with_runtime(RuntimeOptions::default(), |runtime| {
        for erase in [false, true] {
            let value = Arc::new(());
            let resource = runtime.resource(Reads(runtime.clone(), value.clone()), 8)?;
            runtime.spawn()?.enter(|scope| scope.persistent_terms().put(1, resource))?;
            runtime.spawn()?.enter(|scope| match erase {
                true => scope.persistent_terms().erase(1).map(drop),
                false => scope.persistent_terms().put(1, 0),
            })?;
            assert_eq!(Arc::strong_count(&value), 1);
        }
        Ok(())
    });
}

#[test]
fn readers_see_whole_values_while_another_thread_replaces_them() {
    const ROUNDS: usize = if cfg!(termheap_slow) { 100 } else { 2000 };
    with_runtime(RuntimeOptions::default(), |runtime| {
        let put = |serial| {
            runtime
                .spawn()?
                .enter(|scope| scope.persistent_terms().put(1, of_words(scope, serial, 50)))
        };
        put(0)?;
        let mut reader = runtime.spawn()?;
        thread::scope(|threads| {
            threads.spawn(|| (1..ROUNDS).try_for_each(put).unwrap());
            (0..ROUNDS).try_for_each(|_| {
                let root = hold(&mut reader)?;
                reader.collect()?;
                reader.enter(|scope| {
                    let value = scope.get(&root)?;
                    assert_eq!(value, of_words(scope, number(value), 50)?);
                    Ok(())
                })
            })
        })
    });
}

#[test]
fn a_put_with_no_memory_leaves_the_old_value() {
    let refusals = fail_each_allocation(
        || {
            let mut process = Runtime::new(RuntimeOptions::default()).unwrap().spawn().unwrap();
            process.enter(|scope| scope.persistent_terms().put((1,), (1,))).unwrap();
            (process.runtime().memory_bytes(), process)
        },
        |(_, process)| process.enter(|scope| scope.persistent_terms().put((1,), (2,))),
        |(before, mut process), result, refused| {
            assert_eq!(result, if refused { Err(Error::OutOfMemory) } else { Ok(()) });
            assert_eq!(process.runtime().memory_bytes(), before);
            let value =
                process.enter(|scope| scope.persistent_terms().get((1,)).unwrap().map(number));
            assert_eq!(value, Some(2 - usize::from(refused)));
        },
    );
    assert!(refusals > 2);
}

#[test]
fn an_entry_that_is_a_literal_cannot_be_changed_in_place() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        runtime.spawn()?.enter(|scope| {
            let literal = scope.term(scope.literal((1, 2))?)?;
            scope.persistent_terms().put(1, literal)?;
            let [_, mut value] = runtime.persistent_entries()?.remove(0);
            runtime.clear_persistent_terms();
            assert!(!value.set_immediate(scope, 0, Term::NIL));
            assert!(!value.overwrite(scope, scope.term((3, 4))?)?);
            assert_eq!(literal.to(), Ok((1, 2)));
            Ok(())
        })
    });
}
