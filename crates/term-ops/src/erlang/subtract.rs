//! `--`. A few removals are searched one by one, and more are counted in a map.

use runtime::{Map, Term};

use super::comparison::exactly_equal;
use crate::arguments::natural;
use crate::context::Context;
use crate::error::{Error, Result, require};
use crate::gather::Gather;
use crate::step::{Step, Task, UNLIMITED, add_chunk, finish_list, finished, pause, scan};

const FEW: usize = 16;

/// The work of finding an element in the map, beyond that of its list cell.
const LOOKUP_WORK: usize = 7;

/// `list -- removals`, in O(n log n) time.
pub fn subtract<'h>(cx: &Context<'_, 'h>, list: Term<'h>, removals: Term<'h>) -> Result<'h> {
    finished(subtract_step(cx, list, removals, UNLIMITED))
}

pub(crate) fn subtract_step<'h>(
    cx: &Context<'_, 'h>,
    list: Term<'h>,
    removals: Term<'h>,
    quantum: usize,
) -> Result<'h, Step<'h>> {
    let mut elements = removals.elements();
    if elements.nth(FEW).is_none() {
        require(elements.rest().is_nil())?;
        return remove_step(cx, list, removals, Term::NIL, quantum);
    }
    count_step(cx, list, removals, cx.heap.map(&[])?, quantum)
}

/// The elements that can be looked up within a quantum.
fn lookups(quantum: usize) -> usize {
    quantum / (1 + LOOKUP_WORK)
}

pub(crate) fn count_step<'h>(
    cx: &Context<'_, 'h>,
    list: Term<'h>,
    removals: Term<'h>,
    counts: Map<'h>,
    quantum: usize,
) -> Result<'h, Step<'h>> {
    let mut counts = counts.builder(cx.heap);
    let (_, rest) = scan(cx, removals, lookups(quantum), |removal| {
        cx.charge(LOOKUP_WORK);
        if let Some(before) = counts.insert(removal, 1u8)? {
            counts.insert(removal, natural(before)?.saturating_add(1))?;
        }
        Ok(None::<()>)
    })?;
    let counts = counts.finish()?.into();
    match (rest.is_nil(), quantum) {
        (true, UNLIMITED) => remove_step(cx, list, counts, Term::NIL, quantum),
        (true, _) => pause(cx, Task::Remove, &[list, counts, Term::NIL]),
        (false, _) => pause(cx, Task::CountRemovals, &[list, rest, counts]),
    }
}

/// `removals` is a short list, or a map from each element to how often it is still to be removed.
pub(crate) fn remove_step<'h>(
    cx: &Context<'_, 'h>,
    list: Term<'h>,
    removals: Term<'h>,
    chunks: Term<'h>,
    quantum: usize,
) -> Result<'h, Step<'h>> {
    let mut kept = Gather::new(list);
    let (rest, removals) = match removals.as_map() {
        Some(counts) => {
            let mut counts = counts.builder(cx.heap);
            let (_, rest) = scan(cx, list, lookups(quantum), |element| {
                cx.charge(LOOKUP_WORK);
                match counts.get(element)?.map_or(Ok(0), natural)? {
                    0 => kept.push(cx.heap, element)?,
                    count => drop(counts.insert(element, count - 1)?),
                }
                Ok(None::<()>)
            })?;
            (rest, if rest.is_nil() { rest } else { counts.finish()?.into() })
        }
        None => {
            let mut few = Gather::new(list);
            few.fill(cx, removals, Ok)?;
            let mut left = &mut few[..];
            let (_, rest) = scan(cx, list, quantum, |element| {
                match position(left, element)? {
                    Some(index) => {
                        left.swap(0, index);
                        left.split_off_first_mut().ok_or(Error::BadArg)?;
                    }
                    None => kept.push(cx.heap, element)?,
                }
                Ok(None::<()>)
            })?;
            (rest, if rest.is_nil() { rest } else { cx.heap.list(left)? })
        }
    };
    if rest.is_nil() {
        return finish_list(cx, chunks, &kept, Term::NIL);
    }
    pause(cx, Task::Remove, &[rest, removals, add_chunk(cx, chunks, &kept)?])
}

#[inline(always)]
fn position<'h>(removals: &[Term<'h>], element: Term<'h>) -> Result<'h, Option<usize>> {
    for (index, &removal) in removals.iter().enumerate() {
        if exactly_equal(removal, element)? {
            return Ok(Some(index));
        }
    }
    Ok(None)
}
