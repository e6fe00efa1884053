//! Searching and changing maps of up to 32 entries.

use std::{mem::MaybeUninit, ops::Range};

use term_abi::layout::map::MAX_ENTRIES;
use term_abi::{Word, word};

use crate::build;
use crate::cell::{Flat, Node, Shaped, Small};
use crate::entries::Entries;
use crate::host::{KeyOrder, NodeAllocator};
use crate::live::{Entry, Live, Position};
use crate::tokens::Token;

/// Where this very word is.
#[inline(always)]
fn scan<const N: usize>(items: &[[Live; N]], key: Live) -> Option<usize> {
    // Groups of a fixed size unroll into a comparison and a branch for each key.
    let (groups, rest) = items.as_chunks::<4>();
    let within = |items: &[[Live; N]]| items.iter().position(|item| item[0] == key);
    let grouped = groups.iter().enumerate().find_map(|(at, group)| Some(4 * at + within(group)?));
    grouped.or_else(|| Some(4 * groups.len() + within(rest)?))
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
        && let Some(at) = scan(items, key)
    {
        return Ok(Ok(at));
    }
    bisect(items, key, order)
}

/// Where the key is.
#[inline(always)]
fn find<O: KeyOrder, const N: usize>(
    items: &[[Live; N]],
    key: Live,
    order: &O,
) -> Result<Option<usize>, O::Error> {
    if word::is_immediate(key.word()) {
        return Ok(scan(items, key));
    }
    Ok(bisect(items, key, order)?.ok())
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
    let mut values = [MaybeUninit::<Live>::uninit(); MAX_ENTRIES];
    let mut changed = 0u32;
    for &[key, value] in updates {
        let Some(at) = find(map.keys(), key, order)? else { return Ok(None) };
        values[at % MAX_ENTRIES].write(value);
        changed = changed & !(1 << at) | u32::from(value != map.value(at)) << at;
    }
    if changed == 0 {
        return Ok(Some(same));
    }
    let change = |slots: &mut [Live]| {
        while changed != 0 {
            let at = changed.trailing_zeros() as usize;
            // SAFETY: a bit is set only after the value at its position is written.
            slots[S::value_slot(at)] = unsafe { values[at].assume_init() };
            changed &= changed - 1;
        }
    };
    map.copy(heap, change).map(Some)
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
        either!(self, |map| Ok(find(map.keys(), key, order)?.map(|at| map.value(at))))
    }

    #[inline(always)]
    pub(crate) fn find<O: KeyOrder>(self, key: Live, order: &O) -> Result<Option<usize>, O::Error> {
        either!(self, |map| find(map.keys(), key, order))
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
        build::tree(&entries, token, order, heap)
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
