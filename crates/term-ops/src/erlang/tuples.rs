//! Tuples. Positions count from 1.

use runtime::Term;
use term_abi::layout::tuple::MAX_ARITY;

use crate::arguments::{each, index, natural, tuple};
use crate::context::Context;
use crate::error::{Error, Result, require};
use crate::gather::Gather;

/// A tuple of the parts' elements. OTP calls one that would be too large `badarg`.
#[inline(always)]
fn joined<'h>(cx: &Context<'_, 'h>, parts: [&[Term<'h>]; 3]) -> Result<'h> {
    let len = parts.iter().map(|part| part.len()).sum();
    require(len <= MAX_ARITY)?;
    cx.charge(len);
    let (mut few, mut many) = ([Term::NIL; 16], Vec::new());
    let Some(few) = few.get_mut(..len) else {
        many.try_reserve_exact(len)?;
        parts.iter().for_each(|part| many.extend_from_slice(part));
        return Ok(cx.heap.tuple(&many)?);
    };
    let ([before, new, after], at) = (parts, parts[0].len());
    few[..at].copy_from_slice(before);
    few[at..][..new.len()].copy_from_slice(new);
    few[at + new.len()..].copy_from_slice(after);
    Ok(cx.heap.tuple(few)?)
}

/// `element/2`.
///
/// # Errors
/// `badarg` for no tuple or no position in it.
#[inline(always)]
pub fn element<'h>(_: &Context<'_, 'h>, position: Term<'h>, of: Term<'h>) -> Result<'h> {
    let elements = tuple(of)?;
    Ok(elements[index(position, elements.len())?])
}

/// `setelement/3`.
///
/// # Errors
/// `badarg` for no tuple or no position in it, or [`Exhausted`](crate::Error::Exhausted) if memory
/// runs out.
#[inline]
pub fn setelement<'h>(
    cx: &Context<'_, 'h>,
    position: Term<'h>,
    of: Term<'h>,
    value: Term<'h>,
) -> Result<'h> {
    let len = tuple(of)?.len();
    cx.charge(len);
    Ok(cx.heap.set_element(of, index(position, len)?, value)?)
}

/// `tuple_size/1`.
///
/// # Errors
/// `badarg` for no tuple.
#[inline(always)]
pub fn tuple_size<'h>(cx: &Context<'_, 'h>, of: Term<'h>) -> Result<'h> {
    cx.term(tuple(of)?.len())
}

/// `make_tuple/3`. `changes` is a list of `{Position, Value}`.
///
/// ```
/// # use term_ops::*;
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
/// # let cx = Context::new(scope);
/// let tuple = erlang::make_tuple(&cx, 3u8.into(), 0u8.into(), scope.term([(2, 7)])?)?;
/// assert_eq!(tuple.to_string(), "{0,7,0}");
/// # Ok(()) })?;
/// # Ok::<(), runtime::Error>(())
/// ```
///
/// # Errors
/// `badarg` unless `arity` is from 0 to 2^24 - 1 and each change names a position in the tuple, or
/// [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn make_tuple<'h>(
    cx: &Context<'_, 'h>,
    arity: Term<'h>,
    default: Term<'h>,
    changes: Term<'h>,
) -> Result<'h> {
    let len = natural(arity)?;
    require(len <= MAX_ARITY)?;
    cx.charge(len);
    if changes.is_nil() {
        return Ok(cx.heap.tuple_from_iter(std::iter::repeat_n(default, len))?);
    }
    let mut elements = Gather::new(default);
    (0..len).try_for_each(|_| elements.push(cx.heap, default))?;
    each(cx, changes, |change| {
        let [position, value] = change.as_array().ok_or(Error::BadArg)?;
        elements[index(position, len)?] = value;
        Ok(())
    })?;
    Ok(cx.heap.tuple(&elements)?)
}

/// `append_element/2`.
///
/// # Errors
/// `badarg` for no tuple or one of the greatest size, or [`Exhausted`](crate::Error::Exhausted) if
/// memory runs out.
pub fn append_element<'h>(cx: &Context<'_, 'h>, of: Term<'h>, value: Term<'h>) -> Result<'h> {
    joined(cx, [tuple(of)?, &[value], &[]])
}

/// `insert_element/3`.
///
/// # Errors
/// `badarg` for no tuple, one of the greatest size, or a position that is not from 1 to one past
/// its end. [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn insert_element<'h>(
    cx: &Context<'_, 'h>,
    position: Term<'h>,
    of: Term<'h>,
    value: Term<'h>,
) -> Result<'h> {
    let elements = tuple(of)?;
    let (before, after) = elements.split_at(index(position, elements.len() + 1)?);
    joined(cx, [before, &[value], after])
}

/// `delete_element/2`.
///
/// # Errors
/// `badarg` for no tuple or no position in it, or [`Exhausted`](crate::Error::Exhausted) if memory
/// runs out.
pub fn delete_element<'h>(cx: &Context<'_, 'h>, position: Term<'h>, of: Term<'h>) -> Result<'h> {
    let elements = tuple(of)?;
    let (before, after) = elements.split_at(index(position, elements.len())?);
    joined(cx, [before, &[], &after[1..]])
}

/// `tuple_to_list/1`.
///
/// # Errors
/// `badarg` for no tuple, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
#[inline]
pub fn tuple_to_list<'h>(cx: &Context<'_, 'h>, of: Term<'h>) -> Result<'h> {
    let elements = tuple(of)?;
    cx.charge(elements.len());
    Ok(cx.heap.list(elements)?)
}

/// `list_to_tuple/1`.
///
/// # Errors
/// `badarg` for no proper list or one of over 2^24 - 1 elements, or
/// [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn list_to_tuple<'h>(cx: &Context<'_, 'h>, list: Term<'h>) -> Result<'h> {
    let mut elements = Gather::new(list);
    elements.fill(cx, list, Ok)?;
    require(elements.len() <= MAX_ARITY)?;
    Ok(cx.heap.tuple(&elements)?)
}
