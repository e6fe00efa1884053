//! Walks a list of lists, of any depth, from left to right.

use heap_blocks::WorkStack;
use heap_blocks::prefetch::prefetch;
use runtime::{Heap, Term};

use crate::arguments::bitstring;
use crate::error::Result;

/// The tails of the lists that the walk is inside.
pub(crate) type Tails<'h> = WorkStack<Term<'h>, 16>;

/// What one step of a walk meets.
pub(crate) enum Visit<'h> {
    /// An element that is no list.
    Element(Term<'h>),
    /// What is in the place of a list: an improper tail, or the whole term.
    Tail(Term<'h>),
    /// The start or end of an inner list.
    Nesting,
    End,
}

/// Takes one step from `rest`. The two are apart so that `rest` stays in a register.
#[inline(always)]
pub(crate) fn advance<'h>(rest: &mut Term<'h>, tails: &mut Tails<'h>) -> Result<'h, Visit<'h>> {
    if let Some((head, tail)) = rest.as_cons() {
        if head.as_cons().is_some() {
            // A collection leaves the cells of a nested list far apart.
            prefetch(tail.to_word());
            tails.push(tail)?;
            *rest = head;
            return Ok(Visit::Nesting);
        }
        *rest = tail;
        return Ok(if head.is_nil() { Visit::Nesting } else { Visit::Element(head) });
    }
    if !rest.is_nil() {
        return Ok(Visit::Tail(std::mem::replace(rest, Term::NIL)));
    }
    let Some(tail) = tails.pop() else { return Ok(Visit::End) };
    *rest = tail;
    Ok(Visit::Nesting)
}

/// What has not been walked, nested as it was.
pub(crate) fn nested_rest<'h>(
    heap: &Heap<'h>,
    mut rest: Term<'h>,
    tails: &mut Tails<'h>,
) -> Result<'h> {
    while let Some(tail) = tails.pop() {
        rest = heap.cons(rest, tail)?;
    }
    Ok(rest)
}

/// What has not been walked of an iolist, as one that is only one level deeper at its start. So
/// going on takes no time that grows with the depth.
pub(crate) fn flat_rest<'h>(heap: &Heap<'h>, rest: Term<'h>, tails: &mut Tails<'h>) -> Result<'h> {
    let mut inner = Tails::new();
    let mut outermost = rest;
    while let Some(tail) = tails.pop() {
        inner.push(std::mem::replace(&mut outermost, tail))?;
    }
    while let Some(tail) = inner.pop() {
        // A byte is no tail, but would pass as an element.
        if tail.as_cons().is_none() && !tail.is_nil() {
            bitstring(tail)?;
        }
        if !tail.is_nil() {
            outermost = heap.cons(tail, outermost)?;
        }
    }
    Ok(outermost)
}
