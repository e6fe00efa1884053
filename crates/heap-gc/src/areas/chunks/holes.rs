//! Finds room in the chunks for the cells that a minor collection promotes.

use std::ops::Range;

use heap_blocks::units::{Bytes, Words};
use term_abi::{Word, word};

use super::Chunks;
use crate::areas::evacuate::{Promotion, forward};
use crate::span::Spanned;

/// Each power of two of sizes has its own search, so that a large cell does not pass over the holes
/// that a small one could fill.
pub(super) const CLASSES: usize = 20;
/// The most words that are claimed at once for smaller cells, which then only bump a pointer.
const CLAIM: usize = 512;
/// A chunk with less than this share free is not worth searching.
const WORTH_SEARCHING: usize = 32;
/// A pass may search this many words of chunks for each that is mature, and some to start with.
const SEARCH_RATIO: usize = 64;
/// The words that are searched between two looks at that bound.
const STRETCH: usize = 4096;

/// The chunks during one pass. Dropping this gives back what is claimed and not filled.
pub(in crate::areas) struct Holes<'a> {
    chunks: &'a mut Chunks,
    /// For each class, the addresses that are claimed and not filled yet.
    claimed: [Range<usize>; CLASSES],
    /// The same for the frontier, which takes what no hole does.
    overflow: Range<usize>,
    /// A bit for each class that has stopped searching.
    is_exhausted: u32,
    search_left: Words,
}

impl Chunks {
    /// The frontier has room for the `mature` words, and they have been [reserved](Self::reserve) for.
    pub(in crate::areas) fn holes(&mut self, mature: Words) -> Holes<'_> {
        assert!(self.frontier() >= mature && self.unscanned.capacity() >= mature.0 / 2);
        let overflow = self.frontier.start..self.frontier.start + mature.bytes().0;
        self.claim(&overflow);
        let (claimed, search_left) = ([const { 0..0 }; _], mature * SEARCH_RATIO + Words(STRETCH));
        Holes { chunks: self, claimed, overflow, is_exhausted: 0, search_left }
    }

    fn claim(&mut self, addresses: &Range<usize>) {
        let is_marking = self.phase.marks_arrivals();
        if let Some(index) = self.position(addresses.start).filter(|_| !addresses.is_empty()) {
            let chunk = &mut self.chunks[index];
            let words = chunk.index_of(addresses.start)..chunk.index_of(addresses.end);
            self.used += Words(words.len());
            // SAFETY: only `Holes` claims, and it borrows the chunks until it has filled the words or given
            // them back.
            unsafe { chunk.claim(words, is_marking) };
        }
    }

    fn give_back(&mut self, addresses: Range<usize>) {
        let is_marking = self.phase.marks_arrivals();
        if let Some(index) = self.position(addresses.start).filter(|_| !addresses.is_empty()) {
            let chunk = &mut self.chunks[index];
            let words = chunk.index_of(addresses.start)..chunk.index_of(addresses.end);
            self.used -= Words(words.len());
            chunk.give_back(words, is_marking);
        }
    }

    /// The next hole of at least `size` words for a class, if there is one within `left` words.
    fn search(&mut self, class: usize, size: usize, left: &mut Words) -> Option<Range<usize>> {
        let cursor = self.cursors[class];
        for chunk in &self.chunks[self.first_from(cursor)..] {
            let (span, end) = (chunk.span(), chunk.capacity().0);
            let free = (chunk.capacity() - chunk.used()).0;
            let is_frontier = span.contains(self.frontier.end.wrapping_sub(1));
            let skips = is_frontier || free < size.max(end / WORTH_SEARCHING);
            let mut at = if skips { end } else { chunk.index_of(cursor.max(span.start)) };
            while at < end && *left > Words(0) {
                let start = chunk.bits(false).find(at..end.min(at + STRETCH), false);
                let stop = chunk.bits(false).find(start..end.min(start + size.max(CLAIM)), true);
                if stop - start >= size {
                    self.cursors[class] = chunk.at(stop).addr();
                    return Some(chunk.at(start).addr()..chunk.at(stop).addr());
                }
                *left -= Words(stop - at);
                at = stop;
            }
            self.cursors[class] = chunk.at(at).addr();
            if at < end {
                break;
            }
        }
        None
    }
}

impl Holes<'_> {
    /// Room for `size` words.
    #[inline]
    fn take(&mut self, size: Words) -> *mut Word {
        let class = (size.0.ilog2() as usize).min(CLASSES - 1);
        let fits = Bytes(self.claimed[class].len()) >= size.bytes()
            || self.is_exhausted >> class & 1 == 0 && self.refill(class, size);
        // The overflow has room for all that is mature, as no word of it is wasted.
        let room = if fits { &mut self.claimed[class] } else { &mut self.overflow };
        room.start += size.bytes().0;
        word::cell(room.start - size.bytes().0)
    }

    #[inline(never)]
    fn refill(&mut self, class: usize, size: Words) -> bool {
        self.release(class);
        let Some(hole) = self.chunks.search(class, size.0, &mut self.search_left) else {
            self.is_exhausted |= 1 << class;
            return false;
        };
        self.chunks.claim(&hole);
        self.claimed[class] = hole;
        true
    }

    /// Gives back what a class has claimed, for its next search to find.
    fn release(&mut self, class: usize) {
        let rest = std::mem::take(&mut self.claimed[class]);
        if !rest.is_empty() {
            self.chunks.cursors[class] = rest.start;
            self.chunks.give_back(rest);
        }
    }
}

impl Promotion for Holes<'_> {
    #[inline]
    unsafe fn promote(&mut self, term: Word) -> Word {
        // SAFETY: a cell of from-space that has not moved starts with its head or its header, which
        // gives the size that `forward` copies. One that has moved is given no room and needs none.
        unsafe {
            let (first, is_list) = (*word::cell(term), word::is_list(term));
            let has_moved = if is_list { first == 0 } else { !word::is_header(first) };
            let size = if is_list { 2 } else { 1 + word::count(first) };
            if has_moved {
                return forward(term, &mut std::ptr::null_mut());
            }
            let copy = forward(term, &mut self.take(Words(size)));
            if is_list || word::untraced(first) < word::count(first) {
                self.chunks.unscanned.push(copy);
            }
            copy
        }
    }

    #[inline]
    fn next_unscanned(&mut self) -> Option<Word> {
        self.chunks.unscanned.pop()
    }
}

impl Drop for Holes<'_> {
    fn drop(&mut self) {
        (0..CLASSES).for_each(|class| self.release(class));
        self.chunks.frontier.start = self.overflow.start;
        self.chunks.give_back(self.overflow.clone());
    }
}
