//! The built-in functions of `maps`. Keys, values and iterators come in the order of the keys.

use runtime::{Map, Term};

use crate::arguments::natural;
use crate::context::{Context, Name};
use crate::error::{Error, Result, require};
use crate::gather::Gather;

/// The entries that an iterator unfolds at once, so that it seldom has to find its place.
const UNFOLDED: usize = 32;

#[inline(always)]
fn as_map<'h>(term: Term<'h>) -> Result<'h, Map<'h>> {
    term.as_map().ok_or(Error::BadMap(term))
}

/// A map whose every entry is about to be visited.
#[inline(always)]
fn whole<'h>(cx: &Context<'_, 'h>, term: Term<'h>) -> Result<'h, Map<'h>> {
    as_map(term).inspect(|map| cx.charge(map.len()))
}

/// `map_size/1`.
///
/// # Errors
/// `{badmap, Map}` for no map, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
#[inline]
pub fn size<'h>(cx: &Context<'_, 'h>, map: Term<'h>) -> Result<'h> {
    cx.term(as_map(map)?.len())
}

/// `maps:get/2` and `map_get/2`.
///
/// # Errors
/// `{badmap, Map}` for no map, `{badkey, Key}` if the key is absent, or
/// [`Exhausted`](crate::Error::Exhausted) if memory runs out.
#[inline]
pub fn get<'h>(_: &Context<'_, 'h>, key: Term<'h>, map: Term<'h>) -> Result<'h> {
    as_map(map)?.get(key)?.ok_or(Error::BadKey(key))
}

/// `maps:find/2`.
///
/// # Errors
/// `{badmap, Map}` for no map, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
#[inline]
pub fn find<'h>(cx: &Context<'_, 'h>, key: Term<'h>, map: Term<'h>) -> Result<'h> {
    as_map(map)?.get(key)?.map_or(Ok(Term::ERROR), |value| cx.term((Term::OK, value)))
}

/// `maps:is_key/2` and `is_map_key/2`.
///
/// # Errors
/// `{badmap, Map}` for no map, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
#[inline]
pub fn is_key<'h>(_: &Context<'_, 'h>, key: Term<'h>, map: Term<'h>) -> Result<'h> {
    Ok(as_map(map)?.get(key)?.is_some().into())
}

/// `maps:put/3`.
///
/// # Errors
/// `{badmap, Map}` for no map, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
#[inline]
pub fn put<'h>(cx: &Context<'_, 'h>, key: Term<'h>, value: Term<'h>, map: Term<'h>) -> Result<'h> {
    Ok(as_map(map)?.insert(cx.heap, key, value)?.into())
}

/// `maps:update/3`.
///
/// # Errors
/// `{badmap, Map}` for no map, `{badkey, Key}` if the key is absent, or
/// [`Exhausted`](crate::Error::Exhausted) if memory runs out.
#[inline]
pub fn update<'h>(
    cx: &Context<'_, 'h>,
    key: Term<'h>,
    value: Term<'h>,
    map: Term<'h>,
) -> Result<'h> {
    match as_map(map)?.update(cx.heap, key, value) {
        Err(runtime::Error::NoSuchKey) => Err(Error::BadKey(key)),
        updated => Ok(updated?.into()),
    }
}

/// `maps:remove/2`.
///
/// # Errors
/// `{badmap, Map}` for no map, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
#[inline]
pub fn remove<'h>(cx: &Context<'_, 'h>, key: Term<'h>, map: Term<'h>) -> Result<'h> {
    Ok(as_map(map)?.remove(cx.heap, key)?.into())
}

/// `maps:take/2`.
///
/// # Errors
/// `{badmap, Map}` for no map, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn take<'h>(cx: &Context<'_, 'h>, key: Term<'h>, map: Term<'h>) -> Result<'h> {
    let map = as_map(map)?;
    map.get(key)?.map_or(Ok(Term::ERROR), |value| cx.term((value, map.remove(cx.heap, key))))
}

/// `maps:merge/2`.
///
/// # Errors
/// `{badmap, Map}` with the first argument that is no map, or
/// [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn merge<'h>(cx: &Context<'_, 'h>, first: Term<'h>, second: Term<'h>) -> Result<'h> {
    let (first, second) = (as_map(first)?, as_map(second)?);
    let (fewer, more) = (first.len().min(second.len()), first.len().max(second.len()));
    cx.charge(sorting_work(fewer, more).min(fewer + more));
    Ok(first.merge(cx.heap, second)?.into())
}

/// The comparisons that place `keys` among `size` entries.
fn sorting_work(keys: usize, size: usize) -> usize {
    keys.saturating_mul(size.checked_ilog2().unwrap_or(0) as usize)
}

/// `maps:keys/1`.
///
/// # Errors
/// `{badmap, Map}` for no map, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn keys<'h>(cx: &Context<'_, 'h>, map: Term<'h>) -> Result<'h> {
    Ok(cx.heap.list_from_iter(whole(cx, map)?.iter().map(|(key, _)| key))?)
}

/// `maps:values/1`.
///
/// # Errors
/// `{badmap, Map}` for no map, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn values<'h>(cx: &Context<'_, 'h>, map: Term<'h>) -> Result<'h> {
    Ok(cx.heap.list_from_iter(whole(cx, map)?.iter().map(|(_, value)| value))?)
}

/// `maps:to_list/1` for a map.
///
/// # Errors
/// `{badmap, Map}` for no map, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn to_list<'h>(cx: &Context<'_, 'h>, map: Term<'h>) -> Result<'h> {
    Ok(cx.heap.list_from_iter(whole(cx, map)?)?)
}

#[inline(always)]
fn from_elements<'h>(
    cx: &Context<'_, 'h>,
    list: Term<'h>,
    entry: impl FnMut(Term<'h>) -> Result<'h, [Term<'h>; 2]>,
) -> Result<'h> {
    let mut entries = Gather::new([list; 2]);
    entries.fill(cx, list, entry)?;
    cx.charge(sorting_work(entries.len(), entries.len()));
    Ok(cx.heap.map(&entries)?.into())
}

/// `maps:from_list/1`.
///
/// # Errors
/// `badarg` for no proper list of pairs, or [`Exhausted`](crate::Error::Exhausted) if memory runs
/// out.
pub fn from_list<'h>(cx: &Context<'_, 'h>, pairs: Term<'h>) -> Result<'h> {
    from_elements(cx, pairs, |pair| pair.as_array().ok_or(Error::BadArg))
}

/// `maps:from_keys/2`.
///
/// # Errors
/// `badarg` unless `keys` is a proper list, or [`Exhausted`](crate::Error::Exhausted) if memory
/// runs out.
pub fn from_keys<'h>(cx: &Context<'_, 'h>, keys: Term<'h>, value: Term<'h>) -> Result<'h> {
    from_elements(cx, keys, |key| Ok([key, value]))
}

/// `maps:iterator/1`. An iterator is a term, in the form that OTP's `maps` expects, so it survives
/// a collection and can be sent.
///
/// # Errors
/// `{badmap, Map}` for no map, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn iterator<'h>(cx: &Context<'_, 'h>, map: Term<'h>) -> Result<'h> {
    Ok(cx.heap.cons(0u8.into(), as_map(map)?.into())?)
}

/// `maps:next/1`: `{Key, Value, Iterator}`, or `none` at the end.
///
/// ```
/// # use term_ops::*;
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
/// # let cx = Context::new(scope);
/// let map = maps::from_list(&cx, scope.term([(1, 10)])?)?;
/// let first = maps::next(&cx, maps::iterator(&cx, map)?)?;
/// let (key, value, rest) = first.to()?;
/// assert_eq!((key, value), (1u8, 10u8));
/// assert_eq!(maps::next(&cx, rest)?.as_atom(), Some("none"));
/// # Ok(()) })?;
/// # Ok::<(), runtime::Error>(())
/// ```
///
/// # Errors
/// `badarg` for no iterator, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
#[inline]
pub fn next<'h>(cx: &Context<'_, 'h>, iterator: Term<'h>) -> Result<'h> {
    match iterator.as_cons() {
        Some((path, map)) => unfold(cx, path, map.as_map().ok_or(Error::BadArg)?),
        None => require(iterator.as_array::<3>().is_some() || iterator.as_atom() == Some("none"))
            .map(|()| iterator),
    }
}

/// `path` is the position of the next entry, or a list of the keys that are left.
fn unfold<'h>(cx: &Context<'_, 'h>, path: Term<'h>, map: Map<'h>) -> Result<'h> {
    if let Some((key, keys)) = path.as_cons() {
        let value = map.get(key)?.ok_or(Error::BadArg)?;
        let rest =
            if keys.is_nil() { cx.atom(Name::None)? } else { cx.heap.cons(keys, map.into())? };
        return cx.term((key, value, rest));
    }
    let start = if path.is_nil() { map.len() } else { natural(path)? };
    require(start <= map.len())?;
    let end = map.len().min(start + UNFOLDED);
    let rest = if end == map.len() {
        cx.atom(Name::None)?
    } else {
        cx.heap.cons(cx.term(end)?, map.into())?
    };
    cx.charge(end - start);
    map.iter_at(start..end).try_rfold(rest, |rest, (key, value)| cx.term((key, value, rest)))
}

/// `erts_internal:map_next/3`, on which OTP's `maps` stands.
pub(crate) fn map_next<'h>(
    cx: &Context<'_, 'h>,
    path: Term<'h>,
    map: Term<'h>,
    tail: Term<'h>,
) -> Result<'h> {
    let map = map.as_map().ok_or(Error::BadArg)?;
    if tail.as_atom() == Some("iterator") {
        return unfold(cx, path, map);
    }
    require(tail.is_nil() || tail.as_cons().is_some())?;
    let start = natural(path)?;
    require(start <= map.len())?;
    cx.charge(map.len() - start);
    Ok(cx.heap.list_from_iter_with_tail(map.iter_at(start..), tail)?)
}
