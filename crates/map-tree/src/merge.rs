//! Changes to many keys at once.

use std::{cmp::Ordering, mem::MaybeUninit};

use term_abi::{Word, layout::map::MAX_ENTRIES};

use crate::build::{self, Plan};
use crate::builder::{Builder, Editor, Put};
use crate::cell::{Stub, with_stub};
use crate::host::{KeyOrder, NodeAllocator};
use crate::live::{Entry, Live};
use crate::map::{Form, Map};
use crate::tokens::{Token, Tokens};
use crate::{entries::Entries, search, small::Few};

/// A map this many times the size of the other takes its entries one by one, and shares the rest.
/// Below that, they would touch most of its leaves, and building anew writes fewer words.
const LOPSIDED: usize = 16;

/// The entries of two maps in key order. Of equal keys, that of the second is kept.
#[derive(Clone)]
struct Union<I> {
    rests: [I; 2],
    heads: [Option<Entry>; 2],
}

impl<I: Iterator<Item = Entry>> Union<I> {
    #[inline(always)]
    fn new(mut rests: [I; 2]) -> Self {
        Union { heads: [rests[0].next(), rests[1].next()], rests }
    }

    #[inline(always)]
    fn next<O: KeyOrder>(&mut self, order: &O) -> Result<Option<Entry>, O::Error> {
        let [loser, winner] = self.heads;
        let ordering = match (loser, winner) {
            (Some(a), Some(b)) => a[0].compare(b[0], order)?,
            (Some(_), None) => Ordering::Less,
            (None, _) => Ordering::Greater,
        };
        if ordering.is_le() {
            self.heads[0] = self.rests[0].next();
        }
        if ordering.is_lt() {
            return Ok(loser);
        }
        self.heads[1] = self.rests[1].next();
        Ok(winner)
    }

    /// Fills as much of `room` as it can.
    #[inline(always)]
    fn fill<'a, O: KeyOrder>(
        &mut self,
        room: &'a mut [MaybeUninit<[Word; 2]>],
        order: &O,
    ) -> Result<&'a [Entry], O::Error> {
        let mut len = 0;
        while let Some(to) = room.get_mut(len)
            && let Some(entry) = self.next(order)?
        {
            to.write(entry.map(Live::word));
            len += 1;
        }
        // SAFETY: the first `len` were just written, with the entries of live maps.
        Ok(unsafe { Live::entries(room[..len].assume_init_ref()) })
    }
}

fn merge_few<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
    [loser, winner]: [Few<'_>; 2],
    order: &O,
    heap: &mut A,
) -> Result<Word, O::Error> {
    let room = &mut [MaybeUninit::uninit(); 2 * MAX_ENTRIES];
    let union = loser.with_entries(|a| {
        winner.with_entries(|b| Union::new([a, b].map(|all| all.iter().copied())).fill(room, order))
    });
    build::map(union?, order, heap)
}

/// Merges in linear time and one allocation. What does not fit `scratch` is compared twice.
fn rebuild<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
    maps: [Form<'_>; 2],
    scratch: &mut [MaybeUninit<[Word; 2]>],
    order: &O,
    heap: &mut A,
) -> Result<Word, O::Error> {
    let steps = |mut all: Entries| std::iter::from_fn(move || all.step());
    let mut again = Union::new(maps.map(|map| steps(map.entries(0..usize::MAX))));
    let mut union = again.clone();
    // A tree is among the maps, so a union that overflows `scratch` is a tree too.
    let first = union.fill(scratch, order)?;
    let (mut len, mut last) = (first.len(), None);
    while let Some([key, _]) = union.next(order)? {
        (len, last) = (len + 1, Some(key));
    }
    let Some(last) = last else { return build::map(first, order, heap) };
    let least = again.clone().next(order)?.map_or(last, |[key, _]| key);
    with_stub(Token::NONE, heap, |heap| {
        Plan::new(len, [least, last], order).tree_from(order, heap, |keys, values| {
            for (key, value) in keys.iter_mut().zip(values) {
                [*key, *value] = again.next(order)?.expect("the entries were counted");
            }
            Ok(())
        })
    })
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
        // SAFETY: the map and the updates are live, and only cells of `heap` will point to them.
        let (form, updates) = unsafe { (self.form(), Live::entries(updates)) };
        match form {
            Form::Few(few) => {
                Ok(few.replace_many(self.to_word(), updates, order, heap)?.map(Map::from_word))
            }
            Form::Tree(stub) => self.update_tree(stub, updates, tokens, order, heap),
        }
    }

    #[inline(never)]
    fn update_tree<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
        self,
        stub: Stub,
        updates: &[Entry],
        tokens: &mut Tokens,
        order: &O,
        heap: &mut A,
    ) -> Result<Option<Map>, O::Error> {
        // An absent key is found before anything is copied for the keys ahead of it.
        for &[key, _] in updates.iter().skip(1) {
            if search::get(stub.root(), key, order)?.is_none() {
                return Ok(None);
            }
        }
        let state = &mut Editor::of(self, Form::Tree(stub), tokens);
        let mut builder = Builder(state);
        for &entry in updates {
            if builder.put(entry, Put::IfPresent, order, heap)?.is_none() {
                return Ok(None);
            }
        }
        builder.finish(heap).map(Some)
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
        // SAFETY: `merge_with` asks for nothing more.
        unsafe { self.merge_with(other, |_| Ok(&mut []), tokens, order, heap) }
    }

    /// Like [`merge`](Self::merge), with half the comparisons if `scratch` gives room for the number
    /// of entries that it is asked for. It may give less, and is asked once at most.
    ///
    /// # Safety
    ///
    /// As for [`merge`](Self::merge). `scratch` moves, frees and changes no cell.
    pub unsafe fn merge_with<'s, O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
        self,
        other: Map,
        scratch: impl FnOnce(usize) -> Result<&'s mut [MaybeUninit<[Word; 2]>], O::Error>,
        tokens: &mut Tokens,
        order: &O,
        heap: &mut A,
    ) -> Result<Map, O::Error> {
        // SAFETY: both maps are live, and only cells of `heap` will point to them.
        let maps @ [loser, winner] = unsafe { [self.form(), other.form()] };
        let (large, small, mode) = if winner.len() <= loser.len() {
            ((self, loser), winner, Put::Always)
        } else {
            ((other, winner), loser, Put::IfAbsent)
        };
        let is_same = small.len() == 0 || self.to_word() == other.to_word();
        Ok(Map::from_word(match (large.1, maps) {
            (Form::Few(_), _) if is_same => large.0.to_word(),
            (Form::Tree(stub), _) if is_same => stub.unchanged(heap)?,
            (_, [Form::Few(Few::Shaped(a)), Form::Few(Few::Shaped(b))])
                if a.tuple() == b.tuple() =>
            {
                other.to_word()
            }
            (_, [Form::Few(a), Form::Few(b)]) => merge_few([a, b], order, heap)?,
            _ if large.1.len() / LOPSIDED < small.len() => {
                rebuild(maps, scratch(loser.len() + winner.len())?, order, heap)?
            }
            _ => {
                let state = &mut Editor::of(large.0, large.1, tokens);
                let (mut builder, mut entries) = (Builder(state), small.entries(0..usize::MAX));
                while let Some(entry) = entries.step() {
                    builder.put(entry, mode, order, heap)?;
                }
                return builder.finish(heap);
            }
        }))
    }
}
