//! The phases of a cycle, each of which can stop after any amount of work and go on later.

use std::sync::atomic::Ordering::Relaxed;

use heap_blocks::units::Words;
use term_abi::Word;

use super::Chunks;
use super::mark::{Grey, Marker};
use crate::areas::area::Memory;
use crate::span::Spanned;

/// Clearing the marks of this many words is one word of work.
const CLEARED_PER_WORK: usize = 256;
/// Freeing a chunk is one word of work for this many of its words.
const FREED_PER_WORK: usize = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Phase {
    /// No cycle runs, and no mark is set.
    #[default]
    Resting,
    Marking,
    /// The marks are complete. The buffers of unmarked cells are being released.
    Sweeping,
    /// The marks from this address on are stale. Empty chunks are being freed.
    Clearing(usize),
}

impl Phase {
    pub(super) fn marks_arrivals(self) -> bool {
        matches!(self, Phase::Marking | Phase::Sweeping)
    }
}

impl Chunks {
    pub(crate) fn phase(&self) -> Phase {
        self.phase
    }

    /// The words in use, and those that the last cycle found alive.
    pub(crate) fn growth(&self) -> (Words, Words) {
        (self.used, self.live)
    }

    /// Says that the program may have got hold of a cell that no root led to.
    pub(crate) fn spoil(&self) {
        self.is_spoiled.store(true, Relaxed);
    }

    /// Starts a cycle. All pointers of the roots and the young cells must then be [shaded](Self::shade).
    pub(in crate::areas) fn begin(&mut self) {
        (self.phase, self.traced, *self.is_spoiled.get_mut()) = (Phase::Marking, Words(0), false);
    }

    #[inline]
    pub(in crate::areas) fn shade(&mut self, term: Word) {
        self.grey.push(term);
    }

    /// Marks until `work` is used up. `outside` hears of each pointer that leaves the chunks. The
    /// phase changes when all is marked, or when the cycle is given up.
    pub(crate) fn mark(&mut self, work: &mut Words, outside: &mut dyn FnMut(Word)) {
        let marker = Marker {
            chunks: &mut self.chunks,
            starts: &self.starts,
            grey: &mut self.grey,
            outside,
        };
        self.traced += marker.run(work);
        if self.grey.has_lost() || *self.is_spoiled.get_mut() {
            (self.phase, self.grey) = (Phase::Clearing(0), Grey::default());
        } else if self.grey.is_empty() {
            (self.phase, self.grey) = (Phase::Sweeping, Grey::default());
        }
    }

    /// Ends `Sweeping`: the unmarked words are free from now on.
    pub(in crate::areas) fn keep_marked(&mut self, memory: Memory) {
        self.chunks.iter_mut().for_each(|chunk| chunk.keep_marked(memory));
        self.used = self.chunks.iter().map(|chunk| chunk.used()).sum();
        (self.phase, self.live, self.cursors) = (Phase::Clearing(0), self.traced, [0; _]);
    }

    /// Clears marks and frees empty chunks until `work` is used up, and then rests if that was all.
    pub(in crate::areas) fn clear(&mut self, work: &mut Words, memory: Memory) {
        while let Phase::Clearing(address) = self.phase
            && *work > Words(0)
        {
            let index = self.first_from(address);
            let Some(chunk) = self.chunks.get_mut(index) else {
                self.phase = Phase::Resting;
                return;
            };
            if chunk.used() == Words(0) {
                *work -= Words(1) + chunk.capacity() / FREED_PER_WORK;
                self.remove(index, memory);
                continue;
            }
            let start = chunk.index_of(address.max(chunk.span().start));
            let end = (Words(start) + *work * CLEARED_PER_WORK).min(chunk.capacity()).0;
            chunk.clear_marks(start..end);
            *work -= Words((end - start).div_ceil(CLEARED_PER_WORK));
            self.phase = Phase::Clearing(chunk.at(end).addr());
        }
    }
}
