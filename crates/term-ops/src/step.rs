//! Operations that stop after a quantum of work.
//!
//! Each is a function of terms and a quantum. When it stops it returns the call that goes on: a
//! tuple of a [`Task`] and its arguments. Nothing is changed in place, so a step that fails can be
//! taken again, and every argument is checked, so a forged state does no harm.

use runtime::Term;

use crate::arguments::tuple;
use crate::context::Context;
use crate::error::{Result, require};

/// The quantum of an operation that runs to its end.
pub(crate) const UNLIMITED: usize = usize::MAX;

/// How far a call has come. See [`Builtin::start`](crate::Builtin::start).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Step<'h> {
    /// The result.
    Done(Term<'h>),
    /// The state to give to [`resume`](crate::resume). It is an ordinary term, which survives a
    /// collection wherever terms do. Its form is not specified.
    Paused(Term<'h>),
}

/// The result of a step whose quantum was [`UNLIMITED`].
#[inline(always)]
pub(crate) fn finished<'h>(step: Result<'h, Step<'h>>) -> Result<'h> {
    step.map(|(Step::Done(term) | Step::Paused(term))| term)
}

macro_rules! tasks {
    ($($task:ident)*) => {
        /// The function that goes on from a state.
        #[derive(Clone, Copy)]
        pub(crate) enum Task {
            $($task,)*
        }

        impl Task {
            pub(crate) const ALL: &[Task] = &[$(Task::$task,)*];
        }
    };
}

tasks! {
    Length Reverse Member KeyFind KeyMember KeySearch Append Join CountRemovals Remove IolistSize
    FlattenBytes FlattenBits Search
}

#[cold]
pub(crate) fn pause<'h>(
    cx: &Context<'_, 'h>,
    task: Task,
    arguments: &[Term<'h>],
) -> Result<'h, Step<'h>> {
    let state = std::iter::once(Term::from(task as u8)).chain(arguments.iter().copied());
    Ok(Step::Paused(cx.heap.tuple_from_iter(state)?))
}

/// A long list is made from its end, so the steps before keep their elements as *chunks*: a list of
/// tuples, the latest first. This adds one.
#[cold]
pub(crate) fn add_chunk<'h>(
    cx: &Context<'_, 'h>,
    chunks: Term<'h>,
    elements: &[Term<'h>],
) -> Result<'h> {
    if elements.is_empty() {
        return Ok(chunks);
    }
    Ok(cx.heap.cons(cx.heap.tuple(elements)?, chunks)?)
}

/// The list of the chunks' elements, then `last`, and then `tail`.
#[inline]
pub(crate) fn finish_list<'h>(
    cx: &Context<'_, 'h>,
    chunks: Term<'h>,
    last: &[Term<'h>],
    tail: Term<'h>,
) -> Result<'h, Step<'h>> {
    let tail = cx.heap.list_with_tail(last, tail)?;
    if chunks.is_nil() { Ok(Step::Done(tail)) } else { pause(cx, Task::Join, &[chunks, tail]) }
}

pub(crate) fn join<'h>(
    cx: &Context<'_, 'h>,
    mut chunks: Term<'h>,
    mut tail: Term<'h>,
    quantum: usize,
) -> Result<'h, Step<'h>> {
    let mut work = 0;
    while let Some((chunk, earlier)) = chunks.as_cons() {
        let chunk = tuple(chunk)?;
        if work > 0 && work + chunk.len() > quantum {
            break;
        }
        cx.charge(chunk.len());
        (chunks, tail, work) = (earlier, cx.heap.list_with_tail(chunk, tail)?, work + chunk.len());
    }
    finish_list(cx, if chunks.as_cons().is_some() { chunks } else { Term::NIL }, &[], tail)
}

/// Calls `visit` on the elements of a list until it returns something, the list ends, or it has
/// seen `quantum` of them. Returns also what it has not seen. An improper end is `badarg`.
#[inline(always)]
pub(crate) fn scan<'h, T>(
    cx: &Context<'_, 'h>,
    mut list: Term<'h>,
    quantum: usize,
    mut visit: impl FnMut(Term<'h>) -> Result<'h, Option<T>>,
) -> Result<'h, (Option<T>, Term<'h>)> {
    let mut left = quantum;
    let found = loop {
        let Some((head, tail)) = list.as_cons() else {
            break require(list.is_nil()).map(|()| None);
        };
        if left == 0 {
            break Ok(None);
        }
        (list, left) = (tail, left - 1);
        match visit(head) {
            Ok(None) => {}
            found => break found,
        }
    };
    cx.charge(quantum - left);
    Ok((found?, list))
}
