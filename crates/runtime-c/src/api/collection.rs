//! Allocating words, collecting them, and saying when that is not allowed.

use runtime::raw::{self, Reservation};
use term_abi::Word;

use crate::arguments::{Out, checked};
use crate::context::{Context, answer, in_scope, with_context};
use crate::status::{Result, ensure, failure};
use crate::th_process;
use crate::th_status::{self, TH_BAD_ARGUMENT};

fn close(context: &mut Context, start: *mut Word) -> Result<Reservation> {
    let start = checked(start)?.as_ptr();
    let index = context.reservations.iter().rposition(|open| open.as_ptr() == start);
    let index =
        index.ok_or_else(|| failure(TH_BAD_ARGUMENT, "no open reservation starts there"))?;
    Ok(context.reservations.remove(index))
}

exports!(
    /// Takes `words` unwritten words, for code that finds no room below `heap_limit`. Nothing moves. Fill
    /// them with whole cells before any other call but this one.
    fn th_allocate(process: *mut th_process, words: usize, out: Out<*mut Word>) -> th_status {
        answer(process, out, |scope| {
            ensure(words > 0, TH_BAD_ARGUMENT, "an allocation must not be empty")?;
            // SAFETY: `words` is not 0, the scope ends here, and the caller fills them before its next call.
            Ok(unsafe { raw::allocate(scope, words) }?.as_ptr())
        })
    }

    /// Takes `words` zeroed words, which other calls leave alone. Until `th_commit` or `th_rollback`,
    /// whatever may collect returns `TH_UNSAFE_POINT`, and nothing outside the reservation may point into it.
    fn th_reserve(process: *mut th_process, words: usize, out: Out<*mut Word>) -> th_status {
        with_context(process, |context| {
            let out = out.checked()?;
            ensure(words > 0, TH_BAD_ARGUMENT, "a reservation must not be empty")?;
            context.reservations.try_reserve(1)?;
            let reservation = context.process.enter(|scope| raw::reserve(scope, words))?;
            out.write(reservation.as_ptr());
            context.reservations.push(reservation);
            Ok(())
        })
    }

    /// Keeps the cells of a reservation. Words that are still 0 are filler.
    fn th_commit(process: *mut th_process, reservation: *mut Word) -> th_status {
        with_context(process, |context| close(context, reservation).map(drop))
    }

    /// Gives back a reservation that nothing points into.
    fn th_rollback(process: *mut th_process, reservation: *mut Word) -> th_status {
        with_context(process, |context| {
            let reservation = close(context, reservation)?;
            // SAFETY: it was open in this process, which bars safepoints, and the caller says that
            // nothing points into it.
            context.process.enter(|scope| unsafe { raw::rollback(scope, reservation) });
            Ok(())
        })
    }

    /// Opens a critical section, in which whatever may collect returns `TH_UNSAFE_POINT`. They nest.
    fn th_critical_begin(process: *mut th_process) -> th_status {
        with_context(process, |context| {
            context.critical_sections = context.critical_sections.saturating_add(1);
            Ok(())
        })
    }

    /// Closes the newest critical section.
    fn th_critical_end(process: *mut th_process) -> th_status {
        with_context(process, |context| {
            ensure(context.critical_sections > 0, TH_BAD_ARGUMENT, "no critical section is open")?;
            context.critical_sections -= 1;
            Ok(())
        })
    }

    /// A safepoint: collects if the heap wants to. Without the memory for that, the process carries on.
    fn th_safepoint(process: *mut th_process) -> th_status {
        with_context(process, |context| context.safepoint().map(drop))
    }

    /// A safepoint with a full collection.
    fn th_collect(process: *mut th_process) -> th_status {
        with_context(process, |context| Ok(context.at_safepoint()?.collect().map(drop)?))
    }

    /// A safepoint that collects the heap into a block of exactly the live words.
    fn th_hibernate(process: *mut th_process) -> th_status {
        with_context(process, |context| Ok(context.at_safepoint()?.hibernate().map(drop)?))
    }

    /// A safepoint that gives an idle process one short pause of collecting, and says whether there is more to
    /// do. Without bounded pauses, and in a small heap, it is a full collection.
    fn th_collect_step(process: *mut th_process, more: Out<bool>) -> th_status {
        with_context(process, |context| {
            more.checked()?.write(context.at_safepoint()?.collect_step()?);
            Ok(())
        })
    }

    /// Asks for a collection at the next safepoint, which is a full collection if `full`.
    fn th_request_collection(process: *mut th_process, full: bool) -> th_status {
        in_scope(process, |scope| {
            if full {
                scope.request_full_sweep()
            } else {
                scope.request_collection()
            }
            Ok(())
        })
    }

    /// Checks every cell, root, map and charge. Nothing moves.
    fn th_verify(process: *mut th_process) -> th_status {
        with_context(process, |context| Ok(context.process.verify()?))
    }

    /// Proves that any word is a term of the process, in any build, in time linear in the heap's size.
    fn th_admit(process: *mut th_process, word: Word) -> th_status {
        in_scope(process, |scope| Ok(raw::check_exactly(scope, word)?))
    }
);
