//! The words of one heap.
//!
//! Invariants, which hold between calls:
//! - The used words of every area are well-formed cells whose traced slots are terms of the heap.
//! - The window is the free end of the young block or of the newest own fragment. That area's
//!   `used` lags behind until [`Areas::absorb`].
//! - A cell in the old area points to no young cell, and one below `mark` to none above it.
//! - `charge` is the capacity of all areas.

mod area;
mod chunk;
mod chunks;
mod evacuate;
mod fragments;
mod grow;
mod pass;
mod tenure;
mod window;

use std::{mem, ptr, slice};

pub use area::AreaKind;
pub(crate) use area::{Area, Memory};
pub(crate) use chunks::{Chunks, Phase};
use fragments::Fragments;
use heap_blocks::units::{Bytes, Words};
use heap_blocks::{Account, Charge};
pub(crate) use pass::{Forwarding, ToSpace};
pub(crate) use tenure::Tenure;
use term_abi::{Word, walk, word};
pub(crate) use window::Window;

use crate::span::{Span, Spanned};
use crate::stats::Trigger;

/// With fewer free words in the block, the window moves to the newest own fragment.
const MIN_WINDOW: Words = Words(64);

#[repr(C)]
pub(crate) struct Areas {
    /// First, because it starts with the `FrameState`.
    window: Window,
    young: Area,
    /// The young words below this index have survived a collection.
    mark: Words,
    old: Area,
    fragments: Option<Box<Fragments>>,
    charge: Charge,
    /// With bounded pauses these take the place of `old`, which is then empty.
    chunks: Option<Box<Chunks>>,
}

/// The sizes of a heap's areas at one moment.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Extent {
    /// The young block's capacity.
    pub(crate) block: Words,
    /// The words used in the young block, and those of them that are below the mark.
    pub(crate) young: Words,
    pub(crate) mature: Words,
    pub(crate) old_capacity: Words,
    pub(crate) old: Words,
    /// The words used in own fragments.
    pub(crate) overflow: Words,
    pub(crate) adopted: Words,
}

impl Extent {
    pub(crate) fn used(&self) -> Words {
        self.young + self.old + self.overflow + self.adopted
    }

    /// The words that are new since the last collection.
    pub(crate) fn fresh(&self) -> Words {
        self.young - self.mature + self.overflow + self.adopted
    }
}

impl Areas {
    #[inline]
    pub(crate) fn new(account: &Account) -> Areas {
        Areas {
            window: Window::new(),
            young: Area::default(),
            mark: Words(0),
            old: Area::default(),
            fragments: None,
            charge: Charge::empty(account),
            chunks: None,
        }
    }

    #[inline(always)]
    pub(crate) fn window(&self) -> &Window {
        &self.window
    }

    #[inline(always)]
    pub(crate) fn window_mut(&mut self) -> &mut Window {
        &mut self.window
    }

    #[inline]
    pub(crate) fn account(&self) -> &Account {
        self.charge.account()
    }

    /// The capacity of all areas.
    #[inline]
    pub(crate) fn charged(&self) -> Bytes {
        Bytes(self.charge.bytes())
    }

    #[inline]
    pub(crate) fn has_block(&self) -> bool {
        self.young.capacity() > Words(0)
    }

    #[inline]
    pub(crate) fn memory(&self) -> Memory {
        self.window.memory()
    }

    #[inline]
    pub(crate) fn set_memory(&mut self, memory: Memory) {
        self.window.set_memory(memory);
    }

    /// Why the areas call for a collection, if they do.
    #[inline]
    pub(crate) fn trigger(&self) -> Option<Trigger> {
        match self.fragments.as_deref()? {
            all if all.has_overflowed() => Some(Trigger::BlockFull),
            all => all.has_adopted(self.young.capacity()).then_some(Trigger::Messages),
        }
    }

    /// Stops calling for a collection until the fragments have grown again.
    pub(crate) fn excuse(&mut self) {
        self.fragments.iter_mut().for_each(|all| all.excuse());
    }

    #[inline]
    pub(crate) fn extent(&self) -> Extent {
        let used = |area| self.used_in(area);
        let (old, old_capacity) = self.old_sizes();
        Extent {
            block: self.young.capacity(),
            young: used(&self.young),
            mature: self.mark,
            old_capacity,
            old,
            overflow: self.own_fragments().iter().map(used).sum(),
            adopted: self.fragments.as_ref().map_or(Words(0), |all| all.adopted_words()),
        }
    }

    /// The used words and the capacity of the old generation.
    #[inline]
    fn old_sizes(&self) -> (Words, Words) {
        self.chunks()
            .map_or((self.old.used(), self.old.capacity()), |all| (all.used(), all.capacity()))
    }

    /// The number of fragments, and their capacity.
    pub(crate) fn fragments(&self) -> (usize, Words) {
        let sizes = |all: &Fragments| (all.len(), all.own_capacity() + all.adopted_words());
        self.fragments.as_deref().map(sizes).unwrap_or_default()
    }

    /// The most words that one allocation can take without a new area.
    pub(crate) fn largest_gap(&self) -> Words {
        let areas = self.own_fragments().last().into_iter().chain([&self.young]);
        let gaps = areas.map(|area| area.capacity() - self.used_in(area));
        gaps.max().unwrap_or_default()
    }

    /// The used words of each area that has any. Each run of cells in a chunk counts as an area.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (AreaKind, &[Word])> {
        let own = self.own_fragments().iter().map(|area| (AreaKind::Fragment, area));
        let adopted = self.fragments.iter().flat_map(|all| all.adopted());
        let areas = [(AreaKind::Old, &self.old), (AreaKind::Young, &self.young)]
            .into_iter()
            .chain(own)
            .chain(adopted.map(|area| (AreaKind::Adopted, area)))
            .map(|(kind, area)| (kind, self.words_of(area)))
            .filter(|(_, words)| !words.is_empty());
        self.chunks.iter().flat_map(|all| all.runs()).map(|run| (AreaKind::Old, run)).chain(areas)
    }

    /// The used words of the area that holds `address`.
    pub(crate) fn around(&self, address: usize) -> Option<&[Word]> {
        let movable = self.movable_around(address).map(|area| self.words_of(area));
        movable.or_else(|| self.chunks()?.around(address))
    }

    /// The area whose used words hold `address`, unless that is a chunk.
    #[inline]
    pub(crate) fn movable_around(&self, address: usize) -> Option<&Area> {
        let holds = |area: &&Area| self.used_span(area).contains(address);
        let near = |area| Some(area).filter(holds);
        let far = || self.fragments.as_ref()?.find(address);
        near(&self.young).or_else(|| near(&self.old)).or_else(|| far().filter(holds))
    }

    /// Whether `address` is in a cell of the old generation.
    pub(crate) fn is_old(&self, address: usize) -> bool {
        Span::of(self.old.words()).contains(address) || self.is_in_chunk(address)
    }

    #[inline]
    pub(crate) fn is_in_chunk(&self, address: usize) -> bool {
        self.chunks().is_some_and(|all| all.is_visible(address) == Some(true))
    }

    /// The span of each area and of each whole chunk.
    pub(crate) fn spans(&self) -> impl Iterator<Item = Span> {
        let adopted = self.fragments.iter().flat_map(|all| all.adopted());
        let areas = [&self.old, &self.young].into_iter().chain(self.own_fragments()).chain(adopted);
        let chunks = self.chunks.iter().flat_map(|all| all.all()).map(Spanned::span);
        areas.map(|area| self.used_span(area)).chain(chunks)
    }

    /// The young cells below the mark.
    pub(crate) fn mature(&self) -> &[Word] {
        &self.young.words()[..self.mark.0]
    }

    /// Whether generated code has kept the top within the window.
    pub(crate) fn is_top_in_window(&self) -> bool {
        let (top, area) = (self.window.frame().heap_top, self.exposed());
        top.is_aligned() && (!self.has_block() || (area.top()..=area.limit()).contains(&top))
    }

    /// Takes the token out of every cell that has one.
    pub(crate) fn clear_edit_tokens(&mut self) {
        self.absorb();
        let clear = |mut rest: &mut [Word]| {
            while let Some(Ok(cell)) = walk(rest).next() {
                let cell = rest.split_off_mut(..cell.words).unwrap_or_default();
                if word::is_header(cell[0])
                    && word::traits(cell[0]).has_edit_token
                    && let Some((slot, bits)) = word::traits(cell[0]).local_bits
                {
                    cell[slot] &= !bits;
                }
            }
        };
        let fragments = self.fragments.iter_mut().flat_map(|all| all.iter_mut());
        fragments.chain([&mut self.young, &mut self.old]).map(Area::words_mut).for_each(clear);
        self.chunks.iter_mut().for_each(|all| all.for_each_run_mut(clear));
    }

    #[inline]
    fn own_fragments(&self) -> &[Area] {
        self.fragments.as_ref().map_or(&[], |all| all.own())
    }

    /// The area that the window is in.
    #[inline]
    fn exposed(&self) -> &Area {
        self.own_fragments().last().filter(|_| self.window.is_in_fragment()).unwrap_or(&self.young)
    }

    /// How many words of an area are used, with those that the window has advanced over.
    #[inline]
    fn used_in(&self, area: &Area) -> Words {
        if !ptr::eq(area, self.exposed()) || area.capacity() == Words(0) {
            return area.used();
        }
        area.used_at(self.window.frame().heap_top)
    }

    /// Where those are. Unlike a slice, it can be had while the words of a reservation are borrowed mutably.
    #[inline]
    fn used_span(&self, area: &Area) -> Span {
        Span { start: area.start().addr(), bytes: self.used_in(area).0 * word::BYTES }
    }

    /// The words themselves. Only admission and walks of whole areas may ask for them.
    #[inline]
    fn words_of<'a>(&self, area: &'a Area) -> &'a [Word] {
        // SAFETY: whoever advances the window writes the words that it passes.
        unsafe { slice::from_raw_parts(area.start(), self.used_in(area).0) }
    }

    /// Brings the `used` of the window's area up to date.
    #[inline]
    fn absorb(&mut self) {
        let newest = self.fragments.as_mut().and_then(|all| all.newest());
        let area = newest.filter(|_| self.window.is_in_fragment()).unwrap_or(&mut self.young);
        if area.capacity() > Words(0) {
            // SAFETY: the window is this area's free end, and the words that it has passed are written.
            unsafe { area.set_top(self.window.frame().heap_top) };
        }
    }

    /// Opens the window on the area that the next allocations should use. All are absorbed.
    #[inline]
    fn expose(&mut self) {
        let newest = self.fragments.as_ref().and_then(|all| all.own().last());
        let fragment = newest.filter(|_| self.young.free() < MIN_WINDOW);
        self.window.open_on(fragment.unwrap_or(&self.young), fragment.is_some());
    }
}

impl Drop for Areas {
    #[inline]
    fn drop(&mut self) {
        let memory = self.memory();
        if memory == Memory::Poisoned {
            // A top that generated code has damaged must not guide the poison.
            if self.is_top_in_window() {
                self.absorb();
            }
            mem::take(&mut self.young).discard(memory);
            mem::take(&mut self.old).discard(memory);
            self.fragments.iter_mut().for_each(|all| all.discard(memory));
            self.chunks.take().into_iter().for_each(|all| all.discard(memory));
        }
    }
}
