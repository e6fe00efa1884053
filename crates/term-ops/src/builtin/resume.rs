//! Goes on from the state of a paused call.

use runtime::Term;

use super::entry::clamp;
use crate::arguments::{natural, tuple};
use crate::binary::search;
use crate::context::Context;
use crate::erlang::{iolists, lists::append_step, lists::length_step, subtract};
use crate::error::{Error, Result};
use crate::lists::{key_step, member_step, reverse_step};
use crate::step::{Step, Task, join};

/// Goes on with a paused call for about `quantum` units of work. A step that fails for lack of
/// memory can be taken again from the same state.
///
/// ```
/// use term_ops::{Builtin, Context, Step};
///
/// let length = Builtin::find("erlang", "length", 1).expect("it is in the table");
/// let mut process = runtime::Runtime::new(Default::default())?.spawn()?;
/// let count = loop {
///     let count = process.enter(|scope| -> runtime::Result<_> {
///         let cx = Context::new(scope);
///         let step = match scope.suspended() {
///             None => length.start(&cx, &[scope.list_from_iter(0..10_000)?], 1000)?,
///             Some(state) => term_ops::resume(&cx, state, 1000)?,
///         };
///         let (state, count) = match step {
///             Step::Paused(state) => (Some(state), None),
///             Step::Done(count) => (None, count.as_i64()),
///         };
///         scope.set_suspended(state);
///         Ok(count)
///     })?;
///     match count {
///         Some(count) => break count,
///         None => process.safepoint(), // and let other processes run
///     };
/// };
/// assert_eq!(count, 10_000);
/// # Ok::<(), runtime::Error>(())
/// ```
///
/// # Errors
/// The errors of the paused function, and `badarg` for a term that is no state.
pub fn resume<'h>(cx: &Context<'_, 'h>, state: Term<'h>, quantum: usize) -> Result<'h, Step<'h>> {
    let (&task, arguments) = tuple(state)?.split_first().ok_or(Error::BadArg)?;
    let (&task, quantum) = (Task::ALL.get(natural(task)?).ok_or(Error::BadArg)?, clamp(quantum));
    match (task, arguments) {
        (Task::Length, &[list, count]) => length_step(cx, list, natural(count)?, quantum),
        (Task::Reverse, &[list, tail]) => reverse_step(cx, list, tail, quantum),
        (Task::Member, &[element, list]) => member_step(cx, element, list, quantum),
        (Task::KeyFind | Task::KeyMember | Task::KeySearch, &[key, position, list]) => {
            key_step(cx, task, [key, position, list], quantum)
        }
        (Task::Append, &[list, tail, chunks]) => append_step(cx, list, tail, chunks, quantum),
        (Task::Join, &[chunks, tail]) => join(cx, chunks, tail, quantum),
        (Task::CountRemovals, &[list, removals, counts]) => {
            subtract::count_step(cx, list, removals, counts.to()?, quantum)
        }
        (Task::Remove, &[list, counts, chunks]) => {
            subtract::remove_step(cx, list, counts.to()?, chunks, quantum)
        }
        (Task::IolistSize, &[iodata, bytes]) => {
            iolists::size_step(cx, iodata, bytes.to()?, quantum)
        }
        (Task::FlattenBytes | Task::FlattenBits, &[iodata, done]) => {
            iolists::flatten_step(cx, task, [iodata, done], quantum)
        }
        (Task::Search, _) if let Ok(state) = arguments.try_into() => {
            search::resume(cx, state, quantum)
        }
        _ => Err(Error::BadArg),
    }
}
