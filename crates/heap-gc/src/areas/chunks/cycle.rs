//! The phases of a cycle, each of which can stop after any amount of work and go on later.

use std::sync::atomic::Ordering::Relaxed;

use heap_blocks::AllocError;
use heap_blocks::units::Words;
use term_abi::{Word, word};

use super::Chunks;
use crate::areas::area::Memory;
use crate::span::Spanned;

/// The most slots of one cell that are looked at in one go.
const SLICE: usize = 64;
/// How many cells are asked of memory before the first of them is read.
const AHEAD: usize = 8;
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

/// Something that marking has reached and not looked at.
#[derive(Clone, Copy, Debug)]
pub(super) enum Grey {
    /// A pointer from a root or a young cell, as it was when the cycle began.
    Term(Word),
    /// The address and number of some traced slots of a marked cell.
    Slots(usize, usize),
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
    pub(crate) fn begin(&mut self) {
        (self.phase, self.traced, *self.is_spoiled.get_mut()) = (Phase::Marking, Words(0), false);
    }

    /// With no memory to remember the pointer in, the cycle is spoiled.
    #[inline]
    pub(crate) fn shade(&mut self, term: Word) {
        if self.push(Grey::Term(term)).is_err() {
            self.spoil();
        }
    }

    #[inline]
    fn push(&mut self, grey: Grey) -> Result<(), AllocError> {
        self.grey.try_reserve(1)?;
        self.grey.push(grey);
        Ok(())
    }

    /// Marks until `work` is used up. `outside` hears of each pointer that leaves the chunks. The
    /// phase changes when all is marked, or when the cycle is given up.
    ///
    /// # Safety
    /// The phase is `Marking`, and every pointer that was shaded was a term of the heap.
    pub(crate) unsafe fn mark(&mut self, work: &mut Words, mut outside: impl FnMut(Word)) {
        let (mut ahead, mut oldest) = ([word::NIL; AHEAD], 0);
        // SAFETY: `visit` gets shaded terms and the contents of traced slots of marked cells. No cell
        // of a chunk moves or is freed while the cycle marks, and none changes those slots.
        unsafe {
            loop {
                let mut reach = |this: &mut Chunks, work: &mut Words, term: Word| {
                    prefetch(term);
                    oldest = (oldest + 1) % AHEAD;
                    this.visit(std::mem::replace(&mut ahead[oldest], term), work, &mut outside);
                };
                match (*work > Words(0)).then(|| self.grey.pop()).flatten() {
                    Some(Grey::Term(term)) => reach(self, work, term),
                    Some(Grey::Slots(first, len)) => {
                        if len > SLICE {
                            // This takes the place of what was popped, so it allocates nothing.
                            self.grey.push(Grey::Slots(first + SLICE * word::BYTES, len - SLICE));
                        }
                        let slots = std::slice::from_raw_parts(word::cell(first), len.min(SLICE));
                        *work -= Words(slots.len());
                        for &slot in slots.iter().filter(|&&slot| !word::is_immediate(slot)) {
                            reach(self, work, slot);
                        }
                    }
                    None => {
                        for term in &mut ahead {
                            self.visit(std::mem::replace(term, word::NIL), work, &mut outside);
                        }
                        if *work == Words(0) || self.grey.is_empty() {
                            break;
                        }
                    }
                }
            }
        }
        if *self.is_spoiled.get_mut() {
            (self.phase, self.grey) = (Phase::Clearing(0), Vec::new());
        } else if self.grey.is_empty() {
            (self.phase, self.grey) = (Phase::Sweeping, Vec::new());
        }
    }

    /// # Safety
    /// `term` is an immediate, or points to the start of a cell.
    #[inline(always)]
    unsafe fn visit(&mut self, term: Word, work: &mut Words, outside: &mut impl FnMut(Word)) {
        if word::is_immediate(term) {
            return;
        }
        *work -= Words(1);
        let Some(chunk) = self.position(term).map(|index| &mut self.chunks[index]) else {
            return outside(term);
        };
        let index = chunk.index_of(term);
        if chunk.bits(true).get(index) {
            return;
        }
        // SAFETY: a boxed term in a chunk points to a header.
        let header = word::is_boxed(term).then(|| unsafe { *chunk.at(index) });
        let (size, untraced) =
            header.map_or((2, 0), |it| (1 + word::count(it), 1 + word::untraced(it)));
        chunk.mark(index..index + size);
        let slots = Grey::Slots(chunk.at(index + untraced).addr(), size - untraced);
        self.traced += Words(size);
        if untraced < size && self.push(slots).is_err() {
            self.spoil();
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

#[inline(always)]
fn prefetch(_address: usize) {
    // SAFETY: every x86_64 has SSE, and a prefetch never faults.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(_address));
    }
}
