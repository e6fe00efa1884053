//! Map updates that consume their source, and so can change its nodes in place.

use map_tree::Finger;

use crate::error::{Error, Result};
use crate::heap::Heap;
use crate::map::keys::{Keys, Nodes};
use crate::term::Term;
use crate::term::map::Map;

/// Only a stub in the process's own heap can be consumed: other processes read the rest, and a
/// cycle of steps reads the old ones.
#[inline]
fn is_own(heap: &Heap<'_>, map: Map<'_>) -> bool {
    let word = Term::from(map).to_word();
    heap.gc.with(|gc| gc.may_overwrite(word))
}

/// [`Map::insert`] that consumes `map`, unless it fails. A run of owned updates between two
/// collections copies each node at most once.
///
/// ```
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
/// let mut map = scope.map(&[])?;
/// for number in 0..100u8 {
///     // SAFETY: the variable was the only way to the old map.
///     map = unsafe { runtime::raw::insert_owned(scope, map, number.into(), number.into()) }?;
/// }
/// assert_eq!(map.len(), 100);
/// # Ok(()) })?;
/// # Ok::<(), runtime::Error>(())
/// ```
///
/// # Errors
/// A [memory error](crate::Error#memory-errors).
///
/// # Safety
/// `map` is dead: after a success nothing reads it again, nor any term, root or iterator that
/// reaches it.
#[inline]
pub unsafe fn insert_owned<'h>(
    heap: &Heap<'h>,
    map: Map<'h>,
    key: Term<'h>,
    value: Term<'h>,
) -> Result<Map<'h>> {
    if !is_own(heap, map) {
        return map.insert(heap, key, value);
    }
    let (key, value) = (key.to_word(), value.to_word());
    // SAFETY: the map is dead and lies in this heap, whose tokens these are.
    unsafe {
        Ok(Map::wrap(map.tree().insert_owned(
            key,
            value,
            heap.tokens(),
            &Keys::of(heap),
            &mut Nodes(heap),
        )?))
    }
}

/// [`Map::update`] that consumes `map`, unless it fails.
///
/// # Errors
/// `NoSuchKey` if the key is absent, or a [memory error](crate::Error#memory-errors).
///
/// # Safety
/// As for [`insert_owned`].
#[inline]
pub unsafe fn update_owned<'h>(
    heap: &Heap<'h>,
    map: Map<'h>,
    key: Term<'h>,
    value: Term<'h>,
) -> Result<Map<'h>> {
    if !is_own(heap, map) {
        return map.update(heap, key, value);
    }
    let (key, value) = (key.to_word(), value.to_word());
    // SAFETY: the map is dead and lies in this heap, whose tokens these are.
    unsafe {
        let updated = map.tree().update_owned(
            key,
            value,
            heap.tokens(),
            &Keys::of(heap),
            &mut Nodes(heap),
        )?;
        Ok(Map::wrap(updated.ok_or(Error::NoSuchKey)?))
    }
}

/// [`Map::remove`] that consumes `map`, unless it fails or the key is absent. The result may be the
/// same word either way.
///
/// # Errors
/// A [memory error](crate::Error#memory-errors).
///
/// # Safety
/// As for [`insert_owned`].
#[inline]
pub unsafe fn remove_owned<'h>(heap: &Heap<'h>, map: Map<'h>, key: Term<'h>) -> Result<Map<'h>> {
    if !is_own(heap, map) {
        return map.remove(heap, key);
    }
    // SAFETY: the map is dead and lies in this heap, whose tokens these are.
    unsafe {
        let removed = map.tree().remove_owned(
            key.to_word(),
            heap.tokens(),
            &Keys::of(heap),
            &mut Nodes(heap),
        )?;
        Ok(removed.map_or(map, |map| Map::wrap(map)))
    }
}

/// [`update_owned`] for keys that may come in order, as in a fold. One that follows the key of the last
/// update with this finger needs no search.
///
/// # Errors
/// `NoSuchKey` if the key is absent, or a [memory error](crate::Error#memory-errors).
///
/// # Safety
/// As for [`insert_owned`]. The finger is new since the last safepoint, and since the last owned
/// insertion or removal, and has been used with no other heap.
#[inline(always)]
pub unsafe fn update_owned_at<'h>(
    heap: &Heap<'h>,
    finger: &mut Finger,
    map: Map<'h>,
    key: Term<'h>,
    value: Term<'h>,
) -> Result<Map<'h>> {
    if !is_own(heap, map) {
        return map.update(heap, key, value);
    }
    let entry = [key.to_word(), value.to_word()];
    // SAFETY: the map is dead and lies in this heap, whose tokens these are, and the finger is current.
    unsafe {
        let updated = map.tree().update_owned_at(
            finger,
            entry,
            heap.tokens(),
            &Keys::of(heap),
            &mut Nodes(heap),
        )?;
        Ok(Map::wrap(updated.ok_or(Error::NoSuchKey)?))
    }
}
