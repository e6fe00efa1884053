//! Changes to many keys at once.

use std::{cmp::Ordering, iter::Peekable};

use term_abi::{Word, layout::map::MAX_ENTRIES};

use crate::{Editor, Entries, KeyOrder, Map, NodeAllocator, Tokens};
use crate::{build, flat::Entry, map::Form, search::compare, stub::with_stub};

/// A map this many times the size of the other takes its entries one by one, and shares the rest.
/// Below that, they would touch most of its leaves, and building anew writes fewer words.
const LOPSIDED: usize = 16;

/// The entries of two live maps in key order. Of equal keys, that of `winner` is kept.
struct Union<'a, O> {
    loser: Peekable<Entries>,
    winner: Peekable<Entries>,
    order: &'a O,
}

impl<'a, O: KeyOrder> Union<'a, O> {
    /// # Safety
    ///
    /// Both maps are live while the result is used.
    unsafe fn new(loser: Map, winner: Map, order: &'a O) -> Self {
        // SAFETY: the caller's obligation.
        let all = |map: Map| unsafe { map.entries(0..usize::MAX) }.peekable();
        Union { loser: all(loser), winner: all(winner), order }
    }

    #[inline]
    fn next(&mut self) -> Result<Option<Entry>, O::Error> {
        let ordering = match (self.loser.peek(), self.winner.peek()) {
            // SAFETY: the keys of live maps are live.
            (Some(a), Some(b)) => unsafe { compare(a.0, b.0, self.order) }?,
            _ => Ordering::Equal,
        };
        let lost = self.loser.next_if(|_| ordering.is_le());
        Ok(self.winner.next_if(|_| ordering.is_ge()).or(lost).map(Entry::from))
    }

    /// Fills as much of `entries` as it can, and says how much.
    fn fill(&mut self, entries: &mut [Entry]) -> Result<usize, O::Error> {
        for (len, entry) in entries.iter_mut().enumerate() {
            let Some(next) = self.next()? else { return Ok(len) };
            *entry = next;
        }
        Ok(entries.len())
    }
}

/// Merges in linear time and one allocation.
///
/// # Safety
///
/// As for [`Map::merge`].
unsafe fn rebuild<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
    loser: Map,
    winner: Map,
    order: &O,
    heap: &mut A,
) -> Result<Map, O::Error> {
    // SAFETY: the caller's obligation, and a union ascends.
    unsafe {
        let mut union = Union::new(loser, winner, order);
        let mut first = [[0; 2]; 2 * MAX_ENTRIES + 1];
        let mut len = union.fill(&mut first)?;
        if len < first.len() {
            return Map::from_sorted(&first[..len], heap);
        }
        while union.next()?.is_some() {
            len += 1;
        }
        let mut union = Union::new(loser, winner, order);
        with_stub(0, heap, |heap| build::tree_from(len, heap, |leaf| union.fill(leaf).map(drop)))
    }
}

impl Map {
    /// The map with other values for some keys, or `None` if one is absent. The last of equal keys
    /// wins. Each cell is copied once.
    ///
    /// # Safety
    ///
    /// As for [`insert`](Self::insert). `tokens` belongs to `heap`.
    #[inline(always)]
    pub unsafe fn update_many<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
        self,
        updates: &[[Word; 2]],
        tokens: &mut Tokens,
        order: &O,
        heap: &mut A,
    ) -> Result<Option<Map>, O::Error> {
        // SAFETY: the caller's obligation.
        unsafe {
            match self.form() {
                Form::Flat(flat) => flat.replace_many(updates, order, heap),
                Form::Tree(_) => self.update_tree(updates, tokens, order, heap),
            }
        }
    }

    /// # Safety
    ///
    /// As for [`update_many`](Self::update_many).
    #[inline(never)]
    unsafe fn update_tree<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
        self,
        updates: &[[Word; 2]],
        tokens: &mut Tokens,
        order: &O,
        heap: &mut A,
    ) -> Result<Option<Map>, O::Error> {
        // SAFETY: the caller's obligation; the editor ends here.
        unsafe {
            // An absent key is found before anything is copied for the keys ahead of it.
            for &[key, _] in updates.iter().skip(1) {
                if self.get(key, order)?.is_none() {
                    return Ok(None);
                }
            }
            let mut editor = Editor::begin(self, tokens);
            for &[key, value] in updates {
                if editor.update(key, value, order, heap)?.is_none() {
                    return Ok(None);
                }
            }
            editor.finish(heap).map_err(|(error, _)| error).map(Some)
        }
    }

    /// The entries of both maps. For a key that both have, the value of `other` wins.
    ///
    /// Maps of like size merge in linear time. A much larger one shares its nodes with the result.
    ///
    /// # Safety
    ///
    /// As for [`update_many`](Self::update_many).
    pub unsafe fn merge<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
        self,
        other: Map,
        tokens: &mut Tokens,
        order: &O,
        heap: &mut A,
    ) -> Result<Map, O::Error> {
        // SAFETY: the caller's obligation; the editor ends here.
        unsafe {
            let small_wins = other.len() <= self.len();
            let (small, large) = if small_wins { (other, self) } else { (self, other) };
            if large.len() <= MAX_ENTRIES || large.len() / LOPSIDED < small.len() {
                return rebuild(self, other, order, heap);
            }
            let mut editor = Editor::begin(large, tokens);
            for (key, value) in small.entries(0..usize::MAX) {
                if small_wins || editor.get(key, order)?.is_none() {
                    editor.insert(key, value, order, heap)?;
                }
            }
            editor.finish(heap).map_err(|(error, _)| error)
        }
    }
}
