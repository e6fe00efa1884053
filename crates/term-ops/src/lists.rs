//! The built-in functions of `lists`.
//!
//! ```
//! # use term_ops::*;
//! # use runtime::Term;
//! # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
//! # let cx = Context::new(scope);
//! let pairs = scope.term([(1, 10), (2, 20)])?;
//! assert_eq!(lists::keyfind(&cx, 2u8.into(), 1u8.into(), pairs)?.to_string(), "{2,20}");
//! assert_eq!(lists::reverse(&cx, pairs, Term::NIL)?.to_string(), "[{2,20},{1,10}]");
//! # Ok(()) })?;
//! # Ok::<(), runtime::Error>(())
//! ```

use runtime::Term;
use term_abi::word;

use crate::arguments::modest;
use crate::context::{Context, Name};
use crate::erlang::comparison::{equal, exactly_equal};
use crate::error::{Error, Result};
use crate::step::{Step, Task, UNLIMITED, finished, pause, scan};

/// `lists:reverse/2`.
///
/// # Errors
/// `badarg` unless `list` is a proper list, or [`Exhausted`](crate::Error::Exhausted) if memory
/// runs out.
pub fn reverse<'h>(cx: &Context<'_, 'h>, list: Term<'h>, tail: Term<'h>) -> Result<'h> {
    finished(reverse_step(cx, list, tail, UNLIMITED))
}

#[inline]
pub(crate) fn reverse_step<'h>(
    cx: &Context<'_, 'h>,
    list: Term<'h>,
    mut tail: Term<'h>,
    quantum: usize,
) -> Result<'h, Step<'h>> {
    let heap = cx.heap;
    let (_, rest) = scan(cx, list, quantum, |head| {
        tail = heap.cons(head, tail)?;
        Ok(None::<()>)
    })?;
    if rest.is_nil() { Ok(Step::Done(tail)) } else { pause(cx, Task::Reverse, &[rest, tail]) }
}

/// `lists:member/2`, which compares with `=:=`.
///
/// # Errors
/// `badarg` if the search comes to an end of `list` that is not `[]`, or
/// [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn member<'h>(cx: &Context<'_, 'h>, element: Term<'h>, list: Term<'h>) -> Result<'h> {
    finished(member_step(cx, element, list, UNLIMITED))
}

#[inline]
pub(crate) fn member_step<'h>(
    cx: &Context<'_, 'h>,
    element: Term<'h>,
    list: Term<'h>,
    quantum: usize,
) -> Result<'h, Step<'h>> {
    // A loop with no call in it keeps all that it needs in registers.
    let scanned = match word::is_immediate(element.to_word()) {
        true => {
            scan(cx, list, quantum, |head| Ok((head.to_word() == element.to_word()).then_some(())))
        }
        false => scan(cx, list, quantum, |head| Ok(exactly_equal(element, head)?.then_some(()))),
    };
    match scanned? {
        (None, rest) if !rest.is_nil() => pause(cx, Task::Member, &[element, rest]),
        (found, _) => Ok(Step::Done(found.is_some().into())),
    }
}

/// The task says which of the three functions this is.
#[inline]
pub(crate) fn key_step<'h>(
    cx: &Context<'_, 'h>,
    task: Task,
    [key, position, list]: [Term<'h>; 3],
    quantum: usize,
) -> Result<'h, Step<'h>> {
    let index = modest(position).filter(|&position| position > 0).ok_or(Error::BadArg)? - 1;
    let index = usize::try_from(index).unwrap_or(usize::MAX);
    let (found, rest) = scan(cx, list, quantum, |head| {
        let Some(&candidate) = head.as_tuple().and_then(|row| row.get(index)) else {
            return Ok(None);
        };
        Ok(equal(key, candidate)?.then_some(head))
    })?;
    Ok(Step::Done(match (found, task) {
        (None, _) if !rest.is_nil() => return pause(cx, task, &[key, position, rest]),
        (None, _) => Term::FALSE,
        (Some(_), Task::KeyMember) => Term::TRUE,
        (Some(row), Task::KeySearch) => cx.term((cx.atom(Name::Value)?, row))?,
        (Some(row), _) => row,
    }))
}

macro_rules! key_functions {
    ($($name:ident $task:ident)*) => {$(
        #[doc = concat!("`lists:", stringify!($name), "/3`, which compares with `==`.")]
        ///
        /// # Errors
        /// `badarg` unless `position` is from 1 to 2^59 - 1, or if the search comes to an end of
        /// `list` that is not `[]`. [`Exhausted`](crate::Error::Exhausted) if memory runs out.
        pub fn $name<'h>(
            cx: &Context<'_, 'h>,
            key: Term<'h>,
            position: Term<'h>,
            list: Term<'h>,
        ) -> Result<'h> {
            finished(key_step(cx, Task::$task, [key, position, list], UNLIMITED))
        }
    )*};
}

key_functions! {
    keyfind KeyFind
    keymember KeyMember
    keysearch KeySearch
}
