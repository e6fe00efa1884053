//! Decides whether a raw word is a term of a heap.

use hashbrown::HashMap;
use term_abi::{Shape, Word, walk, word};

use super::marked::{INTERIOR, OUTSIDE, index_in, is_pointer};
use crate::copy;
use crate::error::{Corruption, HeapError};
use crate::host::Host;
use crate::state::Parts;

/// Checks a word that is not a pointer.
pub(super) fn check_immediate(term: Word, host: &impl Host) -> Result<(), Corruption> {
    if word::is_atom(term) || word::is_pid(term) || word::is_port(term) {
        let cause = "an atom, pid or port of another runtime";
        return Corruption::unless(host.issued(term), cause, term);
    }
    let known = word::is_small(term) || term == word::NIL || term == word::EMPTY_TUPLE;
    Corruption::unless(known, "a word that is no term", term)
}

/// The readable area that `term` points into, and the index there.
fn locate<'a>(
    parts: &'a Parts,
    term: Word,
    host: &'a impl Host,
) -> Result<(&'a [Word], usize), Corruption> {
    let area = parts.readable_around(term).or_else(|| host.literal_area(term));
    let area = area.ok_or(Corruption::new(OUTSIDE, term))?;
    Ok((area, index_in(area, term)?))
}

pub(crate) fn admit(parts: &Parts, term: Word, host: &impl Host) -> Result<(), Corruption> {
    if !is_pointer(term) {
        return check_immediate(term, host);
    }
    let (area, index) = locate(parts, term, host)?;
    let cell = area.get(index..).and_then(|rest| walk(rest).next()?.ok());
    let suits = cell.is_some_and(|cell| match cell.shape {
        Shape::Cons => word::is_list(term),
        Shape::Boxed(kind) => word::is_boxed(term) && kind.is_term(),
    });
    Corruption::unless(suits, "a pointer to something that is no term of its tag", term)
}

pub(crate) fn admit_exactly(parts: &Parts, term: Word, host: &impl Host) -> Result<(), HeapError> {
    admit(parts, term, host)?;
    if !is_pointer(term) {
        return Ok(());
    }
    let (area, index) = locate(parts, term, host)?;
    let cell = walk(area).map_while(Result::ok).find(|cell| cell.index >= index);
    Corruption::unless(cell.is_some_and(|cell| cell.index == index), INTERIOR, term)?;
    // No root need lead to the cell, so a cycle that is marking could miss it.
    parts.areas.chunks().inspect(|chunks| chunks.spoil());
    let mut consumed = None;
    let mut look = |inner: Word, cell: &[Word]| {
        let is_consumed = word::is_boxed(inner) && word::traits(cell[0]).is_consumed(cell);
        consumed = is_consumed.then_some(inner);
        !is_consumed
    };
    // SAFETY: `term` names a cell of the heap, and so do the slots of every such cell.
    unsafe {
        copy::each_cell(term, host, &mut HashMap::new(), |inner, cell, _| look(inner, cell))
    }?;
    let cause = "a map that an owned update consumed";
    consumed.map_or(Ok(()), |stub| Err(Corruption::new(cause, stub).into()))
}
