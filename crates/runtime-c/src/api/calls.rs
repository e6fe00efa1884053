//! The stack, and the services around a call. `live` says how many registers hold terms to keep.

use runtime::{StackMark, raw};
use term_abi::FrameDescriptor;

use crate::arguments::{Live, Number, Service};
use crate::context::{in_scope, with_context};
use crate::{th_process, th_status};

exports!(
    /// A safepoint that the first `live` registers survive, and then `th_push_frame`.
    fn th_enter_function(
        process: *mut th_process,
        live: Number<Live>,
        term_slots: u16,
        raw_slots: u16,
    ) -> th_status {
        let frame = FrameDescriptor { terms: term_slots, raw: raw_slots };
        with_context(process, |it| live.serve(it.at_safepoint()?, Service::Enter(frame)))
    }

    /// Pops the newest frame, and then does `th_enter_function`.
    fn th_tail_call(
        process: *mut th_process,
        live: Number<Live>,
        term_slots: u16,
        raw_slots: u16,
    ) -> th_status {
        let frame = FrameDescriptor { terms: term_slots, raw: raw_slots };
        with_context(process, |it| live.serve(it.at_safepoint()?, Service::TailCall(frame)))
    }

    /// Pops the newest frame, and leaves the first `live` registers live. Nothing moves.
    fn th_leave_function(process: *mut th_process, live: Number<Live>) -> th_status {
        with_context(process, |it| live.serve(&mut it.process, Service::Leave))
    }

    /// A safepoint that the first `live` registers survive.
    fn th_loop_head(process: *mut th_process, live: Number<Live>) -> th_status {
        with_context(process, |it| live.serve(it.at_safepoint()?, Service::LoopHead))
    }

    /// Pushes a frame whose term slots are `[]` and whose raw slots are 0. The stack may move; no term does.
    fn th_push_frame(process: *mut th_process, term_slots: u16, raw_slots: u16) -> th_status {
        in_scope(process, |scope| Ok(scope.stack().push_frame(term_slots, raw_slots)?))
    }

    /// Makes room for `words` between `stack_limit` and `stack_top`. The stack may move; no term does.
    fn th_reserve_stack(process: *mut th_process, words: usize) -> th_status {
        in_scope(process, |scope| Ok(raw::reserve_stack(scope, words)?))
    }

    /// Pops frames until `stack_base - stack_top` is at most `depth` words, as a `catch` does.
    fn th_cut(process: *mut th_process, depth: usize) -> th_status {
        in_scope(process, |scope| {
            scope.stack().cut(StackMark(depth));
            Ok(())
        })
    }

    /// Abandons a computation that was exhausted: cuts the stack to `depth`, clears the registers and the
    /// failure, closes critical sections and reservations, and asks for a full collection.
    fn th_unwind(process: *mut th_process, depth: usize) -> th_status {
        with_context(process, |context| {
            // They become filler. An abandoned one may hold half a cell.
            for open in context.reservations.drain(..) {
                // SAFETY: no safepoint passes while a reservation is open, so its words are still there,
                // and the caller has abandoned whatever it wrote to them.
                unsafe { open.as_ptr().write_bytes(0, open.words()) };
            }
            context.critical_sections = 0;
            context.process.enter(|scope| raw::unwind(scope, StackMark(depth)));
            Ok(())
        })
    }
);
