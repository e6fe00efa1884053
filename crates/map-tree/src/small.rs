//! Searching and changing maps of up to 32 entries.

use std::ops::Range;

use term_abi::layout::map::MAX_ENTRIES;
use term_abi::{Word, word};

use crate::build::Plan;
use crate::cell::{Flat, Node, Shaped, Small};
use crate::entries::Entries;
use crate::host::{KeyOrder, NodeAllocator};
use crate::live::{Entry, Live, Position};
use crate::tokens::Token;

/// Where this very word is, and the last word of its item.
#[inline(always)]
fn scan<const N: usize>(items: &[[Live; N]], key: Live) -> Option<(usize, Live)> {
    // Groups of a fixed size unroll into a comparison and a branch for each key.
    let (groups, rest) = items.as_chunks::<4>();
    for (number, group) in groups.iter().enumerate() {
        for (at, item) in group.iter().enumerate() {
            if item[0] == key {
                return Some((4 * number + at, item[N - 1]));
            }
        }
    }
    let at = rest.iter().position(|item| item[0] == key)?;
    Some((4 * groups.len() + at, rest[at][N - 1]))
}

#[inline(never)]
fn bisect<O: KeyOrder, const N: usize>(
    items: &[[Live; N]],
    key: Live,
    order: &O,
) -> Result<Position, O::Error> {
    key.bisect(items, order)
}

/// Where the key is, or where it belongs.
#[inline(always)]
fn position<O: KeyOrder, const N: usize>(
    items: &[[Live; N]],
    key: Live,
    order: &O,
) -> Result<Position, O::Error> {
    if word::is_immediate(key.word())
        && let Some((at, _)) = scan(items, key)
    {
        return Ok(Ok(at));
    }
    bisect(items, key, order)
}

/// Where the key is, and its value.
#[inline(always)]
fn find<'a, O: KeyOrder, const N: usize>(
    map: impl Small<'a, N>,
    key: Live,
    order: &O,
) -> Result<Option<(usize, Live)>, O::Error> {
    if word::is_immediate(key.word()) {
        // In a flat map the value stands beside its key.
        return Ok(
            scan(map.keys(), key).map(|(at, last)| (at, if N == 2 { last } else { map.value(at) }))
        );
    }
    Ok(bisect(map.keys(), key, order)?.ok().map(|at| (at, map.value(at))))
}

/// A copy with another value at `at`, or `None` if that is its value already.
#[inline(always)]
fn replace<'a, S: Small<'a, N>, A: NodeAllocator, const N: usize>(
    map: S,
    at: usize,
    value: Live,
    heap: &mut A,
) -> Result<Option<Word>, A::Error> {
    (map.value(at) != value)
        .then(|| map.copy(heap, |slots| slots[S::value_slot(at)] = value))
        .transpose()
}

/// The map, whose word is `same`, with other values for some keys, or `None` if one is absent.
#[inline(always)]
fn replace_many<
    'a,
    S: Small<'a, N>,
    O: KeyOrder,
    A: NodeAllocator<Error = O::Error>,
    const N: usize,
>(
    (map, same): (S, Word),
    updates: &[Entry],
    order: &O,
    heap: &mut A,
) -> Result<Option<Word>, O::Error> {
    if updates.len() > MAX_ENTRIES {
        return replace_repeated((map, same), updates, order, heap);
    }
    let (mut places, mut differences) = ([0; MAX_ENTRIES], 0);
    for (place, &[key, value]) in places.iter_mut().zip(updates) {
        let Some((at, old)) = find(map, key, order)? else { return Ok(None) };
        (*place, differences) = (S::value_slot(at) as u32, differences | value.word() ^ old.word());
    }
    let change = |slots: &mut [Live]| {
        places.iter().zip(updates).for_each(|(&place, &[_, value])| slots[place as usize] = value);
    };
    Ok(Some(if differences == 0 { same } else { map.copy(heap, change)? }))
}

/// [`replace_many`] with more updates than a small map has keys.
#[cold]
fn replace_repeated<
    'a,
    S: Small<'a, N>,
    O: KeyOrder,
    A: NodeAllocator<Error = O::Error>,
    const N: usize,
>(
    (map, same): (S, Word),
    updates: &[Entry],
    order: &O,
    heap: &mut A,
) -> Result<Option<Word>, O::Error> {
    let slots = &mut [Live::NIL; 2 * MAX_ENTRIES][..map.slots().len()];
    slots.copy_from_slice(map.slots());
    for &[key, value] in updates {
        let Some((at, _)) = find(map, key, order)? else { return Ok(None) };
        slots[S::value_slot(at)] = value;
    }
    Ok(Some(if slots == map.slots() {
        same
    } else {
        map.copy(heap, |to| to.copy_from_slice(slots))?
    }))
}

/// A live map of up to 32 entries. One that changes only values keeps its form; any other is flat.
#[derive(Clone, Copy)]
pub(crate) enum Few<'a> {
    Flat(Flat<'a>),
    Shaped(Shaped<'a>),
}

/// Evaluates `$body` for whichever form the map has.
macro_rules! either {
    ($few:expr, |$map:ident| $body:expr) => {
        match $few {
            Few::Flat($map) => $body,
            Few::Shaped($map) => $body,
        }
    };
}

impl Few<'_> {
    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        match self {
            Few::Flat(flat) => flat.0.len(),
            Few::Shaped(shaped) => shaped.values().len(),
        }
    }

    #[inline(always)]
    pub(crate) fn entries(self, range: Range<usize>) -> Entries {
        either!(self, |map| Entries::of_small(map, range))
    }

    #[inline(always)]
    pub(crate) fn value(self, at: usize) -> Live {
        either!(self, |map| map.value(at))
    }

    #[inline(always)]
    pub(crate) fn get<O: KeyOrder>(self, key: Live, order: &O) -> Result<Option<Live>, O::Error> {
        either!(self, |map| Ok(find(map, key, order)?.map(|(_, value)| value)))
    }

    #[inline(always)]
    pub(crate) fn find<O: KeyOrder>(self, key: Live, order: &O) -> Result<Option<usize>, O::Error> {
        either!(self, |map| Ok(find(map, key, order)?.map(|(at, _)| at)))
    }

    #[inline(always)]
    pub(crate) fn position<O: KeyOrder>(self, key: Live, order: &O) -> Result<Position, O::Error> {
        either!(self, |map| position(map.keys(), key, order))
    }

    #[inline(always)]
    pub(crate) fn replace<A: NodeAllocator>(
        self,
        at: usize,
        value: Live,
        heap: &mut A,
    ) -> Result<Option<Word>, A::Error> {
        either!(self, |map| replace(map, at, value, heap))
    }

    #[inline(always)]
    pub(crate) fn replace_many<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
        self,
        same: Word,
        updates: &[Entry],
        order: &O,
        heap: &mut A,
    ) -> Result<Option<Word>, O::Error> {
        either!(self, |map| replace_many((map, same), updates, order, heap))
    }

    /// Lends the entries as a flat map has them.
    #[inline(always)]
    pub(crate) fn with_entries<T>(self, read: impl FnOnce(&[Entry]) -> T) -> T {
        let mut room;
        read(match self {
            Few::Flat(flat) => flat.0,
            Few::Shaped(shaped) => {
                room = [[Live::NIL; 2]; MAX_ENTRIES];
                shaped.flatten(&mut room).0
            }
        })
    }

    /// A copy with one more entry, of a map that is not full.
    #[inline]
    pub(crate) fn insert<A: NodeAllocator>(
        self,
        at: usize,
        entry: Entry,
        heap: &mut A,
    ) -> Result<Word, A::Error> {
        self.with_entries(|old| Flat::write([&old[..at], &[entry], &old[at..]], heap))
    }

    /// The tree that a full map becomes with one more entry.
    #[inline(never)]
    pub(crate) fn grow<A: NodeAllocator>(
        self,
        (at, entry): (usize, Entry),
        token: Token,
        order: &impl KeyOrder,
        heap: &mut A,
    ) -> Result<Node, A::Error> {
        let mut entries = [entry; MAX_ENTRIES + 1];
        self.with_entries(|old| {
            entries[..at].copy_from_slice(&old[..at]);
            entries[at + 1..].copy_from_slice(&old[at..]);
        });
        Plan::of(&entries, order).tree(&entries, token, order, heap)
    }

    #[inline]
    pub(crate) fn remove<A: NodeAllocator>(
        self,
        at: usize,
        heap: &mut A,
    ) -> Result<Word, A::Error> {
        self.with_entries(|old| Flat::write([&old[..at], &old[at + 1..]], heap))
    }
}
