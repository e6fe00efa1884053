//! The old generation of a heap with bounded pauses: chunks in which cells never move.
//!
//! It is collected by a *cycle*, which marks it in steps. That needs no barrier. Old cells never
//! change what they point to, so all that the program can ever reach in here it could reach when
//! the cycle began, or has been promoted since and is marked as it arrives. The words that stay
//! unmarked are the holes that later promotions fill.
//!
//! Invariants:
//! - `chunks` is sorted by address, `starts` repeats their addresses, and the totals are their sums.
//! - The cells that are visible point only to such cells, literals and pinned parcels. While
//!   `Sweeping` those are the marked ones, and otherwise all in use.
//! - No word of the frontier is in use, and holes are never sought in its chunk.

mod cycle;
mod holes;
mod mark;

use std::ops::Range;
use std::sync::atomic::AtomicBool;

pub(crate) use cycle::Phase;
use heap_blocks::AllocError;
use heap_blocks::units::{Bytes, Words};
use term_abi::Word;

use super::area::{Area, Memory};
use super::chunk::{Chunk, Tables};
use crate::span::Spanned;

#[derive(Debug, Default)]
pub(crate) struct Chunks {
    chunks: Vec<Chunk>,
    starts: Vec<usize>,
    used: Words,
    capacity: Words,
    /// The addresses of the free end of the newest chunk, where cells go that fit no hole.
    frontier: Range<usize>,
    /// For each class of sizes, the address that the search for holes has got to.
    cursors: [usize; holes::CLASSES],
    /// Promoted cells whose slots have not been rewritten. It is empty between passes.
    unscanned: Vec<usize>,
    phase: Phase,
    /// What marking has still to look at.
    grey: mark::Grey,
    /// The words that marking has found in this cycle, and those that it found in the last.
    traced: Words,
    live: Words,
    /// A cell may have come back from the dead, so this cycle's marks prove nothing.
    is_spoiled: AtomicBool,
}

impl Chunks {
    #[inline]
    pub(super) fn used(&self) -> Words {
        self.used
    }

    #[inline]
    pub(super) fn capacity(&self) -> Words {
        self.capacity
    }

    pub(crate) fn count(&self) -> usize {
        self.chunks.len()
    }

    /// By address.
    pub(super) fn all(&self) -> &[Chunk] {
        &self.chunks
    }

    /// The index of the chunk that holds `address`.
    #[inline]
    fn position(&self, address: usize) -> Option<usize> {
        let index = self.starts.partition_point(|&start| start <= address).checked_sub(1)?;
        self.chunks[index].span().contains(address).then_some(index)
    }

    /// The index of the first chunk that ends after `address`.
    fn first_from(&self, address: usize) -> usize {
        self.position(address)
            .unwrap_or_else(|| self.starts.partition_point(|&start| start < address))
    }

    /// Whether what the cycle has not marked is dead, though not freed yet.
    pub(crate) fn only_marked(&self) -> bool {
        self.phase == Phase::Sweeping
    }

    /// Whether `address` is in a cell that is visible; `None` if it is in no chunk.
    #[inline]
    pub(crate) fn is_visible(&self, address: usize) -> Option<bool> {
        let chunk = &self.chunks[self.position(address)?];
        Some(chunk.bits(self.only_marked()).get(chunk.index_of(address)))
    }

    /// The runs of visible cells.
    pub(super) fn runs(&self) -> impl Iterator<Item = &[Word]> {
        self.chunks.iter().flat_map(|chunk| {
            chunk
                .bits(self.only_marked())
                .runs(0..chunk.capacity().0, true)
                .map(|run| chunk.words(run))
        })
    }

    pub(super) fn for_each_run_mut(&mut self, mut visit: impl FnMut(&mut [Word])) {
        let only_marked = self.only_marked();
        self.chunks.iter_mut().for_each(|chunk| chunk.for_each_run_mut(only_marked, &mut visit));
    }

    /// The run that holds `address`.
    pub(super) fn around(&self, address: usize) -> Option<&[Word]> {
        let chunk = &self.chunks[self.position(address)?];
        let (bits, index) = (chunk.bits(self.only_marked()), chunk.index_of(address));
        let run = || bits.run_start(index)..bits.find(index..chunk.capacity().0, false);
        bits.get(index).then(|| chunk.words(run()))
    }

    /// The words left in the frontier.
    pub(super) fn frontier(&self) -> Words {
        Bytes(self.frontier.len()).whole_words()
    }

    /// Makes room to add three chunks, and to promote `mature` words.
    pub(super) fn reserve(&mut self, mature: Words) -> Result<(), AllocError> {
        self.chunks.try_reserve(3)?;
        self.starts.try_reserve(3)?;
        // Only a cell with a slot is listed, and that has at least two words.
        Ok(self.unscanned.try_reserve(mature.0 / 2)?)
    }

    fn insert(&mut self, chunk: Chunk) {
        let index = self.first_from(chunk.span().start);
        (self.used, self.capacity) = (self.used + chunk.used(), self.capacity + chunk.capacity());
        self.starts.insert(index, chunk.span().start);
        self.chunks.insert(index, chunk);
    }

    /// Makes an empty chunk the frontier.
    pub(super) fn extend(&mut self, chunk: Chunk) {
        self.frontier = chunk.span().start..chunk.span().start + chunk.span().bytes;
        self.insert(chunk);
    }

    /// Makes an area a chunk, where it is. Its first `old` words are kept, and the rest is free.
    pub(super) fn take_over(&mut self, area: Area, old: Words, tables: Tables) {
        let kept = 0..old.min(area.used()).0;
        let mut chunk = Chunk::new(area, tables);
        // SAFETY: the words are among those that the area had in use, which are whole cells.
        unsafe { chunk.claim(kept, self.phase.marks_arrivals()) };
        if self.chunks.iter().all(|chunk| chunk.used() == Words(0)) {
            self.live = chunk.used();
        }
        self.insert(chunk);
    }

    fn remove(&mut self, index: usize, memory: Memory) {
        let chunk = self.chunks.remove(index);
        self.starts.remove(index);
        self.capacity -= chunk.capacity();
        if chunk.span().contains(self.frontier.end.wrapping_sub(1)) {
            self.frontier = 0..0;
        }
        chunk.discard(memory);
    }

    pub(super) fn discard(self, memory: Memory) {
        self.chunks.into_iter().for_each(|chunk| chunk.discard(memory));
    }
}
