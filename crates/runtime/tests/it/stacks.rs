//! Walking a stack, and getting its memory back.

use runtime::raw::{self, FrameDescriptor};
use runtime::{Error, Process, Result, StackMark, Term};
use testkit::count_allocations;

use crate::support::with_runtime;

const DEPTH: usize = 20_000;

/// Leaves one frame, which holds `[1.5]`, on a stack that has been deep.
fn recurse_and_return(process: &mut Process) -> Result<()> {
    process.enter(|scope| {
        scope.stack().push([scope.term([1.5])?], [])?;
        let mark = scope.stack().mark();
        (0..DEPTH).try_for_each(|_| scope.stack().push([Term::OK], []))?;
        scope.stack().cut(mark);
        Ok(())
    })
}

fn is_large(process: &Process) -> bool {
    process.stats().stack_capacity_words > DEPTH
}

#[test]
fn a_walk_sees_every_frame_and_allocates_nothing() {
    with_runtime(Default::default(), |runtime| {
        runtime.spawn()?.enter(|scope| {
            let stack = scope.stack();
            assert_eq!(stack.walk(|frames| frames.count()), 0);
            for depth in 0..100 {
                stack.push_frame(depth % 3, 1)?;
                stack.set_raw(0, depth.into())?;
            }
            let seen = count_allocations(|| {
                stack.walk(|frames| {
                    let expected = (0..100).rev().map(|depth| (depth % 3, depth));
                    frames.map(|frame| (frame.terms.len(), frame.raw[0])).eq(expected)
                })
            });
            assert_eq!(seen, (true, 0));
            assert_eq!(stack.walk(|mut frames| frames.next().unwrap().mark), stack.mark());
            Ok(())
        })
    });
}

#[test]
fn nothing_can_change_or_move_the_frames_during_a_walk() {
    with_runtime(Default::default(), |runtime| {
        let mut process = runtime.spawn()?;
        recurse_and_return(&mut process)?;
        process.enter(|scope| {
            let (stack, list) = (scope.stack(), scope.term([1.5])?);
            stack.walk(|mut frames| {
                let frame = frames.next().unwrap();
                assert_eq!(stack.walk(|inner| inner.count()), 0);
                assert_eq!(stack.push([Term::OK], []), Err(Error::WrongFrame));
                assert_eq!(raw::reserve_stack(scope, 1 << 20), Err(Error::WrongFrame));
                assert!(stack.pop_frame().is_err() && stack.set(0, Term::OK).is_err());
                stack.cut(StackMark(0));
                stack.shrink();
                assert_eq!(frame.terms, [list]);
            });
            let walk = std::panic::AssertUnwindSafe(|| stack.walk(|_| panic!("in a walk")));
            assert!(std::panic::catch_unwind(walk).is_err());
            stack.push([], [])?;
            stack.pop::<0, 0>()?;
            assert_eq!(stack.pop()?, ([list], []));
            Ok(())
        })
    });
}

#[test]
fn a_full_collection_shrinks_a_stack_that_was_deep() {
    with_runtime(Default::default(), |runtime| {
        let mut process = runtime.spawn()?;
        recurse_and_return(&mut process)?;
        assert!(is_large(&process));
        let (collected, freed) = testkit::retained_bytes(|| process.collect());
        assert!(collected?.is_some() && -freed > (DEPTH * size_of::<usize>()) as isize);
        assert!(process.stats().stack_capacity_words < 10);
        process.enter(|scope| {
            scope.stack().get(0).map(|kept| assert_eq!(kept.to_string(), "[1.5]"))
        })?;

        let mut without_heap = runtime.spawn()?;
        without_heap.enter(|scope| raw::reserve_stack(scope, 2 * DEPTH))?;
        assert_eq!(without_heap.collect()?, None);
        assert_eq!(without_heap.stats().stack_capacity_words, 0);
        Ok(())
    });
}

#[test]
fn allocation_in_proportion_to_a_slack_stack_shrinks_it() {
    for bytes in [48, 4096] {
        with_runtime(Default::default(), |runtime| {
            let mut process = runtime.spawn()?;
            recurse_and_return(&mut process)?;
            let (size, mut made) = (process.stats().stack_capacity_words * size_of::<usize>(), 0);
            while is_large(&process) {
                process.enter(|scope| scope.binary(&[0; 4096][..bytes]).map(drop))?;
                process.safepoint();
                made += bytes;
                assert!(made < 4 * size);
            }
            assert!(made > size / 2, "a stack that may be needed again stays for a while");
            Ok(())
        });
    }
}

#[test]
fn a_loop_head_of_generated_code_leaves_the_stack_in_place_and_an_entry_shrinks_it() {
    with_runtime(Default::default(), |runtime| {
        let mut process = runtime.spawn()?;
        recurse_and_return(&mut process)?;
        for at_entry in [false, true] {
            process.enter(|scope| scope.list(&[Term::OK; 4 * DEPTH]).map(drop))?;
            process.enter(|scope| scope.request_collection());
            let (context, frame) =
                (raw::context(&mut process), FrameDescriptor { terms: 0, raw: 0 });
            // SAFETY: the process is not entered, and no register is live.
            unsafe {
                if at_entry {
                    raw::enter_function(context, 0, frame)
                } else {
                    raw::loop_head(context, 0)
                }
            }?;
            assert_eq!(is_large(&process), !at_entry);
        }
        Ok(())
    });
}

#[test]
fn a_scoped_reservation_can_be_given_back() {
    with_runtime(Default::default(), |runtime| {
        runtime.spawn()?.enter(|scope| {
            let room = raw::reserve_scoped(scope, 10)?;
            assert_eq!((room.words(), scope.stats().heap.used_words), (10, 10));
            // SAFETY: nothing was written there.
            unsafe { room.rollback(scope) };
            assert_eq!(scope.stats().heap.used_words, 0);
            Ok(())
        })
    });
}
