//! Marks the cells that grey pointers lead to. Its time is that of its cache misses, so it asks for
//! a cell well before it reads it, unless the cell is next to the last.

use heap_blocks::prefetch::prefetch;
use heap_blocks::units::Words;
use term_abi::{Word, word};

use crate::areas::chunk::Chunk;
use crate::span::Spanned;

/// The most slots of one cell that are looked at in one go.
const SLICE: usize = 64;
/// How many cells are asked of memory before the first of them is read.
const AHEAD: usize = 16;
/// A cell this near to the last is in the cache, or on its way there.
const NEAR_BYTES: usize = 128;

/// What marking has reached and not looked at.
///
/// Invariant: each term was in a root or a traced slot when the cycle began. No cell of a chunk
/// moves, is freed or changes those slots while the cycle marks, so it still points to a cell.
#[derive(Debug, Default)]
pub(super) struct Grey {
    terms: Vec<Word>,
    /// The address and number of the slots that are left of wide cells.
    slots: Vec<(usize, usize)>,
    /// There was no memory to remember something in.
    has_lost: bool,
}

impl Grey {
    #[inline(always)]
    pub(super) fn push(&mut self, term: Word) {
        if self.terms.try_reserve(1).is_ok() { self.terms.push(term) } else { self.has_lost = true }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.terms.is_empty() && self.slots.is_empty()
    }

    pub(super) fn has_lost(&self) -> bool {
        self.has_lost
    }

    /// Takes up the pointers among the first of `slots`, puts the rest off, and says how many it saw.
    #[inline(always)]
    fn scan(&mut self, slots: &[Word]) -> usize {
        let (now, later) = slots.split_at(slots.len().min(SLICE));
        if !later.is_empty() {
            match self.slots.try_reserve(1) {
                Ok(()) => self.slots.push((later.as_ptr().addr(), later.len())),
                Err(_) => self.has_lost = true,
            }
        }
        now.iter().filter(|&&slot| !word::is_immediate(slot)).for_each(|&slot| self.push(slot));
        now.len()
    }
}

pub(super) struct Marker<'a> {
    pub(super) chunks: &'a mut [Chunk],
    pub(super) starts: &'a [usize],
    pub(super) grey: &'a mut Grey,
    pub(super) outside: &'a mut dyn FnMut(Word),
}

impl Marker<'_> {
    /// Marks until `work` is used up or nothing is grey, and returns the words that it marked.
    pub(super) fn run(mut self, work: &mut Words) -> Words {
        let (mut ahead, mut oldest, mut waiting) = ([None; AHEAD], 0, 0);
        let (mut left, mut traced) = (work.0.min(isize::MAX as usize) as isize, 0);
        loop {
            let next = if left > 0 { self.grey.terms.pop() } else { None };
            if next.is_none() && waiting == 0 {
                let Some((first, len)) = (left > 0).then(|| self.grey.slots.pop()).flatten() else {
                    break;
                };
                if let Some(chunk) = self.ask_for(first).map(|at| &self.chunks[at]) {
                    let start = chunk.index_of(first);
                    left -= self.grey.scan(chunk.words(start..start + len)) as isize;
                }
                continue;
            }
            left -= isize::from(next.is_some());
            let next = next.and_then(|term| Some((term, self.ask_for(term)?)));
            oldest = (oldest + 1) % AHEAD;
            waiting += usize::from(next.is_some());
            if let Some((term, chunk)) = std::mem::replace(&mut ahead[oldest], next) {
                waiting -= 1;
                traced += self.visit(term, chunk, &mut left);
            }
        }
        *work = Words(left.max(0) as usize);
        Words(traced)
    }

    /// The index of the chunk that `term` is in, if any. Its cell and its mark are then on their way.
    #[inline(always)]
    fn ask_for(&mut self, term: Word) -> Option<usize> {
        let found = self.starts.partition_point(|&start| start <= term).checked_sub(1);
        let Some(at) = found.filter(|&at| self.chunks[at].span().contains(term)) else {
            (self.outside)(term);
            return None;
        };
        let chunk = &self.chunks[at];
        [term, term + 64, chunk.bits(true).address_of(chunk.index_of(term))]
            .into_iter()
            .for_each(prefetch);
        Some(at)
    }

    /// Marks a cell, and the conses that follow it closely. Returns their words.
    #[inline(always)]
    fn visit(&mut self, mut term: Word, chunk: usize, left: &mut isize) -> usize {
        let chunk = &mut self.chunks[chunk];
        let mut traced = 0;
        loop {
            let index = chunk.index_of(term);
            if chunk.bits(true).get(index) {
                return traced;
            }
            if word::is_boxed(term) {
                let cell = index..index + 1 + word::count(chunk.words(index..index + 1)[0]);
                let words = chunk.words(cell.clone());
                *left -= self.grey.scan(&words[1 + word::untraced(words[0])..]) as isize;
                chunk.mark(cell.clone());
                return traced + cell.len();
            }
            let cons = chunk.words(index..index + 2);
            let (head, tail) = (cons[0], cons[1]);
            chunk.mark(index..index + 2);
            (traced, *left) = (traced + 2, *left - 2);
            let follows =
                tail.abs_diff(term) <= NEAR_BYTES && chunk.span().contains(tail) && *left > 0;
            let goes_on = follows && word::is_immediate(head);
            if !word::is_immediate(tail) && !goes_on {
                self.grey.push(tail);
            }
            // The head is looked at first, or else a long list would make all its heads grey at once.
            if !word::is_immediate(head) {
                self.grey.push(head);
            }
            if word::is_immediate(tail) || !goes_on {
                return traced;
            }
            term = tail;
            prefetch(term + 256);
        }
    }
}
