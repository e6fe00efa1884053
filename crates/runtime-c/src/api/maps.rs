//! Maps. An owned update changes the nodes of its source in place, so the source must be dead.

use runtime::{Error, Map, Scope, Term};
use term_abi::Word;

use super::results::optional;
use crate::arguments::{Change, Dead, Given, Items, Out, Pairs};
use crate::context::{answer, in_scope};
use crate::status::Result;
use crate::{th_process, th_status};

/// The body of a function that makes a map.
#[inline]
fn answer_map(
    process: *mut th_process,
    out: Out<Word>,
    make: impl for<'h> FnOnce(&Scope<'h>) -> Result<Map<'h>>,
) -> th_status {
    answer(process, out, |scope| Ok(Term::from(make(scope)?).to_word()))
}

exports!(
    /// A map of `count` entries, given as key, value, key, value in any order. The last of equal keys wins.
    fn th_make_map(
        process: *mut th_process,
        (entries, count): Items<Word, Pairs>,
        out: Out<Word>,
    ) -> th_status {
        answer_map(process, out, |scope| Ok(scope.map(entries.terms(scope)?.as_chunks().0)?))
    }

    /// The number of entries.
    fn th_map_len(process: *mut th_process, map: Given, out: Out<usize>) -> th_status {
        answer(process, out, |scope| Ok(map.map(scope)?.len()))
    }

    /// The value under `key`, or `TH_NONE`.
    fn th_map_get(process: *mut th_process, map: Given, key: Given, out: Out<Word>) -> th_status {
        answer(process, out, |scope| Ok(optional(map.map(scope)?.get(key.term(scope)?)?)))
    }

    /// The entry at a position in key order, from 0.
    fn th_map_entry(
        process: *mut th_process,
        map: Given,
        index: usize,
        key: Out<Word>,
        value: Out<Word>,
    ) -> th_status {
        in_scope(process, |scope| {
            let (key, value, map) = (key.checked()?, value.checked()?, map.map(scope)?);
            let entry = map.entry_at(index).ok_or(Error::OutOfRange { index, len: map.len() })?;
            key.write(entry.0.to_word());
            value.write(entry.1.to_word());
            Ok(())
        })
    }

    /// The entries of both maps. Where both have a key, the value of `other` wins.
    fn th_map_merge(
        process: *mut th_process,
        map: Given,
        other: Given,
        out: Out<Word>,
    ) -> th_status {
        answer_map(process, out, |scope| Ok(map.map(scope)?.merge(scope, other.map(scope)?)?))
    }

    /// `Map#{Key => Value}`.
    fn th_map_insert(
        process: *mut th_process,
        map: Given,
        key: Given,
        value: Given,
        out: Out<Word>,
    ) -> th_status {
        answer_map(process, out, |scope| {
            Ok(map.map(scope)?.insert(scope, key.term(scope)?, value.term(scope)?)?)
        })
    }

    /// `th_map_insert` that consumes `map`, unless it fails. Nothing may read that map again, nor any term or
    /// root that reaches it. A run of these between two collections copies each node at most once.
    fn th_map_insert_owned(
        process: *mut th_process,
        map: Given<Dead>,
        key: Given,
        value: Given,
        out: Out<Word>,
    ) -> th_status {
        answer_map(process, out, |scope| {
            map.consume(scope, Change::Insert(key.term(scope)?, value.term(scope)?))
        })
    }

    /// `Map#{Key := Value}`, or `TH_NO_SUCH_KEY`.
    fn th_map_update(
        process: *mut th_process,
        map: Given,
        key: Given,
        value: Given,
        out: Out<Word>,
    ) -> th_status {
        answer_map(process, out, |scope| {
            Ok(map.map(scope)?.update(scope, key.term(scope)?, value.term(scope)?)?)
        })
    }

    /// `Map#{K1 := V1, K2 := V2, ...}` for `count` entries, given as for `th_make_map`. It copies each node at
    /// most once, and is `TH_NO_SUCH_KEY` if the map lacks any of the keys.
    fn th_map_update_many(
        process: *mut th_process,
        map: Given,
        (entries, count): Items<Word, Pairs>,
        out: Out<Word>,
    ) -> th_status {
        answer_map(process, out, |scope| {
            Ok(map.map(scope)?.update_many(scope, entries.terms(scope)?.as_chunks().0)?)
        })
    }

    /// `th_map_update` that consumes `map`, as `th_map_insert_owned` does.
    fn th_map_update_owned(
        process: *mut th_process,
        map: Given<Dead>,
        key: Given,
        value: Given,
        out: Out<Word>,
    ) -> th_status {
        answer_map(process, out, |scope| {
            map.consume(scope, Change::Update(key.term(scope)?, value.term(scope)?))
        })
    }

    /// The map without `key`, or the same map if it has no such key.
    fn th_map_remove(
        process: *mut th_process,
        map: Given,
        key: Given,
        out: Out<Word>,
    ) -> th_status {
        answer_map(process, out, |scope| Ok(map.map(scope)?.remove(scope, key.term(scope)?)?))
    }

    /// `th_map_remove` that consumes `map`, unless it fails or the key is absent. The result may be the same
    /// word either way.
    fn th_map_remove_owned(
        process: *mut th_process,
        map: Given<Dead>,
        key: Given,
        out: Out<Word>,
    ) -> th_status {
        answer_map(process, out, |scope| map.consume(scope, Change::Remove(key.term(scope)?)))
    }
);
