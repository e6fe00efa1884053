//! `--`. A few removals are searched one by one, and more are counted in a hash table. A call that
//! must pause counts them in a map, which survives a collection.

use hashbrown::HashTable;
use runtime::{Map, Term, TermHasher};

use super::comparison::exactly_equal;
use crate::arguments::{each, natural};
use crate::context::Context;
use crate::error::Result;
use crate::gather::Gather;
use crate::step::{Step, Task, UNLIMITED, add_chunk, finish_list, pause, scan};

const FEW: usize = 16;

/// The work of finding an element in a table or map, beyond that of its list cell.
const LOOKUP_WORK: usize = 7;

/// `list -- removals`, in time linear in both.
///
/// # Errors
/// `badarg` unless both are proper lists, or [`Exhausted`](crate::Error::Exhausted) if memory runs
/// out.
pub fn subtract<'h>(cx: &Context<'_, 'h>, list: Term<'h>, removals: Term<'h>) -> Result<'h> {
    let (mut gathered, mut kept) = (Gather::new(list), Gather::new(list));
    gathered.fill(cx, removals, Ok)?;
    if gathered.len() <= FEW {
        let mut left = &mut gathered[..];
        each(cx, list, |element| {
            let Some(index) = position(left, element)? else { return kept.push(cx.heap, element) };
            left.swap(0, index);
            left = &mut std::mem::take(&mut left)[1..];
            Ok(())
        })?;
    } else {
        let mut counts = Counts::of(cx, &gathered)?;
        each(cx, list, |element| {
            cx.charge(LOOKUP_WORK);
            match counts.find(counts.hasher.hash(element)?, element)? {
                Some(count @ 1..) => *count -= 1,
                _ => kept.push(cx.heap, element)?,
            }
            Ok(())
        })?;
    }
    Ok(cx.heap.list(&kept)?)
}

/// How often each element is still to be removed.
struct Counts<'h> {
    /// An element's hash, the element, and its count.
    table: HashTable<(u64, Term<'h>, usize)>,
    hasher: TermHasher,
}

impl<'h> Counts<'h> {
    fn of(cx: &Context<'_, 'h>, removals: &[Term<'h>]) -> Result<'h, Counts<'h>> {
        cx.charge(removals.len() * LOOKUP_WORK);
        let mut counts = Counts { table: HashTable::new(), hasher: TermHasher::new() };
        let room = counts.table.try_reserve(removals.len(), |entry| entry.0);
        room.map_err(|_| runtime::Error::OutOfMemory)?;
        for &removal in removals {
            let hash = counts.hasher.hash(removal)?;
            match counts.find(hash, removal)? {
                Some(count) => *count += 1,
                None => drop(counts.table.insert_unique(hash, (hash, removal, 1), |entry| entry.0)),
            }
        }
        Ok(counts)
    }

    #[inline(always)]
    fn find(&mut self, hash: u64, element: Term<'h>) -> Result<'h, Option<&mut usize>> {
        for (_, candidate, count) in self.table.iter_hash_mut(hash) {
            if exactly_equal(*candidate, element)? {
                return Ok(Some(count));
            }
        }
        Ok(None)
    }
}

pub(crate) fn subtract_step<'h>(
    cx: &Context<'_, 'h>,
    list: Term<'h>,
    removals: Term<'h>,
    quantum: usize,
) -> Result<'h, Step<'h>> {
    let mut both = list.elements().chain(removals.elements());
    if quantum == UNLIMITED || both.nth(lookups(quantum)).is_none() {
        return subtract(cx, list, removals).map(Step::Done);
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
    if rest.is_nil() {
        return pause(cx, Task::Remove, &[list, counts, Term::NIL]);
    }
    pause(cx, Task::CountRemovals, &[list, rest, counts])
}

pub(crate) fn remove_step<'h>(
    cx: &Context<'_, 'h>,
    list: Term<'h>,
    counts: Map<'h>,
    chunks: Term<'h>,
    quantum: usize,
) -> Result<'h, Step<'h>> {
    let (mut counts, mut kept) = (counts.builder(cx.heap), Gather::new(list));
    let (_, rest) = scan(cx, list, lookups(quantum), |element| {
        cx.charge(LOOKUP_WORK);
        match counts.get(element)?.map_or(Ok(0), natural)? {
            0 => kept.push(cx.heap, element)?,
            count => drop(counts.insert(element, count - 1)?),
        }
        Ok(None::<()>)
    })?;
    if rest.is_nil() {
        return finish_list(cx, chunks, &kept, Term::NIL);
    }
    pause(cx, Task::Remove, &[rest, counts.finish()?.into(), add_chunk(cx, chunks, &kept)?])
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
