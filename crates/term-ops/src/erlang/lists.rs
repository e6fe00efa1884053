//! `hd`, `tl`, `length` and `++`.

use runtime::Term;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::gather::Gather;
use crate::step::{Step, Task, UNLIMITED, add_chunk, finish_list, finished, pause, scan};

/// `hd/1`.
///
/// # Errors
/// `badarg` for `[]` or no list.
#[inline(always)]
pub fn hd<'h>(_: &Context<'_, 'h>, list: Term<'h>) -> Result<'h> {
    Ok(list.as_cons().ok_or(Error::BadArg)?.0)
}

/// `tl/1`.
///
/// # Errors
/// `badarg` for `[]` or no list.
#[inline(always)]
pub fn tl<'h>(_: &Context<'_, 'h>, list: Term<'h>) -> Result<'h> {
    Ok(list.as_cons().ok_or(Error::BadArg)?.1)
}

/// `length/1`.
///
/// # Errors
/// `badarg` unless `list` is a proper list, or [`Exhausted`](crate::Error::Exhausted) if memory
/// runs out.
#[inline]
pub fn length<'h>(cx: &Context<'_, 'h>, list: Term<'h>) -> Result<'h> {
    finished(length_step(cx, list, 0, UNLIMITED))
}

#[inline]
pub(crate) fn length_step<'h>(
    cx: &Context<'_, 'h>,
    list: Term<'h>,
    mut count: usize,
    quantum: usize,
) -> Result<'h, Step<'h>> {
    let (_, rest) = scan(cx, list, quantum, |_| {
        count = count.wrapping_add(1);
        Ok(None::<()>)
    })?;
    let count = cx.term(count)?;
    if rest.is_nil() { Ok(Step::Done(count)) } else { pause(cx, Task::Length, &[rest, count]) }
}

/// `list ++ tail`.
///
/// # Errors
/// `badarg` unless `list` is a proper list, or [`Exhausted`](crate::Error::Exhausted) if memory
/// runs out.
pub fn append<'h>(cx: &Context<'_, 'h>, list: Term<'h>, tail: Term<'h>) -> Result<'h> {
    if tail.is_nil() {
        return length(cx, list).map(|_| list);
    }
    finished(append_step(cx, list, tail, Term::NIL, UNLIMITED))
}

#[inline]
pub(crate) fn append_step<'h>(
    cx: &Context<'_, 'h>,
    list: Term<'h>,
    tail: Term<'h>,
    chunks: Term<'h>,
    quantum: usize,
) -> Result<'h, Step<'h>> {
    let mut front = Gather::new(list);
    let (_, rest) = scan(cx, list, quantum, |head| front.push(cx.heap, head).map(|()| None::<()>))?;
    if rest.is_nil() {
        return finish_list(cx, chunks, &front, tail);
    }
    pause(cx, Task::Append, &[rest, tail, add_chunk(cx, chunks, &front)?])
}
