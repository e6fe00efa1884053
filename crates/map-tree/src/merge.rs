//! Changes to many keys at once.

use term_abi::{Word, layout::map::MAX_ENTRIES};

use crate::build::Plan;
use crate::builder::{Builder, Editor, Put};
use crate::cell::{Flat, Stub, with_stub};
use crate::host::{KeyOrder, NodeAllocator};
use crate::live::{Entry, Live};
use crate::map::{Form, Map};
use crate::tokens::{Token, Tokens};
use crate::{search, small::Few, union};

/// A map this many times the size of the other takes its entries one by one, and shares the rest.
/// Below that, they would touch most of its leaves, and building anew writes fewer words.
const LOPSIDED: usize = 16;

/// The map of the entries of two small ones. Of equal keys, that of the second is kept.
fn merge_few<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
    [mut losers, mut winners]: [&[Entry]; 2],
    room: &mut [Entry],
    order: &O,
    heap: &mut A,
) -> Result<Word, O::Error> {
    let mut len = 0;
    while let ([loser, ..], [winner, ..]) = (losers, winners) {
        let ordering = loser[0].compare(winner[0], order)?;
        (room[len], len) = (*if ordering.is_lt() { loser } else { winner }, len + 1);
        losers = &losers[usize::from(ordering.is_le())..];
        winners = &winners[usize::from(ordering.is_ge())..];
    }
    let rest = if losers.is_empty() { winners } else { losers };
    if len + rest.len() <= MAX_ENTRIES {
        return Flat::write([&room[..len], rest], heap);
    }
    let all = &mut room[..len + rest.len()];
    all[len..].copy_from_slice(rest);
    with_stub(Token::NONE, heap, |heap| Plan::of(all, order).tree(all, Token::NONE, order, heap))
}

impl Map {
    /// The map with other values for some keys, or `None` if one is absent. The last of equal keys
    /// wins. Each cell is copied once.
    ///
    /// # Errors
    ///
    /// The error of `order` or `heap`, if a comparison or an allocation fails.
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
    /// Maps of like size merge in linear time, a node at a time. A much larger one shares its nodes with the result.
    ///
    /// # Errors
    ///
    /// The error of `order` or `heap`, if a comparison or an allocation fails.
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
            (_, [Form::Few(a), Form::Few(b)]) => {
                // Most merges need only a little room, and clearing the rest would take as long as they do.
                let (mut little, mut much);
                let room: &mut [Entry] = if a.len() + b.len() <= MAX_ENTRIES / 2 {
                    little = [[Live::NIL; 2]; MAX_ENTRIES / 2];
                    &mut little
                } else {
                    much = [[Live::NIL; 2]; 2 * MAX_ENTRIES];
                    &mut much
                };
                a.with_entries(|a| b.with_entries(|b| merge_few([a, b], room, order, heap)))?
            }
            _ if large.1.len() / LOPSIDED < small.len() => {
                let root = union::tree(maps, order, heap)?;
                with_stub(Token::NONE, heap, |_| Ok(root))?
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
