//! Maps. An owned update changes the nodes of its source in place, so the source must be dead.

use runtime::{Error, Map, Scope, Term, raw};
use term_abi::Word;

use super::compound::terms;
use super::optional;
use crate::context::{answer, in_scope};
use crate::pointers::checked;
use crate::status::{Result, wrong_type};
use crate::{th_process, th_status};

unsafe fn map_of<'h>(scope: &Scope<'h>, word: Word) -> Result<Map<'h>> {
    raw::term(scope, word)?.as_map().ok_or_else(|| wrong_type("a map"))
}

/// The body of a function that makes a map from a map and `N` terms.
unsafe fn change<const N: usize>(
    process: *mut th_process,
    map: Word,
    operands: [Word; N],
    out: *mut Word,
    apply: impl for<'h> FnOnce(&Scope<'h>, Map<'h>, &[Term<'h>]) -> runtime::Result<Map<'h>>,
) -> th_status {
    answer(process, out, |scope| {
        let changed = apply(scope, map_of(scope, map)?, raw::terms(scope, &operands)?)?;
        Ok(Term::from(changed).to_word())
    })
}

/// A map of `count` entries, given as key, value, key, value in any order. The last of equal keys wins.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_make_map(
    process: *mut th_process,
    entries: *const Word,
    count: usize,
    out: *mut Word,
) -> th_status {
    answer(process, out, |scope| {
        let entries = terms(scope, entries, count.saturating_mul(2))?;
        Ok(Term::from(scope.map(entries.as_chunks().0)?).to_word())
    })
}

/// The number of entries.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_map_len(
    process: *mut th_process,
    map: Word,
    out: *mut usize,
) -> th_status {
    answer(process, out, |scope| Ok(map_of(scope, map)?.len()))
}

/// The value under `key`, or `TH_NONE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_map_get(
    process: *mut th_process,
    map: Word,
    key: Word,
    out: *mut Word,
) -> th_status {
    answer(process, out, |scope| Ok(optional(map_of(scope, map)?.get(raw::term(scope, key)?)?)))
}

/// The entry at a position in key order, from 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_map_entry(
    process: *mut th_process,
    map: Word,
    index: usize,
    key: *mut Word,
    value: *mut Word,
) -> th_status {
    in_scope(process, |scope| {
        let (key, value, map) = (checked(key)?, checked(value)?, map_of(scope, map)?);
        let entry = map.entry_at(index).ok_or(Error::OutOfRange { index, len: map.len() })?;
        key.write(entry.0.to_word());
        value.write(entry.1.to_word());
        Ok(())
    })
}

/// The entries of both maps. Where both have a key, the value of `other` wins.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_map_merge(
    process: *mut th_process,
    map: Word,
    other: Word,
    out: *mut Word,
) -> th_status {
    answer(process, out, |scope| {
        Ok(Term::from(map_of(scope, map)?.merge(scope, map_of(scope, other)?)?).to_word())
    })
}

/// `Map#{Key => Value}`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_map_insert(
    process: *mut th_process,
    map: Word,
    key: Word,
    value: Word,
    out: *mut Word,
) -> th_status {
    change(process, map, [key, value], out, |scope, map, it| map.insert(scope, it[0], it[1]))
}

/// `th_map_insert` that consumes `map`, unless it fails. Nothing may read that map again, nor any term or
/// root that reaches it. A run of these between two collections copies each node at most once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_map_insert_owned(
    process: *mut th_process,
    map: Word,
    key: Word,
    value: Word,
    out: *mut Word,
) -> th_status {
    change(process, map, [key, value], out, |scope, map, it| {
        raw::insert_owned(scope, map, it[0], it[1])
    })
}

/// `Map#{Key := Value}`, or `TH_NO_SUCH_KEY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_map_update(
    process: *mut th_process,
    map: Word,
    key: Word,
    value: Word,
    out: *mut Word,
) -> th_status {
    change(process, map, [key, value], out, |scope, map, it| map.update(scope, it[0], it[1]))
}

/// `th_map_update` that consumes `map`, as `th_map_insert_owned` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_map_update_owned(
    process: *mut th_process,
    map: Word,
    key: Word,
    value: Word,
    out: *mut Word,
) -> th_status {
    change(process, map, [key, value], out, |scope, map, it| {
        raw::update_owned(scope, map, it[0], it[1])
    })
}

/// The map without `key`, or the same map if it has no such key.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_map_remove(
    process: *mut th_process,
    map: Word,
    key: Word,
    out: *mut Word,
) -> th_status {
    change(process, map, [key], out, |scope, map, it| map.remove(scope, it[0]))
}

/// `th_map_remove` that consumes `map`, unless it fails or the key is absent. The result may be the same
/// word either way.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_map_remove_owned(
    process: *mut th_process,
    map: Word,
    key: Word,
    out: *mut Word,
) -> th_status {
    change(process, map, [key], out, |scope, map, it| raw::remove_owned(scope, map, it[0]))
}
