//! The terms that hold others, once their children have been read.

use runtime::{Heap, Limit, SharedKeys, Term};
use term_abi::layout::tuple::MAX_ARITY;

use super::definitions::Definition;
use super::{Context, Input};
use crate::etf::{Cause, tag};

/// Most tuples are short, and are built with no loop.
#[inline(always)]
pub(super) fn tuple<'h>(heap: &Heap<'h>, elements: &[Term<'h>]) -> runtime::Result<Term<'h>> {
    match *elements {
        [a, b] => heap.tuple(&[a, b]),
        [a, b, c] => heap.tuple(&[a, b, c]),
        _ => heap.tuple(elements),
    }
}

#[inline(always)]
pub(super) fn large_arity(input: &mut Input<'_>, beyond: usize) -> Result<usize, Cause> {
    let arity = input.count::<4>()?;
    input.require_within(arity, beyond)?;
    Limit::Arity.check(arity, MAX_ARITY).map_err(|error| Cause::of(error.into()))?;
    Ok(arity)
}

#[inline(never)]
pub(super) fn close_other<'h>(
    context: &mut Context<'_, 'h>,
    tag: u8,
    children: &[Term<'h>],
) -> Result<Term<'h>, Cause> {
    let heap = context.heap;
    if tag == tag::MAP {
        let (entries, _) = children.as_chunks();
        let map = match context.options.share_map_keys {
            true => context.shared_keys.get_or_insert_with(SharedKeys::new).map(heap, entries),
            false => heap.map(entries),
        };
        let map = map.map_err(Cause::of)?;
        return if map.len() == entries.len() { Ok(map.into()) } else { Err(Cause::DuplicateKey) };
    }
    let built = match context.definitions.pop_if(|_| matches!(tag, tag::NEW_FUN | tag::RECORD)) {
        Some(Definition::Fun(definition)) => heap.fun(definition, children),
        Some(Definition::Record(definition)) => heap.record(definition, children),
        None => heap.tuple(children),
    };
    built.map_err(Cause::of)
}
