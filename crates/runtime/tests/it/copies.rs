//! Copies between heaps, and message buffers.

use std::sync::Arc;

use runtime::{
    Error, Heap, Limit, ProcessOptions, Resource, Result, Runtime, RuntimeOptions, Sharing, Term,
};
use testkit::{count_allocations, fail_each_allocation};

use crate::actors::{limit_of, mixed, of_words};
use crate::support::{in_every_mode, with_runtime};

/// `levels` of `{T, T}`.
fn doubled<'h>(heap: &Heap<'h>, levels: usize) -> Result<Term<'h>> {
    (0..levels).try_fold(Term::NIL, |below, _| heap.tuple(&[below, below]))
}

#[test]
fn a_copy_is_equal_and_outlives_its_source() {
    in_every_mode(|runtime| {
        for sharing in [Sharing::Flatten, Sharing::Keep] {
            let (mut from, mut to) = (runtime.spawn()?, runtime.spawn()?);
            let (root, words) = from.enter(|from| {
                let term = mixed(from, 7)?;
                to.enter(|to| -> Result<_> {
                    let (copy, words) = to.copy_from_with(from, term, sharing)?;
                    assert_eq!(from.copy_words(term, sharing), Ok(words));
                    Ok((to.root(copy)?, words))
                })
            })?;
            drop(from);
            to.verify()?;
            assert_eq!(to.collect()?.unwrap().live_words, words);
            to.enter(|to| mixed(to, 7).map(|term| assert_eq!(to.get(&root), Ok(term))))?;
        }
        Ok(())
    });
}

#[test]
fn a_small_copy_makes_no_host_allocation_and_an_own_term_is_not_copied() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        let (mut from, mut to) = (runtime.spawn()?, runtime.spawn()?);
        from.enter(|from| {
            to.enter(|to| {
                let (own, term) = (to.term([1.5])?, from.term(([1, 2], (2.5, "three")))?);
                assert_eq!(count_allocations(|| to.copy_from(from, term).is_ok()), (true, 0));
                assert_eq!(to.copy_from(to, own)?.to_word(), own.to_word());
                Ok(())
            })
        })
    });
}

#[test]
fn a_copy_takes_any_depth_and_a_list_needs_no_work_stack() {
    const DEPTH: usize = if cfg!(termheap_slow) { 10_000 } else { 300_000 };
    with_runtime(RuntimeOptions::default(), |runtime| {
        runtime.spawn()?.enter(|scope| {
            let deep = (0..DEPTH).try_fold(Term::NIL, |inner, _| scope.term((inner, 1)))?;
            for sharing in [Sharing::Flatten, Sharing::Keep] {
                assert!(scope.term(&scope.message_with(deep, sharing)?)? == deep);
            }
            let list = scope.list_from_iter((0..DEPTH).map(|number| (number,)))?;
            let sized = count_allocations(|| scope.copy_words(list, Sharing::Flatten));
            assert_eq!(sized, (Ok(4 * DEPTH), 0));
            Ok(())
        })
    });
}

#[test]
fn a_failed_copy_changes_no_heap_and_no_charge() {
    let runtime = Runtime::new(RuntimeOptions::default()).unwrap();
    let setup = || {
        runtime::trim_caches();
        let (mut from, to) = (runtime.spawn().unwrap(), runtime.spawn().unwrap());
        let root = from.enter(|from| from.root(mixed(from, 1))).unwrap();
        (from, to, root, runtime.memory_bytes())
    };
    for sharing in [Sharing::Flatten, Sharing::Keep] {
        let refusals = fail_each_allocation(
            setup,
            |(from, to, root, _)| {
                from.enter(|from| {
                    to.enter(|to| to.copy_from_with(from, from.get(root)?, sharing).map(drop))
                })
            },
            |(mut from, mut to, _root, before), result, refused| {
                assert_eq!((from.verify(), to.verify()), (Ok(()), Ok(())));
                if refused {
                    assert_eq!(result, Err(Error::OutOfMemory));
                    assert_eq!((to.stats().heap.used_words, runtime.memory_bytes()), (0, before));
                }
            },
        );
        assert!(refusals > 0);
    }
}

#[test]
fn nothing_is_copied_or_sent_to_another_runtime() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        let mut stranger = Runtime::new(RuntimeOptions::default())?.spawn()?;
        let wrong = Err(Error::WrongOwner);
        runtime.spawn()?.enter(|scope| {
            let (term, buffer) = (scope.term([1])?, scope.message([1])?);
            assert_eq!(stranger.enter(|other| other.copy_from(scope, term).map(drop)), wrong);
            assert_eq!(stranger.enter(|other| other.term(&buffer).map(drop)), wrong);
            assert_eq!(scope.send(&stranger.address(), term), wrong);
            assert_eq!(scope.send_to(stranger.pid(), term), wrong);
            assert_eq!(scope.deliver(&mut stranger, term), wrong);
            let rejected = stranger.address().send_buffer(buffer).unwrap_err();
            assert_eq!((rejected.error, rejected.value.words()), (Error::WrongOwner, 2));
            assert!(!stranger.has_message() && runtime.address(stranger.pid()).is_none());
            Ok(())
        })
    });
}

#[test]
fn sharing_is_flattened_or_kept_and_a_bomb_is_refused() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        let mut receiver = runtime.spawn()?;
        let (address, keep) =
            (receiver.address(), runtime::SendOptions::default().sharing(Sharing::Keep));
        runtime.spawn()?.enter(|scope| -> Result<()> {
            let (large, bomb) = (doubled(scope, 16)?, doubled(scope, 64)?);
            assert_eq!(scope.send_with(&address, large, Default::default()), Ok(196_605));
            assert_eq!(scope.send_with(&address, large, keep), Ok(48));
            assert_eq!(limit_of(scope.send(&address, bomb)), Some(Limit::MessageWords));
            assert_eq!(scope.send_with(&address, bomb, keep), Ok(192));
            Ok(())
        })?;
        receiver.enter(|scope| scope.mailbox().select(|_| None::<()>))?;
        assert_eq!(receiver.collect()?.unwrap().live_words, 196_605 + 48 + 192);
        Ok(())
    });
}

#[test]
fn sizing_stops_at_the_largest_message_or_the_room() {
    with_runtime(RuntimeOptions::default().max_message_words(100), |runtime| {
        let mut small = runtime.spawn_with(ProcessOptions::default().max_heap_bytes(160))?;
        runtime.spawn()?.enter(|scope| {
            assert_eq!(scope.message(of_words(scope, 0, 100)?)?.words(), 100);
            let (long, short) = (scope.list_from_iter(0..50_000)?, scope.list_from_iter(0..50)?);
            let stopped =
                Error::LimitExceeded { limit: Limit::MessageWords, asked: 102, allowed: 100 };
            assert_eq!(scope.message(long).err(), Some(stopped));
            let refusal = small.enter(|small| small.copy_from(scope, short).map(drop));
            let asked = 160 + 2 * size_of::<usize>();
            assert_eq!(
                refusal,
                Err(Error::LimitExceeded { limit: Limit::Heap, asked, allowed: 160 })
            );
            Ok(())
        })
    });
}

#[test]
fn a_buffer_is_charged_exactly_and_can_be_read_and_copied_many_times() {
    in_every_mode(|runtime| {
        let plain = runtime.message(|heap| of_words(heap, 1, 40))?;
        assert_eq!((plain.words(), runtime.memory_bytes()), (40, 40 * size_of::<usize>()));
        assert_eq!(runtime.message(|heap| heap.atom("tick"))?.words(), 0);
        assert_eq!(runtime.memory_bytes(), 40 * size_of::<usize>());

        let buffer = runtime.message(|heap| mixed(heap, 3))?;
        let text = buffer.read(|term| term.to_string());
        std::thread::scope(|threads| {
            for _ in 0..2 {
                threads.spawn(|| {
                    let mut process = runtime.spawn().unwrap();
                    for _ in 0..3 {
                        let root = process.enter(|scope| scope.root(&buffer)).unwrap();
                        process.safepoint();
                        process.enter(|scope| {
                            assert_eq!(scope.get(&root), mixed(scope, 3));
                            assert_eq!(scope.get(&root).unwrap().to_string(), text);
                        });
                    }
                });
            }
        });
        Ok(())
    });
}

#[test]
fn a_buffer_shares_binaries_and_keeps_a_resource_alive() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        let (value, binary) = (Arc::new(()), runtime.binary_from_vec(vec![7; 1000])?);
        let resource = runtime.resource(value.clone(), 8)?;
        let buffer = runtime.message(|heap| heap.term((resource, &binary)))?;
        let copy = buffer.clone();
        drop(buffer);
        copy.read(|term| -> Result<()> {
            let (resource, bytes) = term.to::<(Resource<Arc<()>>, runtime::Binary)>()?;
            assert!(Arc::ptr_eq(&resource, &value));
            assert_eq!(bytes.as_bytes().unwrap().as_ptr(), binary.as_bytes().unwrap().as_ptr());
            Ok(())
        })?;
        assert_eq!(Arc::strong_count(&value), 2);
        drop(copy);
        assert_eq!(Arc::strong_count(&value), 1);
        Ok(())
    });
}
