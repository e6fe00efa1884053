//! Map updates.

use runtime::{Error, Map, Term, raw};
use term_abi::layout::map::MAX_ENTRIES;
use term_ops::Error::{BadKey, BadMap};

use super::Result;
use crate::run::call::{Call, Stop};

#[derive(Clone, Copy)]
pub(super) enum Change {
    Put,
    Update,
    Remove,
}

#[inline(always)]
fn source<'h>(args: &[Term<'h>]) -> Result<'h, Map<'h>> {
    Ok(args[0].as_map().ok_or(BadMap(args[0]))?)
}

#[inline(always)]
pub(super) fn put<'h>(call: &mut Call<'_, 'h>, args: &[Term<'h>]) -> Result<'h> {
    let (heap, map, entries) = (call.scope(), source(args)?, args[1..].as_chunks().0);
    Ok(entries.iter().try_fold(map, |map, &[key, value]| map.insert(heap, key, value))?.into())
}

#[inline(always)]
pub(super) fn update<'h>(call: &mut Call<'_, 'h>, args: &[Term<'h>]) -> Result<'h> {
    let (map, entries) = (source(args)?, args[1..].as_chunks().0);
    let updated = match *entries {
        [[key, value]] => map.update(call.scope(), key, value),
        _ => map.update_many(call.scope(), entries),
    };
    match updated {
        Ok(map) => Ok(map.into()),
        Err(error) => Err(refusal(
            error,
            entries.iter().map(|entry| entry[0]).find(|&key| matches!(map.get(key), Ok(None))),
        )),
    }
}

#[cold]
fn refusal<'h>(error: Error, key: Option<Term<'h>>) -> Stop<'h> {
    key.filter(|_| error == Error::NoSuchKey).map_or(error.into(), |key| BadKey(key).into())
}

/// An update whose last argument says whether it may consume its source.
#[inline(always)]
pub(super) fn owned<'h>(call: &mut Call<'_, 'h>, args: &[Term<'h>], change: Change) -> Result<'h> {
    let (heap, mut map, (args, flag)) =
        (call.scope(), source(args)?, args.split_at(args.len() - 1));
    // A small map is copied either way.
    if flag[0].to_word() != Term::TRUE.to_word() || map.len() <= MAX_ENTRIES {
        return match change {
            Change::Put => put(call, args),
            Change::Update => update(call, args),
            Change::Remove => Ok(map.remove(heap, args[1])?.into()),
        };
    }
    if !matches!(change, Change::Update) {
        *call.finger = Default::default();
    }
    for entry in args[1..].chunks(2) {
        // SAFETY: only the ownership pass emits this, with `true` only for a source that has no other
        // use. Each later source is the result before it, and an exception gets no arguments from here.
        // The finger has been dropped at each collection, and above for each other change.
        let changed = unsafe {
            match change {
                Change::Put => raw::insert_owned(heap, map, entry[0], entry[1]),
                Change::Update => raw::update_owned_at(heap, call.finger, map, entry[0], entry[1]),
                Change::Remove => raw::remove_owned(heap, map, entry[0]),
            }
        };
        map = changed.map_err(|error| refusal(error, Some(entry[0])))?;
    }
    Ok(map.into())
}
