//! The stack, and the services around a call. `live` says how many registers hold terms to keep.

use runtime::{StackMark, raw};
use term_abi::FrameDescriptor;

use crate::context::{in_scope, with_context};
use crate::{th_process, th_status};

/// A safepoint that the first `live` registers survive, and then `th_push_frame`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_enter_function(
    process: *mut th_process,
    live: usize,
    term_slots: u16,
    raw_slots: u16,
) -> th_status {
    let frame = FrameDescriptor { terms: term_slots, raw: raw_slots };
    with_context(process, |it| {
        Ok(raw::enter_function(raw::context(it.at_safepoint()?), live, frame)?)
    })
}

/// Pops the newest frame, and then does `th_enter_function`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_tail_call(
    process: *mut th_process,
    live: usize,
    term_slots: u16,
    raw_slots: u16,
) -> th_status {
    let frame = FrameDescriptor { terms: term_slots, raw: raw_slots };
    with_context(process, |it| Ok(raw::tail_call(raw::context(it.at_safepoint()?), live, frame)?))
}

/// Pops the newest frame, and leaves the first `live` registers live. Nothing moves.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_leave_function(process: *mut th_process, live: usize) -> th_status {
    with_context(process, |it| Ok(raw::leave_function(raw::context(&mut it.process), live)?))
}

/// A safepoint that the first `live` registers survive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_loop_head(process: *mut th_process, live: usize) -> th_status {
    with_context(process, |it| Ok(raw::loop_head(raw::context(it.at_safepoint()?), live)?))
}

/// Pushes a frame whose term slots are `[]` and whose raw slots are 0. The stack may move; no term does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_push_frame(
    process: *mut th_process,
    term_slots: u16,
    raw_slots: u16,
) -> th_status {
    in_scope(process, |scope| Ok(scope.stack().push_frame(term_slots, raw_slots)?))
}

/// Makes room for `words` between `stack_limit` and `stack_top`. The stack may move; no term does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_reserve_stack(process: *mut th_process, words: usize) -> th_status {
    in_scope(process, |scope| Ok(raw::reserve_stack(scope, words)?))
}

/// Pops frames until `stack_base - stack_top` is at most `depth` words, as a `catch` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_cut(process: *mut th_process, depth: usize) -> th_status {
    in_scope(process, |scope| {
        scope.stack().cut(StackMark(depth));
        Ok(())
    })
}

/// Abandons a computation that was exhausted: cuts the stack to `depth`, clears the registers and the
/// failure, closes critical sections and reservations, and asks for a full sweep.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_unwind(process: *mut th_process, depth: usize) -> th_status {
    with_context(process, |context| {
        // They become filler. An abandoned one may hold half a cell.
        context.reservations.drain(..).for_each(|open| open.as_ptr().write_bytes(0, open.words()));
        context.critical_sections = 0;
        context.process.enter(|scope| raw::unwind(scope, StackMark(depth)));
        Ok(())
    })
}
